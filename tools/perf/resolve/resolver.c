// SPDX-License-Identifier: GPL-2.0-only
#include "resolve/resolver.h"

#include "resolve/chains.h"
#include "resolve/sweep.h"

struct profile {
	struct source *source;
	struct notes *notes;
	struct binaries *binaries;
	struct machine machine;
	struct chains chains;
	struct contexts contexts;
	struct stacks stacks;
	bool met_malformed, overfull;
	struct frames frames;
};

struct profile *profile__new(struct source *source, const struct profile_options *options,
			     struct notes *notes)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));
	const char *arch = source->recording->arch;

	profile->source = source;
	profile->notes = notes;
	profile->binaries =
		binaries__new(source->recording, &options->binaries, source->live, notes);
	machine__init(&profile->machine, profile->binaries);
	/* Otherwise only the recording can say which kernel ran, and where it lay. */
	if (source->live || options->binaries.kallsyms || options->binaries.vmlinux)
		machine__assume_kernel(&profile->machine);
	if (options->binaries.guest_kallsyms)
		machine__assume_guest_kernel(&profile->machine);
	frames__init(&profile->frames);
	stacks__init(&profile->stacks);
	contexts__init(&profile->contexts, source->recording, &profile->frames, &options->contexts);
	chains__init(&profile->chains, &profile->machine, &profile->frames, &profile->contexts,
		     arch ? arch__find(arch) : arch__host(), options->max_stack);
	return profile;
}

void profile__delete(struct profile *profile)
{
	if (!profile)
		return;
	chains__exit(&profile->chains);
	contexts__exit(&profile->contexts);
	stacks__exit(&profile->stacks);
	frames__exit(&profile->frames);
	machine__exit(&profile->machine);
	binaries__delete(profile->binaries);
	free(profile);
}

static void note_malformed(struct profile *profile, const struct item *item)
{
	const struct record *record = &item->record;

	if (profile->met_malformed)
		return;
	profile->met_malformed = true;
	if (record->header->type == PERF_RECORD_SAMPLE &&
	    item->sample.callchain_length > STACK_DEPTH_MAX)
		notes__damage(
			profile->notes,
			"the sample at offset %llu claims a stack of more than %d frames, which is the limit. It is left out, as are any other malformed records.",
			record->offset, STACK_DEPTH_MAX);
	else
		notes__damage(
			profile->notes,
			"the record of type %u at offset %llu is malformed. It is left out, as are any others like it.",
			record->header->type, record->offset);
}

/* Ends a file's records, since names would be wrong without the mappings that follow. */
static void limit_mappings(struct profile *profile, const struct item *item)
{
	if (profile->source->live || max_u64(space__count(item->thread->space),
					     space__count(profile->machine.kernel)) <= MAPPINGS_MAX)
		return;
	profile->overfull = true;
	notes__damage(
		profile->notes,
		"process %d has more than %u mappings, which is the limit, at offset %llu. The records before that are used, and the rest is lost.",
		item->thread->pid, MAPPINGS_MAX, item->record.offset);
}

/* False if the record is malformed. */
static bool take_record(struct profile *profile, struct item *item)
{
	const struct record *record = &item->record;
	bool is_sample = record->header->type == PERF_RECORD_SAMPLE;

	if ((is_sample && !sample__decode(&item->sample, record)) ||
	    !machine__apply(&profile->machine, record, &item->thread)) {
		note_malformed(profile, item);
		return false;
	}
	if (record->header->type == PERF_RECORD_MMAP || record->header->type == PERF_RECORD_MMAP2)
		limit_mappings(profile, item);
	return true;
}

int profile__next(struct profile *profile, struct item *item, struct error *err)
{
	int found;

	if (unlikely(profile->overfull))
		return 0;
	do
		found = profile->source->next(profile->source, &item->record, err);
	while (found > 0 && !take_record(profile, item));
	return found;
}

u32 profile__sample_frame(struct profile *profile, const struct item *item)
{
	return profile__address_frame(profile, item, record__cpumode(&item->record),
				      item->sample.ip);
}

u32 profile__address_frame(struct profile *profile, const struct item *item, u32 cpumode,
			   u64 address)
{
	return chains__frame(&profile->chains, item, cpumode, address);
}

struct chain profile__sample_chain(struct profile *profile, const struct item *item)
{
	return chains__walk(&profile->chains, item);
}

u32 profile__intern_chain(struct profile *profile, const struct chain *chain)
{
	return stacks__intern(&profile->stacks, chain);
}

u32 profile__sample_stack(struct profile *profile, const struct item *item)
{
	struct chain chain = profile__sample_chain(profile, item);

	return profile__intern_chain(profile, &chain);
}

enum context profile__sample_context(struct profile *profile, const struct item *item)
{
	return chains__context(&profile->chains, item);
}

void profile__show_boundaries(struct profile *profile, bool asked)
{
	contexts__show_boundaries(&profile->contexts, asked);
}

void profile__note_contexts(const struct profile *profile)
{
	contexts__note(&profile->contexts, profile->notes);
}

void profile__note_truncation(const struct profile *profile)
{
	chains__note_truncation(&profile->chains, profile->notes);
}

struct frame profile__frame(const struct profile *profile, u32 frame)
{
	return profile->frames.list.items[frame].frame;
}

struct stack profile__stack(const struct profile *profile, u32 stack)
{
	return profile->stacks.list.items[stack];
}

const struct symbol *profile__symbol(struct profile *profile, u32 frame)
{
	return frames__symbol(&profile->frames, frame);
}

const char *profile__symbol_name(struct profile *profile, u32 frame)
{
	const struct symbol *symbol = profile__symbol(profile, frame);
	struct frame known = profile__frame(profile, frame);

	if (known.boundary)
		return context__label(known.boundary);
	return symbol ? binary__symbol_name(known.binary, symbol) : NULL;
}

void profile__sweep(struct profile *profile, const struct survivors *survivors)
{
	survivors__renumber(survivors, &profile->frames, &profile->stacks);
	unwinder__forget(profile->chains.unwinder);
	machine__sweep(&profile->machine);
}
