// SPDX-License-Identifier: GPL-2.0-only
#include "resolve/resolver.h"

#include "perfdata/branch_trace.h"
#include "resolve/branch.h"
#include "resolve/chains.h"
#include "resolve/stacks.h"

struct resolver {
	struct source *source;
	struct notes *notes;
	struct machine *machine; /* the source's, if it has one */
	struct machine own_machine;
	struct chains chains;
	struct contexts contexts;
	struct stacks stacks;
	bool met_malformed, overfull;
	struct itrace_options itrace;
	struct auxtrace *auxtrace; /* or NULL */
	struct record
		waiting; /* for the samples that belong before it; its header is NULL if there is none */
	bool has_ended;
	struct frames frames;
};

struct resolver *resolver__new(struct source *source, const struct resolver_options *options,
			       struct notes *notes)
{
	struct resolver *resolver = xcalloc(1, sizeof(*resolver));
	const char *arch = source->recording->arch;

	resolver->source = source;
	resolver->notes = notes;
	resolver->machine = source->machine ?: &resolver->own_machine;
	if (!source->machine)
		machine__init(
			resolver->machine,
			binaries__new(source->recording, &options->binaries, source->live, notes));
	/* Otherwise only the recording can say which kernel ran, and where it lay. */
	if (source->live || options->binaries.kallsyms || options->binaries.vmlinux)
		machine__assume_kernel(resolver->machine);
	if (options->binaries.guest_kallsyms)
		machine__assume_guest_kernel(resolver->machine);
	resolver->itrace = options->itrace;
	resolver->auxtrace = auxtrace__new(source, resolver->machine, &resolver->itrace, notes);
	frames__init(&resolver->frames);
	stacks__init(&resolver->stacks);
	contexts__init(&resolver->contexts, source->recording, &resolver->frames,
		       &options->contexts);
	chains__init(&resolver->chains, resolver->machine, &resolver->frames, &resolver->contexts,
		     arch ? arch__find(arch) : arch__host(), options->max_stack);
	return resolver;
}

void resolver__delete(struct resolver *resolver)
{
	if (!resolver)
		return;
	auxtrace__delete(resolver->auxtrace);
	chains__exit(&resolver->chains);
	contexts__exit(&resolver->contexts);
	stacks__exit(&resolver->stacks);
	frames__exit(&resolver->frames);
	if (resolver->machine == &resolver->own_machine) {
		machine__exit(resolver->machine);
		binaries__delete(resolver->machine->binaries);
	}
	free(resolver);
}

static void note_malformed(struct resolver *resolver, const struct item *item)
{
	const struct record *record = &item->record;

	if (resolver->met_malformed)
		return;
	resolver->met_malformed = true;
	if (record->header->type == PERF_RECORD_SAMPLE &&
	    item->sample.callchain_length > STACK_DEPTH_MAX)
		notes__damage(
			resolver->notes,
			"the sample at offset %llu claims a stack of more than %d frames, which is the limit. It is left out, as are any other malformed records.",
			record->offset, STACK_DEPTH_MAX);
	else
		notes__damage(
			resolver->notes,
			"the record of type %u at offset %llu is malformed. It is left out, as are any others like it.",
			record->header->type, record->offset);
}

/* Ends a file's records, since names would be wrong without the mappings that follow. */
static void limit_mappings(struct resolver *resolver, const struct item *item)
{
	if (resolver->source->live ||
	    max_u64(space__count(item->thread->space), space__count(resolver->machine->kernel)) <=
		    MAPPINGS_MAX)
		return;
	resolver->overfull = true;
	notes__damage(
		resolver->notes,
		"process %d has more than %u mappings, which is the limit, at offset %llu. The records before that are used, and the rest is lost.",
		item->thread->pid, MAPPINGS_MAX, item->record.offset);
}

/* False if the record is malformed. */
static bool take_record(struct resolver *resolver, struct item *item)
{
	const struct record *record = &item->record;
	bool is_sample = record->header->type == PERF_RECORD_SAMPLE;

	item->thread = resolver->source->thread;
	if ((is_sample && !sample__decode(&item->sample, record)) ||
	    (!resolver->source->machine &&
	     !machine__apply(resolver->machine, record, &item->thread))) {
		note_malformed(resolver, item);
		return false;
	}
	if (record->header->type == PERF_RECORD_MMAP || record->header->type == PERF_RECORD_MMAP2)
		limit_mappings(resolver, item);
	return true;
}

static int next_with_trace(struct resolver *resolver, struct item *item, struct error *err)
{
	if (!resolver->waiting.header && !resolver->has_ended) {
		int found = resolver->source->next(resolver->source, &resolver->waiting, err);

		if (found < 0)
			return -1;
		resolver->has_ended = !found;
	}
	item->traced =
		auxtrace__next(resolver->auxtrace, resolver->has_ended ? NULL : &resolver->waiting,
			       &item->record, &item->sample, &item->thread);
	if (item->traced || resolver->has_ended)
		return !!item->traced;
	item->record = resolver->waiting;
	resolver->waiting.header = NULL;
	return 1;
}

/* As in perf, the end of a trace goes with the calls, and its beginning with the returns. */
static bool is_unwanted_branch(struct resolver *resolver, const struct item *item)
{
	const struct itrace_options *itrace = &resolver->itrace;
	struct branch branch;

	if (likely(!itrace->calls && !itrace->returns) ||
	    item->record.header->type != PERF_RECORD_SAMPLE ||
	    !branch_trace__is_event(resolver->source->recording, item->record.event))
		return false;
	branch = resolver__sample_branch(resolver, item);
	return !(itrace->calls && (branch__enters(&branch) || branch.ends_trace)) &&
	       !(itrace->returns && (branch__leaves(&branch) || branch.kind == BRANCH_TRACE_BEGIN));
}

int resolver__next(struct resolver *resolver, struct item *item, struct error *err)
{
	int found;

	if (unlikely(resolver->overfull))
		return 0;
	do {
		item->traced = NULL;
		found = resolver->auxtrace ?
				next_with_trace(resolver, item, err) :
				resolver->source->next(resolver->source, &item->record, err);
	} while (found > 0 && ((!item->traced && !take_record(resolver, item)) ||
			       is_unwanted_branch(resolver, item)));
	return found;
}

u32 resolver__sample_frame(struct resolver *resolver, const struct item *item)
{
	return resolver__address_frame(resolver, item, record__cpumode(&item->record),
				       item->sample.ip);
}

u32 resolver__address_frame(struct resolver *resolver, const struct item *item, u32 cpumode,
			    u64 address)
{
	return chains__frame(&resolver->chains, item, cpumode, address);
}

struct chain resolver__sample_chain(struct resolver *resolver, const struct item *item)
{
	return chains__walk(&resolver->chains, item);
}

u32 resolver__intern_chain(struct resolver *resolver, const struct chain *chain)
{
	return stacks__intern(&resolver->stacks, chain);
}

u32 resolver__sample_stack(struct resolver *resolver, const struct item *item)
{
	struct chain chain = resolver__sample_chain(resolver, item);

	return resolver__intern_chain(resolver, &chain);
}

enum context resolver__sample_context(struct resolver *resolver, const struct item *item)
{
	return chains__context(&resolver->chains, item);
}

void resolver__show_boundaries(struct resolver *resolver, bool asked)
{
	contexts__show_boundaries(&resolver->contexts, asked);
}

void resolver__note_contexts(const struct resolver *resolver)
{
	contexts__note(&resolver->contexts, resolver->notes);
}

void resolver__note_names(struct resolver *resolver)
{
	frames__note_unnamed(&resolver->frames, resolver->notes);
}

void resolver__note_truncation(const struct resolver *resolver)
{
	chains__note_truncation(&resolver->chains, resolver->notes);
}

struct frame resolver__frame(const struct resolver *resolver, u32 frame)
{
	return resolver->frames.list.items[frame].frame;
}

struct stack resolver__stack(const struct resolver *resolver, u32 stack)
{
	return resolver->stacks.list.items[stack];
}

const struct machine *resolver__machine(const struct resolver *resolver)
{
	return resolver->machine;
}

const char *resolver__cgroup(const struct resolver *resolver, u64 id)
{
	return machine__cgroup(resolver->machine, id);
}

const struct symbol *resolver__symbol(struct resolver *resolver, u32 frame)
{
	return frames__symbol(&resolver->frames, frame);
}

const char *resolver__symbol_name(struct resolver *resolver, u32 frame)
{
	const struct symbol *symbol = resolver__symbol(resolver, frame);
	struct frame known = resolver__frame(resolver, frame);

	if (known.boundary)
		return context__label(known.boundary);
	return symbol ? binary__symbol_name(known.binary, symbol) : NULL;
}

void resolver__sweep(struct resolver *resolver, const struct survivors *survivors)
{
	survivors__renumber(survivors, &resolver->frames, &resolver->stacks);
	unwinder__forget(resolver->chains.unwinder);
	if (resolver->source->sweep)
		resolver->source->sweep(resolver->source);
	if (!resolver->source->machine)
		machine__sweep(resolver->machine);
}
