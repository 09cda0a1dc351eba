/* SPDX-License-Identifier: GPL-2.0-only */
/* `faultline record`, on a process and all that it starts. */
#ifndef STRESS_RECORDER_H
#define STRESS_RECORDER_H

#include "board.h"

struct recorder {
	pid_t pid;
	int input;
};

/* Returns once it is recording. */
struct recorder recorder__start(pid_t root);
void recorder__stop(const struct recorder *recorder);

/* Fails unless the file reads back whole, and its kept and lost faults add up to @exits. */
void check_recording(struct board *board, uint64_t exits);

#endif /* STRESS_RECORDER_H */
