/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorded system at one moment: its threads, their mappings, and the kernel's. */
#ifndef FAULTLINE_PROCESS_MACHINE_H
#define FAULTLINE_PROCESS_MACHINE_H

#include "binary/binaries.h"
#include "process/threads.h"

struct machine {
	struct threads *threads;
	struct space *kernel; /* with its modules */
	struct space *guest_kernel; /* one for all guests; NULL unless it is assumed */
	struct binaries *binaries; /* the caller's */
	struct names mapping_names;
	struct table cgroups; /* from an ID to its path */
	u64 generations;
};

/* The machine must not move. */
void machine__init(struct machine *machine, struct binaries *binaries);
void machine__exit(struct machine *machine);

/* Takes all addresses that the records do not give to a module to be the kernel's. */
void machine__assume_kernel(struct machine *machine);

/* Takes all addresses in a guest's kernel mode to be those of one kernel. */
void machine__assume_guest_kernel(struct machine *machine);

/*
 * Applies a record of any type. Sets @thread to the one concerned, or to NULL if the record names
 * none. False if the record is malformed.
 */
bool machine__apply(struct machine *machine, const struct record *record,
		    const struct thread **thread);

/* Returns the cgroup's path, or a stand-in if no record has given it. It lives as the machine does. */
const char *machine__cgroup(struct machine *machine, u64 id);

/*
 * Forgets the names and the binaries that nothing maps any more, but for those that binary__keep()
 * was given. The names that stay get new addresses, and no earlier unwinder may be used again.
 */
void machine__sweep(struct machine *machine);

#endif /* FAULTLINE_PROCESS_MACHINE_H */
