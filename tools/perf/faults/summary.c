// SPDX-License-Identifier: GPL-2.0-only
#include "faults/summary.h"

#include "faults/source/cause.h"

/* A frame, a function, a region or a cause. */
struct row_key {
	u64 first, second;
};

u64 fault_bucket__start(size_t index)
{
	u64 start = index % 2 ? NSEC_PER_USEC : 3 * NSEC_PER_USEC;

	for (size_t i = 2; i < index; i += 2)
		start *= 10;
	return index ? start : 0;
}

struct function function__of(struct resolver *resolver, u32 frame)
{
	return (struct function){ resolver__frame(resolver, frame).binary,
				  resolver__symbol(resolver, frame) };
}

static void rows__init(struct fault_rows *rows)
{
	*rows = (struct fault_rows){};
	table__init(&rows->by_key, sizeof(struct row_key), sizeof(size_t));
}

static void rows__exit(struct fault_rows *rows)
{
	vec__for_each(&rows->list, row)
		latency__exit(&row->latency);
	vec__exit(&rows->list);
	table__exit(&rows->by_key);
}

static struct fault_row *rows__get(struct fault_rows *rows, u64 first, u64 second)
{
	bool added;
	size_t *position = table__get(&rows->by_key, &(struct row_key){ first, second }, &added);

	if (!added)
		return &rows->list.items[*position];
	*position = rows->list.count;
	return vec__add(&rows->list);
}

static void row__add(struct fault_row *row, const struct fault *fault)
{
	latency__add(&row->latency, fault->duration_ns);
	row->cause_ns[fault->cause] += fault->duration_ns;
	row->cause = fault->cause;
}

static void row__absorb(struct fault_row *row, struct fault_row *from)
{
	latency__absorb(&row->latency, &from->latency);
	for (int cause = 0; cause < CAUSES; cause++)
		row->cause_ns[cause] += from->cause_ns[cause];
	row->cause = from->cause;
}

static void add_stack(struct fault_summary *faults, u64 key, struct fault_stack sum)
{
	bool added;
	size_t *position = table__get(&faults->stack_positions, &key, &added);

	if (added) {
		*position = faults->stacks.count;
		vec__push(&faults->stacks, { .stack = sum.stack });
	}
	faults->stacks.items[*position].faults += sum.faults;
	faults->stacks.items[*position].total_ns += sum.total_ns;
}

static void add_if_slow(struct fault_summary *faults, const struct fault *fault)
{
	size_t place = faults->slowest.count;

	if (place < faults->most_slowest)
		vec__push(&faults->slowest, *fault);
	else if (!place || faults->slowest.items[--place].duration_ns >= fault->duration_ns)
		return;
	for (; place && faults->slowest.items[place - 1].duration_ns < fault->duration_ns; place--)
		faults->slowest.items[place] = faults->slowest.items[place - 1];
	faults->slowest.items[place] = *fault;
}

static void add_to_totals(struct fault_summary *faults, const struct fault *fault)
{
	size_t bucket = 0;

	while (bucket + 1 < FAULT_BUCKETS && fault->duration_ns >= fault_bucket__start(bucket + 1))
		bucket++;
	faults->buckets[bucket].faults++;
	faults->buckets[bucket].total_ns += fault->duration_ns;

	latency__add(&faults->all, fault->duration_ns);
	faults->major += fault->result == PERF_FAULT_RESULT_MAJOR;
	faults->truncated_stacks += fault->stack.truncated;
	faults->in_kernel += fault->in_kernel;
	faults->blocked_ns += fault->off_cpu.blocked_ns;
	faults->preempted_ns += fault->off_cpu.preempted_ns;
	faults->unsplit_ns += fault->off_cpu.known ? 0 : fault->duration_ns;
	for (int kind = 0; kind < STALL_KINDS; kind++) {
		faults->stalls.known[kind] |= fault->stalls.known[kind];
		faults->stalls.ns[kind] += fault->stalls.ns[kind];
	}
	++*(u64 *)table__get(&faults->threads, &(u64){ fault->tid }, NULL);
	++*(u64 *)table__get(&faults->processes, &(u64){ fault->pid }, NULL);
}

static bool is_wanted(struct filter *filter, const struct fault *fault)
{
	const struct thread thread = { .pid = fault->pid, .tid = fault->tid, .comm = fault->comm };

	return filter__covers(filter, &(struct record){ .time = fault->start }) &&
	       filter__accepts_thread(filter, &thread) &&
	       filter__accepts_frame(filter, fault->frame);
}

/* Names wait for the end, so that reading symbols does not compete with the program. */
static void add_fault(struct fault_sink *sink, const struct fault *fault)
{
	struct fault_summary *faults = container_of(sink, struct fault_summary, sink);
	struct fault_row *row;

	if (faults->filter && !is_wanted(faults->filter, fault))
		return;
	vec__for_each(&faults->followers, follower)
		(*follower)->fault(*follower, fault);
	row = rows__get(&faults->by_mapping, (size_t)fault->region, 0);
	row->region = fault->region;
	row__add(row, fault);
	row__add(rows__get(&faults->by_function, fault->frame, 0), fault);
	row__add(rows__get(&faults->by_cause, fault->cause, 0), fault);
	if (fault->stack.id != STACK_EMPTY)
		add_stack(faults, fault->stack.id,
			  (struct fault_stack){ fault->stack.id, 1, fault->duration_ns });
	add_if_slow(faults, fault);
	add_to_totals(faults, fault);
}

void fault_summary__init(struct fault_summary *faults, struct resolver *resolver,
			 size_t most_slowest)
{
	*faults = (struct fault_summary){ .sink.fault = add_fault, .resolver = resolver };
	faults->most_slowest = most_slowest;
	rows__init(&faults->by_function);
	rows__init(&faults->by_mapping);
	rows__init(&faults->by_cause);
	table__init(&faults->threads, sizeof(u64), sizeof(u64));
	table__init(&faults->processes, sizeof(u64), sizeof(u64));
	table__init(&faults->stack_positions, sizeof(u64), sizeof(size_t));
}

void fault_summary__exit(struct fault_summary *faults)
{
	vec__exit(&faults->followers);
	latency__exit(&faults->all);
	rows__exit(&faults->by_function);
	rows__exit(&faults->by_mapping);
	rows__exit(&faults->by_cause);
	vec__exit(&faults->stacks);
	vec__exit(&faults->slowest);
	table__exit(&faults->threads);
	table__exit(&faults->processes);
	table__exit(&faults->stack_positions);
}

static void merge_frames(struct fault_summary *faults)
{
	struct fault_rows frames = faults->by_function;
	size_t *position;

	rows__init(&faults->by_function);
	table__for_each(&frames.by_key, position) {
		const struct row_key *key = table__key(&frames.by_key, position);
		struct function function = function__of(faults->resolver, key->first);
		struct fault_row *row = rows__get(&faults->by_function, (size_t)function.binary,
						  (size_t)function.symbol);

		row->function = function;
		row__absorb(row, &frames.list.items[*position]);
	}
	rows__exit(&frames);
}

static void merge_causes(struct fault_summary *faults, const struct recording *recording)
{
	struct fault_rows unsettled = faults->by_cause;

	rows__init(&faults->by_cause);
	vec__for_each(&unsettled.list, row)
		row__absorb(
			rows__get(&faults->by_cause, fault_cause__settle(row->cause, recording), 0),
			row);
	rows__exit(&unsettled);
}

/* Stacks that differ only in where they are within each function become one. */
static void merge_stacks(struct fault_summary *faults)
{
	typeof(faults->stacks) exact = faults->stacks;
	VEC(struct function) functions = {};
	struct names paths = {};

	memset(&faults->stacks, 0, sizeof(faults->stacks));
	table__exit(&faults->stack_positions);
	vec__for_each(&exact, sum) {
		functions.count = 0;
		for (u32 id = sum->stack; id != STACK_EMPTY;) {
			struct stack stack = resolver__stack(faults->resolver, id);

			vec__push(&functions, function__of(faults->resolver, stack.frame));
			id = stack.callers;
		}
		add_stack(faults,
			  (size_t)names__intern_bytes(&paths, (const char *)functions.items,
						      functions.count * sizeof(struct function)),
			  *sum);
	}
	names__exit(&paths);
	vec__exit(&functions);
	vec__exit(&exact);
}

static int compare_rows(const void *left, const void *right)
{
	const struct latency *a = &((const struct fault_row *)left)->latency;
	const struct latency *b = &((const struct fault_row *)right)->latency;

	return compare_u64(b->total_ns, a->total_ns) ?: compare_u64(b->count, a->count);
}

static int compare_stacks(const void *left, const void *right)
{
	const struct fault_stack *a = left, *b = right;

	return compare_u64(b->total_ns, a->total_ns) ?: compare_u64(a->stack, b->stack);
}

static void rank(struct fault_rows *rows, const struct recording *recording)
{
	u8 settled[CAUSES];

	for (int cause = 0; cause < CAUSES; cause++)
		settled[cause] = fault_cause__settle(cause, recording);
	vec__for_each(&rows->list, row) {
		u64 cause_ns[CAUSES] = {};

		row->cause = settled[row->cause];
		for (int cause = 0; cause < CAUSES; cause++)
			cause_ns[settled[cause]] += row->cause_ns[cause];
		for (int cause = 0; cause < CAUSES; cause++) {
			if (cause_ns[cause] > cause_ns[row->cause])
				row->cause = cause;
		}
		memcpy(row->cause_ns, cause_ns, sizeof(cause_ns));
	}
	table__exit(&rows->by_key);
	vec__sort(&rows->list, compare_rows);
}

int fault_summary__collect(struct fault_summary *faults, struct fault_meter *meter,
			   const struct recording *recording, struct error *err)
{
	if (fault_meter__run(meter, &faults->sink, err))
		return -1;
	faults->coverage = fault_meter__ledger(meter);
	merge_frames(faults);
	merge_causes(faults, recording);
	merge_stacks(faults);
	rank(&faults->by_function, recording);
	rank(&faults->by_mapping, recording);
	rank(&faults->by_cause, recording);
	vec__sort(&faults->stacks, compare_stacks);
	vec__for_each(&faults->slowest, fault)
		fault->cause = fault_cause__settle(fault->cause, recording);
	return 0;
}
