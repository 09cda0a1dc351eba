// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/stack_sums.h"

#include "faults/source/cause.h"
#include "event/tracing.h"

static void add(struct stack_sums *sums, const struct stack_key *key, u64 time, u64 period)
{
	bool added;
	u32 *position = table__get(&sums->positions, key, &added);

	if (added) {
		*position = sums->list.count;
		vec__push(&sums->list, { .key = *key });
	}
	weight__add(&sums->list.items[*position].weight, (struct weight){ period, 1 });
	if (sums->keeps_moments)
		vec__push(&sums->moments, { time, period, *position });
	sums->first_time = min_u64(sums->first_time, time);
	sums->last_time = max_u64(sums->last_time, time);
}

static void add_fault(struct fault_sink *sink, const struct fault *fault)
{
	const struct stack_key key = {
		.region = fault->region,
		.comm = fault->comm,
		.pid = fault->pid,
		.tid = fault->tid,
		.frame = fault->frame,
		.stack = fault->stack.id,
		.truncated = fault->stack.truncated,
		.cause = fault->cause,
	};

	add(container_of(sink, struct stack_sums, sink), &key, fault->start, fault->duration_ns);
}

void stack_sums__add_sample(struct stack_sums *sums, const struct item *item)
{
	u32 frame = resolver__sample_frame(sums->resolver, item);
	struct chain chain = resolver__sample_chain(sums->resolver, item);
	const struct stack_key key = {
		.event = item->record.event,
		.comm = item->thread->comm,
		.pid = item->thread->pid,
		.tid = item->thread->tid,
		.frame = frame,
		.stack = resolver__intern_chain(sums->resolver, &chain),
		.truncated = chain.truncated,
	};

	add(sums, &key, item->record.time, item->sample.period);
}

void stack_sums__init(struct stack_sums *sums, struct resolver *resolver)
{
	*sums = (struct stack_sums){
		.sink.fault = add_fault,
		.resolver = resolver,
		.first_time = U64_MAX,
	};
	table__init(&sums->positions, sizeof(struct stack_key), sizeof(u32));
}

void stack_sums__exit(struct stack_sums *sums)
{
	vec__exit(&sums->list);
	vec__exit(&sums->moments);
	table__exit(&sums->positions);
}

void stack_sums__keep_event(struct stack_sums *sums, const struct recording *recording,
			    const struct event *event)
{
	u32 *moved __autofree = xcalloc(sums->list.count, sizeof(*moved));
	size_t kept = 0;

	for (size_t i = 0; i < sums->list.count; i++) {
		const struct stack_sum sum = sums->list.items[i];

		moved[i] = sum.key.event == event ? kept : U32_MAX;
		if (moved[i] == U32_MAX)
			continue;
		sums->list.items[kept++] = sum;
		weight__add(&sums->total, sum.weight);
	}
	sums->list.count = kept;

	kept = 0;
	vec__for_each(&sums->moments, moment) {
		moment->sum = moved[moment->sum];
		if (moment->sum != U32_MAX)
			sums->moments.items[kept++] = *moment;
	}
	sums->moments.count = kept;

	table__exit(&sums->positions);
	sums->first_time = min_u64(sums->first_time, sums->last_time);
	sums->recording = recording;
	sums->event = event;
}

void stack_sums__settle_faults(struct stack_sums *sums, const struct recording *recording,
			       const struct fault_coverage *coverage)
{
	stack_sums__keep_event(sums, recording, NULL);
	vec__for_each(&sums->list, sum) {
		sum->key.cause = fault_cause__settle(sum->key.cause, recording);
		sum->key.truncated |= coverage->stacks_dropped && sum->key.stack == STACK_EMPTY;
	}
}

bool stack_sums__period_is_time(const struct stack_sums *sums)
{
	const struct event *event = sums->event;

	if (!event)
		return true;
	if (event->tracepoint)
		return !strcmp(tracepoint__name(event->tracepoint), "page_fault_time");
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

u64 stack_sums__start_date(const struct stack_sums *sums)
{
	u64 written = sums->recording->modified_ns;

	return written - min_u64(written, sums->last_time - sums->first_time);
}
