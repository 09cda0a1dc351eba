/* SPDX-License-Identifier: GPL-2.0-only */
/* What to watch: a command, running processes or threads, or whole CPUs. */
#ifndef FAULTLINE_HOST_TARGET_H
#define FAULTLINE_HOST_TARGET_H

#include "host/id_list.h"

struct target {
	/* As the user gave them. */
	const char *pids, *tids, *cpu_list;
	const char *cgroup; /* it narrows -a or -C, and implies the former */
	bool system_wide;
	bool no_inherit;
	/* NULL if there is none. With any of the above it only sets the time. */
	char *const *command;

	/* From target__resolve(). */
	struct id_list processes;
	struct id_list threads;
	int cgroup_fd; /* above 0 if there is a cgroup */
	struct id_list cpus; /* those asked for, or all that are online */
	struct id_list offline_cpus; /* without -C, those that could come online */
};

/* Sets the command. If @words is empty and nothing else was chosen, the target is the system. */
void target__choose_default(struct target *target, char *const *words);

/* Checks the choices against each other and against the machine. A target must have been chosen. */
int target__resolve(struct target *target, struct error *err);
void target__exit(struct target *target);

/* True if events are opened on running tasks. As in perf, that overrides -a and -C. */
bool target__is_attached(const struct target *target);

/* True if -C holds. Otherwise every CPU is meant. */
bool target__has_chosen_cpus(const struct target *target);

/* True if events are opened on CPUs rather than on tasks. */
bool target__is_cpus(const struct target *target);

/* True if events are opened on the command. */
bool target__is_command(const struct target *target);

int target__read_online_cpus(struct id_list *cpus, struct error *err);

#endif /* FAULTLINE_HOST_TARGET_H */
