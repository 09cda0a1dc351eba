// SPDX-License-Identifier: GPL-2.0-only
#include "faults/json.h"

#include <jansson.h>

#include "faults/source/cause.h"
#include "faults/names.h"

/* With names made safe, only a lack of memory makes jansson fail. */
static void set(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value))
		out_of_memory();
}

static void append(json_t *array, json_t *value)
{
	if (json_array_append_new(array, value))
		out_of_memory();
}

static void set_number(json_t *object, const char *key, u64 value)
{
	set(object, key, json_integer((json_int_t)min_u64(value, U64_MAX / 2)));
}

static void set_known(json_t *object, const char *key, bool known, u64 value)
{
	if (known)
		set_number(object, key, value);
	else
		set(object, key, json_null());
}

/* A string, since many readers hold numbers as doubles. */
static void set_address(json_t *object, const char *key, u64 address)
{
	set(object, key, json_sprintf("0x%llx", address));
}

static json_t *take_string(struct out *text)
{
	json_t *string = json_string(out__terminate(text));

	out__exit(text);
	return string;
}

static json_t *outside_text(const char *text)
{
	struct out safe = OUT_MEMORY;

	out__text(&safe, text);
	return take_string(&safe);
}

static json_t *function_name(struct function function)
{
	struct out name = OUT_MEMORY;

	fault_names__function(&name, function);
	return take_string(&name);
}

static json_t *region_name(const struct fault_summary *faults, const struct region *region)
{
	struct out name = OUT_MEMORY;

	fault_names__region(&name, region, faults->processes.count > 1);
	return take_string(&name);
}

static json_t *new_row(struct fault_row *row, json_t *name)
{
	json_t *object = json_object();

	set(object, "name", name);
	set_number(object, "faults", row->latency.count);
	set_number(object, "total_ns", row->latency.total_ns);
	set_number(object, "p50_ns", latency__percentile(&row->latency, 50));
	set_number(object, "p99_ns", latency__percentile(&row->latency, 99));
	set_number(object, "max_ns", row->latency.max_ns);
	return object;
}

static json_t *by_function(struct fault_summary *faults)
{
	json_t *rows = json_array();

	vec__for_each(&faults->by_function.list, row) {
		json_t *object = new_row(row, function_name(row->function));
		const struct binary *binary = row->function.binary;

		set(object, "cause", json_string(fault_cause__name(row->cause)));
		set(object, "binary", binary ? outside_text(binary__path(binary)) : json_null());
		append(rows, object);
	}
	return rows;
}

static json_t *by_mapping(struct fault_summary *faults)
{
	json_t *rows = json_array();

	vec__for_each(&faults->by_mapping.list, row) {
		const struct region *region = row->region;
		json_t *object = new_row(row, region_name(faults, region));

		set(object, "cause", json_string(fault_cause__name(row->cause)));
		set(object, "kind", json_string(fault_names__region_kind(region)));
		if (region->kind == REGION_FILE) {
			set(object, "path", outside_text(region->name));
			set_number(object, "offset", region->offset);
		} else if (region__is_anonymous(region)) {
			set_number(object, "pid", region->program->pid);
			set_address(object, "start", region->start);
			set_number(object, "size", region->end - region->start);
		}
		append(rows, object);
	}
	return rows;
}

static json_t *by_cause(struct fault_summary *faults)
{
	json_t *rows = json_array();

	vec__for_each(&faults->by_cause.list, row)
		append(rows, new_row(row, json_string(fault_cause__name(row->cause))));
	return rows;
}

static json_t *histogram(const struct fault_summary *faults)
{
	json_t *buckets = json_array();

	for (size_t i = 0; i < FAULT_BUCKETS; i++) {
		json_t *object = json_object();

		set_number(object, "from_ns", fault_bucket__start(i));
		set_known(object, "to_ns", i + 1 < FAULT_BUCKETS, fault_bucket__start(i + 1));
		set_number(object, "faults", faults->buckets[i].faults);
		set_number(object, "total_ns", faults->buckets[i].total_ns);
		append(buckets, object);
	}
	return buckets;
}

static json_t *frames(struct resolver *resolver, u32 id)
{
	json_t *names = json_array();

	while (id != STACK_EMPTY) {
		struct stack stack = resolver__stack(resolver, id);

		append(names, function_name(function__of(resolver, stack.frame)));
		id = stack.callers;
	}
	return names;
}

static json_t *costliest_stacks(const struct fault_summary *faults, size_t most)
{
	json_t *stacks = json_array();

	for (size_t i = 0; i < min_u64(most, faults->stacks.count); i++) {
		const struct fault_stack *stack = &faults->stacks.items[i];
		json_t *object = json_object();

		set_number(object, "faults", stack->faults);
		set_number(object, "total_ns", stack->total_ns);
		set(object, "frames", frames(faults->resolver, stack->stack));
		append(stacks, object);
	}
	return stacks;
}

static void set_stalls(json_t *object, const struct stall_time *stalls)
{
	set_known(object, "reclaim_ns", stalls->known[STALL_RECLAIM], stalls->ns[STALL_RECLAIM]);
	set_known(object, "compaction_ns", stalls->known[STALL_COMPACTION],
		  stalls->ns[STALL_COMPACTION]);
}

static json_t *one_fault(const struct fault_summary *faults, const struct fault *fault)
{
	const struct off_cpu_time *off = &fault->off_cpu;
	json_t *object = json_object();

	set_number(object, "duration_ns", fault->duration_ns);
	set_known(object, "running_ns", off->known,
		  fault->duration_ns - off->blocked_ns - off->preempted_ns);
	set_known(object, "blocked_ns", off->known, off->blocked_ns);
	set_known(object, "preempted_ns", off->known, off->preempted_ns);
	set_stalls(object, &fault->stalls);
	set_number(object, "start_ns", fault->start - faults->coverage.first_time);
	set(object, "comm", outside_text(fault->comm));
	set(object, "pid", json_integer(fault->pid));
	set(object, "tid", json_integer(fault->tid));
	set(object, "function", function_name(function__of(faults->resolver, fault->frame)));
	set_address(object, "address", fault->address);
	set(object, "mapping", region_name(faults, fault->region));
	set(object, "cause", json_string(fault_cause__name(fault->cause)));
	set(object, "result", json_string(fault_result__name(fault->result)));
	set(object, "mode", json_string(fault->in_kernel ? "kernel" : "user"));
	set(object, "frames", frames(faults->resolver, fault->stack.id));
	return object;
}

static void set_totals(json_t *root, struct fault_summary *faults)
{
	const struct fault_coverage *coverage = &faults->coverage;
	bool split = faults->unsplit_ns < faults->all.total_ns || !faults->all.total_ns;

	set(root, "source", json_string(coverage->tracepoints ? "tracepoint" : "software"));
	set_number(root, "faults", faults->all.count);
	set_number(root, "total_ns", faults->all.total_ns);
	set_number(root, "lost", coverage->lost);
	set_number(root, "unfinished", coverage->unfinished);
	set_known(root, "invisible", coverage->invisible_is_known, coverage->invisible);
	set(root, "lost_is_estimate", json_boolean(coverage->lost_is_estimate));
	set_number(root, "stacks_dropped", coverage->stacks_dropped);
	set_number(root, "stacks_truncated", faults->truncated_stacks);
	set_number(root, "threshold_ns", coverage->threshold_ns);
	set_number(root, "below_threshold", coverage->quick);
	set_number(root, "elapsed_ns", coverage->elapsed_ns);
	set_known(root, "overhead_ns", coverage->overhead_ns, coverage->overhead_ns);
	set_number(root, "major", faults->major);
	set_known(root, "kernel_mode", coverage->sees_kernel, faults->in_kernel);
	set_number(root, "threads", faults->threads.count);
	set_known(root, "blocked_ns", split, faults->blocked_ns);
	set_known(root, "preempted_ns", split, faults->preempted_ns);
	set_stalls(root, &faults->stalls);
	set_number(root, "p50_ns", latency__percentile(&faults->all, 50));
	set_number(root, "p99_ns", latency__percentile(&faults->all, 99));
	set_number(root, "max_ns", faults->all.max_ns);
}

static int write_piece(const char *bytes, size_t size, void *out)
{
	out__bytes(out, bytes, size);
	return 0;
}

void fault_json__print(struct out *out, struct fault_summary *faults, size_t stacks)
{
	json_t *root = json_object(), *slowest = json_array();
	const char *advice = fault_names__advice(faults);

	set_totals(root, faults);
	set(root, "advice", advice ? json_string(advice) : json_null());
	set(root, "by_function", by_function(faults));
	set(root, "by_mapping", by_mapping(faults));
	set(root, "by_cause", by_cause(faults));
	set(root, "histogram", histogram(faults));
	set(root, "stacks", costliest_stacks(faults, stacks));
	vec__for_each(&faults->slowest, fault)
		append(slowest, one_fault(faults, fault));
	set(root, "slowest", slowest);
	if (json_dump_callback(root, write_piece, out, JSON_INDENT(2)))
		out_of_memory();
	out__char(out, '\n');
	json_decref(root);
}
