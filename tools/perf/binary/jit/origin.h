/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The way to the files that a running JIT compiler writes. In a container, it has a PID and a /tmp of
 * its own. The origin holds that folder open, so that it outlasts the container.
 */
#ifndef FAULTLINE_BINARY_JIT_ORIGIN_H
#define FAULTLINE_BINARY_JIT_ORIGIN_H

#include <sys/stat.h>

#include "base/notes.h"
#include "event/record.h"

#define PERF_MAP_NAME "perf-%d.map"

struct jit_origin {
	s32 pid, inner_pid;
	uid_t owner;
	s64 clock_offset;
	int tmp; /* -1 if it is ours */
	int dump; /* -1 until the process maps one */
};

void jit_origin__init(struct jit_origin *origin, s32 pid);
void jit_origin__exit(struct jit_origin *origin);

/* Opens the jitdump file that the process has mapped, unless it has one already. */
void jit_origin__add_dump(struct jit_origin *origin, const struct mmap_record *mmap);

/* Whom a JIT file may belong to, besides root and us. */
struct jit_trust {
	uid_t owner;
	bool anyone;
	struct notes *notes; /* it is told why a file that exists is not read */
};

/* These return a descriptor and fill in @status, or return -1. */
int jit_file__open(int folder, const char *path, const struct jit_trust *trust,
		   struct stat *status);
int jit_origin__open_map(const struct jit_origin *origin, bool trust_anyone, struct notes *notes,
			 struct stat *status);

/* Returns a number that tells this state of a JIT file from any other. It is never 0. */
u64 jit_file__fingerprint(const struct stat *status);

#endif /* FAULTLINE_BINARY_JIT_ORIGIN_H */
