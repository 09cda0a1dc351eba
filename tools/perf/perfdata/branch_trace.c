// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/branch_trace.h"

#include "base/text.h"
#include "event/encode.h"
#include "event/put.h"

#define AUXTRACE_INTEL_BTS 2

/* The words of AUXTRACE_INFO. The three for time convert the chunks' clock to the records'. */
enum {
	INFO_PMU_TYPE,
	INFO_TIME_SHIFT,
	INFO_TIME_MULTIPLIER,
	INFO_TIME_ZERO,
	INFO_HAS_TIME_ZERO,
	INFO_SNAPSHOT,
	INFO_WORDS
};

static bool holds_branches(const struct event *event)
{
	return (event->attr.sample_type & BRANCH_SAMPLE_FIELDS) == BRANCH_SAMPLE_FIELDS;
}

bool branch_trace__is_event(const struct recording *recording, const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	u64 type;

	if (!holds_branches(event))
		return false;
	/* Intel's driver turns to BTS when it is asked for every branch. */
	if (attr->type == PERF_TYPE_HARDWARE)
		return attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS && !attr->freq &&
		       attr->sample_period == 1;
	if (recording__fact(recording, FACT_BRANCH_PMU, &type))
		return attr->type == type;
	return text__after(event->name, "swtrace/");
}

void branch_trace__put_info(struct out *out, u32 pmu_type)
{
	const u64 words[INFO_WORDS] = {
		[INFO_PMU_TYPE] = pmu_type, [INFO_TIME_MULTIPLIER] = 1, [INFO_HAS_TIME_ZERO] = 1
	};
	size_t start = put__begin_record(out, RECORD_AUXTRACE_INFO, 0);

	put__u32(out, AUXTRACE_INTEL_BTS);
	put__u32(out, 0);
	out__bytes(out, words, sizeof(words));
	put__end_record(out, start);
}

void branch_queues__init(struct branch_queues *queues)
{
	*queues = (struct branch_queues){};
	table__init(&queues->by_thread, sizeof(u64), sizeof(u32));
}

void branch_queues__exit(struct branch_queues *queues)
{
	table__exit(&queues->by_thread);
}

/*
 * perf decodes at the end of a round, and never returns to a queue that it has found empty, unless
 * the file has an index of all chunks. A pipe cannot have one, so each round gets new queues.
 */
void branch_queues__end_round(struct branch_queues *queues)
{
	table__exit(&queues->by_thread);
}

static u32 queue_of(struct branch_queues *queues, u64 tid)
{
	bool added;
	u32 *queue = table__get(&queues->by_thread, &tid, &added);

	if (added)
		*queue = queues->count++;
	return *queue;
}

void branch_trace__put_chunk(struct out *out, struct branch_queues *queues,
			     const struct record *stamp, u64 offset, struct cursor branches)
{
	size_t start = put__begin_record(out, RECORD_AUXTRACE, 0);

	put__u64(out, branches.left + BRANCH_RECORD_SIZE);
	put__u64(out, offset);
	put__u64(out, stamp->time);
	put__u32(out, queue_of(queues, stamp->tid));
	put__u32(out, stamp->tid);
	put__u32(out, stamp->cpu);
	/* perf reserves this word, and finds the process by its thread. */
	put__u32(out, stamp->pid);
	put__end_record(out, start);
	out__bytes(out, branches.at, branches.left);

	/* perf drops the last record of each chunk. */
	out__repeat(out, 0, BRANCH_RECORD_SIZE);
}

static struct cursor body_of(const struct recording *recording, const struct record *record)
{
	struct cursor body = record__body(record);

	body.swapped = recording->file.swapped;
	return body;
}

const struct event *branch_trace__read_info(const struct recording *recording,
					    const struct record *info)
{
	struct cursor body = body_of(recording, info);
	u32 format = cursor__u32(&body);
	u64 words[INFO_WORDS];

	cursor__u32(&body);
	for (size_t i = 0; i < INFO_WORDS; i++)
		words[i] = cursor__u64(&body);

	/* perf's own chunks are cut at arbitrary times, which they give in the CPU's cycles. */
	if (format != AUXTRACE_INTEL_BTS || words[INFO_TIME_MULTIPLIER] != 1 ||
	    words[INFO_TIME_SHIFT] || words[INFO_TIME_ZERO])
		return NULL;
	vec__for_each(&recording->events.list, event) {
		if ((*event)->attr.type == words[INFO_PMU_TYPE] && holds_branches(*event))
			return *event;
	}
	return NULL;
}

static struct record stamp_of(struct cursor body, const struct event *event)
{
	struct record stamp = { .event = event, .id = event->ids.count ? event->ids.items[0] : 0 };

	cursor__take(&body, 2 * sizeof(u64));
	stamp.time = cursor__u64(&body);
	cursor__u32(&body);
	stamp.tid = cursor__u32(&body);
	stamp.cpu = cursor__u32(&body);
	stamp.pid = cursor__u32(&body);
	return stamp;
}

void branch_trace__decode(struct out *samples, const struct recording *recording,
			  const struct event *event, const struct record *chunk,
			  struct cursor payload)
{
	const struct record stamp = stamp_of(body_of(recording, chunk), event);
	struct sample sample = { .period = 1 };

	payload.swapped = recording->file.swapped;
	while (payload.left >= BRANCH_RECORD_SIZE) {
		sample.ip = cursor__u64(&payload);
		sample.address = cursor__u64(&payload);
		cursor__u64(&payload);
		if (sample.ip || sample.address)
			encode__sample(samples, &stamp,
				       branch_trace__in_kernel(sample.ip) ?
					       PERF_RECORD_MISC_KERNEL :
					       PERF_RECORD_MISC_USER,
				       &sample);
	}
}
