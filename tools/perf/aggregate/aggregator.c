// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/aggregator.h"

#include "aggregate/key_values.h"
#include "perfdata/branch_trace.h"
#include "resolve/branch.h"

/* What the events of a recording have between them. */
struct survey {
	u64 sample_type;
	bool has_branches; /* other than the calls that make up a call stack */
	bool has_trace; /* samples that are branches themselves */
	bool has_groups;
	bool only_tracepoints;
};

static bool is_dummy(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

static struct survey survey_events(const struct recording *recording)
{
	struct survey survey = { .only_tracepoints = true };

	vec__for_each(&recording->events.list, entry) {
		const struct event *event = *entry;

		survey.sample_type |= event->attr.sample_type;
		survey.has_branches |=
			event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
			!(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
		survey.has_trace |= branch_trace__is_event(recording, event);
		survey.has_groups |= event->leader != event->index;
		survey.only_tracepoints &= event->tracepoint || is_dummy(event);
	}
	survey.has_branches |= survey.has_trace;
	return survey;
}

static bool choose(enum choice choice, bool fallback)
{
	return choice == CHOICE_DEFAULT ? fallback : choice == CHOICE_YES;
}

static int choose_modes(struct report *report, const struct report_options *options,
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
	report->by_weight = options->by_weight;
	report->branches = choose(options->branches, survey->has_branches && !options->by_weight &&
							     options->graphs != CHOICE_YES);
	report->grouped = options->grouped;
	if (options->grouped == CHOICE_YES && survey->has_groups)
		report->grouped = CHOICE_DEFAULT;
	has_chains &= !report->branches;
	report->view = (struct histogram_options){
		.children = has_chains && !options->no_children && !options->by_weight,
		.graphs = has_chains && options->graphs != CHOICE_NO,
		.relative = options->relative,
	};
	report->view.inward = choose(options->inward, report->view.children);
	return 0;
}

static const char *default_sort(const struct report *report, const struct survey *survey)
{
	if (report->branches && survey->has_trace)
		return "comm,dso_from,symbol_from,dso_to,symbol_to";
	if (report->branches)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	if (report->by_weight)
		return "local_weight,symbol,dso,symbol_daddr,dso_daddr";
	return survey->only_tracepoints ? "trace" : "comm,dso,symbol";
}

static int check_keys(const struct report *report, const struct survey *survey, struct notes *notes,
		      struct error *err)
{
	vec__for_each(&report->layout.keys, key) {
		if (sort_key__is_of_branches(key) && !report->branches)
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

static bool asks_for_contexts(const struct report *report, const struct report_options *options)
{
	vec__for_each(&report->layout.keys, key) {
		if (!key->is_field && !strcmp(key->name, "context"))
			return true;
	}
	return options->filter.contexts;
}

static u32 leader_of(const struct report *report, const struct event *event)
{
	if (report->grouped == CHOICE_DEFAULT)
		return event->leader;
	return report->grouped == CHOICE_YES ? 0 : event->index;
}

static int measure_groups(struct report *report, struct error *err)
{
	vec__for_each(&report->events->list, event) {
		u32 leader = leader_of(report, *event), index = (*event)->index;

		vec__push(&report->group_ends, index + 1);
		report->group_ends.items[leader] = index + 1;
		if (index - leader >= GROUP_SIZE_MAX)
			return error__set(
				err,
				"a group has more than %d events, which is the limit. `report --no-group` shows each by itself.",
				GROUP_SIZE_MAX);
	}
	return 0;
}

static int set_up(struct report *report, const struct recording *recording,
		  const struct report_options *options, struct notes *notes, struct error *err)
{
	struct survey survey = survey_events(recording);
	struct layout_options layout = options->layout;

	if (choose_modes(report, options, &survey, err) || measure_groups(report, err))
		return -1;
	layout.children = report->view.children;
	layout.default_sort = layout.default_sort ?: default_sort(report, &survey);
	if (layout__init(&report->layout, &layout, report->events, err) ||
	    check_keys(report, &survey, notes, err))
		return -1;
	if (report->view.graphs)
		resolver__show_boundaries(report->resolver, asks_for_contexts(report, options));
	report->filter = filter__new(&options->filter, report->resolver, recording, err);
	return report->filter ? 0 : -1;
}

struct report *report__new(struct resolver *resolver, const struct recording *recording,
			   const struct report_options *options, struct notes *notes,
			   struct error *err)
{
	struct report *report = xcalloc(1, sizeof(*report));

	report->resolver = resolver;
	report->recording = recording;
	report->events = &recording->events;
	key_store__init(&report->store, sites__new(resolver, &options->sites));
	labels__init(&report->labels, report->store.sites, options->label_detail);
	if (!set_up(report, recording, options, notes, err))
		return report;
	report__delete(report);
	return NULL;
}

void report__delete(struct report *report)
{
	if (!report)
		return;
	vec__for_each(&report->tallies, tally)
		tally__exit(tally);
	vec__exit(&report->tallies);
	vec__exit(&report->group_ends);
	filter__delete(report->filter);
	layout__exit(&report->layout);
	labels__exit(&report->labels);
	sites__delete(report->store.sites);
	key_store__exit(&report->store);
	free(report);
}

static struct tally *tally_of(struct report *report, const struct event *event)
{
	while (report->tallies.count < report->events->list.count)
		tally__init(vec__add(&report->tallies), &report->layout);
	return &report->tallies.items[event->index];
}

static struct tally *tally_to_fill(struct report *report, const struct event *event)
{
	return report->arrivals ? &report->arrivals[event->index] : tally_of(report, event);
}

static bool is_accepted(const struct report *report, const struct item *item)
{
	return filter__accepts_thread(report->filter, item->thread) &&
	       filter__accepts_context(report->filter, item);
}

static void add_branches(struct report *report, const struct item *item)
{
	struct tally *tally = tally_to_fill(report, item->record.event);
	const struct sample_branch own = { item->sample.ip, item->sample.address, 0 };
	const struct sample_branch *branches = item->sample.branches;
	u64 count = item->sample.branch_count;

	if (!count && branch_trace__is_event(report->recording, item->record.event)) {
		branches = &own;
		count = own.from && own.to; /* the ends of a gap are no branches */
	} else {
		report->without_branches += !count;
	}
	weight__add(&tally->total, (struct weight){ count, count });
	if (!is_accepted(report, item))
		return;
	for (u64 i = 0; i < count; i++) {
		const struct sample_branch *branch = &branches[i];
		const struct occurrence occurrence = {
			.item = item,
			.branch = branch,
			.from_frame = resolver__branch_frame(report->resolver, item, branch->from),
			.to_frame = resolver__branch_frame(report->resolver, item, branch->to),
		};

		tally__add(tally, &report->store, &occurrence,
			   (struct sum_key){ .frame = occurrence.to_frame }, 1);
	}
}

static void add_sample(struct report *report, const struct item *item)
{
	struct tally *tally = tally_to_fill(report, item->record.event);
	u64 period = report->by_weight ? item->sample.weight ?: 1 : item->sample.period;
	struct sum_key key = {};

	weight__add(&tally->total, (struct weight){ period, 1 });
	if (!is_accepted(report, item))
		return;
	key.frame = resolver__sample_frame(report->resolver, item);
	if (report->view.children || report->view.graphs) {
		struct chain chain = resolver__sample_chain(report->resolver, item);

		key.stack = resolver__intern_chain(report->resolver, &chain);
		key.truncated = chain.truncated;
	}
	tally__add(tally, &report->store, &(struct occurrence){ .item = item }, key, period);
}

void report__add(struct report *report, const struct item *item)
{
	u32 type = item->record.header->type;
	struct lost_record lost;

	if (type == PERF_RECORD_SAMPLE && filter__covers(report->filter, &item->record))
		(report->branches ? add_branches : add_sample)(report, item);
	else if (type == PERF_RECORD_LOST && record__lost(&item->record, &lost))
		report->lost_records += lost.count;
	else if (type == PERF_RECORD_LOST_SAMPLES && record__lost(&item->record, &lost))
		report->lost_samples += lost.count;
}

bool report__can_sort_faults(const struct sort_key *key)
{
	return key->subject == KEY_SITE || key->type == &thread_values ||
	       key->type == &process_values || key->name == sort_key__named("comm")->name;
}

void report__add_fault(struct report *report, const struct fault *fault)
{
	const struct thread thread = { fault->pid, fault->tid, fault->comm, NULL };
	const struct item item = { .thread = &thread };
	const struct sum_key key = { .frame = fault->frame,
				     .stack = fault->stack.id,
				     .truncated = fault->stack.truncated };
	struct tally *tally = tally_to_fill(report, report->events->list.items[0]);

	weight__add(&tally->total, (struct weight){ fault->duration_ns, 1 });
	if (filter__accepts_thread(report->filter, &thread))
		tally__add(tally, &report->store, &(struct occurrence){ .item = &item }, key,
			   fault->duration_ns);
}

bool report__histogram(struct report *report, const struct event *event,
		       struct histogram *histogram)
{
	if (leader_of(report, event) != event->index)
		return false;
	*histogram = (struct histogram){
		.layout = &report->layout,
		.store = &report->store,
		.labels = &report->labels,
		.filter = report->filter,
		.options = report->view,
	};
	for (u32 i = event->index; i < report->group_ends.items[event->index]; i++) {
		const struct event *member = report->events->list.items[i];

		if (leader_of(report, member) == event->index)
			vec__push(&histogram->members,
				  { .event = member, .tally = tally_of(report, member) });
	}
	histogram__build(histogram);
	return true;
}

void report__note_gaps(const struct report *report, struct notes *notes)
{
	u64 samples = 0, lost = report__lost(report);

	vec__for_each(&report->tallies, tally)
		samples += tally->total.samples;
	if (report->without_branches)
		notes__add(
			notes,
			"%llu samples have no branches and are left out. --no-branch-stack counts samples.",
			report->without_branches);
	else if (!samples)
		notes__add(notes, "there are no samples to report.");
	if (lost)
		notes__add(
			notes,
			"%llu samples were lost while recording, so the shares may be skewed.\nRecord with a larger -m or a lower -F.",
			lost);
	resolver__note_truncation(report->resolver);
	resolver__note_contexts(report->resolver);
}
