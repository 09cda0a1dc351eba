/* SPDX-License-Identifier: GPL-2.0-only */
/* A program is a process between one fork or exec and the next. */
#ifndef FAULTLINE_FAULTS_MEMORY_PROGRAM_H
#define FAULTLINE_FAULTS_MEMORY_PROGRAM_H

#include "faults/memory/pages.h"

enum program_origin {
	PROGRAM_FOUND, /* it was running before the recording began */
	PROGRAM_FORKED,
	PROGRAM_EXECUTED,
};

/* At this time, the program had touched so many bytes of new memory. */
struct milestone {
	const struct milestone *earlier;
	u64 time, new_bytes;
};

/* This is a call that changed the mappings, for which its thread held the lock on them. */
struct map_change {
	u64 time;
	s32 tid;
	const char *comm;
};

struct program {
	s32 pid;
	const char *comm;
	u64 process_number; /* unlike the PID, this is never used again */
	enum program_origin origin;
	u64 since; /* the time of its fork or exec, or 0 if it was found */

	struct program *parent; /* if it was forked from one that is known */
	u64 forks, child_execs;
	bool called_exec;
	bool is_child; /* its process began during the run */
	bool threaded;
	bool has_jemalloc, has_jvm;
	bool writes_files; /* it has mapped a file shared and writable */
	u64 file_bytes; /* the size of all the mappings of files that it has made */
	struct map_change last_change;

	/* The diagnosis keeps these. The marks are dropped when the program ends. */
	struct pages pages;
	u64 new_bytes;
	u64 again_faults,
		again_pages; /* its faults with PATTERN_AGAIN, and the pages that had them */
	const struct milestone *milestones;
	u64 sleeps, contended_sleeps; /* its faults with CASE_SLEPT, and with CASE_CONTENDED */
	u64 last_page, last_end; /* of its latest fault in private memory */
};

#endif /* FAULTLINE_FAULTS_MEMORY_PROGRAM_H */
