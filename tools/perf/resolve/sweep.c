// SPDX-License-Identifier: GPL-2.0-only
#include "resolve/sweep.h"

/* In the arrays of new numbers, until those are known. */
#define WANTED 1
#define NO_FRAME U32_MAX

static void mark(const struct survivors *survivors, const struct stacks *stacks, u32 *frame_numbers,
		 u32 *stack_numbers)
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

/* Leaves NO_FRAME for those that go. */
static void compact_frames(struct frames *frames, u32 *numbers)
{
	size_t count = 0;

	for (size_t i = 0; i < frames->list.count; i++) {
		struct known_frame known = frames->list.items[i];

		if (!numbers[i] && !known.frame.boundary) {
			numbers[i] = NO_FRAME;
			continue;
		}
		numbers[i] = count;
		frames->list.items[count++] = known;
		if (known.frame.boundary)
			frames->boundaries[known.frame.boundary] = count;
		if (known.frame.binary)
			binary__keep(known.frame.binary);
	}
	frames->list.count = count;
}

static void index_frames(struct frames *frames, const u32 *numbers)
{
	struct table old = frames->by_place;
	const u32 *number;

	memset(frames->cache, 0, sizeof(frames->cache));
	frames__init(frames);
	table__for_each(&old, number) {
		if (numbers[*number] != NO_FRAME)
			*(u32 *)table__get(&frames->by_place, table__key(&old, number), NULL) =
				numbers[*number];
	}
	table__exit(&old);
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

	mark(survivors, stacks, frame_numbers, stack_numbers);
	compact_frames(frames, frame_numbers);
	index_frames(frames, frame_numbers);
	compact_stacks(stacks, stack_numbers, frame_numbers);
	vec__for_each(&survivors->frames, frame)
		**frame = frame_numbers[**frame];
	vec__for_each(&survivors->stacks, stack)
		**stack = stack_numbers[**stack];
}
