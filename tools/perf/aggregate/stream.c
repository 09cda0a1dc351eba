// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/stream.h"

struct sample_stream {
	struct stream stream;
	const struct event *only;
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

static int next_sample(struct stream *stream, struct observation *observation, struct error *err)
{
	struct sample_stream *samples = container_of(stream, struct sample_stream, stream);
	const struct record *record = &samples->item.record;
	int more;

	while ((more = resolver__next(stream->resolver, &samples->item, err)) > 0) {
		u32 type = record->header->type;

		if (type == PERF_RECORD_SAMPLE &&
		    (!samples->only || record->event == samples->only)) {
			*observation = observation__of_sample(&samples->item);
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
	free(container_of(stream, struct sample_stream, stream));
}

struct stream *sample_stream__new(struct resolver *resolver, const struct recording *recording,
				  const struct event *only)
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
	return &samples->stream;
}
