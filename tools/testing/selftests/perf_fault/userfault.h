/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A thread that serves an arena's faults through a userfaultfd, and so decides
 * how long they last and what happens meanwhile.
 */
#ifndef PERF_FAULT_USERFAULT_H
#define PERF_FAULT_USERFAULT_H

#include <sys/types.h>

#include "arena.h"

struct userfault {
	/* Catch writes to the pages, which must be present, instead of missing pages. */
	bool write_protect;
	/* Catch faults in kernel mode too, which takes privilege. */
	bool kernel_mode;
	unsigned int delay_ms;
	/* Runs in the serving thread after the delay. False leaves the fault waiting. */
	bool (*meanwhile)(pid_t faulting_thread);

	int fd;
};

/* Serves until the process exits, and needs @server for that long. */
void userfault__start(struct userfault *server, const struct arena *arena);

#endif /* PERF_FAULT_USERFAULT_H */
