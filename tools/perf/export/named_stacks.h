/* SPDX-License-Identifier: GPL-2.0-only */
/* The stacks of sums as lists of named functions: what every export is made from. */
#ifndef FAULTLINE_EXPORT_NAMED_STACKS_H
#define FAULTLINE_EXPORT_NAMED_STACKS_H

#include "aggregate/sites.h"
#include "aggregate/stack_sums.h"

/* One name in one binary. All of a binary's code that has no symbol is one function. */
struct named_function {
	const char *name; /* safe to print; equal names have one address */
	struct binary *binary; /* or NULL */
	bool in_kernel;
};

struct call {
	struct site *site; /* NULL for the mark of a truncated stack */
	u32 function;
};

struct named_stacks {
	const struct stack_sums *sums;
	struct sites *sites;
	bool inlines; /* inlined functions are calls of their own, and sites have lines */
	VEC(struct named_function) functions; /* those met so far */
	VEC(struct call) calls; /* of the last sum that was walked, outermost first */

	VEC(u32) frames;
	VEC(u32) by_site; /* a function plus one; 0 until it is known */
	struct table by_name;
	struct out scratch;
};

void named_stacks__init(struct named_stacks *stacks, const struct stack_sums *sums, bool inlines);
void named_stacks__exit(struct named_stacks *stacks);

/* Fills in @stacks->calls. The last is where the sample was taken, so there is at least one. */
void named_stacks__walk(struct named_stacks *stacks, const struct stack_sum *sum);

/* Text from outside, made safe to print. It lives as long as @stacks. */
const char *named_stacks__text(struct named_stacks *stacks, const char *text);

/* The same for a region's name, without the addresses that differ from run to run. */
const char *named_stacks__region(struct named_stacks *stacks, const struct region *region);

/* The line of a call, and its file in *@file; 0 and NULL if they are unknown or not wanted. */
u32 named_stacks__line(struct named_stacks *stacks, const struct call *call, const char **file);

/* What the values are: "fault time", "faults", or the event's name. */
const char *named_stacks__title(struct named_stacks *stacks);

#endif /* FAULTLINE_EXPORT_NAMED_STACKS_H */
