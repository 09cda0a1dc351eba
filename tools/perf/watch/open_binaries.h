/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A watch holds each binary open for as long as anything in its history maps it, so that a redeployment
 * does not take its names away. A binary is copied only if a recording has a sample in it.
 */
#ifndef FAULTLINE_WATCH_OPEN_BINARIES_H
#define FAULTLINE_WATCH_OPEN_BINARIES_H

#include "binary/jit/copies.h"
#include "process/machine.h"
#include "resolve/resolver.h"

struct open_binaries {
	struct table files; /* struct open_binary, by struct mapped_key */
	struct jit_copies jit;
	struct table jit_sampled_at; /* the time of the last sample in JIT code, by PID */
};

/* A binary that goes with a recording. The name and the descriptor are the list's. */
struct kept_binary {
	char *name; /* in the folder BINARIES_BESIDE */
	int fd;
	u64 size; /* of a JIT file, which may be growing; 0 for a binary */
};

struct kept_binaries {
	struct kept_binary *items;
	size_t count, capacity;
};

void open_binaries__init(struct open_binaries *binaries, struct notes *notes);
void open_binaries__exit(struct open_binaries *binaries);

/* Takes each record in order. */
void open_binaries__take(struct open_binaries *binaries, const struct item *item);

/* Closes those that @machine does not map, and that nothing has mapped or used since @time. */
void open_binaries__sweep(struct open_binaries *binaries, const struct machine *machine, u64 time);

/* Lists those that samples have been in since @time, and adds what identifies them to @recording. */
struct kept_binaries open_binaries__choose(const struct open_binaries *binaries, u64 time,
					   struct recording *recording);

void kept_binaries__exit(struct kept_binaries *kept);

#endif /* FAULTLINE_WATCH_OPEN_BINARIES_H */
