/* SPDX-License-Identifier: GPL-2.0-only */
/* The open descriptors of a list of events: one for each event, CPU and attached thread. */
#ifndef FAULTLINE_CAPTURE_OPEN_COUNTERS_H
#define FAULTLINE_CAPTURE_OPEN_COUNTERS_H

#include <sys/resource.h>

#include "base/notes.h"
#include "request/request.h"
#include "host/target.h"

/* Summed over an event's descriptors, as far as its read_format has them. */
struct count {
	u64 value;
	u64 enabled_ns, running_ns;
	u64 lost;
};

#define RENEWED_IDS 4

struct counter {
	int fd;
	s32 cpu; /* -1 for any */
	s32 tid; /* -1 for all */
	u64 id;
	struct event *event;
	const char *filter; /* its request's */
	bool standby; /* counters__enable() leaves it off */
	bool awaits_cpu; /* it only holds the place of an event on a CPU that is offline */

	/* After counters__renew(), these are the latest IDs that its records have instead of @id. */
	u64 renewed_ids[RENEWED_IDS];
	u32 renewals;
	struct count earlier; /* what it had counted before */
};

static inline bool counter__has_id(const struct counter *counter, u64 id)
{
	for (size_t i = 0; id && i < RENEWED_IDS; i++) {
		if (__atomic_load_n(&counter->renewed_ids[i], __ATOMIC_RELAXED) == id)
			return true;
	}
	return counter->id == id;
}

struct counters {
	VEC(struct counter) list; /* by event, then by thread and CPU */
	struct rlimit old_limit; /* on descriptors; zeroes unless we raised it */
	bool are_enabled;
};

/*
 * Opens the events in order, disabled, and records their IDs. Those on the command (@command_pid)
 * start at its exec. It sets inherit and the filters, raises the limit on descriptors, and copes
 * with threads that come and go, so that each is counted exactly once.
 *
 * An attr ends up as it was opened. What an older kernel lacks is taken out of it (build_id,
 * PERF_FORMAT_LOST, the page sizes). Without privilege, an event that chose no modes becomes
 * user-only, and its name gains ":u". Any other refusal is explained, with its errno, and leaves
 * nothing open. @per_cpu is for rings: it opens a task's events on each CPU apart.
 */
int counters__open(struct counters *counters, struct requests *requests,
		   const struct target *target, s32 command_pid, bool per_cpu, struct notes *notes,
		   struct error *err);
void counters__close(struct counters *counters);

/* Both go through the events in order. Enabling leaves out those that wait for an exec. */
void counters__enable(struct counters *counters);
void counters__disable(struct counters *counters);

/*
 * The events of a CPU end when it goes offline, and cannot be opened until it is back. This opens them
 * anew, in the old descriptors and writing to the old rings. Events on tasks need nothing. Returns 1 if
 * it has opened any, 0 if the CPU was watched all along, or -1 with errno. That is ENODEV if the CPU is
 * not quite online, and ENOENT if it was not present at the start.
 */
int counters__renew(struct counters *counters, s32 cpu);

/* Adds one descriptor's values to @count. */
int counter__read(const struct counter *counter, struct count *count, struct error *err);

int counters__read(const struct counters *counters, const struct event *event, struct count *count,
		   struct error *err);

#endif /* FAULTLINE_CAPTURE_OPEN_COUNTERS_H */
