// SPDX-License-Identifier: GPL-2.0-only
/*
 * Label each frame of a callchain with the context that it ran in.
 *
 * A marker is stored together with the first frame that it labels, so a chain
 * that is cut short never ends in one of those that this file adds.
 */
#include <linux/export.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/perf_context.h>
#include <linux/perf_event.h>
#include <linux/rculist.h>

#include "context.h"

DEFINE_STATIC_KEY_FALSE(perf_context_key);

/*
 * Only its own CPU touches a stack. Whatever interrupts an update has left the
 * depth as it found it by the time that the update goes on.
 */
static DEFINE_PER_CPU(struct perf_context_stack, perf_context_stack);

static DEFINE_MUTEX(perf_context_mutex);
static unsigned int perf_context_users;

bool notrace __perf_context_enter(u64 context, const struct pt_regs *regs, unsigned long ip)
{
	struct perf_context_stack *stack = raw_cpu_ptr(&perf_context_stack);
	unsigned int depth = READ_ONCE(stack->depth);
	struct perf_context_level *level;

	if (depth >= PERF_CONTEXT_LEVELS)
		return false;

	/* Claim the slot before filling it, or an NMI would take it too. */
	WRITE_ONCE(stack->depth, depth + 1);
	barrier();
	level = &stack->level[depth];
	level->regs = regs;
	level->ip = ip;
	barrier();
	WRITE_ONCE(level->context, context);
	return true;
}

void notrace __perf_context_exit(void)
{
	struct perf_context_stack *stack = raw_cpu_ptr(&perf_context_stack);
	unsigned int depth = READ_ONCE(stack->depth) - 1;

	WRITE_ONCE(stack->level[depth].context, 0);
	WRITE_ONCE(stack->depth, depth);
}

/* The list is changed as for RCU, because an NMI may read it at any point. */
void notrace __perf_context_enter_softirq(struct perf_softirq_note *note, unsigned long ip)
{
	struct perf_context_stack *stack = raw_cpu_ptr(&perf_context_stack);

	note->task = current;
	note->ip = ip;
	note->depth = READ_ONCE(stack->depth);
	hlist_add_head_rcu(&note->node, &stack->softirqs);
}

void notrace __perf_context_exit_softirq(struct perf_softirq_note *note)
{
	hlist_del_rcu(&note->node);
}

void perf_context_get(void)
{
	guard(mutex)(&perf_context_mutex);

	if (perf_context_users++)
		return;

	static_branch_enable(&perf_context_key);
	/* Wait out the interrupts and softirqs that began without a note. */
	synchronize_rcu();
}

void perf_context_put(void)
{
	guard(mutex)(&perf_context_mutex);

	if (!--perf_context_users)
		static_branch_disable(&perf_context_key);
}

/* Lists the levels that the current task is under, without any that is still being filled. */
void perf_context_snapshot(struct perf_context_stack *snapshot,
			   const struct perf_context_stack *stack)
{
	unsigned int depth = READ_ONCE(stack->depth);
	const struct perf_softirq_note *note;

	hlist_for_each_entry_rcu(note, &stack->softirqs, node, true) {
		if (note->task == current)
			break;
	}

	snapshot->depth = 0;
	for (unsigned int i = 0; i <= depth; i++) {
		if (note && note->depth == i)
			snapshot->level[snapshot->depth++] =
				(struct perf_context_level){ PERF_CONTEXT_SOFTIRQ, NULL, note->ip };
		if (i < depth && READ_ONCE(stack->level[i].context))
			snapshot->level[snapshot->depth++] = stack->level[i];
	}
}

static const struct perf_context_level *walk_level(const struct perf_context_walk *walk)
{
	return walk->depth ? &walk->stack->level[walk->depth - 1] : NULL;
}

/* Leave all but the outermost @depth levels. */
static void walk_unwind_to(struct perf_context_walk *walk, unsigned int depth)
{
	walk->depth = depth;
	walk->pending = walk->depth ? walk_level(walk)->context : PERF_CONTEXT_KERNEL;
}

/**
 * perf_callchain_cross - tell that the unwinder has come to saved registers
 * @ctx: the callchain
 * @regs: the registers that the next frame is taken from, or NULL
 *
 * Registers that no NMI or interrupt saved, such as a page fault's, change
 * nothing. Levels whose end the unwinder failed to see are left here as well.
 *
 * Return: whether this callchain has context markers.
 */
bool perf_callchain_cross(struct perf_callchain_entry_ctx *ctx, const struct pt_regs *regs)
{
	struct perf_context_walk *walk = ctx->walk;

	if (!walk)
		return false;

	/* Outermost first: an interrupt that turns out to be an NMI is noted twice. */
	for (unsigned int i = 0; regs && i < walk->depth; i++) {
		if (walk->stack->level[i].regs == regs) {
			walk_unwind_to(walk, i);
			break;
		}
	}
	return true;
}

/**
 * perf_callchain_next_regs - the registers at which the current context ends
 * @ctx: the callchain
 *
 * For an unwinder that cannot tell saved registers from other frames.
 *
 * Return: NULL if no NMI or interrupt is left, or the callchain has no markers.
 */
const struct pt_regs *perf_callchain_next_regs(const struct perf_callchain_entry_ctx *ctx)
{
	for (unsigned int i = ctx->walk ? ctx->walk->depth : 0; i--;) {
		const struct perf_context_level *level = &ctx->walk->stack->level[i];

		if (level->regs)
			return level->regs;
	}
	return NULL;
}

/**
 * perf_callchain_switch - name the context of a guest's next frames
 * @ctx: the callchain that perf_guest_info_callbacks::callchain was given
 * @context: one of the PERF_CONTEXT_GUEST_* markers
 */
void perf_callchain_switch(struct perf_callchain_entry_ctx *ctx, u64 context)
{
	if (context == PERF_CONTEXT_GUEST_USER && !ctx->walk->guest_user)
		ctx->max_stack = ctx->nr;
	ctx->walk->pending = context;
}
EXPORT_SYMBOL_GPL(perf_callchain_switch);

static int walk_store_marker(struct perf_callchain_entry_ctx *ctx, u64 marker)
{
	if (ctx->contexts < ctx->walk->max_markers)
		return perf_callchain_store_context(ctx, marker);

	/* More frames would stand under the wrong marker. */
	ctx->max_stack = ctx->nr;
	return -1;
}

/* Called for each frame that there is room for. Stores its marker, if it needs one. */
int perf_callchain_label(struct perf_callchain_entry_ctx *ctx, u64 ip)
{
	struct perf_context_walk *walk = ctx->walk;
	const struct perf_context_level *level = walk_level(walk);
	u64 marker;

	if (level && !level->regs && level->ip == ip) {
		u64 label = walk->pending ? 0 : level->context;

		/* Deferred work may have run inside an interrupt after all. */
		walk_unwind_to(walk, walk->depth - 1);
		if (walk->pending == label)
			walk->pending = 0;
	}

	marker = walk->pending;
	walk->pending = 0;

	/* The opening marker needs no repeating. */
	if (!marker || (!ctx->nr && marker == ctx->entry->ip[0]))
		return 0;
	return walk_store_marker(ctx, marker);
}
EXPORT_SYMBOL_GPL(perf_callchain_label);

/* Returns false if there is no room for the opening marker. */
bool perf_context_walk_begin(struct perf_callchain_entry_ctx *ctx, struct perf_context_walk *walk,
			     const struct pt_regs *regs)
{
	ctx->walk = walk;
	walk_unwind_to(walk, walk->stack->depth);
	/* If an interrupt took the sample, it is not part of the chain. */
	perf_callchain_cross(ctx, regs);

	return !walk_store_marker(ctx, PERF_CONTEXT_KERNEL);
}

/* @user_markers are kept for the user part. If that is deferred, its cookie counts as one too. */
void perf_context_walk_kernel(struct perf_callchain_entry_ctx *ctx, struct pt_regs *regs,
			      unsigned int user_markers)
{
	struct perf_context_stack snapshot;
	struct perf_context_walk walk = {
		.stack = &snapshot,
		.max_markers = sysctl_perf_event_max_contexts_per_stack - (int)user_markers,
	};
	u32 max_stack = ctx->max_stack;

	perf_context_snapshot(&snapshot, this_cpu_ptr(&perf_context_stack));
	if (perf_context_walk_begin(ctx, &walk, regs))
		perf_callchain_kernel(ctx, regs);

	/* Running out of markers ends the kernel's part only. */
	ctx->max_stack = max_stack;
	ctx->walk = NULL;
}

/* Returns false if the hypervisor cannot walk a guest's stack. */
static bool walk_guest_stack(struct perf_callchain_entry_ctx *ctx)
{
#ifdef CONFIG_GUEST_PERF_EVENTS
	/* A sample has preemption off, which perf_unregister_guest_info_callbacks() waits for. */
	struct perf_guest_info_callbacks *cbs = rcu_dereference_sched(perf_guest_cbs);

	if (cbs && cbs->callchain) {
		cbs->callchain(ctx);
		return true;
	}
#endif
	return false;
}

void perf_context_walk_guest(struct perf_callchain_entry_ctx *ctx, bool kernel, bool user)
{
	struct perf_context_walk walk = { .max_markers = sysctl_perf_event_max_contexts_per_stack };
	bool in_user = perf_guest_state() & PERF_GUEST_USER;
	u64 opening = in_user ? PERF_CONTEXT_GUEST_USER : PERF_CONTEXT_GUEST_KERNEL;

	if (!(in_user ? user : kernel))
		return;

	walk.guest_user = user;
	ctx->walk = &walk;
	if (!walk_store_marker(ctx, opening) && !walk_guest_stack(ctx))
		perf_callchain_store(ctx, perf_guest_get_ip());
	ctx->walk = NULL;
}

static bool is_context_marker(u64 value)
{
	return value - PERF_CONTEXT_BASE < PERF_CONTEXT_RESERVED;
}

/*
 * Copy @marked to @plain as an event without callchain_contexts would have had
 * it: one kernel part, one user part, and no frame of a guest.
 */
void perf_context_strip(const struct perf_callchain_entry *marked,
			struct perf_callchain_entry *plain)
{
	plain->nr = 0;
	for (u64 i = 0; i < marked->nr; i++) {
		u64 value = marked->ip[i];

		if (value == PERF_CONTEXT_GUEST_KERNEL || value == PERF_CONTEXT_GUEST_USER)
			break;
		if (!is_context_marker(value) && (value != PERF_CONTEXT_KERNEL || !i))
			plain->ip[plain->nr++] = value;
	}
}
