/* SPDX-License-Identifier: GPL-2.0-only */
/* A thread, as the records so far describe it. */
#ifndef FAULTLINE_PROCESS_THREAD_H
#define FAULTLINE_PROCESS_THREAD_H

#include "process/space.h"

struct thread {
	s32 pid, tid;
	const char *comm; /* ":TID" if unknown; equal names have one address, for the whole run */
	struct space *space; /* never NULL; shared by the threads of a process */
};

#endif /* FAULTLINE_PROCESS_THREAD_H */
