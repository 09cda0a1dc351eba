// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/aggregator.h"

#include "perfdata/branch_trace.h"
#include "resolve/branch.h"

/* A survey says what the events of a stream have between them. */
struct survey {
	u64 sample_type;
	bool has_branches; /* other than the calls that make up a call stack */
	bool has_trace; /* samples that are branches themselves */
	bool has_groups;
	bool only_tracepoints;
};

static struct survey survey_events(const struct stream *stream)
{
	struct survey survey = { .only_tracepoints = true };

	vec__for_each(&stream->events->list, entry) {
		const struct event *event = *entry;

		survey.sample_type |= event->attr.sample_type;
		survey.has_branches |=
			event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
			!(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
		survey.has_trace |= branch_trace__is_event(stream->recording, event);
		survey.has_groups |= event->leader != event->index;
		survey.only_tracepoints &= event->tracepoint || event__is_dummy(event);
	}
	survey.has_branches |= survey.has_trace;
	return survey;
}

static bool choose(enum choice choice, bool fallback)
{
	return choice == CHOICE_DEFAULT ? fallback : choice == CHOICE_YES;
}

static int choose_modes(struct aggregator *aggregator, const struct aggregator_options *options,
			const struct survey *survey, struct error *err)
{
	bool has_chains = survey->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);

	if (options->graphs == CHOICE_YES && !has_chains)
		return error__set(
			err,
			"-g: the recording has no call chains. Record with -g or --call-graph dwarf.");
	if (options->branches == CHOICE_YES && !survey->has_trace &&
	    !(survey->sample_type & PERF_SAMPLE_BRANCH_STACK))
		return error__set(err, "-b: the recording has no branch stacks. Record with -b.");
	aggregator->branches =
		choose(options->branches, survey->has_branches && !options->by_weight &&
						  options->graphs != CHOICE_YES);
	aggregator->grouped = options->grouped;
	if (options->grouped == CHOICE_YES && survey->has_groups)
		aggregator->grouped = CHOICE_DEFAULT;
	has_chains &= !aggregator->branches;
	aggregator->view = (struct histogram_options){
		.children = has_chains && !options->no_children && !options->by_weight,
		.graphs = has_chains && options->graphs != CHOICE_NO,
		.relative = options->relative,
	};
	aggregator->view.inward = choose(options->inward, aggregator->view.children);
	return 0;
}

static const char *default_sort(const struct aggregator *aggregator, const struct survey *survey)
{
	if (aggregator->branches && survey->has_trace)
		return "comm,dso_from,symbol_from,dso_to,symbol_to";
	if (aggregator->branches)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	if (aggregator->options.by_weight)
		return "local_weight,symbol,dso,symbol_daddr,dso_daddr";
	return survey->only_tracepoints ? "trace" : "comm,dso,symbol";
}

static int check_keys(const struct aggregator *aggregator, const struct survey *survey,
		      struct notes *notes, struct error *err)
{
	vec__for_each(&aggregator->layout.keys, key) {
		if (sort_key__is_of_branches(key) && !aggregator->branches)
			return error__usage(
				err,
				"the key %s is for branch stacks. Record with -b, and report with -b.",
				key->name);
		if (key->needs && !(survey->sample_type & key->needs))
			notes__add(notes,
				   "the samples have no value for the key %s. Record with %s.",
				   key->name, key->record_flag);
	}
	return 0;
}

static bool asks_for_contexts(const struct aggregator *aggregator,
			      const struct aggregator_options *options)
{
	vec__for_each(&aggregator->layout.keys, key) {
		if (!key->is_field && !strcmp(key->name, "context"))
			return true;
	}
	return options->filter.contexts;
}

static u32 leader_of(const struct aggregator *aggregator, const struct event *event)
{
	if (aggregator->grouped == CHOICE_DEFAULT)
		return event->leader;
	return aggregator->grouped == CHOICE_YES ? 0 : event->index;
}

static int add_series(struct aggregator *aggregator, struct error *err)
{
	vec__for_each(&aggregator->stream->events->list, event) {
		u32 leader = leader_of(aggregator, *event), index = (*event)->index;

		sums__init(vec__add(&aggregator->series), &aggregator->layout);
		vec__push(&aggregator->group_ends, index + 1);
		aggregator->group_ends.items[leader] = index + 1;
		if (index - leader >= GROUP_SIZE_MAX)
			return error__set(
				err,
				"a group has more than %d events, which is the limit. `report --no-group` shows each by itself.",
				GROUP_SIZE_MAX);
	}
	return 0;
}

static int set_up(struct aggregator *aggregator, struct notes *notes, struct error *err)
{
	const struct aggregator_options *options = &aggregator->options;
	struct stream *stream = aggregator->stream;
	struct survey survey = survey_events(stream);
	struct layout_options layout = options->layout;

	if (options->filter.cpus && !stream->measure->has_records)
		return error__usage(
			err, "--cpu cannot choose %s: one may begin and end on different CPUs.",
			stream->measure->counted);
	if (choose_modes(aggregator, options, &survey, err))
		return -1;
	layout.children = aggregator->view.children;
	layout.default_sort = layout.default_sort ?: default_sort(aggregator, &survey);
	if (layout__init(&aggregator->layout, &layout, stream->measure, stream->events, err) ||
	    add_series(aggregator, err) || check_keys(aggregator, &survey, notes, err))
		return -1;
	vec__for_each(&aggregator->layout.keys, key)
		stream->in_parts |= key->splits;
	aggregator->options.keep_stacks |= aggregator->view.children || aggregator->view.graphs;
	if (aggregator->view.graphs)
		resolver__show_boundaries(stream->resolver, asks_for_contexts(aggregator, options));
	aggregator->filter =
		filter__new(&options->filter, stream->resolver, stream->recording, err);
	return aggregator->filter ? 0 : -1;
}

struct aggregator *aggregator__new(struct stream *stream, const struct aggregator_options *options,
				   struct notes *notes, struct error *err)
{
	struct aggregator *aggregator = xcalloc(1, sizeof(*aggregator));

	aggregator->stream = stream;
	aggregator->options = *options;
	aggregator->first_time = U64_MAX;
	aggregator->filter_text = filter_options__describe(&options->filter);
	key_store__init(&aggregator->store, sites__new(stream->resolver, &options->sites),
			stream->recording, options->bare_symbols);
	labels__init(&aggregator->labels, aggregator->store.sites, options->label_detail);
	if (!set_up(aggregator, notes, err))
		return aggregator;
	aggregator__delete(aggregator);
	return NULL;
}

void aggregator__delete(struct aggregator *aggregator)
{
	if (!aggregator)
		return;
	vec__for_each(&aggregator->series, sums)
		sums__exit(sums);
	vec__exit(&aggregator->series);
	vec__exit(&aggregator->group_ends);
	filter__delete(aggregator->filter);
	free(aggregator->filter_text);
	layout__exit(&aggregator->layout);
	labels__exit(&aggregator->labels);
	key_store__exit(&aggregator->store);
	free(aggregator);
}

static bool add_branches(struct aggregator *aggregator, struct sums *sums,
			 const struct observation *sample)
{
	const struct stream *stream = aggregator->stream;
	const struct item *item = sample->item;
	const struct sample_branch own = { item->sample.ip, item->sample.address, 0 };
	const struct sample_branch *branches = item->sample.branches;
	u64 count = item->sample.branch_count;
	struct observation branch = *sample;

	if (!count && branch_trace__is_event(stream->recording, item->record.event)) {
		branches = &own;
		count = own.from && own.to; /* the ends of a gap are no branches */
	} else {
		aggregator->without_branches += !count;
	}
	weight__add(&sums->total, (struct weight){ count, count });
	if (!filter__accepts_thread(aggregator->filter, sample))
		return false;
	branch.weight = 1;
	for (u64 i = 0; i < count; i++) {
		branch.branch = &branches[i];
		branch.from_frame =
			resolver__branch_frame(stream->resolver, item, branches[i].from);
		branch.frame = resolver__branch_frame(stream->resolver, item, branches[i].to);
		sums__observe(sums, &aggregator->store, &branch);
	}
	return true;
}

/* Histograms apply the filter's dsos and symbols themselves, to each frame of a stack. */
static bool accept(struct aggregator *aggregator, struct observation *observation)
{
	const struct stream *stream = aggregator->stream;

	if (!filter__accepts_thread(aggregator->filter, observation) ||
	    (stream->accepts && !stream->accepts(stream, observation)))
		return false;
	if (observation->item)
		observation->frame =
			resolver__sample_frame(aggregator->stream->resolver, observation->item);
	return !aggregator->options.drop_filtered ||
	       filter__accepts_frame(aggregator->filter, observation->frame);
}

static void find_stack(const struct aggregator *aggregator, struct observation *observation)
{
	struct resolver *resolver = aggregator->stream->resolver;
	struct chain chain;

	if (!aggregator->options.keep_stacks) {
		observation->stack = STACK_EMPTY;
		observation->truncated = false;
	} else if (observation->item) {
		chain = resolver__sample_chain(resolver, observation->item);
		observation->stack = resolver__intern_chain(resolver, &chain);
		observation->truncated = chain.truncated;
	}
}

static bool add_whole(struct aggregator *aggregator, struct sums *sums,
		      struct observation *observation)
{
	bool accepted = accept(aggregator, observation);
	u32 sum;

	if (aggregator->options.by_weight)
		observation->weight = observation->item->sample.weight ?: 1;
	if (accepted || !aggregator->options.drop_filtered)
		weight__add(&sums->total,
			    (struct weight){ observation->weight, !observation->continues });
	if (!accepted)
		return false;
	find_stack(aggregator, observation);
	sum = sums__observe(sums, &aggregator->store, observation);
	if (aggregator->options.keep_moments)
		vec__push(&sums->moments, { observation->time, observation->weight, sum });
	aggregator->first_time = min_u64(aggregator->first_time, observation->time);
	aggregator->last_time = max_u64(aggregator->last_time, observation->time);
	return true;
}

static bool add(struct aggregator *aggregator, struct observation *observation)
{
	struct sums *sums =
		&(aggregator->arrivals ?: aggregator->series.items)[observation->series];
	struct weight weight = { observation->weight, !observation->continues };

	weight__add(&aggregator->offered, weight);
	if ((observation->in_kernel ? aggregator->hide_kernel : aggregator->hide_user) ||
	    !filter__covers(aggregator->filter, observation))
		return false;
	weight__add(&aggregator->covered, weight);
	if (aggregator->branches)
		return add_branches(aggregator, sums, observation);
	return add_whole(aggregator, sums, observation);
}

int aggregator__next(struct aggregator *aggregator, struct observation *observation,
		     struct error *err)
{
	int step;

	do
		step = aggregator->stream->next(aggregator->stream, observation, err);
	while (step == STREAM_OBSERVATION && !add(aggregator, observation));
	/* A decay settles what has arrived at each of its steps. */
	if (step == STREAM_END && !aggregator->arrivals) {
		vec__for_each(&aggregator->series, sums)
			sums__settle(sums, &aggregator->store);
	}
	return step;
}

int aggregator__catch_up(struct aggregator *aggregator, struct error *err)
{
	struct observation observation;
	int step;

	while ((step = aggregator__next(aggregator, &observation, err)) == STREAM_OBSERVATION)
		;
	return step;
}

int aggregator__run(struct aggregator *aggregator, struct error *err)
{
	int step;

	while ((step = aggregator__catch_up(aggregator, err)) == STREAM_IDLE)
		;
	return step;
}

bool aggregator__histogram(struct aggregator *aggregator, const struct event *event,
			   struct histogram *histogram)
{
	if (leader_of(aggregator, event) != event->index)
		return false;
	*histogram = (struct histogram){
		.measure = aggregator->stream->measure,
		.layout = &aggregator->layout,
		.store = &aggregator->store,
		.labels = &aggregator->labels,
		.filter = aggregator->filter,
		.options = aggregator->view,
	};
	for (u32 i = event->index; i < aggregator->group_ends.items[event->index]; i++) {
		const struct event *member = aggregator->stream->events->list.items[i];

		if (leader_of(aggregator, member) == event->index)
			vec__push(&histogram->members,
				  { .event = member, .sums = &aggregator->series.items[i] });
	}
	histogram__build(histogram);
	return true;
}

bool aggregator__is_empty(const struct aggregator *aggregator)
{
	vec__for_each(&aggregator->series, sums) {
		if (sums->total.samples)
			return false;
	}
	return true;
}

void aggregator__note_gaps(const struct aggregator *aggregator, struct notes *notes)
{
	const struct stream *stream = aggregator->stream;

	if (aggregator->without_branches)
		notes__add(
			notes,
			"%llu samples have no branches and are left out. --no-branch-stack counts samples.",
			aggregator->without_branches);
	else if (aggregator__is_empty(aggregator))
		notes__add(notes, "there are no %s to report.", stream->measure->counted);
	stream->note_losses(stream, notes, true);
	resolver__note_truncation(stream->resolver);
	resolver__note_contexts(stream->resolver);
}
