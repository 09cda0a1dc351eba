/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An incident is something other than a fault that bears on faults: a stall outside them, a thread
 * letting go of a lock that they waited for, or memory being given back. They are summed by kind and
 * by stack.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_INCIDENTS_H
#define FAULTLINE_FAULTS_SOURCE_INCIDENTS_H

#include "base/names.h"
#include "faults/source/fault.h"

enum incident_kind {
	INCIDENT_POPULATE,
	INCIDENT_FORK,
	INCIDENT_THROTTLED,
	INCIDENT_HOLDER,

	/* The rest are releases. */
	INCIDENT_MUNMAP,
	INCIDENT_MADVISE,
	INCIDENT_BRK,
	INCIDENT_KINDS
};

#define STALL_INCIDENTS INCIDENT_HOLDER

struct incident {
	enum incident_kind kind;
	u64 ip; /* in user mode, or 0 */
	u64 ns; /* of a stall, or of the wait for a holder */
	u64 faults; /* that getrusage() counts for a stall */
	bool is_for_io; /* a throttling is the I/O controller's, not the memory controller's */
	u64 start, size; /* of what is released */
	s64 system_call; /* a holder's, or -1 */
	const char *comm;
	u64 cgroup; /* or 0 */
};

struct incident_sum {
	enum incident_kind kind;
	u32 frame, stack;
	s32 tid; /* of a holder */
	const char *comm, *system_call; /* of a holder; the latter may be NULL */
	u64 count, ns, max_ns;
	u64 io_ns; /* the part of a throttling that was for I/O */
	u64 bytes, refaults; /* of a release; the findings count the latter */
};

struct incidents {
	VEC(struct incident_sum) list;
	struct table positions;
	struct table stacks; /* the last that was seen at each frame */
	struct table holders; /* the last in each process */
	struct names names;
	u64 faults; /* those of the stalls */
};

void incidents__init(struct incidents *incidents);
void incidents__exit(struct incidents *incidents);

/* Gives the stack for the incidents at @frame that come without one. */
void incidents__expect(struct incidents *incidents, u32 frame, u32 stack);

/* @model has the frame, the stack and the thread. The result is the sum's position in the list. */
u32 incidents__add(struct incidents *incidents, const struct incident *incident,
		   struct incident_sum model);

/* Notes that the holder whose sum is at @position has let go of a process's lock. */
void incidents__let_go(struct incidents *incidents, s32 pid, u64 time, u32 position);

/* Returns the last holder of that process's lock, if it has let go since @time. */
struct lock_holder incidents__holder(const struct incidents *incidents, s32 pid, u64 time);

const char *incident_kind__name(enum incident_kind kind);

#endif /* FAULTLINE_FAULTS_SOURCE_INCIDENTS_H */
