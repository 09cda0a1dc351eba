/* SPDX-License-Identifier: GPL-2.0-only */
/* What to watch: a command, running processes or threads, or whole CPUs. */
#ifndef FAULTLINE_CAPTURE_TARGET_H
#define FAULTLINE_CAPTURE_TARGET_H

#include "base/error.h"
#include "base/vec.h"

struct target {
	/* As the user gave them. */
	const char *pids, *tids, *cpu_list;
	bool system_wide;
	bool no_inherit;
	char *const
		*command; /* NULL if there is none. With any of the above it only sets the time. */

	/* From target__resolve(). */
	VEC(s32) processes;
	VEC(s32) threads;
	VEC(s32) cpus; /* those asked for, or all that are online */
};

/* Checks the choices against each other and against the machine. A target must have been chosen. */
int target__resolve(struct target *target, struct error *err);
void target__exit(struct target *target);

/* True if events are opened on CPUs rather than on tasks. */
bool target__is_cpus(const struct target *target);

/* True if events are opened on the command. */
bool target__is_command(const struct target *target);

#endif /* FAULTLINE_CAPTURE_TARGET_H */
