// SPDX-License-Identifier: GPL-2.0-only
#include "resolve/contexts.h"

static bool is_marked(const struct recording *recording)
{
	u64 marked = 0;

	recording__fact(recording, FACT_CONTEXT_MARKERS, &marked);
	vec__for_each(&recording->events.list, event)
		marked |= attr__flags(&(*event)->attr) & ATTR_CALLCHAIN_CONTEXTS;
	return marked;
}

void contexts__init(struct contexts *contexts, const struct recording *recording,
		    struct frames *frames, const struct context_options *options)
{
	*contexts = (struct contexts){
		.recording = recording,
		.frames = frames,
		.options = *options,
		.wanted = options->detach || options->infer,
		.marked = is_marked(recording),
	};
}

void contexts__exit(struct contexts *contexts)
{
	vec__exit(&contexts->shown);
}

void contexts__show_boundaries(struct contexts *contexts, bool asked)
{
	u64 marked;

	contexts->wanted |= asked || contexts->marked ||
			    recording__fact(contexts->recording, FACT_CONTEXT_MARKERS, &marked);
	contexts->boundaries = contexts->wanted;
}

static void set_contexts(struct chain_link *links, size_t count, enum context context)
{
	for (size_t i = 0; i < count; i++)
		links[i].context = context;
}

/*
 * Goes inwards through the frames of one kernel, whose task context is @base. An entry symbol
 * starts a context. If an interrupt's entry code calls the task's own work, the interrupt is over,
 * and that code belongs to what was interrupted. Gives the contexts that it found, as bits.
 */
static u32 infer_kernel(struct contexts *contexts, struct chain_link *links, size_t count,
			enum context base)
{
	enum context context = CONTEXT_KERNEL, outer = CONTEXT_KERNEL, caller = CONTEXT_UNKNOWN;
	size_t entered = count;
	u32 found = 0;

	for (size_t i = count; i--;) {
		enum context entry = frames__named(contexts->frames, links[i].frame)->entry;

		if (entry == CONTEXT_KERNEL && caller == CONTEXT_HARDIRQ) {
			context = outer;
			set_contexts(links + i, entered - i, base + context - CONTEXT_KERNEL);
		} else if (context__is_interrupt(entry) && entry != context) {
			outer = context;
			context = entry;
			entered = i + 1;
		}
		links[i].context = base + context - CONTEXT_KERNEL;
		found |= 1U << links[i].context;
		caller = entry;
	}
	return found;
}

static size_t count_in_mode(const struct chain_link *links, size_t count, u32 cpumode)
{
	size_t i = 0;

	while (i < count && context__cpumode(links[i].context) == cpumode)
		i++;
	return i;
}

static size_t count_in_context(const struct chain_link *links, size_t count, enum context context)
{
	size_t i = 0;

	while (i < count && links[i].context == context)
		i++;
	return i;
}

static bool has_names(struct contexts *contexts, const struct chain_link *links, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (frames__symbol(contexts->frames, links[i].frame))
			return true;
	}
	return false;
}

static void infer_host(struct contexts *contexts, struct chain_link *links, size_t count)
{
	/* Another recorder leaves no fact to say so. */
	for (size_t i = 0; !contexts->marked && i < count; i++)
		contexts->marked = links[i].context != CONTEXT_KERNEL;
	if (contexts->marked && !contexts->options.infer)
		return;
	contexts->met_nameless |= !has_names(contexts, links, count);
	infer_kernel(contexts, links, count, CONTEXT_KERNEL);
}

/* The host knows that an NMI is being handled, but symbols know better where its frames end. */
static void infer_guest(struct contexts *contexts, struct chain_link *links, size_t count)
{
	size_t in_nmi = count_in_context(links, count, CONTEXT_GUEST_NMI);
	u32 found;

	if (!has_names(contexts, links, count)) {
		contexts->met_nameless_guest = true;
		return;
	}
	contexts->met_guest = true;
	if (!in_nmi && links[0].context != CONTEXT_GUEST_KERNEL && !contexts->options.infer)
		return;
	found = infer_kernel(contexts, links, count, CONTEXT_GUEST_KERNEL);
	if (!(found & 1U << CONTEXT_GUEST_NMI) && !contexts->options.infer)
		set_contexts(links, in_nmi, CONTEXT_GUEST_NMI);
}

void contexts__infer(struct contexts *contexts, struct chain_link *links, size_t count)
{
	size_t host = count_in_mode(links, count, PERF_RECORD_MISC_KERNEL);
	size_t guest = count_in_mode(links, count, PERF_RECORD_MISC_GUEST_KERNEL);

	if (host)
		infer_host(contexts, links, host);
	else if (guest)
		infer_guest(contexts, links, guest);
}

enum context contexts__innermost(struct contexts *contexts, u32 cpumode,
				 const struct chain_link *links, size_t count)
{
	if (count && context__cpumode(links[0].context) == cpumode)
		return links[0].context;
	contexts->met_chainless |= cpumode__is_kernel(cpumode);
	return context__of_cpumode(cpumode);
}

static struct chain detach(struct chain chain)
{
	if (chain.count && context__is_interrupt(chain.links[0].context)) {
		chain.count = count_in_context(chain.links, chain.count, chain.links[0].context);
		chain.truncated = false;
	}
	return chain;
}

/* A context is named where it is entered. The task's outermost one is entered from nowhere. */
static struct chain add_boundaries(struct contexts *contexts, struct chain chain)
{
	contexts->shown.count = 0;
	for (size_t i = 0; i < chain.count; i++) {
		enum context context = chain.links[i].context;

		vec__push(&contexts->shown, chain.links[i]);
		if (i + 1 < chain.count ? chain.links[i + 1].context != context :
					  context != CONTEXT_USER && context != CONTEXT_KERNEL)
			vec__push(&contexts->shown,
				  { .frame = frames__boundary(contexts->frames, context),
				    .context = context });
	}
	return (struct chain){ contexts->shown.items, contexts->shown.count, chain.truncated };
}

struct chain contexts__shape(struct contexts *contexts, struct chain chain)
{
	if (contexts->options.detach)
		chain = detach(chain);
	return contexts->boundaries ? add_boundaries(contexts, chain) : chain;
}

void contexts__note(const struct contexts *contexts, struct notes *notes)
{
	if (!contexts->wanted)
		return;
	if (!contexts->marked || contexts->options.infer)
		notes__add(notes, "contexts are inferred from the kernel's entry symbols: %s.",
			   contexts->marked ? "--infer-contexts ignores the markers" :
					      "the recording has no context markers");
	if (contexts->met_guest)
		notes__add(notes, "a guest's interrupts are inferred from its entry symbols.");
	if (contexts->met_nameless)
		notes__add(
			notes,
			"interrupts count as KERNEL where the kernel's frames have no names. Give --kallsyms or --vmlinux.");
	if (contexts->met_nameless_guest)
		notes__add(
			notes,
			"a guest's interrupts count as GUEST_KERNEL where its frames have no names. Give --guestkallsyms a copy of its /proc/kallsyms.");
	if (contexts->met_chainless)
		notes__add(
			notes,
			"interrupts count as KERNEL or GUEST_KERNEL in samples without kernel frames. Record with --contexts.");
}
