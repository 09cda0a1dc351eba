// SPDX-License-Identifier: GPL-2.0-only
#include "faults/stream.h"

#include "aggregate/sort_keys.h"
#include "base/text.h"
#include "faults/advice.h"
#include "faults/names.h"

struct fault_stream {
	struct stream stream;
	struct fault_meter *meter;
	struct events events; /* one, which stands for all that the source uses */
	VEC(bool) kept_cases; /* by number, if only some causes are wanted */
	struct observation whole; /* the fault that is being given in parts */
	enum wait next_part; /* or WAITS, if there is none */
	bool idle, ended; /* to be said once the meter has no more faults */
};

static union key_value read_cause(struct key_store *store __maybe_unused,
				  const struct sort_key *key __maybe_unused,
				  const struct observation *observation)
{
	return (union key_value){ .unsettled = observation->fault->fault_case };
}

static union key_value named(struct key_store *store, const char *name)
{
	return (union key_value){ .text = sites__intern(store->sites, name) };
}

static union key_value settle_cause(struct key_store *store, union key_value value)
{
	return named(store, fault_cause__name(fault_case__judge(value.unsettled).cause));
}

static union key_value read_cgroup(struct key_store *store,
				   const struct sort_key *key __maybe_unused,
				   const struct observation *observation)
{
	return named(store,
		     resolver__cgroup(sites__resolver(store->sites), observation->fault->cgroup));
}

static union key_value read_part(struct key_store *store __maybe_unused,
				 const struct sort_key *key __maybe_unused,
				 const struct observation *observation)
{
	return (union key_value){
		.unsettled = &observation->fault->fault_case->parts[observation->part]
	};
}

static union key_value settle_wait(struct key_store *store, union key_value value)
{
	const u8 *part = value.unsettled;
	struct verdict verdict = fault_case__judge(fault_case__of_part(part));

	return named(store, wait__name(verdict__wait(&verdict, *part)));
}

static union key_value settle_finding(struct key_store *store, union key_value value)
{
	const u8 *part = value.unsettled;
	struct verdict verdict = fault_case__judge(fault_case__of_part(part));

	return named(store, finding__name(verdict__finding(&verdict, *part)));
}

/* A region may learn what it is only after its first faults. */
static union key_value read_region(struct key_store *store __maybe_unused,
				   const struct sort_key *key __maybe_unused,
				   const struct observation *observation)
{
	return (union key_value){ .unsettled = observation->fault->region };
}

/* The name has no address, so that it is the same in every process and in every run. */
static union key_value settle_region(struct key_store *store, union key_value value)
{
	const struct region *region = value.unsettled;
	char *kind __autofree = xasprintf("[%s]", fault_names__region_kind(region));
	bool has_name = region->kind == REGION_FILE || region->kind == REGION_SPECIAL ||
			region->kind == REGION_NAMED;

	return named(store, has_name ? region->name : kind);
}

static const struct sort_key keys[] = {
	{ "cause", "Cause", &name_values, KEY_OBSERVATION, .of_observation = read_cause,
	  .settle = settle_cause },
	{ "mapping", "Mapping", &name_values, KEY_OBSERVATION, .of_observation = read_region,
	  .settle = settle_region },
	{ "cgroup", "Cgroup", &name_values, KEY_OBSERVATION, .of_observation = read_cgroup },
	{ "wait", "Wait", &name_values, KEY_OBSERVATION, .of_observation = read_part,
	  .settle = settle_wait, .splits = true },
	{ "finding", "Finding", &name_values, KEY_OBSERVATION, .of_observation = read_part,
	  .settle = settle_finding, .splits = true },
};

const struct measure fault_measure = {
	.counted = "faults",
	.count_header = "Faults",
	.weight_header = "Time",
	.is_duration = true,
	.keys = keys,
	.key_count = ARRAY_SIZE(keys),
	.label_count = 2,
};

static struct fault_stream *faults_of(const struct stream *stream)
{
	return container_of(stream, struct fault_stream, stream);
}

static int take_record(struct fault_stream *faults, struct error *err)
{
	struct item item;
	int more = resolver__next(faults->stream.resolver, &item, err);

	if (more > 0) {
		/* How many faults these records stood for is known only at the end. */
		faults->stream.lost += fault_meter__take(faults->meter, &item);
		faults->idle = item.record.header->type == PERF_RECORD_FINISHED_ROUND;
	} else if (!more) {
		fault_meter__finish(faults->meter);
		faults->stream.lost = fault_meter__coverage(faults->meter).lost;
		faults->ended = true;
	}
	return more < 0 ? -1 : 0;
}

/* A fault has a part for each of its waits. */
static bool next_part(struct fault_stream *faults, struct observation *observation)
{
	while (faults->next_part < WAITS) {
		enum wait wait = faults->next_part++;
		u64 ns = faults->whole.fault->wait_ns[wait];

		if (!ns)
			continue;
		*observation = faults->whole;
		observation->part = wait;
		observation->weight = ns;
		faults->whole.continues = true;
		return true;
	}
	return false;
}

static int next_fault(struct stream *stream, struct observation *observation, struct error *err)
{
	struct fault_stream *faults = faults_of(stream);
	const struct fault *fault;

	if (next_part(faults, observation))
		return STREAM_OBSERVATION;
	while (!(fault = fault_meter__next(faults->meter))) {
		if (faults->ended) {
			stream->estimated = fault_meter__coverage(faults->meter).stacks_estimated;
			return STREAM_END;
		}
		if (faults->idle) {
			faults->idle = false;
			return STREAM_IDLE;
		}
		if (take_record(faults, err))
			return -1;
	}
	*observation = (struct observation){
		.thread = &fault->thread,
		.time = fault->start,
		.weight = fault->duration_ns,
		.in_kernel = fault->in_kernel,
		.frame = fault->frame,
		.stack = fault->stack.id,
		/* A stack that was dropped lacks its callers too. */
		.truncated = fault->stack.truncated || (fault->stack.id == STACK_EMPTY &&
							fault_meter__has_stacks(faults->meter)),
		.fault = fault,
	};
	if (stream->in_parts) {
		faults->whole = *observation;
		faults->next_part = 0;
		next_part(faults, observation);
	}
	return STREAM_OBSERVATION;
}

static void note_losses(const struct stream *stream, struct notes *notes,
			bool remedy __maybe_unused)
{
	if (stream->lost)
		notes__add(notes, "%s lost %llu faults while recording. They are in no figure.",
			   stream->recording->file.name, stream->lost);
	if (stream->estimated)
		notes__add(
			notes,
			"%llu faults have stacks that are estimates, from a sample. Each function's own time is exact.",
			stream->estimated);
}

static void close_stream(struct stream *stream)
{
	events__exit(&faults_of(stream)->events);
	vec__exit(&faults_of(stream)->kept_cases);
	free(faults_of(stream));
}

static void flush(struct stream *stream)
{
	fault_meter__flush(faults_of(stream)->meter);
	faults_of(stream)->idle = true;
}

static void forget(struct stream *stream)
{
	fault_meter__forget(faults_of(stream)->meter);
}

struct stream *fault_stream__new(struct fault_meter *meter, struct resolver *resolver,
				 const struct recording *recording)
{
	struct fault_stream *faults = xcalloc(1, sizeof(*faults));
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_type = fault_meter__has_stacks(meter) ? PERF_SAMPLE_CALLCHAIN : 0,
	};

	faults->stream = (struct stream){
		.measure = &fault_measure,
		.resolver = resolver,
		.recording = recording,
		.events = &faults->events,
		.next = next_fault,
		.note_losses = note_losses,
		.close = close_stream,
		.flush = flush,
		.forget = forget,
	};
	faults->meter = meter;
	faults->next_part = WAITS;
	events__init(&faults->events);
	events__add(&faults->events, &attr, "Fault time");
	return &faults->stream;
}

static int parse_causes(const char *list, bool wanted[CAUSES], struct error *err)
{
	char *copy __autofree = xstrdup(list), *rest = copy, *name;
	const char *names[CAUSES];
	int cause = -1;

	for (int i = 0; i < CAUSES; i++)
		names[i] = fault_cause__name(i);
	while ((name = text__next(&rest, LIST_SEPARATORS))) {
		cause = text__choose(name, names, CAUSES, err);
		if (cause < 0)
			return -1;
		wanted[cause] = true;
	}
	return cause < 0 ? error__usage(err, "the list is empty.") : 0;
}

static bool has_kept_case(const struct stream *stream, const struct observation *observation)
{
	const struct fault_stream *faults = faults_of(stream);
	u64 number = observation->fault->fault_case->number;

	return number < faults->kept_cases.count && faults->kept_cases.items[number];
}

int fault_stream__keep_causes(struct stream *stream, const char *list, struct stream *preview,
			      struct error *err)
{
	VEC(const struct fault_case *) cases = {};
	struct observation observation;
	bool wanted[CAUSES] = {};
	int step;

	if (parse_causes(list, wanted, err))
		return error__context(err, "--cause");
	while ((step = preview->next(preview, &observation, err)) > 0) {
		if (step != STREAM_OBSERVATION)
			continue;
		while (cases.count <= observation.fault->fault_case->number)
			vec__add(&cases);
		cases.items[observation.fault->fault_case->number] = observation.fault->fault_case;
	}
	vec__for_each(&cases, each)
		vec__push(&faults_of(stream)->kept_cases,
			  *each && wanted[fault_case__judge(*each).cause]);
	vec__exit(&cases);
	stream->accepts = has_kept_case;
	return step;
}
