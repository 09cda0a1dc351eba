// SPDX-License-Identifier: GPL-2.0-only
#include "faults/json.h"

#include "faults/advice.h"
#include "faults/names.h"

/* Many readers hold integers in 64 bits with a sign. Only a crafted file has larger ones. */
static void put_number(struct json *json, const char *key, u64 value)
{
	json__number(json, key, min_u64(value, U64_MAX / 2));
}

static void put_known(struct json *json, const char *key, bool known, u64 value)
{
	if (known)
		put_number(json, key, value);
	else
		json__text(json, key, NULL);
}

/* An address is a string, since many readers hold numbers as doubles. */
static void put_address(struct json *json, const char *key, u64 address)
{
	json__raw(json, key, "\"0x%llx\"", address);
}

static void put_function(struct json *json, const char *key, struct function function)
{
	struct out name __cleanup(out__exit) = OUT_MEMORY;

	function__print(&name, function);
	json__text(json, key, out__terminate(&name));
}

static void put_line(struct json *json, struct resolver *resolver, u32 frame)
{
	struct source_line line = frame__source_line(resolver, frame);

	json__text(json, "file", line.file);
	put_known(json, "line", line.file, line.line);
}

static void put_region(struct json *json, const char *key, const struct fault_summary *faults,
		       const struct region *region)
{
	struct out name __cleanup(out__exit) = OUT_MEMORY;

	fault_names__region(&name, region, faults->processes.count > 1);
	json__text(json, key, out__terminate(&name));
}

static void put_percentiles(struct json *json, struct latency *latency)
{
	put_number(json, "p50_ns", latency__percentile(latency, 50));
	put_number(json, "p99_ns", latency__percentile(latency, 99));
	put_number(json, "max_ns", latency->max_ns);
}

static void put_figures(struct json *json, struct fault_row *row)
{
	put_number(json, "faults", row->latency.count);
	put_number(json, "total_ns", row->latency.total_ns);
	put_percentiles(json, &row->latency);
}

static void put_functions(struct json *json, struct fault_summary *faults)
{
	json__open(json, "by_function", '[');
	vec__for_each(&faults->by_function.list, row) {
		const struct binary *binary = row->function.binary;

		json__open(json, NULL, '{');
		put_function(json, "name", row->function);
		put_figures(json, row);
		json__text(json, "cause", fault_cause__name(row->cause));
		json__text(json, "binary", binary ? binary__path(binary) : NULL);
		put_line(json, faults->resolver, row->frame);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_mappings(struct json *json, struct fault_summary *faults)
{
	json__open(json, "by_mapping", '[');
	vec__for_each(&faults->by_mapping.list, row) {
		const struct region *region = row->region;

		json__open(json, NULL, '{');
		put_region(json, "name", faults, region);
		put_figures(json, row);
		json__text(json, "cause", fault_cause__name(row->cause));
		json__text(json, "kind", fault_names__region_kind(region));
		if (region->kind == REGION_FILE) {
			json__text(json, "path", region->name);
			put_known(json, "offset", !region->summed, region->offset);
		} else if (region->summed) {
			json__text(json, "pid", NULL);
			json__text(json, "start", NULL);
			put_number(json, "size", region->end);
			put_number(json, "mappings", region->summed);
		} else if (region__is_anonymous(region)) {
			put_number(json, "pid", region->program->pid);
			put_address(json, "start", region->start);
			put_number(json, "size", region->end - region->start);
		}
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_causes(struct json *json, struct fault_summary *faults)
{
	json__open(json, "by_cause", '[');
	vec__for_each(&faults->by_cause.list, row) {
		json__open(json, NULL, '{');
		json__text(json, "name", fault_cause__name(row->cause));
		put_figures(json, row);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_sum(struct json *json, const char *name, u64 faults, u64 total_ns)
{
	json__text(json, "name", name);
	put_number(json, "faults", faults);
	put_number(json, "total_ns", total_ns);
}

static void put_waits(struct json *json, const struct fault_summary *faults)
{
	json__open(json, "by_wait", '[');
	vec__for_each(&faults->findings.waits, wait) {
		json__open(json, NULL, '{');
		put_sum(json, wait__name(wait->wait), wait->amount.faults, wait->amount.ns);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_processes(struct json *json, const struct fault_summary *faults)
{
	json__open(json, "by_process", '[');
	vec__for_each(&faults->by_process, row) {
		char *name __autofree = xasprintf("%s/%d", row->comm, row->pid);

		json__open(json, NULL, '{');
		put_sum(json, name, row->faults, row->total_ns);
		json__raw(json, "pid", "%d", row->pid);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_finding(struct json *json, const struct fault_summary *faults,
			const struct finding *finding)
{
	json__open(json, NULL, '{');
	json__text(json, "id", finding__name(finding->id));
	put_number(json, "total_ns", finding->all.ns);
	put_number(json, "faults", finding->all.faults);
	json__raw(json, "inferred", finding__is_inferred(finding) ? "true" : "false");
	json__text(json, "evidence", finding->evidence);
	json__text(json, "advice", finding->advice);
	if (finding->region) {
		put_function(json, "function", finding->code);
		put_line(json, faults->resolver, finding->code_frame);
		put_region(json, "mapping", faults, finding->region);
	}
	json__close(json, '}');
}

static void put_findings(struct json *json, const struct fault_summary *faults)
{
	const struct findings *findings = &faults->findings;

	json__text(json, "advice", findings->list.count ? findings->list.items[0].advice : NULL);
	json__open(json, "findings", '[');
	vec__for_each(&findings->list, finding)
		put_finding(json, faults, finding);
	json__close(json, ']');
}

static void put_histogram(struct json *json, const struct fault_summary *faults)
{
	json__open(json, "histogram", '[');
	for (size_t i = 0; i < FAULT_BUCKETS; i++) {
		json__open(json, NULL, '{');
		put_number(json, "from_ns", fault_bucket__start(i));
		put_known(json, "to_ns", i + 1 < FAULT_BUCKETS, fault_bucket__start(i + 1));
		put_number(json, "faults", faults->buckets[i].faults);
		put_number(json, "total_ns", faults->buckets[i].total_ns);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_frames(struct json *json, struct resolver *resolver, u32 id)
{
	json__open(json, "frames", '[');
	while (id != STACK_EMPTY) {
		struct stack stack = resolver__stack(resolver, id);

		put_function(json, NULL, function__of(resolver, stack.frame));
		id = stack.callers;
	}
	json__close(json, ']');
}

static void put_cgroups(struct json *json, const struct fault_summary *faults)
{
	json__open(json, "by_cgroup", '[');
	vec__for_each(&faults->by_cgroup, row) {
		json__open(json, NULL, '{');
		put_sum(json, resolver__cgroup(faults->resolver, row->id), row->faults,
			row->total_ns);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_other_stalls(struct json *json, const struct findings *findings)
{
	json__open(json, "other_stalls", '[');
	vec__for_each(&findings->list, finding) {
		if (!finding->stalls)
			continue;
		json__open(json, NULL, '{');
		json__text(json, "name", finding__name(finding->id));
		put_number(json, "count", finding->stalls);
		put_number(json, "total_ns", finding->all.ns);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_culprit(struct json *json, struct resolver *resolver,
			const struct incident_sum *sum)
{
	json__open(json, NULL, '{');
	if (sum->kind == INCIDENT_HOLDER) {
		json__text(json, "comm", sum->comm);
		json__raw(json, "tid", "%d", sum->tid);
		json__text(json, "call", sum->system_call);
		put_number(json, "total_ns", sum->ns);
	} else {
		json__text(json, "how", incident_kind__name(sum->kind));
		put_number(json, "bytes", sum->bytes);
		put_number(json, "refaults", sum->refaults);
	}
	put_frames(json, resolver, sum->stack);
	json__close(json, '}');
}

static void put_culprits(struct json *json, const char *key, const struct fault_summary *faults,
			 enum incident_kind first, enum incident_kind last)
{
	size_t left = faults->most_slowest;

	json__open(json, key, '[');
	vec__for_each(&faults->findings.incidents, sum) {
		if (left && sum->kind >= first && sum->kind <= last) {
			put_culprit(json, faults->resolver, sum);
			left--;
		}
	}
	json__close(json, ']');
}

static void put_incidents(struct json *json, const struct fault_summary *faults)
{
	static const char *const keys[] = { "by_cgroup", "other_stalls", "lock_holders",
					    "releases" };

	if (!faults->coverage.incidents) {
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			json__text(json, keys[i], NULL);
		return;
	}
	put_cgroups(json, faults);
	put_other_stalls(json, &faults->findings);
	put_culprits(json, "lock_holders", faults, INCIDENT_HOLDER, INCIDENT_HOLDER);
	put_culprits(json, "releases", faults, INCIDENT_MUNMAP, INCIDENT_BRK);
}

static void put_stacks(struct json *json, const struct fault_summary *faults, size_t most)
{
	json__open(json, "stacks", '[');
	for (size_t i = 0; i < min_u64(most, faults->stacks.count); i++) {
		const struct fault_stack *stack = &faults->stacks.items[i];

		json__open(json, NULL, '{');
		put_number(json, "faults", stack->faults);
		put_number(json, "total_ns", stack->total_ns);
		put_frames(json, faults->resolver, stack->stack);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_stalls(struct json *json, const struct stall_time *stalls)
{
	put_known(json, "reclaim_ns", stalls->known[STALL_RECLAIM], stalls->ns[STALL_RECLAIM]);
	put_known(json, "compaction_ns", stalls->known[STALL_COMPACTION],
		  stalls->ns[STALL_COMPACTION]);
}

/* Returns the time that the fault waited for a lock. */
static u64 put_waits_of(struct json *json, const struct fault *fault)
{
	struct verdict verdict = fault_case__judge(fault->fault_case);
	u64 lock_ns = 0;

	json__open(json, "waits", '[');
	for (int part = 0; part < WAITS; part++) {
		if (!fault->wait_ns[part])
			continue;
		json__open(json, NULL, '{');
		json__text(json, "name", wait__name(verdict__wait(&verdict, part)));
		json__text(json, "finding", finding__name(verdict__finding(&verdict, part)));
		put_number(json, "total_ns", fault->wait_ns[part]);
		json__close(json, '}');
		lock_ns += verdict__wait(&verdict, part) == WAIT_LOCK ? fault->wait_ns[part] : 0;
	}
	json__close(json, ']');
	return lock_ns;
}

static void put_holder(struct json *json, const struct fault_summary *faults,
		       const struct lock_holder *holder)
{
	const struct incident_sum *sum = NULL;

	if (!holder || !holder->tid) {
		json__text(json, "lock_holder", NULL);
		return;
	}
	if (holder->incident)
		sum = &faults->coverage.incidents->list.items[holder->incident - 1];
	json__open(json, "lock_holder", '{');
	json__text(json, "comm", holder->comm);
	json__raw(json, "tid", "%d", holder->tid);
	json__text(json, "call", sum ? sum->system_call : NULL);
	put_frames(json, faults->resolver, sum ? sum->stack : STACK_EMPTY);
	json__close(json, '}');
}

static void put_fault(struct json *json, const struct fault_summary *faults,
		      const struct fault *fault)
{
	char *process __autofree = xasprintf("%s/%d", fault->program->comm, fault->program->pid);
	const struct off_cpu_time *off = &fault->off_cpu;

	json__open(json, NULL, '{');
	put_number(json, "duration_ns", fault->duration_ns);
	put_known(json, "running_ns", off->known,
		  fault->duration_ns - off->blocked_ns - off->preempted_ns);
	put_known(json, "blocked_ns", off->known, off->blocked_ns);
	put_known(json, "preempted_ns", off->known, off->preempted_ns);
	put_stalls(json, &fault->stalls);
	put_number(json, "start_ns", fault->start - faults->coverage.first_time);
	json__text(json, "comm", fault->thread.comm);
	json__raw(json, "pid", "%d", fault->thread.pid);
	json__raw(json, "tid", "%d", fault->thread.tid);
	put_function(json, "function", function__of(faults->resolver, fault->frame));
	put_line(json, faults->resolver, fault->frame);
	json__text(json, "process", process);
	json__text(json, "cgroup",
		   fault->cgroup ? resolver__cgroup(faults->resolver, fault->cgroup) : NULL);
	put_holder(json, faults, put_waits_of(json, fault) ? &fault->holder : NULL);
	put_address(json, "address", fault->address);
	put_known(json, "offset", fault->region->kind == REGION_FILE, fault->mapping_offset);
	put_region(json, "mapping", faults, fault->region);
	json__text(json, "cause", fault_cause__name(fault_case__judge(fault->fault_case).cause));
	json__text(json, "result", fault_result__name(fault->result));
	json__text(json, "mode", fault->in_kernel ? "kernel" : "user");
	put_frames(json, faults->resolver, fault->stack.estimated ? STACK_EMPTY : fault->stack.id);
	json__close(json, '}');
}

static void put_totals(struct json *json, struct fault_summary *faults)
{
	const struct fault_coverage *coverage = &faults->coverage;
	bool split = faults->unsplit_ns < faults->all.total_ns || !faults->all.total_ns;

	json__text(json, "source", coverage->source->name);
	put_number(json, "faults", faults->all.count);
	put_number(json, "total_ns", faults->all.total_ns);
	json__text(json, "filter", coverage->filter);
	put_number(json, "unfiltered_faults", coverage->all_faults);
	put_number(json, "unfiltered_ns", coverage->all_ns);
	put_number(json, "lost", coverage->lost);
	put_number(json, "unfinished", coverage->unfinished);
	put_known(json, "invisible", coverage->invisible_is_known, coverage->invisible);
	json__raw(json, "lost_is_estimate", coverage->lost_is_estimate ? "true" : "false");
	put_number(json, "stacks_dropped", faults->dropped_stacks);
	put_number(json, "stacks_estimated", faults->estimated_stacks);
	put_number(json, "stacks_truncated", faults->truncated_stacks);
	put_number(json, "threshold_ns", coverage->threshold_ns);
	put_number(json, "below_threshold", coverage->quick);
	put_known(json, "clock_ns", coverage->first_time != U64_MAX, coverage->first_time);
	put_number(json, "elapsed_ns", coverage->elapsed_ns);
	put_known(json, "overhead_ns", coverage->overhead_ns, coverage->overhead_ns);
	put_number(json, "major", faults->major);
	put_known(json, "kernel_mode", coverage->sees_kernel, faults->in_kernel);
	put_number(json, "threads", faults->threads.count);
	put_known(json, "blocked_ns", split, faults->blocked_ns);
	put_known(json, "preempted_ns", split, faults->preempted_ns);
	put_stalls(json, &faults->stalls);
	put_percentiles(json, &faults->all);
}

static void put_slowest(struct json *json, const struct fault_summary *faults)
{
	json__open(json, "slowest", '[');
	vec__for_each(&faults->slowest, fault)
		put_fault(json, faults, fault);
	json__close(json, ']');
}

void fault_json__put_overview(struct json *json, struct fault_summary *faults)
{
	put_totals(json, faults);
	put_findings(json, faults);
	put_slowest(json, faults);
}

void fault_json__print(struct out *out, struct fault_summary *faults, size_t stacks)
{
	struct json json = { .out = out, .indented = true };

	json__open(&json, NULL, '{');
	put_totals(&json, faults);
	put_findings(&json, faults);
	put_functions(&json, faults);
	put_mappings(&json, faults);
	put_causes(&json, faults);
	put_waits(&json, faults);
	put_processes(&json, faults);
	put_incidents(&json, faults);
	put_histogram(&json, faults);
	put_stacks(&json, faults, stacks);
	put_slowest(&json, faults);
	json__close(&json, '}');
	out__char(out, '\n');
}
