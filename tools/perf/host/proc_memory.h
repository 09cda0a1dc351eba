/* SPDX-License-Identifier: GPL-2.0-only */
/* What /proc and the cgroup files say about the memory of a process. It may just have gone. */
#ifndef FAULTLINE_HOST_PROC_MEMORY_H
#define FAULTLINE_HOST_PROC_MEMORY_H

#include "base/types.h"

/* These are in bytes. */
struct resident_memory {
	u64 anonymous; /* with what has been swapped out of it */
	u64 peak; /* of all kinds together */
};

bool proc_memory__read(s32 pid, struct resident_memory *memory);

/* Returns how often the process's cgroup has met memory.high or memory.max, or 0. */
u64 proc_memory__limit_events(s32 pid);

/* Returns true if the process, or a child of its main thread, is a fork that has not called exec. */
bool proc_memory__is_forked(s32 pid);

/* Returns 1 if the process has a userfaultfd open, 0 if it has none, and -1 if that is not known. */
int proc_memory__has_userfaultfd(s32 pid);

/* Returns true if the process or we have mounted device 0:@minor, and it is a tmpfs or its like. */
bool proc_memory__is_memory_device(s32 pid, u32 minor);

/* Returns the bytes of shmem that the whole machine has. */
u64 proc_memory__machine_shmem(void);

#endif /* FAULTLINE_HOST_PROC_MEMORY_H */
