/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A fault without a stack of its own is given that of a fault like it: the latest at the same
 * instruction, in the same thread and with the same stack pointer. Failing that, it gets the latest
 * stack at that instruction which had no such match either, so that rare stacks keep their share. A
 * fault thus never leaves its function, and as the stacks are a fair sample, so are the estimates.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_ESTIMATES_H
#define FAULTLINE_FAULTS_SOURCE_ESTIMATES_H

#include "faults/source/fault.h"

struct fault_list {
	struct fault *items;
	size_t count, capacity;
};

struct stack_estimates *stack_estimates__new(void);
void stack_estimates__delete(struct stack_estimates *estimates);

/*
 * Adds @fault to @done, along with any earlier ones that waited for its stack. If it has no stack and
 * none can be given to it yet, it waits instead.
 */
void stack_estimates__pass(struct stack_estimates *estimates, const struct fault *fault,
			   struct fault_list *done);

/* Adds all the faults that wait to @done, without stacks. */
void stack_estimates__flush(struct stack_estimates *estimates, struct fault_list *done);

/* Forgets all frames and stacks. No fault may be waiting. */
void stack_estimates__forget(struct stack_estimates *estimates);

#endif /* FAULTLINE_FAULTS_SOURCE_ESTIMATES_H */
