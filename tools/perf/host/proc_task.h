/* SPDX-License-Identifier: GPL-2.0-only */
/* What /proc says about a thread. Any of these may find that it has just gone. */
#ifndef FAULTLINE_HOST_PROC_TASK_H
#define FAULTLINE_HOST_PROC_TASK_H

#include "host/id_list.h"

struct proc_task {
	char comm[64];
	s32 parent;
	bool alive; /* not a zombie */
	bool has_run; /* for certain; a thread in its first clock tick may not show it */
	u64 threads; /* in its process, counting a main thread that has exited */
};

bool proc_task__read(s32 tid, struct proc_task *task);

/* The number after "@key:" in the thread's status file, or -1. */
s64 proc_task__status(s32 tid, const char *key);

bool proc_task__is_alive(s32 tid);

/* A process lives as long as any of its threads does. */
bool proc_task__process_is_alive(s32 pid);

void proc_task__add_threads(struct id_list *threads, s32 pid);

#endif /* FAULTLINE_HOST_PROC_TASK_H */
