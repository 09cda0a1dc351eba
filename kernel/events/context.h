/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KERNEL_EVENTS_CONTEXT_H
#define _KERNEL_EVENTS_CONTEXT_H

#include <linux/perf_event.h>

/* An NMI, an interrupt or a round of softirqs that is in progress. */
struct perf_context_level {
	u64 context; /* its marker; 0 while the slot is being filled */
	const struct pt_regs *regs; /* what an NMI or an interrupt suspended, */
	unsigned long ip; /* or what a plain call returns to */
};

/* An interrupt, another in its softirqs, and room for NMIs that nest. */
#define PERF_CONTEXT_LEVELS 7

/* A CPU's own stack has no softirqs among its levels. A snapshot has one task's. */
struct perf_context_stack {
	unsigned int depth;
	struct perf_context_level level[PERF_CONTEXT_LEVELS + 1]; /* outermost first */
	struct hlist_head softirqs; /* of struct perf_softirq_note */
};

/* How far the making of one callchain has come. */
struct perf_context_walk {
	const struct perf_context_stack *stack;
	unsigned int depth; /* the levels that the unwinder has yet to leave */
	u64 pending; /* the marker that the next frame needs, or 0 */
	int max_markers;
	bool guest_user; /* a guest's user frames are wanted */
};

/* A callchain buffer for each recursion context, and one for what BPF sees. */
#define PERF_CALLCHAIN_BPF_BUFFER PERF_NR_CONTEXTS
#define PERF_CALLCHAIN_BUFFERS (PERF_NR_CONTEXTS + 1)

struct perf_callchain_entry *perf_callchain_buffer(int index);

static inline bool perf_event_marks_contexts(const struct perf_event *event)
{
	return IS_ENABLED(CONFIG_PERF_CALLCHAIN_CONTEXTS) && event->attr.callchain_contexts &&
	       (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN);
}

/* Every caller of these is compiled out without CONFIG_PERF_CALLCHAIN_CONTEXTS. */
void perf_context_get(void);
void perf_context_put(void);
void perf_context_walk_kernel(struct perf_callchain_entry_ctx *ctx, struct pt_regs *regs,
			      unsigned int user_markers);
void perf_context_walk_guest(struct perf_callchain_entry_ctx *ctx, bool kernel, bool user);
void perf_context_strip(const struct perf_callchain_entry *marked,
			struct perf_callchain_entry *plain);

/* For the KUnit test, which brings levels of its own. */
void perf_context_snapshot(struct perf_context_stack *snapshot,
			   const struct perf_context_stack *stack);
bool perf_context_walk_begin(struct perf_callchain_entry_ctx *ctx, struct perf_context_walk *walk,
			     const struct pt_regs *regs);

#endif /* _KERNEL_EVENTS_CONTEXT_H */
