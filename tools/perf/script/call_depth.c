// SPDX-License-Identifier: GPL-2.0-only
#include "script/call_depth.h"

/* How far down a stack a caller is looked for, which bounds the work for each branch. */
#define SEARCH_LIMIT 1024

/* Functions are known by their symbol or, without one, by their binary. */
struct call_stack {
	VEC(const void *) callers;
	const void *current;
};

void call_depths__init(struct call_depths *depths, struct resolver *resolver)
{
	depths->resolver = resolver;
	table__init(&depths->threads, sizeof(u64), sizeof(struct call_stack));
}

void call_depths__exit(struct call_depths *depths)
{
	struct call_stack *stack;

	table__for_each(&depths->threads, stack)
		vec__exit(&stack->callers);
	table__exit(&depths->threads);
}

static const void *function_of(struct resolver *resolver, u32 frame)
{
	return (const void *)resolver__symbol(resolver, frame) ?:
		       resolver__frame(resolver, frame).binary;
}

/* Ends the latest call that @function made, and all within it. */
static void return_to(struct call_stack *stack, const void *function)
{
	size_t count = stack->callers.count;

	for (size_t up = 1; up <= min_u64(count, SEARCH_LIMIT); up++) {
		if (stack->callers.items[count - up] == function) {
			stack->callers.count -= up;
			return;
		}
	}
}

size_t call_depths__follow(struct call_depths *depths, s32 tid, const struct branch *branch)
{
	struct call_stack *stack = table__get(&depths->threads, &(u64){ tid }, NULL);
	const void *from = function_of(depths->resolver, branch->from);
	const void *to = function_of(depths->resolver, branch->to);
	size_t depth;

	/* The kernel is left from another of its functions than it was entered by. */
	if (from != stack->current && branch->kind != BRANCH_TRACE_BEGIN &&
	    branch->kind != BRANCH_FROM_KERNEL)
		return_to(stack, from);
	if (branch__leaves(branch))
		return_to(stack, to);
	depth = stack->callers.count;
	if (branch__enters(branch))
		vec__push(&stack->callers, from);
	stack->current = to;
	return depth;
}

void call_depths__forget(struct call_depths *depths, s32 tid)
{
	struct call_stack *stack = table__find(&depths->threads, &(u64){ tid });

	if (!stack)
		return;
	vec__exit(&stack->callers);
	table__remove(&depths->threads, &(u64){ tid });
}
