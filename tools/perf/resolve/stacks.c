// SPDX-License-Identifier: GPL-2.0-only
/*
 * A new chain adds its stacks one after the other, so most lie right behind their callers. Those
 * are found there and are left out of the index, which spares most of the cache misses.
 */
#include "resolve/stacks.h"

#define FIRST_INDEX_BITS 10

/* Marks a survivor in the arrays of new numbers, until its number is known. */
#define WANTED 1

static bool same_stack(const struct stack *a, struct stack b)
{
	return a->callers == b.callers && a->frame == b.frame;
}

/* The slot that holds @stack, or the free one where it belongs. */
static u32 *probe(const struct stacks *stacks, struct stack stack)
{
	u64 hash = ((u64)stack.callers << 32 | stack.frame) * 0x9e3779b97f4a7c15ULL;
	size_t mask = ((size_t)1 << stacks->index_bits) - 1;

	for (size_t at = hash >> (64 - stacks->index_bits);; at = (at + 1) & mask) {
		const struct stack *held = &stacks->list.items[stacks->index[at]];

		if (stacks->index[at] == STACK_EMPTY || same_stack(held, stack))
			return &stacks->index[at];
	}
}

static void build_index(struct stacks *stacks, u32 bits)
{
	free(stacks->index);
	stacks->index = xcalloc((size_t)1 << bits, sizeof(u32));
	stacks->index_bits = bits;
	for (size_t i = STACK_EMPTY + 1; i < stacks->list.count; i++) {
		if (stacks->list.items[i].callers != i - 1)
			*probe(stacks, stacks->list.items[i]) = i;
	}
}

void stacks__init(struct stacks *stacks)
{
	*stacks = (struct stacks){};
	vec__add(&stacks->list);
	build_index(stacks, FIRST_INDEX_BITS);
}

void stacks__exit(struct stacks *stacks)
{
	vec__exit(&stacks->list);
	vec__exit(&stacks->previous);
	free(stacks->index);
}

u32 stacks__extend(struct stacks *stacks, struct stack stack)
{
	u32 next = stack.callers + 1, *slot;

	if (next == stacks->list.count)
		vec__push(&stacks->list, stack);
	if (same_stack(&stacks->list.items[next], stack))
		return next;
	slot = probe(stacks, stack);
	if (*slot != STACK_EMPTY)
		return *slot;
	*slot = stacks->list.count;
	vec__push(&stacks->list, stack);
	if (++stacks->indexed >> (stacks->index_bits - 1))
		build_index(stacks, stacks->index_bits + 1);
	return stacks->list.count - 1;
}

/* Consecutive samples share most of their outer frames, and those need no hashing. */
u32 stacks__intern(struct stacks *stacks, const struct chain *chain)
{
	size_t known = min_u64(chain->count, stacks->previous.count), depth;
	u32 stack = STACK_EMPTY;
	u32 *path;

	path = vec__reserve(&stacks->previous, chain->count);
	for (depth = 0; depth < known; depth++) {
		u32 frame = chain->links[chain->count - 1 - depth].frame;

		if (stacks->list.items[path[depth]].frame != frame)
			break;
		stack = path[depth];
	}
	for (; depth < chain->count; depth++) {
		u32 frame = chain->links[chain->count - 1 - depth].frame;

		stack = path[depth] = stacks__extend(stacks, (struct stack){ stack, frame });
	}
	stacks->previous.count = chain->count;
	return stack;
}

static void mark_survivors(const struct survivors *survivors, const struct stacks *stacks,
			   u32 *frame_numbers, u32 *stack_numbers)
{
	vec__for_each(&survivors->frames, frame)
		frame_numbers[**frame] = WANTED;
	vec__for_each(&survivors->stacks, stack) {
		for (u32 at = **stack; at != STACK_EMPTY && !stack_numbers[at];
		     at = stacks->list.items[at].callers) {
			stack_numbers[at] = WANTED;
			frame_numbers[stacks->list.items[at].frame] = WANTED;
		}
	}
}

static void compact_stacks(struct stacks *stacks, u32 *numbers, const u32 *frame_numbers)
{
	struct stacks old = *stacks;

	stacks__init(stacks);
	for (size_t i = STACK_EMPTY + 1; i < old.list.count; i++) {
		struct stack stack = old.list.items[i];

		if (!numbers[i])
			continue;
		stack.callers = numbers[stack.callers];
		stack.frame = frame_numbers[stack.frame];
		numbers[i] = stacks__extend(stacks, stack);
	}
	stacks__exit(&old);
}

void survivors__renumber(const struct survivors *survivors, struct frames *frames,
			 struct stacks *stacks)
{
	u32 *frame_numbers __autofree = xcalloc(frames->list.count, sizeof(u32));
	u32 *stack_numbers __autofree = xcalloc(stacks->list.count, sizeof(u32));

	mark_survivors(survivors, stacks, frame_numbers, stack_numbers);
	frames__compact(frames, frame_numbers);
	compact_stacks(stacks, stack_numbers, frame_numbers);
	vec__for_each(&survivors->frames, frame)
		**frame = frame_numbers[**frame];
	vec__for_each(&survivors->stacks, stack)
		**stack = stack_numbers[**stack];
}
