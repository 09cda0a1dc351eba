/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens one perf event. */
#ifndef FAULTLINE_CAPTURE_OPEN_DESCRIPTOR_H
#define FAULTLINE_CAPTURE_OPEN_DESCRIPTOR_H

#include "request/request.h"

/* In place of a thread, this stands for all the threads of the cgroup whose folder is open as @fd. */
#define CGROUP_TID(fd) (-1 - (fd))

/* The system call. Gives a descriptor that closes on exec, or -1 and errno. */
int descriptor__open(struct perf_event_attr *attr, s32 tid, s32 cpu, int group);

/* Returns true if the kernel takes a dummy event with the other settings of @attr. */
bool descriptor__kernel_takes(struct perf_event_attr attr);

/* Returns true if the kernel takes this bit among an attr's flags. */
bool descriptor__knows_flag(u64 flag);

#endif /* FAULTLINE_CAPTURE_OPEN_DESCRIPTOR_H */
