// SPDX-License-Identifier: GPL-2.0-only
#include "capture/ring/merge.h"

#include <sys/mman.h>

#include "base/cursor.h"
#include "perfdata/facts.h"
#include "event/encode.h"
#include "perfdata/order.h"

struct ring_state {
	u64 newest; /* the time of its last record */
	VEC(const struct counter *) samplers; /* one writer for each event that samples */
};

struct merge {
	struct merge_plan plan;
	struct order *order;
	struct ring_state *rings;

	/*
	 * A record is safe once a whole pass began after it was stamped: whatever led to it had been
	 * written by then. The newest time of the earlier passes is such a stamp, on any clock.
	 */
	u64 newest, safe;

	u64 lost[LANES]; /* as LOST records in the stream tell it */
	u64 stripped;
	u64 discarded[LANES]; /* the part of that which the kernel did write */
};

static bool samples_for(const struct ring_state *state, const struct event *event)
{
	vec__for_each(&state->samplers, sampler) {
		if ((*sampler)->event == event)
			return true;
	}
	return false;
}

struct merge *merge__new(const struct merge_plan *plan)
{
	struct merge *merge = xcalloc(1, sizeof(*merge));

	merge->plan = *plan;
	merge->order = order__new(plan->events);
	merge->rings = xcalloc(plan->rings->list.count, sizeof(*merge->rings));
	for (size_t i = 0; i < plan->rings->list.count; i++) {
		vec__for_each(&plan->rings->list.items[i].writers, writer) {
			const struct event *event = (*writer)->event;

			if (event->attr.sample_period && !samples_for(&merge->rings[i], event))
				vec__push(&merge->rings[i].samplers, *writer);
		}
	}
	return merge;
}

void merge__delete(struct merge *merge)
{
	if (!merge)
		return;
	for (size_t i = 0; i < merge->plan.rings->list.count; i++)
		vec__exit(&merge->rings[i].samplers);
	free(merge->rings);
	order__delete(merge->order);
	free(merge);
}

/* Binaries are kept as early as can be, before their process has gone or they are replaced. */
static void keep_binary(struct merge *merge, const struct record *record)
{
	struct mmap_record mmap;
	u32 type = record->header->type;

	if (merge->plan.collector && (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) &&
	    record__mmap(record, &mmap) && mmap.prot & PROT_EXEC)
		collector__add(merge->plan.collector, &mmap, record__cpumode(record), record->time);
}

/* The next whole record at @cursor, or NULL. */
static struct perf_event_header *take_record(struct cursor *cursor)
{
	struct perf_event_header *header = (void *)cursor__take(cursor, sizeof(*header));

	if (!header || header->size < sizeof(*header) ||
	    !cursor__take(cursor, header->size - sizeof(*header)))
		return NULL;
	return header;
}

int merge__add_records(struct merge *merge, struct out *records, struct error *err)
{
	struct cursor cursor = cursor__over(records->bytes, records->size);
	struct out taken = *records;
	struct record record;

	if (!taken.size)
		return 0;
	for (struct perf_event_header *header; (header = take_record(&cursor));) {
		if (record__identify(&record, header, merge->plan.events))
			keep_binary(merge, &record);
	}
	*records = OUT_MEMORY;
	return order__add(merge->order, taken.bytes, taken.size, err);
}

/*
 * Some kernels, 6.12 among them, prepare one sample for all the software events that a fault fires,
 * so that each carries the ID of the first. The ring still tells whose sample it is. False if the
 * ID is another session's and the ring has several events.
 */
static bool repair_id(const struct merge *merge, const struct ring_state *state,
		      struct perf_event_header *header)
{
	u64 *id = (u64 *)(header + 1);
	const struct event *named = events__by_id(merge->plan.events, *id);

	vec__for_each(&state->samplers, sampler) {
		const struct perf_event_attr *attr = &(*sampler)->event->attr;

		if (state->samplers.count == 1 || (named && attr->type == named->attr.type &&
						   attr->config == named->attr.config)) {
			*id = (*sampler)->id;
			return true;
		}
	}
	return false;
}

static bool identify(const struct merge *merge, const struct ring_state *state,
		     struct perf_event_header *header, struct record *record)
{
	bool known = record__identify(record, header, merge->plan.events);

	if (header->type != PERF_RECORD_SAMPLE || merge->plan.events->list.count == 1 ||
	    (known && record->id && samples_for(state, record->event)))
		return known;
	return repair_id(merge, state, header) &&
	       record__identify(record, header, merge->plan.events);
}

/* Only the events of a CPU are renewed, and those come first in their ring. */
static bool has_renewed_writer(const struct lane_ring *ring)
{
	return __atomic_load_n(&ring->writers.items[0]->renewed_ids[0], __ATOMIC_RELAXED);
}

/* The file's header has the IDs that the events had at first. */
static void restore_id(const struct lane_ring *ring, struct perf_event_header *header)
{
	u64 *words = (u64 *)header;
	u64 *id = header->type == PERF_RECORD_SAMPLE ? &words[1] :
						       &words[header->size / sizeof(u64) - 1];

	vec__for_each(&ring->writers, writer) {
		if (counter__has_id(*writer, *id))
			*id = (*writer)->id;
	}
}

/* Takes over a ring's records and passes them on in order. It returns how many had no known event. */
static u64 take_records(struct merge *merge, size_t index, const struct ring_contents *contents)
{
	struct cursor cursor = cursor__over(contents->records, contents->size);
	struct block *block = block__new(contents->records, contents->size);
	enum lane lane = merge->plan.rings->list.items[index].lane;
	struct ring_state *state = &merge->rings[index];
	bool is_renewed = merge->plan.events->list.count > 1 &&
			  has_renewed_writer(&merge->plan.rings->list.items[index]);
	u64 strangers = 0;

	for (struct perf_event_header *header; (header = take_record(&cursor));) {
		struct lost_record lost;
		struct record record;

		if (unlikely(is_renewed))
			restore_id(&merge->plan.rings->list.items[index], header);
		if (!identify(merge, state, header, &record)) {
			strangers++;
			continue;
		}
		state->newest = max_u64(state->newest, record.time);
		if (header->type == PERF_RECORD_LOST && record__lost(&record, &lost))
			merge->lost[lane] += lost.count;
		else if (lane == LANE_SIDEBAND)
			keep_binary(merge, &record);
		order__push(merge->order, block, &record);
	}
	block__put(block);
	return strangers;
}

static void add_loss(struct merge *merge, struct out *out, const struct counter *writer, u32 type,
		     u64 time, u64 count)
{
	struct record stamp = { .time = time, .id = writer->id, .pid = -1, .tid = -1 };

	stamp.event = events__by_id(merge->plan.events, writer->id);
	stamp.cpu = writer->cpu;
	encode__lost(out, &stamp, type, &(struct lost_record){ writer->id, count });
}

static void add_blind_spell(struct merge *merge, struct out *out, const struct counter *writer,
			    u64 from, u64 to)
{
	size_t start = out->size;

	add_loss(merge, out, writer, PERF_RECORD_LOST, from, 0);
	((struct perf_event_header *)(out->bytes + start))->misc |= BLIND_SPELL_BEGINS;
	add_loss(merge, out, writer, PERF_RECORD_LOST, max_u64(from, to), 0);
}

static int add_batch(struct merge *merge, struct batch *batch, u64 end_time, struct error *err)
{
	size_t index = batch->ring;
	const struct lane_ring *ring = &merge->plan.rings->list.items[index];
	const struct counter *writer = ring->writers.items[0];
	struct ring_contents contents = batch->contents;
	struct out losses __cleanup(out__exit) = OUT_MEMORY;
	u64 before = max_u64(merge->rings[index].newest, merge->safe);
	u64 strangers = contents.records ? take_records(merge, index, &contents) : 0;
	u64 missing = contents.dropped + strangers, newest = merge->rings[index].newest;

	merge->newest = max_u64(merge->newest, newest);
	merge->stripped += contents.stripped;
	batch->contents.records = NULL;

	if (strangers)
		notes__add(
			merge->plan.notes,
			"samples were lost because this kernel mixed them up with another profiler's. Run one at a time.");
	if (missing) {
		merge->lost[ring->lane] += missing;
		merge->discarded[ring->lane] += missing - contents.never_written;
		add_loss(merge, &losses, writer, PERF_RECORD_LOST, before, missing);
	}
	if (merge->plan.mark_blind_spells && ring->lane == LANE_SAMPLES &&
	    (missing || contents.was_full))
		add_blind_spell(merge, &losses, writer, missing ? before : newest, end_time);
	return merge__add_records(merge, &losses, err);
}

int merge__add_pass(struct merge *merge, struct pass *pass, struct error *err)
{
	int result = 0;

	merge->safe = merge->newest;
	vec__for_each(&pass->batches, batch)
		result = result ?: add_batch(merge, batch, pass->end_time, err);
	pass__delete(pass);
	return result;
}

/* As perf does, it ends with each event's total in a LOST_SAMPLES record. */
static int close_lane(struct merge *merge, size_t index, const struct counters *samplers,
		      struct out *out, struct error *err)
{
	const struct lane_ring *ring = &merge->plan.rings->list.items[index];
	u64 total = 0, discarded = merge->discarded[ring->lane];

	vec__for_each(&merge->rings[index].samplers, sampler) {
		struct count count;

		if (counters__read(samplers, (*sampler)->event, &count, err))
			return -1;
		count.lost += discarded;
		discarded = 0;
		if (count.lost)
			add_loss(merge, out, *sampler, PERF_RECORD_LOST_SAMPLES, merge->newest,
				 count.lost);
		total += count.lost;
	}
	if (total > merge->lost[ring->lane]) {
		add_loss(merge, out, ring->writers.items[0], PERF_RECORD_LOST, merge->newest,
			 total - merge->lost[ring->lane]);
		merge->lost[ring->lane] = total;
	}
	return 0;
}

int merge__close(struct merge *merge, const struct counters *samplers, struct error *err)
{
	struct out losses __cleanup(out__exit) = OUT_MEMORY;
	bool closed[LANES] = { [LANE_SIDEBAND] = true };

	for (size_t i = 0; i < merge->plan.rings->list.count; i++) {
		enum lane lane = merge->plan.rings->list.items[i].lane;

		if (!closed[lane] && close_lane(merge, i, samplers, &losses, err))
			return -1;
		closed[lane] = true;
	}
	if (merge->lost[LANE_SIDEBAND])
		notes__warn(
			merge->plan.notes,
			"%llu records of mappings and threads were lost, so some names may be wrong. %s",
			merge->lost[LANE_SIDEBAND],
			merge->plan.rings->sizes[LANE_SIDEBAND] < merge->plan.sideband_size ?
				"Raise `ulimit -l`." :
				"The recorder was kept waiting for a CPU.");
	if (merge->stripped)
		notes__add(
			merge->plan.notes,
			"%llu samples were kept without their user stacks, which came faster than they could be handled.",
			merge->stripped);
	merge->safe = U64_MAX;
	return merge__add_records(merge, &losses, err);
}

bool merge__next(struct merge *merge, struct record *record)
{
	return order__next(merge->order, merge->safe, record);
}

u64 merge__lost(const struct merge *merge)
{
	return merge->lost[LANE_SAMPLES] + merge->lost[LANE_FAIR_STACKS] + merge->lost[LANE_STACKS];
}
