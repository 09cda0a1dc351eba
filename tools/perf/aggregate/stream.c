// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/stream.h"

struct sample_stream {
	struct stream stream;
	const struct event *only;
	struct events
		joined; /* the recording's, with one for all kinds of core; empty if there are none */
	u32 *series; /* for each event of the recording, its index there; or NULL */
	struct item item;
	u64 lost_records, lost_samples; /* the two kinds of record may tell of the same loss */
};

const struct measure sample_measure = {
	.counted = "samples",
	.count_header = "Samples",
	.weight_header = "Period",
	.has_records = true,
};

static void count_loss(struct sample_stream *samples, const struct record *record)
{
	struct lost_record lost;

	if (!record__lost(record, &lost))
		return;
	if (record->header->type == PERF_RECORD_LOST)
		samples->lost_records += lost.count;
	else
		samples->lost_samples += lost.count;
	samples->stream.lost = max_u64(samples->lost_records, samples->lost_samples);
}

static u32 series_of(const struct sample_stream *samples, const struct event *event)
{
	return samples->series ? samples->series[event->index] : event->index;
}

static int next_sample(struct stream *stream, struct observation *observation, struct error *err)
{
	struct sample_stream *samples = container_of(stream, struct sample_stream, stream);
	const struct record *record = &samples->item.record;
	int more;

	while ((more = resolver__next(stream->resolver, &samples->item, err)) > 0) {
		u32 type = record->header->type;

		if (type == PERF_RECORD_SAMPLE &&
		    (!samples->only ||
		     series_of(samples, record->event) == series_of(samples, samples->only))) {
			*observation = observation__of_sample(&samples->item);
			observation->series = series_of(samples, record->event);
			return STREAM_OBSERVATION;
		}
		if (type == PERF_RECORD_FINISHED_ROUND)
			return STREAM_IDLE;
		if (type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES)
			count_loss(samples, record);
	}
	return more;
}

static void note_losses(const struct stream *stream, struct notes *notes, bool remedy)
{
#define LOSS_NOTE "%llu samples were lost while recording, so the shares may be skewed."
	if (stream->lost && remedy)
		notes__add(notes, LOSS_NOTE "\nRecord with a larger -m or a lower -F.",
			   stream->lost);
	else if (stream->lost)
		notes__add(notes, LOSS_NOTE, stream->lost);
}

static void close_stream(struct stream *stream)
{
	struct sample_stream *samples = container_of(stream, struct sample_stream, stream);

	events__exit(&samples->joined);
	free(samples->series);
	free(samples);
}

/* Gives each event its place among the joined ones. Returns false if none has a partner. */
static bool find_partners(struct sample_stream *samples, const struct events *events)
{
	struct names names __cleanup(names__exit) = {};
	struct table firsts __cleanup(table__exit);
	u32 count = 0;

	table__init(&firsts, sizeof(const char *), sizeof(const struct event *));
	vec__for_each(&events->list, event) {
		char *name __autofree = event__name_on_all_cores(*event);
		const char *key = names__intern(&names, name ?: "");
		const struct event **first = table__get(&firsts, &key, NULL);
		bool joins = name && *first && strcmp((*first)->name, (*event)->name) != 0;

		samples->series[(*event)->index] =
			joins ? samples->series[(*first)->index] : count++;
		*first = *first ?: *event;
	}
	return count < events->list.count;
}

/* What ran on each kind of core is one profile, as it is on a machine that has only one kind. */
static void join_cores(struct sample_stream *samples, const struct events *events)
{
	struct events *joined = &samples->joined;

	samples->series = xcalloc(events->list.count + 1, sizeof(*samples->series));
	if (!find_partners(samples, events))
		return;
	vec__for_each(&events->list, entry) {
		const struct event *event = *entry;
		u32 series = samples->series[event->index];
		char *name __autofree = event__name_on_all_cores(event);
		struct event *copy;

		if (series < joined->list.count) {
			event__rename(joined->list.items[series], name);
			continue;
		}
		copy = events__add(joined, &event->attr, event->name);
		copy->leader = samples->series[event->leader];
		copy->group_name = event->group_name ? xstrdup(event->group_name) : NULL;
		copy->tracepoint = event->tracepoint;
	}
	samples->stream.events = joined;
}

struct stream *sample_stream__new(struct resolver *resolver, const struct recording *recording,
				  const struct event *only, bool keeps_cores_apart)
{
	struct sample_stream *samples = xcalloc(1, sizeof(*samples));

	samples->stream = (struct stream){
		.measure = &sample_measure,
		.resolver = resolver,
		.recording = recording,
		.events = &recording->events,
		.next = next_sample,
		.note_losses = note_losses,
		.close = close_stream,
	};
	samples->only = only;
	events__init(&samples->joined);
	if (!keeps_cores_apart)
		join_cores(samples, &recording->events);
	return &samples->stream;
}
