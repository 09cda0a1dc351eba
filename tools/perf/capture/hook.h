/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hook lets a feature take part in a capture that knows nothing about the feature. The capture calls
 * the operations in the order in which they are listed, and each but the last may be NULL.
 */
#ifndef FAULTLINE_CAPTURE_HOOK_H
#define FAULTLINE_CAPTURE_HOOK_H

#include "base/out.h"
#include "capture/open/counters.h"
#include "event/record.h"
#include "host/workload.h"
#include "process/thread.h"

struct capture;
struct live_events;

struct capture_parts {
	const struct counters *counters;
	const struct live_events *live; /* or NULL */
	s32 command_pid; /* or -1 */
};

struct capture_hook {
	struct capture_hook *next;

	/* The events are open, and the rings have not yet taken the memory that may be locked. */
	void (*opened)(struct capture_hook *hook, const struct requests *opened);
	/* The events have their rings. A failure here is that of capture__open(). */
	int (*mapped)(struct capture_hook *hook, const struct capture_parts *parts,
		      struct error *err);
	/* The target is about to run. */
	void (*starting)(struct capture_hook *hook);
	/* Sees each record in time order, and adds to @out any that belong just before it. */
	void (*inspect)(struct capture_hook *hook, const struct record *record,
			const struct thread *thread, struct out *out);
	/* Brings the recording's facts up to date, so that a file that is cut short has them. */
	void (*update)(struct capture_hook *hook, u64 elapsed_ns);
	/* A CPU has come online and got new events. This and the next run on the drain's thread. */
	void (*renewed)(struct capture_hook *hook, const struct capture_parts *parts);
	/* The events are about to be disabled. */
	void (*stopping)(struct capture_hook *hook);
	/* The events are disabled, so capture__count() gives their final counts. */
	int (*stopped)(struct capture_hook *hook, const struct capture *capture, struct error *err);
	/* The command has ended. */
	void (*finished)(struct capture_hook *hook, const struct workload_result *result);
	void (*destroy)(struct capture_hook *hook);
};

/* Runs the next statement for each of @hooks that has @operation. */
#define capture_hooks__for_each(hooks, hook, operation)                    \
	for (struct capture_hook *hook = (hooks); hook; hook = hook->next) \
		if (hook->operation)

static inline void capture_hooks__add(struct capture_hook **hooks, struct capture_hook *hook)
{
	hook->next = *hooks;
	*hooks = hook;
}

static inline void capture_hooks__destroy(struct capture_hook *hooks)
{
	for (struct capture_hook *next; hooks; hooks = next) {
		next = hooks->next;
		hooks->destroy(hooks);
	}
}

#endif /* FAULTLINE_CAPTURE_HOOK_H */
