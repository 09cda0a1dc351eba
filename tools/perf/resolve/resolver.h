/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The resolver gives every command its records: in time order, with the threads and mappings of
 * their moment. A sample's frames are resolved only on request, and become small numbers that
 * hold for the whole run.
 */
#ifndef FAULTLINE_RESOLVE_RESOLVER_H
#define FAULTLINE_RESOLVE_RESOLVER_H

#include "auxtrace/auxtrace.h"
#include "binary/binaries.h"
#include "event/context.h"
#include "event/sample.h"
#include "perfdata/source.h"
#include "process/thread.h"

struct machine;

/* It holds until the next resolver__next(). */
struct item {
	struct record record;
	struct sample sample; /* only for PERF_RECORD_SAMPLE */
	const struct thread *thread; /* never NULL for a sample, MMAP, COMM, FORK, EXIT or SWITCH */
	const struct traced
		*traced; /* NULL unless it was decoded from a trace; only its header is stored */
};

struct frame {
	struct binary *binary; /* NULL outside any known code */
	u64 offset; /* the address itself, if there is no binary */
	u8 cpumode;
	u8 boundary; /* if not 0, this is no code: its callees are in this enum context */
	bool is_return; /* a return address, so names are looked up one byte earlier */
	bool unwound; /* it came from a copied user stack, not from a callchain */
	u64 listed_offset; /* @offset, but from its start in a module, and the address in JIT code */
	u64 address; /* where it was first seen; other processes may have it elsewhere */
};

/* The stack with no frames. */
#define STACK_EMPTY 0

struct stack {
	u32 callers; /* a stack */
	u32 frame; /* the innermost */
};

struct chain_link {
	u64 address;
	u32 frame;
	u8 context; /* an enum context; it tells interrupts only after resolver__sample_context() */
};

/* A sample's call chain without markers, innermost first. */
struct chain {
	const struct chain_link *links;
	size_t count;
	bool truncated; /* unwinding stopped short of the outermost frame */
};

/* How the chains that were asked for so far ended. Those cut by max_stack are only in @chains. */
struct chain_counts {
	u64 chains;
	u64 out_of_stack; /* the copy of the stack ended first */
	u64 no_rule; /* a frame had no binary or no call-frame information */
	u64 too_deep; /* the callchain is as long as the kernel lets it be */
};

struct context_options {
	bool detach; /* the chain of an interrupt ends at its entry */
	bool infer; /* go by entry symbols even where there are markers */
};

/* All zeroes gives the defaults. */
struct resolver_options {
	struct binaries_options binaries;
	struct context_options contexts;
	struct itrace_options itrace;
	u64 max_stack;
};

/* @source stays the caller's, and must outlive the resolver. */
struct resolver *resolver__new(struct source *source, const struct resolver_options *options,
			       struct notes *notes);
void resolver__delete(struct resolver *resolver);

/* Gives 1 and a record of any type, already applied to its thread; 0 at the end; or -1. */
int resolver__next(struct resolver *resolver, struct item *item, struct error *err);

/* The frame of a sample's IP, and of any other address as the sample's thread sees it. */
u32 resolver__sample_frame(struct resolver *resolver, const struct item *item);
u32 resolver__address_frame(struct resolver *resolver, const struct item *item, u32 cpumode,
			    u64 address);

/* From the callchain, the copied user stack, or both. It holds until the next call. */
struct chain resolver__sample_chain(struct resolver *resolver, const struct item *item);

/* The same chain, interned. */
u32 resolver__sample_stack(struct resolver *resolver, const struct item *item);
u32 resolver__intern_chain(struct resolver *resolver, const struct chain *chain);

/* The innermost context. This ends the life of the last chain. */
enum context resolver__sample_context(struct resolver *resolver, const struct item *item);

/*
 * From now on, a chain has a frame of no code for each boundary between contexts. Unless @asked,
 * that is only for a recording or options that are about contexts.
 */
void resolver__show_boundaries(struct resolver *resolver, bool asked);

/* Tells the user where contexts were inferred or could not be, if any were used. */
void resolver__note_contexts(const struct resolver *resolver);

/* Tells the user what would give names to the code that was found to have none. */
void resolver__note_names(struct resolver *resolver);

/* Tells the user how many chains were truncated, why, and what to change. */
void resolver__note_truncation(const struct resolver *resolver);

/* The offset at which a frame's symbol and lines are looked up. */
static inline u64 frame__code_offset(const struct frame *frame)
{
	return frame->offset - (frame->is_return && frame->offset);
}

/* The offset that perf prints: it steps back into the call only where it unwound the stack. */
static inline u64 frame__shown_offset(const struct frame *frame)
{
	return frame->unwound ? frame__code_offset(frame) : frame->offset;
}

/* The same as a number for people to read, which is not always a place in the binary. */
static inline u64 frame__listed_offset(const struct frame *frame)
{
	return frame->listed_offset - frame->offset + frame__shown_offset(frame);
}

struct frame resolver__frame(const struct resolver *resolver, u32 frame);
struct stack resolver__stack(const struct resolver *resolver, u32 stack);

/* The machine as the records so far describe it. */
const struct machine *resolver__machine(const struct resolver *resolver);

/* The path of the cgroup with this ID. It lives as the resolver does. */
const char *resolver__cgroup(const struct resolver *resolver, u64 id);

/* NULL if the frame has no symbol. */
const struct symbol *resolver__symbol(struct resolver *resolver, u32 frame);
const char *resolver__symbol_name(struct resolver *resolver, u32 frame);

/* The places that hold the numbers of frames and stacks which are still wanted, each place once. */
struct survivors {
	VEC(u32 *) frames, stacks;
};

/*
 * For a run without end: forgets all other frames and stacks, and what only they needed. The
 * survivors get new numbers. Every name and symbol that was given out before is gone.
 */
void resolver__sweep(struct resolver *resolver, const struct survivors *survivors);

#endif /* FAULTLINE_RESOLVE_RESOLVER_H */
