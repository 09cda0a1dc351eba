/* SPDX-License-Identifier: GPL-2.0-only */
/* The rings of a session: one for each lane and CPU, sized to the memory that may be locked. */
#ifndef FAULTLINE_CAPTURE_RING_RING_SET_H
#define FAULTLINE_CAPTURE_RING_RING_SET_H

#include "capture/ring/aux_area.h"
#include "capture/open/counters.h"

/* Records in one lane cannot crowd out those in another. The later lanes matter less. */
enum lane {
	LANE_SIDEBAND, /* mmap, comm, fork and exit */
	LANE_SAMPLES,
	/* These two hold second copies of samples, for their call chains. */
	LANE_FAIR_STACKS, /* of a few samples, which do not depend on how fast they come */
	LANE_STACKS, /* of all samples, unless they come too fast */
	LANES
};

struct lane_ring {
	struct ring ring;
	struct aux_area aux; /* mapped if the first writer is a tracer */
	enum lane lane;
	s32 cpu;
	int owner; /* a dummy event that the ring is mapped through, or 0 if the first writer is */
	VEC(const struct counter *) writers;
};

struct ring_set {
	VEC(struct lane_ring) list;
	u64 sizes[LANES]; /* of each ring of the lane; 0 for a lane that is not used */
	/*
	 * These are the sizes that would be enough for the lanes that must not overflow, and 0 for the
	 * others. Among such lanes, LANE_SAMPLES gets memory first.
	 */
	u64 useful_sizes[LANES];
	u32 aux_type; /* of the PMU whose events need an AUX area, or 0 */
	u64 aux_size; /* of each area; 0 for that of its ring */
	bool overwrites_aux;
};

/* The size that lets one CPU's ring ride out a late reader at this event's highest likely rate. */
u64 ring_set__useful_size(const struct perf_event_attr *attr);

/* Returns true for a ring that is far smaller than would be useful, if its records matter. */
bool ring_set__is_tight(const struct ring_set *set, const struct lane_ring *ring);

/* The RLIMIT_MEMLOCK that would no longer make rings smaller; 0 if the present one does not. */
u64 ring_set__wanted_limit(void);

/* Halves the sizes, the least important first, until they fit what this user may lock. */
void ring_set__fit(struct ring_set *set, size_t cpus);

void ring_set__add(struct ring_set *set, enum lane lane, const struct counter *counter);

/* As ring__empty(), with the AUX area if there is one. A tracer that filled that goes on again. */
struct ring_contents lane_ring__empty(struct lane_ring *ring, enum ring_keeping keeping);

/* Maps the rings and points every writer at its own. Unless @exact, they shrink as need be. */
int ring_set__map(struct ring_set *set, bool exact, struct error *err);
void ring_set__exit(struct ring_set *set);

#endif /* FAULTLINE_CAPTURE_RING_RING_SET_H */
