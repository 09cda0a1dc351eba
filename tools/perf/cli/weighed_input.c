// SPDX-License-Identifier: GPL-2.0-only
#include "cli/weighed_input.h"

#include "base/text.h"
#include "perfdata/reader.h"

#define SLOWEST_FAULTS 100

int weighed_input__open(struct weighed_input *input, const char *path,
			const struct resolver_options *options, bool stacks, struct invocation *run)
{
	struct error no_faults;

	input->source = reader__open(path, &run->notes, &run->err);
	if (!input->source)
		return -1;
	input->resolver = resolver__new(input->source, options, &run->notes);
	input->meter =
		fault_meter__new(input->resolver, input->source->recording, 0, stacks, &no_faults);
	fault_summary__init(&input->faults, input->resolver, SLOWEST_FAULTS);
	stack_sums__init(&input->sums, input->resolver);
	return 0;
}

void weighed_input__close(struct weighed_input *input)
{
	if (!input->source)
		return;
	stack_sums__exit(&input->sums);
	fault_summary__exit(&input->faults);
	filter__delete(input->filter);
	fault_meter__delete(input->meter);
	resolver__delete(input->resolver);
	source__close(&input->source);
}

int weighed_input__read_faults(struct weighed_input *input, const struct filter_options *filter,
			       struct invocation *run)
{
	const struct recording *recording = input->source->recording;
	struct fault_summary *faults = &input->faults;

	if (filter->cpus)
		return error__usage(
			&run->err,
			"--cpu cannot choose faults: one may begin and end on different CPUs.");
	faults->filter = input->filter = filter__new(filter, input->resolver, recording, &run->err);
	vec__push(&faults->followers, &input->sums.sink);
	if (!input->filter || fault_summary__collect(faults, input->meter, recording, &run->err))
		return -1;
	stack_sums__settle_faults(&input->sums, recording, &faults->coverage);
	if (faults->coverage.lost)
		notes__add(&run->notes,
			   "%s lost %llu faults while recording. They are in no figure.",
			   recording->file.name, faults->coverage.lost);
	return 0;
}

/* "cycles" names "cycles:u" too. */
static bool is_called(const struct event *event, const char *name)
{
	const char *rest = text__after(event->name, name);

	return rest && (!*rest || *rest == ':' || *rest == '/');
}

static const struct event *find_event(const struct events *events, const char *typed,
				      struct error *err)
{
	struct out names __cleanup(out__exit) = OUT_MEMORY;
	char *name __autofree = text__trimmed(typed);
	const struct event *found = NULL;

	vec__for_each(&events->list, event) {
		if (!strcmp((*event)->name, name))
			return *event;
		if (!found && is_called(*event, name))
			found = *event;
		out__format(&names, "%s%s", names.size ? ", " : "", (*event)->name);
	}
	if (!found)
		error__fill(err, STATUS_USAGE, 0, "the recording has no event '%s'. It has %s.",
			    name, out__terminate(&names));
	return found;
}

static const struct event *first_with_samples(const struct weighed_input *input,
					      struct notes *notes)
{
	const struct event *first = NULL;
	bool several = false;

	vec__for_each(&input->sums.list, sum) {
		several |= first && first != sum->key.event;
		if (!first || sum->key.event->index < first->index)
			first = sum->key.event;
	}
	if (several)
		notes__add(notes,
			   "several events have samples. This is %s; --event chooses another.",
			   first->name);
	return first ?: input->source->recording->events.list.items[0];
}

static int add_samples(struct weighed_input *input, const struct event *only,
		       struct invocation *run)
{
	u64 lost_records = 0, lost_samples = 0; /* both may tell of one loss */
	struct lost_record lost;
	struct item item;
	int found;

	while ((found = resolver__next(input->resolver, &item, &run->err)) > 0) {
		u32 type = item.record.header->type;

		if (type == PERF_RECORD_SAMPLE && (!only || item.record.event == only) &&
		    filter__accepts(input->filter, &item))
			stack_sums__add_sample(&input->sums, &item);
		else if (type == PERF_RECORD_LOST && record__lost(&item.record, &lost))
			lost_records += lost.count;
		else if (type == PERF_RECORD_LOST_SAMPLES && record__lost(&item.record, &lost))
			lost_samples += lost.count;
	}
	if (lost_records || lost_samples)
		notes__add(&run->notes,
			   "%llu samples were lost while recording, so the shares may be skewed.",
			   max_u64(lost_records, lost_samples));
	return found;
}

int weighed_input__read_samples(struct weighed_input *input, const struct filter_options *filter,
				const char *name, struct invocation *run)
{
	const struct recording *recording = input->source->recording;
	const struct event *event = name ? find_event(&recording->events, name, &run->err) : NULL;

	if (name && !event)
		return -1;
	input->filter = filter__new(filter, input->resolver, recording, &run->err);
	if (!input->filter || add_samples(input, event, run))
		return -1;
	if (!recording->events.list.count)
		return error__set(&run->err, "%s has no events.", recording->file.name);
	stack_sums__keep_event(&input->sums, recording,
			       event ?: first_with_samples(input, &run->notes));
	return 0;
}
