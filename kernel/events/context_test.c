// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where the markers go, for levels and frames that the test makes up.
 */
#include <kunit/test.h>
#include <linux/perf_context.h>
#include <linux/sched/task.h>

#include "context.h"

#define KERNEL PERF_CONTEXT_KERNEL
#define USER PERF_CONTEXT_USER
#define NMI PERF_CONTEXT_NMI
#define HARDIRQ PERF_CONTEXT_HARDIRQ
#define SOFTIRQ PERF_CONTEXT_SOFTIRQ

#define MAX_FRAMES 8
#define MAX_WORDS (MAX_FRAMES + PERF_MAX_CONTEXTS_PER_STACK)
#define SOFTIRQ_RETURN 0x50

struct fixture {
	struct perf_context_stack stack;
	struct perf_context_walk walk;
	struct perf_callchain_entry_ctx ctx;
	struct pt_regs regs[4];
};

static struct perf_callchain_entry *new_entry(struct kunit *test)
{
	struct perf_callchain_entry *entry;

	entry = kunit_kzalloc(test, struct_size(entry, ip, MAX_WORDS), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, entry);
	return entry;
}

static int context_test_init(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, f);
	f->walk.stack = &f->stack;
	f->walk.max_markers = PERF_MAX_CONTEXTS_PER_STACK;
	f->ctx.entry = new_entry(test);
	f->ctx.max_stack = MAX_FRAMES;
	test->priv = f;
	return 0;
}

static struct perf_context_level *enter(struct fixture *f, u64 context, const struct pt_regs *regs)
{
	struct perf_context_level *level = &f->stack.level[f->stack.depth++];

	*level = (struct perf_context_level){ context, regs, regs ? 0 : SOFTIRQ_RETURN };
	return level;
}

/* The unwinder finds @ip, in @regs unless that is NULL. */
static int frame(struct fixture *f, const struct pt_regs *regs, u64 ip)
{
	perf_callchain_cross(&f->ctx, regs);
	return perf_callchain_store(&f->ctx, ip);
}

static void expect_words(struct kunit *test, const struct perf_callchain_entry *entry,
			 const u64 *words, size_t size)
{
	KUNIT_ASSERT_EQ(test, entry->nr * sizeof(u64), size);
	KUNIT_EXPECT_MEMEQ(test, entry->ip, words, size);
}

#define EXPECT_CHAIN(entry, ...) \
	expect_words(test, entry, (u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }))

/* An NMI in an interrupt in the softirq that ends another interrupt. */
static void walk_deepest(struct fixture *f)
{
	enter(f, HARDIRQ, &f->regs[0]);
	enter(f, SOFTIRQ, NULL);
	enter(f, HARDIRQ, &f->regs[1]);
	enter(f, NMI, &f->regs[2]);

	perf_context_walk_begin(&f->ctx, &f->walk, &f->regs[3]);
	frame(f, NULL, 1);
	frame(f, &f->regs[2], 2);
	frame(f, &f->regs[1], 3);
	frame(f, NULL, SOFTIRQ_RETURN);
	frame(f, &f->regs[0], 5);
}

static void deepest_nesting(struct kunit *test)
{
	struct fixture *f = test->priv;

	walk_deepest(f);
	EXPECT_CHAIN(f->ctx.entry, KERNEL, NMI, 1, HARDIRQ, 2, SOFTIRQ, 3, HARDIRQ, SOFTIRQ_RETURN,
		     KERNEL, 5);
}

static void markers_run_out(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->walk.max_markers = 3;
	walk_deepest(f);
	EXPECT_CHAIN(f->ctx.entry, KERNEL, NMI, 1, HARDIRQ, 2);
}

static void frames_run_out(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->ctx.max_stack = 2;
	walk_deepest(f);
	EXPECT_CHAIN(f->ctx.entry, KERNEL, NMI, 1, HARDIRQ, 2);
}

static void sampling_interrupt_noted_twice(struct kunit *test)
{
	struct fixture *f = test->priv;

	enter(f, HARDIRQ, &f->regs[0]);
	enter(f, NMI, &f->regs[0]);
	perf_context_walk_begin(&f->ctx, &f->walk, &f->regs[0]);
	frame(f, NULL, 1);
	EXPECT_CHAIN(f->ctx.entry, KERNEL, 1);
}

static void exceptions_change_nothing(struct kunit *test)
{
	struct fixture *f = test->priv;

	enter(f, HARDIRQ, &f->regs[0]);
	perf_context_walk_begin(&f->ctx, &f->walk, &f->regs[3]);
	frame(f, NULL, 1);
	frame(f, &f->regs[1], 2);
	KUNIT_EXPECT_PTR_EQ(test, perf_callchain_next_regs(&f->ctx), &f->regs[0]);
	frame(f, &f->regs[0], 3);
	KUNIT_EXPECT_NULL(test, perf_callchain_next_regs(&f->ctx));
	EXPECT_CHAIN(f->ctx.entry, KERNEL, HARDIRQ, 1, 2, KERNEL, 3);
}

static void missed_boundary(struct kunit *test)
{
	struct fixture *f = test->priv;

	enter(f, HARDIRQ, &f->regs[0]);
	enter(f, SOFTIRQ, NULL);
	perf_context_walk_begin(&f->ctx, &f->walk, &f->regs[3]);
	frame(f, NULL, 1);
	frame(f, &f->regs[0], 2);
	EXPECT_CHAIN(f->ctx.entry, KERNEL, SOFTIRQ, 1, KERNEL, 2);
}

static void unfilled_levels(struct kunit *test)
{
	struct perf_context_stack snapshot;
	struct fixture *f = test->priv;

	enter(f, 0, &f->regs[0]);
	perf_context_snapshot(&snapshot, &f->stack);
	KUNIT_EXPECT_EQ(test, snapshot.depth, 0);
}

/* With PREEMPT_RT, other tasks' softirqs begin and end around this one's, in any order. */
static void softirqs_of_several_tasks(struct kunit *test)
{
	struct perf_softirq_note earlier = { .task = &init_task }, later = { .task = &init_task };
	struct perf_softirq_note own = { .task = current, .ip = SOFTIRQ_RETURN };
	struct perf_context_stack snapshot;
	struct fixture *f = test->priv;

	hlist_add_head(&earlier.node, &f->stack.softirqs);
	hlist_add_head(&own.node, &f->stack.softirqs);
	hlist_add_head(&later.node, &f->stack.softirqs);
	__perf_context_exit_softirq(&earlier);
	enter(f, HARDIRQ, &f->regs[0]);

	perf_context_snapshot(&snapshot, &f->stack);
	f->walk.stack = &snapshot;
	perf_context_walk_begin(&f->ctx, &f->walk, &f->regs[3]);
	frame(f, NULL, 1);
	frame(f, &f->regs[0], 2);
	frame(f, NULL, SOFTIRQ_RETURN);
	EXPECT_CHAIN(f->ctx.entry, KERNEL, HARDIRQ, 1, SOFTIRQ, 2, KERNEL, SOFTIRQ_RETURN);

	__perf_context_exit_softirq(&own);
	perf_context_snapshot(&snapshot, &f->stack);
	KUNIT_EXPECT_EQ(test, snapshot.depth, 1);
}

static void deferred_work_in_its_interrupt(struct kunit *test)
{
	struct fixture *f = test->priv;

	enter(f, HARDIRQ, &f->regs[0]);
	enter(f, HARDIRQ, NULL);
	perf_context_walk_begin(&f->ctx, &f->walk, &f->regs[3]);
	frame(f, NULL, 1);
	frame(f, NULL, SOFTIRQ_RETURN);
	frame(f, &f->regs[0], 3);
	EXPECT_CHAIN(f->ctx.entry, KERNEL, HARDIRQ, 1, SOFTIRQ_RETURN, KERNEL, 3);
}

static void stripped_for_bpf(struct kunit *test)
{
	struct perf_callchain_entry *plain = new_entry(test);
	struct fixture *f = test->priv;

	walk_deepest(f);
	f->ctx.walk = NULL;
	perf_callchain_store_context(&f->ctx, USER);
	perf_callchain_store(&f->ctx, 6);
	perf_context_strip(f->ctx.entry, plain);
	EXPECT_CHAIN(plain, KERNEL, 1, 2, 3, SOFTIRQ_RETURN, 5, USER, 6);

	f->ctx.entry->ip[0] = PERF_CONTEXT_GUEST_KERNEL;
	perf_context_strip(f->ctx.entry, plain);
	KUNIT_EXPECT_EQ(test, plain->nr, 0);
}

static struct kunit_case context_test_cases[] = {
	KUNIT_CASE(deepest_nesting),
	KUNIT_CASE(markers_run_out),
	KUNIT_CASE(frames_run_out),
	KUNIT_CASE(sampling_interrupt_noted_twice),
	KUNIT_CASE(exceptions_change_nothing),
	KUNIT_CASE(missed_boundary),
	KUNIT_CASE(unfilled_levels),
	KUNIT_CASE(softirqs_of_several_tasks),
	KUNIT_CASE(deferred_work_in_its_interrupt),
	KUNIT_CASE(stripped_for_bpf),
	{},
};

static struct kunit_suite context_test_suite = {
	.name = "perf_context",
	.init = context_test_init,
	.test_cases = context_test_cases,
};

kunit_test_suite(context_test_suite);
