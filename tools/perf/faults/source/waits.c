// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/waits.h"

#include "event/tracing.h"

/* A fault that sleeps more often than half of this has its time, but not how that was spent. */
#define MOST_SPELLS 256

static void forget_older_half(struct spells *spells)
{
	struct spell *kept = spells->list.items + MOST_SPELLS / 2;

	spells->known_since = max_u64(spells->known_since, kept[-1].to);
	spells->list.count -= MOST_SPELLS / 2;
	memmove(spells->list.items, kept, spells->list.count * sizeof(*kept));
}

static void spells__add(struct spells *spells, u64 time, const struct switch_record *change)
{
	bool is_off = spells->list.count && !vec__last(&spells->list)->to;

	/* If two switches go the same way, the one between them came before we did, or was lost. */
	if (change->out == is_off) {
		spells->known_since = time;
		spells->list.count = 0;
	} else if (is_off) {
		vec__last(&spells->list)->to = time;
	}
	if (!change->out)
		return;
	if (spells->list.count == MOST_SPELLS)
		forget_older_half(spells);
	vec__push(&spells->list, { .from = time, .preempted = change->preempted });
}

static struct off_cpu_time spells__measure(const struct spells *spells, u64 from, u64 to)
{
	struct off_cpu_time time = { .known = from >= spells->known_since };

	for (size_t i = spells->list.count; i--;) {
		const struct spell *spell = &spells->list.items[i];
		u64 start = max_u64(spell->from, from), end = min_u64(spell->to, to);

		if (!spell->to)
			return (struct off_cpu_time){};
		if (spell->to <= from)
			break;
		if (start < end)
			*(spell->preempted ? &time.preempted_ns : &time.blocked_ns) += end - start;
	}
	return time.known ? time : (struct off_cpu_time){};
}

static const struct event *find_event(const struct events *events, const char *name)
{
	const u64 needed = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;

	vec__for_each(&events->list, event) {
		const struct perf_event_attr *attr = &(*event)->attr;

		if (tracepoint__is((*event)->tracepoint, name) && !attr->exclude_kernel &&
		    !attr->freq && attr->sample_period == 1 &&
		    (attr->sample_type & needed) == needed)
			return *event;
	}
	return NULL;
}

void wait_events__init(struct wait_events *shown, const struct events *events)
{
	static const struct stall_tracepoints pairs[] = STALL_TRACEPOINTS;

	*shown = (struct wait_events){};
	vec__for_each(&events->list, event)
		shown->has_switches |= (*event)->attr.context_switch;
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		const struct event *begin = find_event(events, pairs[i].begin);
		const struct event *end = find_event(events, pairs[i].end);

		if (!begin || !end)
			continue;
		while (shown->edges.count < events->list.count)
			vec__push(&shown->edges, {});
		shown->edges.items[begin->index] = (struct stall_edge){ true, true, pairs[i].kind };
		shown->edges.items[end->index] = (struct stall_edge){ true, false, pairs[i].kind };
		shown->has_stalls[pairs[i].kind] = true;
	}
}

void wait_events__exit(struct wait_events *shown)
{
	vec__exit(&shown->edges);
}

const struct stall_edge *wait_events__edge(const struct wait_events *shown,
					   const struct event *event)
{
	if (event->index >= shown->edges.count || !shown->edges.items[event->index].is_edge)
		return NULL;
	return &shown->edges.items[event->index];
}

void waits__switch(struct waits *waits, u64 time, const struct switch_record *change,
		   u64 recorder_ns)
{
	struct spells *spells = &waits->off_cpu;

	spells__add(spells, time, change);
	if (!change->out && spells->list.count && vec__last(&spells->list)->preempted)
		vec__last(&spells->list)->recorder_ns = recorder_ns;
}

/* A stall keeps a thread from its own work, so it is noted as a spell of being blocked. */
void waits__stall(struct waits *waits, u64 time, const struct stall_edge *edge)
{
	spells__add(&waits->stalls[edge->kind], time,
		    &(struct switch_record){ .out = edge->begins });
}

/* Sleep in a stall belongs to the stall, but being preempted there does not. */
static void add_stall(const struct waits *waits, enum stall_kind kind, u64 now, struct fault *fault)
{
	static const enum wait stall_waits[STALL_KINDS] = {
		[STALL_RECLAIM] = WAIT_RECLAIM, [STALL_COMPACTION] = WAIT_COMPACTION
	};
	const struct spells *spells = &waits->stalls[kind];
	u64 *ns = fault->wait_ns;

	for (size_t i = spells->list.count; i-- && spells->list.items[i].to > fault->start;) {
		u64 from = max_u64(spells->list.items[i].from, fault->start);
		u64 to = min_u64(spells->list.items[i].to, now);
		struct off_cpu_time off = spells__measure(&waits->off_cpu, from, to);
		enum wait rest = fault->off_cpu.known ? WAIT_RUNNING : WAIT_UNKNOWN;
		u64 asleep = min_u64(off.blocked_ns, ns[WAIT_BLOCKED]);
		u64 running =
			min_u64(excess(to, from + off.blocked_ns + off.preempted_ns), ns[rest]);

		ns[WAIT_BLOCKED] -= asleep;
		ns[rest] -= running;
		ns[stall_waits[kind]] += asleep + running;
	}
}

static void remove_recorder(const struct spells *spells, struct fault *fault)
{
	for (size_t i = spells->list.count; i-- && spells->list.items[i].from >= fault->start;) {
		u64 ns = min_u64(spells->list.items[i].recorder_ns, fault->off_cpu.preempted_ns);

		fault->off_cpu.preempted_ns -= ns;
		fault->duration_ns -= ns;
	}
}

void waits__measure(const struct waits *waits, const struct wait_events *shown, u64 now,
		    struct fault *fault)
{
	const struct off_cpu_time *off = &fault->off_cpu;

	if (shown->has_switches)
		fault->off_cpu = spells__measure(&waits->off_cpu, fault->start, now);
	if (off->preempted_ns)
		remove_recorder(&waits->off_cpu, fault);
	if (off->known) {
		fault->wait_ns[WAIT_UNKNOWN] = 0;
		fault->wait_ns[WAIT_BLOCKED] = off->blocked_ns;
		fault->wait_ns[WAIT_PREEMPTED] = off->preempted_ns;
		fault->wait_ns[WAIT_RUNNING] =
			excess(fault->duration_ns, off->blocked_ns + off->preempted_ns);
	}
	for (int kind = 0; kind < STALL_KINDS; kind++) {
		struct off_cpu_time time;

		if (!shown->has_stalls[kind])
			continue;
		time = spells__measure(&waits->stalls[kind], fault->start, now);
		fault->stalls.known[kind] = time.known;
		fault->stalls.ns[kind] = time.blocked_ns;
		if (time.blocked_ns)
			add_stall(waits, kind, now, fault);
	}
}

void waits__complete(struct fault *fault, u64 asleep_ns)
{
	u64 left = fault->duration_ns, preempted_ns;

	for (int wait = WAIT_RUNNING + 1; wait < WAITS; wait++) {
		fault->wait_ns[wait] = min_u64(fault->wait_ns[wait], left);
		left -= fault->wait_ns[wait];
	}
	fault->wait_ns[WAIT_RUNNING] = left;
	preempted_ns = fault->wait_ns[WAIT_PREEMPTED];
	fault->off_cpu =
		(struct off_cpu_time){ true, min_u64(asleep_ns, fault->duration_ns - preempted_ns),
				       preempted_ns };
	fault->stalls = (struct stall_time){
		.known = { [STALL_RECLAIM] = true, [STALL_COMPACTION] = true },
		.ns = { [STALL_RECLAIM] = fault->wait_ns[WAIT_RECLAIM],
			[STALL_COMPACTION] = fault->wait_ns[WAIT_COMPACTION] },
	};
}

void waits__spare_recorder(const struct waits *waits, const struct wait_events *shown, u64 now,
			   struct fault *fault)
{
	struct fault seen = { .start = fault->start, .duration_ns = fault->duration_ns };
	u64 ns;

	waits__measure(waits, shown, now, &seen);
	ns = min_u64(fault->duration_ns - seen.duration_ns, fault->wait_ns[WAIT_PREEMPTED]);
	fault->duration_ns -= ns;
	fault->wait_ns[WAIT_PREEMPTED] -= ns;
	fault->off_cpu.preempted_ns -= ns;
}

void waits__exit(struct waits *waits)
{
	vec__exit(&waits->off_cpu.list);
	for (int kind = 0; kind < STALL_KINDS; kind++)
		vec__exit(&waits->stalls[kind].list);
}
