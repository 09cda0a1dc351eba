// SPDX-License-Identifier: GPL-2.0-only
#include "capture/live_unwind.h"

#include "perfdata/facts.h"
#include "event/context.h"
#include "event/encode.h"
#include "process/threads.h"
#include "unwind/unwinder.h"

/* Larger copies cost every sample, so they are taken once more than one stack in this many is cut. */
#define TOLERATED_CUTS 200
#define FIRST_PATIENCE 256

struct twin_key {
	u64 tid, event;
};

struct live_unwind {
	struct live_events *live;
	const struct arch *arch;
	struct unwinder *unwinder;
	struct unwound_frame frames[LIVE_MOST_FRAMES];
	VEC(u64) chain;
	struct out converted;

	u64 stacks, cut_stacks; /* since the size was last chosen */
	u64 patience; /* the cuts to put up with before trying large copies again */
	bool may_shrink, large, has_been_large;
	struct table last_large; /* struct last_sample, by twin_key */
};

struct last_sample {
	u64 time;
	bool large;
};

struct live_unwind *live_unwind__new(struct live_events *live, bool may_shrink)
{
	struct live_unwind *unwind = xcalloc(1, sizeof(*unwind));

	unwind->live = live;
	unwind->may_shrink = may_shrink;
	unwind->arch = arch__host();
	unwind->unwinder = unwinder__new(unwind->arch);
	unwind->converted = OUT_MEMORY;
	table__init(&unwind->last_large, sizeof(struct twin_key), sizeof(struct last_sample));
	return unwind;
}

void live_unwind__delete(struct live_unwind *unwind)
{
	if (!unwind)
		return;
	table__exit(&unwind->last_large);
	unwinder__delete(unwind->unwinder);
	out__exit(&unwind->converted);
	vec__exit(&unwind->chain);
	free(unwind);
}

/*
 * The large twin was opened later, so it fires first. A kernel that prepares one sample for both
 * gives them one ID, but also one time.
 */
static bool is_duplicate(struct live_unwind *unwind, const struct record *record,
			 struct live_origin origin)
{
	struct twin_key key = { record->tid, origin.event->index };
	struct last_sample *last, before;

	if (!unwind->has_been_large || origin.part == LIVE_AS_ASKED)
		return false;
	last = table__get(&unwind->last_large, &key, NULL);
	before = *last;
	*last = (struct last_sample){ record->time, origin.part == LIVE_LARGE };
	return (before.large && !last->large) ||
	       (before.time == record->time && origin.event->attr.type == PERF_TYPE_SOFTWARE);
}

static void count_stack(struct live_unwind *unwind, const struct record *record,
			const struct sample *sample, enum unwind_end end)
{
	unwind->stacks++;
	/* A copy that is short of its room met the end of the mapping, or a page that was not there. */
	if (end != UNWIND_OUT_OF_STACK ||
	    sample->user_stack_size < record->event->attr.sample_stack_user)
		return;
	if (++unwind->cut_stacks > max_u64(unwind->stacks / TOLERATED_CUTS, unwind->patience)) {
		unwind->large = true;
		unwind->has_been_large = true;
		live_events__choose(unwind->live, true);
	}
}

/* A stack without its outermost frames is better than none. */
static void count_loss(struct live_unwind *unwind)
{
	if (!unwind->may_shrink || !unwind->large)
		return;
	unwind->large = false;
	unwind->stacks = 0;
	unwind->cut_stacks = 0;
	unwind->patience = 2 * unwind->patience + FIRST_PATIENCE;
	live_events__choose(unwind->live, false);
}

/* Adds the user frames to the chain, and gives the marks for header.misc. */
static u16 add_user_frames(struct live_unwind *unwind, const struct record *record,
			   const struct sample *sample, const struct thread *thread, size_t most)
{
	enum unwind_end end;
	size_t count;
	u64 ip;

	if (!most ||
	    !sample_registers__get(&sample->user_registers, unwind->arch->ip_register, &ip))
		return 0;
	count = unwinder__walk(unwind->unwinder, thread__space_at(thread, ip), sample, record->time,
			       unwind->frames, most, &end);
	vec__push(&unwind->chain, PERF_CONTEXT_USER);
	for (size_t i = 0; i < count; i++) {
		const struct unwound_frame *frame = &unwind->frames[i];

		/* Readers look one byte before each caller, also where a signal interrupted it. */
		vec__push(&unwind->chain, frame->address + (i && !frame->is_return));
	}
	count_stack(unwind, record, sample, end);
	return end == UNWIND_OUT_OF_STACK ? LIVE_OUT_OF_STACK :
	       end == UNWIND_NO_RULE	  ? LIVE_NO_RULE :
					    0;
}

static void convert_sample(struct live_unwind *unwind, struct record *record, struct sample *sample,
			   const struct thread *thread, const struct event *event)
{
	size_t most = min_u64(event->attr.sample_max_stack, LIVE_MOST_FRAMES);
	u16 misc = record->header->misc;

	unwind->chain.count = 0;
	for (u64 i = 0; i < sample->callchain_length; i++) {
		vec__push(&unwind->chain, sample->callchain[i]);
		most -= most && !callchain__is_marker(sample->callchain[i]);
	}
	misc |= add_user_frames(unwind, record, sample, thread, most);
	if (unwind->arch->link_register)
		misc |= LIVE_UNWOUND;
	sample->callchain = unwind->chain.items;
	sample->callchain_length = unwind->chain.count;

	record->event = event;
	unwind->converted.size = 0;
	encode__sample(&unwind->converted, record, misc, sample);
	record->header = (const void *)unwind->converted.bytes;
}

bool live_unwind__convert(struct live_unwind *unwind, struct record *record,
			  const struct thread *thread)
{
	struct live_origin origin;
	struct sample sample;

	if (!record->event)
		return true;
	origin = live_events__origin(unwind->live, record->event);
	if (record->header->type == PERF_RECORD_LOST && origin.part != LIVE_AS_ASKED)
		count_loss(unwind);
	if (record->header->type != PERF_RECORD_SAMPLE ||
	    !(record->event->attr.sample_type & PERF_SAMPLE_STACK_USER)) {
		record->event = origin.event;
		return true;
	}
	if (is_duplicate(unwind, record, origin) || !sample__decode(&sample, record))
		return false;
	convert_sample(unwind, record, &sample, thread, origin.event);
	return true;
}

void live_unwind__forget(struct live_unwind *unwind, u64 time)
{
	VEC(struct twin_key) stale = {};
	const struct last_sample *last;

	unwinder__forget(unwind->unwinder);
	table__for_each(&unwind->last_large, last) {
		if (last->time < time)
			vec__push(&stale,
				  *(const struct twin_key *)table__key(&unwind->last_large, last));
	}
	vec__for_each(&stale, key)
		table__remove(&unwind->last_large, key);
	vec__exit(&stale);
}
