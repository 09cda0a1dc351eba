/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where a thread's time goes while it is not running its own code: off the CPU, by the records of
 * switches, and into direct reclaim and compaction, by the tracepoints around those.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_WAITS_H
#define FAULTLINE_FAULTS_SOURCE_WAITS_H

#include "event/record.h"
#include "faults/source/fault.h"

struct spell {
	u64 from, to; /* @to is 0 while it lasts */
	u64 recorder_ns; /* the part of it in which the recorder had the CPU that the thread left */
	bool preempted;
};

/* These are the latest spells of one kind. */
struct spells {
	VEC(struct spell) list;
	u64 known_since; /* spells before this time may be missing */
};

/* These are one thread's waits. All zeroes is a thread that has had none. */
struct waits {
	struct spells off_cpu;
	struct spells stalls[STALL_KINDS];
};

/* An event that begins or ends a stall. */
struct stall_edge {
	bool is_edge, begins;
	enum stall_kind kind;
};

/* This says which waits a recording shows, and by which events. */
struct wait_events {
	bool has_switches;
	bool has_stalls[STALL_KINDS];
	VEC(struct stall_edge) edges; /* by the event's index; empty if there are none */
};

void wait_events__init(struct wait_events *shown, const struct events *events);
void wait_events__exit(struct wait_events *shown);

/* Returns NULL if the event says nothing about stalls. */
const struct stall_edge *wait_events__edge(const struct wait_events *shown,
					   const struct event *event);

/* @recorder_ns is for the spell that a switch ends. */
void waits__switch(struct waits *waits, u64 time, const struct switch_record *change,
		   u64 recorder_ns);
void waits__stall(struct waits *waits, u64 time, const struct stall_edge *edge);

/*
 * Fills in the waits of a fault that ends now, as far as the recording shows them. The time for which
 * the recorder itself had preempted the fault is taken out of its duration.
 */
void waits__measure(const struct waits *waits, const struct wait_events *shown, u64 now,
		    struct fault *fault);

/* For a fault whose source has measured all but its time running: fills in what follows from those. */
void waits__complete(struct fault *fault, u64 asleep_ns);

/* Takes out of such a fault the time for which the recorder had preempted it. */
void waits__spare_recorder(const struct waits *waits, const struct wait_events *shown, u64 now,
			   struct fault *fault);

void waits__exit(struct waits *waits);

#endif /* FAULTLINE_FAULTS_SOURCE_WAITS_H */
