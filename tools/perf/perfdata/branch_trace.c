// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/branch_trace.h"

#include "base/text.h"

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

void branch_trace__describe(struct trace_metadata *metadata, u32 pmu_type)
{
	/* The three words for time say that the chunks' clock is that of the records. */
	const u64 words[BTS_WORDS] = {
		[INFO_PMU_TYPE] = pmu_type, [INFO_TIME_MULTIPLIER] = 1, [INFO_HAS_TIME_ZERO] = 1
	};

	metadata->format = TRACE_BTS;
	for (size_t i = 0; i < BTS_WORDS; i++)
		vec__push(&metadata->words, words[i]);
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
	trace_chunk__put_record(out,
				&(struct trace_chunk){ .size = branches.left + BRANCH_RECORD_SIZE,
						       .offset = offset,
						       .reference = stamp->time,
						       .area = queue_of(queues, stamp->tid),
						       .tid = stamp->tid,
						       .cpu = stamp->cpu,
						       .pid = stamp->pid });
	out__bytes(out, branches.at, branches.left);

	/* perf drops the last record of each chunk. */
	out__repeat(out, 0, BRANCH_RECORD_SIZE);
}

const struct event *branch_trace__find_tracer(const struct recording *recording)
{
	const struct trace_metadata *metadata = &recording->file.trace.metadata;

	/* perf's own chunks are cut at arbitrary times, which they give in the CPU's cycles. */
	if (metadata->format != TRACE_BTS ||
	    trace_metadata__word(metadata, INFO_TIME_MULTIPLIER) != 1 ||
	    trace_metadata__word(metadata, INFO_TIME_SHIFT) ||
	    trace_metadata__word(metadata, INFO_TIME_ZERO))
		return NULL;
	vec__for_each(&recording->events.list, event) {
		if ((*event)->attr.type == trace_metadata__word(metadata, INFO_PMU_TYPE) &&
		    holds_branches(*event))
			return *event;
	}
	return NULL;
}
