/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the interrupts that a chain's markers do not show, and shapes the chain around them. */
#ifndef FAULTLINE_RESOLVE_CONTEXTS_H
#define FAULTLINE_RESOLVE_CONTEXTS_H

#include "resolve/frames.h"

struct contexts {
	const struct recording *recording;
	struct frames *frames;
	struct context_options options;
	bool wanted; /* by anything; inference waits for that */
	bool boundaries;
	bool marked; /* the kernel has marked the host's interrupts */
	VEC(struct chain_link) shown;

	/* Why a context may be wrong. */
	bool met_chainless, met_nameless, met_guest, met_nameless_guest;
};

void contexts__init(struct contexts *contexts, const struct recording *recording,
		    struct frames *frames, const struct context_options *options);
void contexts__exit(struct contexts *contexts);

/* Unless @asked, only for a recording that was made with --contexts. */
void contexts__show_boundaries(struct contexts *contexts, bool asked);

/* @links have the contexts that their markers give. Adds what entry symbols tell. */
void contexts__infer(struct contexts *contexts, struct chain_link *links, size_t count);

/* The context that a sample was taken in, from its links after contexts__infer(). */
enum context contexts__innermost(struct contexts *contexts, u32 cpumode,
				 const struct chain_link *links, size_t count);

/* Detaches interrupts and adds boundaries, as the options say. It holds until the next call. */
struct chain contexts__shape(struct contexts *contexts, struct chain chain);

void contexts__note(const struct contexts *contexts, struct notes *notes);

#endif /* FAULTLINE_RESOLVE_CONTEXTS_H */
