// SPDX-License-Identifier: GPL-2.0-only
#include "capture/ring/merge.h"

#include <sys/mman.h>

#include "base/cursor.h"
#include "perfdata/blind_spell.h"
#include "event/encode.h"
#include "perfdata/order.h"

struct ring_state {
	u64 newest; /* the time of its last record */
	VEC(const struct counter *) samplers; /* one writer for each event that samples */
};

struct intake {
	struct intake_plan plan;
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

struct intake *intake__new(const struct intake_plan *plan)
{
	struct intake *intake = xcalloc(1, sizeof(*intake));

	intake->plan = *plan;
	intake->order = order__new(plan->events);
	intake->rings = xcalloc(plan->rings->list.count, sizeof(*intake->rings));
	for (size_t i = 0; i < plan->rings->list.count; i++) {
		vec__for_each(&plan->rings->list.items[i].writers, writer) {
			const struct event *event = (*writer)->event;

			if (event->attr.sample_period && !samples_for(&intake->rings[i], event))
				vec__push(&intake->rings[i].samplers, *writer);
		}
	}
	return intake;
}

void intake__delete(struct intake *intake)
{
	if (!intake)
		return;
	for (size_t i = 0; i < intake->plan.rings->list.count; i++)
		vec__exit(&intake->rings[i].samplers);
	free(intake->rings);
	order__delete(intake->order);
	free(intake);
}

/* Binaries are kept as early as can be, before their process has gone or they are replaced. */
static void keep_binary(struct intake *intake, const struct record *record)
{
	struct mmap_record mmap;
	u32 type = record->header->type;

	if (intake->plan.keeper && (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) &&
	    record__mmap(record, &mmap) && mmap.prot & PROT_EXEC)
		keeper__add(intake->plan.keeper, &mmap, record__cpumode(record), record->time);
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

int intake__add_records(struct intake *intake, struct out *records, struct error *err)
{
	struct cursor cursor = cursor__over(records->bytes, records->size);
	struct out taken = *records;
	struct record record;

	if (!taken.size)
		return 0;
	for (struct perf_event_header *header; (header = take_record(&cursor));) {
		if (record__identify(&record, header, intake->plan.events))
			keep_binary(intake, &record);
	}
	*records = OUT_MEMORY;
	return order__add(intake->order, taken.bytes, taken.size, err);
}

/*
 * Some kernels, 6.12 among them, prepare one sample for all the software events that a fault fires,
 * so that each carries the ID of the first. The ring still tells whose sample it is. False if the
 * ID is another session's and the ring has several events.
 */
static bool repair_id(const struct intake *intake, const struct ring_state *state,
		      struct perf_event_header *header)
{
	u64 *id = (u64 *)(header + 1);
	const struct event *named;

	if (intake->plan.events->list.count == 1)
		return true;
	named = events__by_id(intake->plan.events, *id);
	if (likely(samples_for(state, named)))
		return true;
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

/* Reads a ring's records once, closing up over those of no known event. Gives how many those were. */
static u64 inspect(struct intake *intake, size_t index, struct ring_contents *contents)
{
	struct cursor cursor = cursor__over(contents->records, contents->size);
	enum lane lane = intake->plan.rings->list.items[index].lane;
	struct ring_state *state = &intake->rings[index];
	u8 *end = contents->records;
	u64 strangers = 0;

	for (struct perf_event_header *header; (header = take_record(&cursor));) {
		size_t size = header->size;
		struct lost_record lost;
		struct record record;

		if ((header->type == PERF_RECORD_SAMPLE && !repair_id(intake, state, header)) ||
		    !record__identify(&record, header, intake->plan.events)) {
			strangers++;
			continue;
		}
		state->newest = max_u64(state->newest, record.time);
		if (header->type == PERF_RECORD_LOST && record__lost(&record, &lost))
			intake->lost[lane] += lost.count;
		else if (lane == LANE_TRACKING)
			keep_binary(intake, &record);
		if (unlikely(strangers))
			memmove(end, header, size);
		end += size;
	}
	contents->size = end - (u8 *)contents->records;
	return strangers;
}

static void add_loss(struct intake *intake, struct out *out, const struct counter *writer, u32 type,
		     u64 time, u64 count)
{
	struct record stamp = { .time = time, .id = writer->id, .pid = -1, .tid = -1 };

	stamp.event = events__by_id(intake->plan.events, writer->id);
	stamp.cpu = writer->cpu;
	encode__lost(out, &stamp, type, &(struct lost_record){ writer->id, count });
}

static void add_blind_spell(struct intake *intake, struct out *out, const struct counter *writer,
			    u64 from, u64 to)
{
	size_t start = out->size;

	add_loss(intake, out, writer, PERF_RECORD_LOST, from, 0);
	((struct perf_event_header *)(out->bytes + start))->misc |= BLIND_SPELL_BEGINS;
	add_loss(intake, out, writer, PERF_RECORD_LOST, max_u64(from, to), 0);
}

static int add_batch(struct intake *intake, struct batch *batch, u64 end_time, struct error *err)
{
	size_t index = batch->ring;
	const struct lane_ring *ring = &intake->plan.rings->list.items[index];
	const struct counter *writer = ring->writers.items[0];
	struct ring_contents contents = batch->contents;
	struct out losses __cleanup(out__exit) = OUT_MEMORY;
	u64 before = max_u64(intake->rings[index].newest, intake->safe);
	u64 strangers = contents.records ? inspect(intake, index, &contents) : 0;
	u64 missing = contents.dropped + strangers, newest = intake->rings[index].newest;

	intake->newest = max_u64(intake->newest, newest);
	intake->stripped += contents.stripped;
	batch->contents.records = NULL;
	if (!contents.size)
		free(contents.records);
	else if (order__add(intake->order, contents.records, contents.size, err))
		return -1;

	if (strangers)
		notes__add(
			intake->plan.notes,
			"samples were lost because this kernel mixed them up with another profiler's. Run one at a time.");
	if (missing) {
		intake->lost[ring->lane] += missing;
		intake->discarded[ring->lane] += missing;
		add_loss(intake, &losses, writer, PERF_RECORD_LOST, before, missing);
	}
	if (intake->plan.mark_blind_spells && ring->lane == LANE_SAMPLES &&
	    (missing || contents.was_full))
		add_blind_spell(intake, &losses, writer, missing ? before : newest, end_time);
	return intake__add_records(intake, &losses, err);
}

int intake__add_pass(struct intake *intake, struct pass *pass, struct error *err)
{
	int result = 0;

	intake->safe = intake->newest;
	vec__for_each(&pass->batches, batch)
		result = result ?: add_batch(intake, batch, pass->end_time, err);
	pass__delete(pass);
	return result;
}

/* As perf does, it ends with each event's total in a LOST_SAMPLES record. */
static int close_lane(struct intake *intake, size_t index, const struct counters *samplers,
		      struct out *out, struct error *err)
{
	const struct lane_ring *ring = &intake->plan.rings->list.items[index];
	u64 total = 0, discarded = intake->discarded[ring->lane];

	vec__for_each(&intake->rings[index].samplers, sampler) {
		struct count count;

		if (counters__read(samplers, (*sampler)->event, &count, err))
			return -1;
		count.lost += discarded;
		discarded = 0;
		if (count.lost)
			add_loss(intake, out, *sampler, PERF_RECORD_LOST_SAMPLES, intake->newest,
				 count.lost);
		total += count.lost;
	}
	if (total > intake->lost[ring->lane]) {
		add_loss(intake, out, ring->writers.items[0], PERF_RECORD_LOST, intake->newest,
			 total - intake->lost[ring->lane]);
		intake->lost[ring->lane] = total;
	}
	return 0;
}

int intake__close(struct intake *intake, const struct counters *samplers, struct error *err)
{
	struct out losses __cleanup(out__exit) = OUT_MEMORY;
	bool closed[LANES] = { [LANE_TRACKING] = true };

	for (size_t i = 0; i < intake->plan.rings->list.count; i++) {
		enum lane lane = intake->plan.rings->list.items[i].lane;

		if (!closed[lane] && close_lane(intake, i, samplers, &losses, err))
			return -1;
		closed[lane] = true;
	}
	if (intake->lost[LANE_TRACKING])
		notes__add(
			intake->plan.notes,
			"%llu records of mappings and threads were lost, so some names may be wrong. Raise `ulimit -l`.",
			intake->lost[LANE_TRACKING]);
	if (intake->stripped)
		notes__add(
			intake->plan.notes,
			"%llu samples were kept without their user stacks, which came faster than they could be handled.",
			intake->stripped);
	intake->safe = U64_MAX;
	return intake__add_records(intake, &losses, err);
}

bool intake__next(struct intake *intake, struct record *record)
{
	return order__next(intake->order, intake->safe, record);
}

u64 intake__lost(const struct intake *intake)
{
	return intake->lost[LANE_SAMPLES] + intake->lost[LANE_STACKS];
}
