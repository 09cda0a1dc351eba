// SPDX-License-Identifier: GPL-2.0-only
#include "faults/summary.h"

#include "base/numbering.h"

/* A key is a frame, a function, a region or a cause. */
struct row_key {
	u64 first, second;
};

u64 fault_bucket__start(size_t index)
{
	static const u32 microseconds[FAULT_BUCKETS] = { 0,	 1,	  3,	   10,
							 30,	 100,	  300,	   1000,
							 3000,	 10000,	  30000,   100000,
							 300000, 1000000, 3000000, 10000000 };

	return index < FAULT_BUCKETS ? microseconds[index] * NSEC_PER_USEC : U64_MAX;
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

static int compare_slowness(const void *left, const void *right)
{
	const struct fault *a = left, *b = right;

	return compare_u64(b->duration_ns, a->duration_ns) ?: compare_u64(a->number, b->number);
}

static void keep_slowest(struct fault_summary *faults)
{
	vec__sort(&faults->slowest, compare_slowness);
	if (faults->slowest.count <= faults->most_slowest)
		return;
	faults->slowest.count = faults->most_slowest;
	faults->least_slow_ns = faults->slowest.items[faults->most_slowest].duration_ns;
}

/* The list is cut back only when it has doubled, so that sorting costs little for each fault. */
static void add_if_slow(struct fault_summary *faults, const struct fault *fault)
{
	if (fault->duration_ns < faults->least_slow_ns)
		return;
	vec__push(&faults->slowest, *fault);
	if (faults->slowest.count / 2 > faults->most_slowest)
		keep_slowest(faults);
}

static void add_to_totals(struct fault_summary *faults, const struct fault *fault)
{
	struct process_row *program;
	size_t bucket = 0;

	while (bucket + 1 < FAULT_BUCKETS && fault->duration_ns >= fault_bucket__start(bucket + 1))
		bucket++;
	faults->buckets[bucket].faults++;
	faults->buckets[bucket].total_ns += fault->duration_ns;

	latency__add(&faults->all, fault->duration_ns);
	faults->major += fault->result == PERF_FAULT_RESULT_MAJOR;
	faults->truncated_stacks += fault->stack.truncated;
	faults->estimated_stacks += fault->stack.estimated;
	faults->dropped_stacks += fault->stack.id == STACK_EMPTY;
	faults->in_kernel += fault->in_kernel;
	faults->blocked_ns += fault->off_cpu.blocked_ns;
	faults->preempted_ns += fault->off_cpu.preempted_ns;
	faults->unsplit_ns += fault->off_cpu.known ? 0 : fault->duration_ns;
	for (int kind = 0; kind < STALL_KINDS; kind++) {
		faults->stalls.known[kind] |= fault->stalls.known[kind];
		faults->stalls.ns[kind] += fault->stalls.ns[kind];
	}
	++*(u64 *)table__get(&faults->threads, &fault->thread_number, NULL);
	program = table__get(&faults->programs, &(u64){ (size_t)fault->program }, NULL);
	program->faults++;
	program->total_ns += fault->duration_ns;
}

static void add_to_cause(struct fault_summary *faults, const struct fault *fault)
{
	struct case_key key = fault_case__cause_key(fault->fault_case);
	struct fault_row *row =
		rows__get(&faults->by_cause, (size_t)key.program,
			  (u64)key.pattern << 32 | (u64)key.cause << 16 | key.flags);

	row->fault_case = fault->fault_case;
	latency__add(&row->latency, fault->duration_ns);
}

static void add_to_cgroup(struct fault_summary *faults, const struct fault *fault)
{
	struct cgroup_row *row = table__get(&faults->cgroups, &fault->cgroup, NULL);

	*row = (struct cgroup_row){ fault->cgroup, row->faults + 1,
				    row->total_ns + fault->duration_ns };
}

/* Names wait for the end, so that reading symbols does not compete with the program. */
void fault_summary__add(struct fault_summary *faults, const struct fault *fault)
{
	struct fault_row *row = rows__get(&faults->by_mapping, (size_t)fault->region, 0);

	row->region = fault->region;
	latency__add(&row->latency, fault->duration_ns);
	latency__add(&rows__get(&faults->by_function, fault->frame, 0)->latency,
		     fault->duration_ns);
	add_to_cause(faults, fault);
	findings__add(&faults->findings, fault);
	if (fault->cgroup)
		add_to_cgroup(faults, fault);
	add_if_slow(faults, fault);
	add_to_totals(faults, fault);
}

void fault_summary__init(struct fault_summary *faults, size_t most_slowest)
{
	*faults = (struct fault_summary){ .most_slowest = most_slowest };
	rows__init(&faults->by_function);
	rows__init(&faults->by_mapping);
	rows__init(&faults->by_cause);
	table__init(&faults->threads, sizeof(u64), sizeof(u64));
	table__init(&faults->processes, sizeof(u64), sizeof(u64));
	table__init(&faults->programs, sizeof(u64), sizeof(struct process_row));
	table__init(&faults->cgroups, sizeof(u64), sizeof(struct cgroup_row));
	findings__init(&faults->findings);
}

void fault_summary__exit(struct fault_summary *faults)
{
	latency__exit(&faults->all);
	rows__exit(&faults->by_function);
	rows__exit(&faults->by_mapping);
	rows__exit(&faults->by_cause);
	vec__exit(&faults->stacks);
	vec__exit(&faults->slowest);
	table__exit(&faults->threads);
	table__exit(&faults->processes);
	table__exit(&faults->programs);
	vec__exit(&faults->by_process);
	table__exit(&faults->cgroups);
	vec__exit(&faults->by_cgroup);
	findings__exit(&faults->findings);
}

static void merge_frames(struct fault_summary *faults)
{
	struct fault_rows frames = faults->by_function;
	size_t *position;

	rows__init(&faults->by_function);
	table__for_each(&frames.by_key, position) {
		const struct row_key *key = table__key(&frames.by_key, position);
		struct latency *latency = &frames.list.items[*position].latency;
		struct function function = function__of(faults->resolver, key->first);
		struct fault_row *row = rows__get(&faults->by_function, (size_t)function.binary,
						  (size_t)function.symbol);

		row->function = function;
		if (latency->total_ns > row->frame_ns || !row->latency.count) {
			row->frame = key->first;
			row->frame_ns = latency->total_ns;
		}
		latency__absorb(&row->latency, latency);
	}
	rows__exit(&frames);
}

static void merge_causes(struct fault_summary *faults)
{
	struct fault_rows cases = faults->by_cause;

	rows__init(&faults->by_cause);
	vec__for_each(&cases.list, from) {
		u8 cause = fault_case__judge(from->fault_case).cause;
		struct fault_row *row = rows__get(&faults->by_cause, cause, 0);

		row->cause = cause;
		latency__absorb(&row->latency, &from->latency);
	}
	rows__exit(&cases);
}

static int compare_processes(const void *left, const void *right)
{
	const struct process_row *a = left, *b = right;

	return compare_u64(b->total_ns, a->total_ns) ?:
		       compare_u64(a->pid, b->pid)   ?:
						       strcmp(a->comm, b->comm);
}

/* The programs of one process are one row, as long as they have one name. */
static void merge_programs(struct fault_summary *faults)
{
	struct table positions __cleanup(table__exit);
	const struct process_row *sums;

	numbering__init(&positions);
	table__for_each(&faults->programs, sums) {
		const struct program *program = *(void *const *)table__key(&faults->programs, sums);
		u32 position;

		if (numbering__get(&positions, program->process_number, (size_t)program->comm,
				   &position))
			vec__push(&faults->by_process, { program->pid, program->comm, 0, 0 });
		faults->by_process.items[position].faults += sums->faults;
		faults->by_process.items[position].total_ns += sums->total_ns;
		++*(u64 *)table__get(&faults->processes, &program->process_number, NULL);
	}
	vec__sort(&faults->by_process, compare_processes);
}

static int compare_cgroups(const void *left, const void *right)
{
	const struct cgroup_row *a = left, *b = right;

	return compare_u64(b->total_ns, a->total_ns) ?: compare_u64(a->id, b->id);
}

static void rank_cgroups(struct fault_summary *faults)
{
	const struct cgroup_row *row;

	table__for_each(&faults->cgroups, row)
		vec__push(&faults->by_cgroup, *row);
	vec__sort(&faults->by_cgroup, compare_cgroups);
}

static void add_cause_of_frame(void *context, u32 frame, u8 cause, u64 ns)
{
	struct fault_summary *faults = context;
	struct function function = function__of(faults->resolver, frame);

	rows__get(&faults->by_function, (size_t)function.binary, (size_t)function.symbol)
		->cause_ns[cause] += ns;
}

static void add_cause_of_region(void *context, const struct region *region, u8 cause, u64 ns)
{
	struct fault_summary *faults = context;

	rows__get(&faults->by_mapping, (size_t)region, 0)->cause_ns[cause] += ns;
}

/* Stacks that differ only in where they are within each function become one. */
static void merge_stacks(struct fault_summary *faults, const struct sums *sums)
{
	struct sum *list __autofree = sums__by_arrival(sums);
	struct table positions __cleanup(table__exit);
	VEC(struct function) functions = {};
	struct names paths = {};

	numbering__init(&positions);
	for (const struct sum *sum = list; sum < list + sums->table.count; sum++) {
		const char *path;
		u32 position;

		functions.count = 0;
		for (u32 id = sum->key.stack; id != STACK_EMPTY;) {
			struct stack stack = resolver__stack(faults->resolver, id);

			vec__push(&functions, function__of(faults->resolver, stack.frame));
			id = stack.callers;
		}
		if (!functions.count)
			continue;
		path = names__intern_bytes(&paths, (const char *)functions.items,
					   functions.count * sizeof(struct function));
		if (numbering__get(&positions, (size_t)path, 0, &position))
			vec__push(&faults->stacks, { .stack = sum->key.stack });
		faults->stacks.items[position].faults += sum->weight.samples;
		faults->stacks.items[position].total_ns += sum->weight.period;
	}
	names__exit(&paths);
	vec__exit(&functions);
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

static void rank(struct fault_rows *rows)
{
	vec__for_each(&rows->list, row) {
		for (int cause = 0; cause < CAUSES; cause++) {
			if (row->cause_ns[cause] > row->cause_ns[row->cause])
				row->cause = cause;
		}
	}
	table__exit(&rows->by_key);
	vec__sort(&rows->list, compare_rows);
}

/* A slice of time has its own length, and the part of the cost of watching that its faults caused. */
static void narrow_coverage(struct fault_coverage *coverage, const struct aggregator *aggregator)
{
	u64 ns = filter__covered_ns(aggregator->filter, coverage->first_time, coverage->elapsed_ns);
	double share = percent_of(aggregator->covered.samples, aggregator->offered.samples) / 100;

	coverage->filter = aggregator->filter_text;
	coverage->all_faults = aggregator->offered.samples;
	coverage->all_ns = aggregator->offered.period;
	if (ns == coverage->elapsed_ns)
		return;
	coverage->is_slice = true;
	coverage->elapsed_ns = ns;
	coverage->overhead_ns =
		min_u64((u64)((double)coverage->overhead_ns * share), ns - ns / MOST_SLOWDOWN);
}

void fault_summary__conclude(struct fault_summary *faults, const struct aggregator *aggregator,
			     const struct fault_meter *meter)
{
	faults->resolver = aggregator->stream->resolver;
	faults->coverage = fault_meter__coverage(meter);
	narrow_coverage(&faults->coverage, aggregator);
	/* The overhead is an estimate, but the run cannot have been shorter than a thread's faults. */
	faults->coverage.overhead_ns =
		min_u64(faults->coverage.overhead_ns,
			excess(faults->coverage.elapsed_ns,
			       faults->all.total_ns / max_u64(faults->threads.count, 1)));
	if (!fault_meter__has_stacks(meter))
		faults->dropped_stacks = 0;
	findings__conclude(&faults->findings, faults->resolver, &faults->coverage);
	merge_frames(faults);
	merge_causes(faults);
	merge_programs(faults);
	rank_cgroups(faults);
	findings__visit_frames(&faults->findings, add_cause_of_frame, faults);
	findings__visit_regions(&faults->findings, add_cause_of_region, faults);
	merge_stacks(faults, aggregator->series.items);
	keep_slowest(faults);
	rank(&faults->by_function);
	rank(&faults->by_mapping);
	rank(&faults->by_cause);
	vec__sort(&faults->stacks, compare_stacks);
}

int fault_summary__collect(struct fault_summary *faults, struct aggregator *aggregator,
			   const struct fault_meter *meter, struct error *err)
{
	struct observation observation;
	int step;

	while ((step = aggregator__next(aggregator, &observation, err)) > 0) {
		if (step == STREAM_OBSERVATION && !observation.continues)
			fault_summary__add(faults, observation.fault);
	}
	if (step < 0)
		return -1;
	fault_summary__conclude(faults, aggregator, meter);
	return 0;
}
