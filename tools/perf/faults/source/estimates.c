// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/estimates.h"

#define RECENT_BITS 12
#define MOST_WAITING 8192

struct recent_stack {
	u64 thread_number, stack_pointer;
	u32 frame;
	struct fault_stack_id stack;
};

/* This is what is known at one instruction. */
struct at_frame {
	struct fault_stack_id unmatched;
	struct fault_list waiting;
};

struct stack_estimates {
	struct table frames;
	size_t waiting;
	struct recent_stack recent[1 << RECENT_BITS]; /* direct-mapped */
};

struct stack_estimates *stack_estimates__new(void)
{
	struct stack_estimates *estimates = xcalloc(1, sizeof(*estimates));

	table__init(&estimates->frames, sizeof(u64), sizeof(struct at_frame));
	return estimates;
}

void stack_estimates__delete(struct stack_estimates *estimates)
{
	struct at_frame *at;

	if (!estimates)
		return;
	table__for_each(&estimates->frames, at)
		vec__exit(&at->waiting);
	table__exit(&estimates->frames);
	free(estimates);
}

static void give(struct fault_list *done, const struct fault *fault, struct fault_stack_id stack)
{
	vec__reserve(done, done->count + 1);
	done->items[done->count++] = *fault;
	if (fault->stack.id == STACK_EMPTY && stack.id != STACK_EMPTY)
		vec__last(done)->stack = (struct fault_stack_id){ stack.id, stack.truncated, true };
}

static void release(struct stack_estimates *estimates, struct at_frame *at, struct fault_list *done)
{
	vec__for_each(&at->waiting, fault)
		give(done, fault, at->unmatched);
	estimates->waiting -= at->waiting.count;
	vec__exit(&at->waiting);
}

void stack_estimates__pass(struct stack_estimates *estimates, const struct fault *fault,
			   struct fault_list *done)
{
	u64 hash = (fault->stack_pointer ^ (u64)fault->frame << 32 ^ fault->thread_number << 20) *
		   0x9e3779b97f4a7c15ULL;
	struct recent_stack *recent = &estimates->recent[hash >> (64 - RECENT_BITS)];
	bool matches = recent->stack.id != STACK_EMPTY && recent->frame == fault->frame &&
		       recent->thread_number == fault->thread_number &&
		       recent->stack_pointer == fault->stack_pointer;
	struct at_frame *at;

	if (fault->stack.id != STACK_EMPTY)
		*recent = (struct recent_stack){ fault->thread_number, fault->stack_pointer,
						 fault->frame, fault->stack };
	if (matches) {
		give(done, fault, recent->stack);
		return;
	}
	at = table__get(&estimates->frames, &(u64){ fault->frame }, NULL);
	if (fault->stack.id != STACK_EMPTY) {
		at->unmatched = fault->stack;
		release(estimates, at, done);
	}
	if (at->unmatched.id != STACK_EMPTY) {
		give(done, fault, at->unmatched);
		return;
	}
	vec__push(&at->waiting, *fault);
	if (++estimates->waiting == MOST_WAITING)
		stack_estimates__flush(estimates, done);
}

void stack_estimates__flush(struct stack_estimates *estimates, struct fault_list *done)
{
	struct at_frame *at;

	if (!estimates->waiting)
		return;
	table__for_each(&estimates->frames, at)
		release(estimates, at, done);
}

void stack_estimates__forget(struct stack_estimates *estimates)
{
	table__exit(&estimates->frames);
	memset(estimates->recent, 0, sizeof(estimates->recent));
}
