// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/source.h"

#include <errno.h>
#include <linux/perf_fault.h>
#include <unistd.h>

#include "arch/arch.h"
#include "faults/source/facts.h"
#include "capture/open/permission.h"
#include "host/tracepoint_names.h"
#include "capture/sideband.h"

#define COMMON_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU)

struct plan {
	struct requests requests;
	struct capture_options capture;
};

/* All events form one group, so that both ends of a fault are turned on and off together. */
static struct event_request *add_event(struct plan *plan, u32 type, u64 config, u64 fields,
				       const char *name)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = config,
		.sample_period = 1,
		.sample_type = COMMON_FIELDS | fields,
		/* The clock that programs use, and that agrees between CPUs. */
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	struct event_request *request = requests__add(&plan->requests, &attr, name);

	request->event->leader = 0;
	return request;
}

/*
 * A stack is a second sample of the fault's end, in another ring, so that stacks can be lost alone.
 * Of the events that one fault fires, the last opened comes first. So these are added before the
 * others, and the time that a stack takes is not counted as the fault's.
 */
static struct event_request *add_stack_event(struct plan *plan, u32 type, u64 config, u64 fields,
					     const char *name)
{
	struct event_request *request = add_event(plan, type, config, fields, name);

	plan->capture.stack_events |= 1ULL << request->event->index;
	return request;
}

static void add_stack_pointer(struct perf_event_attr *attr)
{
	const struct arch *arch = arch__host();

	if (arch) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = 1ULL << arch->sp_register;
	}
}

/* The event that every fault fires once. Its stack pointer tells which memory is a thread's stack. */
static void make_main_event(struct event *event)
{
	add_stack_pointer(&event->attr);
	sideband__set_bits(&event->attr);
	event->attr.mmap_data = 1;
	event->attr.context_switch = 1;
}

static void plan_software(struct plan *plan, bool stacks)
{
	const u32 type = PERF_TYPE_SOFTWARE;
	const u64 fields = PERF_SAMPLE_DATA_PAGE_SIZE;

	if (stacks) {
		add_stack_event(plan, type, PERF_COUNT_SW_PAGE_FAULTS_MIN, 0, "minor-faults");
		add_stack_event(plan, type, PERF_COUNT_SW_PAGE_FAULTS_MAJ, 0, "major-faults");
	}
	add_event(plan, type, PERF_COUNT_SW_PAGE_FAULTS_MIN, fields, "minor-faults");
	add_event(plan, type, PERF_COUNT_SW_PAGE_FAULTS_MAJ, fields, "major-faults");
	make_main_event(
		add_event(plan, type, PERF_COUNT_SW_PAGE_FAULTS, fields, "page-faults")->event);
}

static void add_counted_event(struct plan *plan, u64 id, const char *name)
{
	add_event(plan, PERF_TYPE_TRACEPOINT, id, 0, name)->event->attr.sample_period = 0;
}

static void set_threshold(struct event_request *request, u64 threshold_ns)
{
	if (threshold_ns)
		request->filter = xasprintf("duration >= %llu", threshold_ns);
}

static int plan_tracepoints(struct plan *plan, bool stacks, u64 threshold_ns, struct error *err)
{
	struct event_request *request;
	u64 entry, exit;

	if (requests__find_tracepoint(&plan->requests, FAULT_EXIT_TRACEPOINT, &exit, err) ||
	    requests__find_tracepoint(&plan->requests, FAULT_ENTRY_TRACEPOINT, &entry, err))
		return -1;
	if (stacks)
		set_threshold(add_stack_event(plan, PERF_TYPE_TRACEPOINT, exit, PERF_SAMPLE_WEIGHT,
					      FAULT_EXIT_TRACEPOINT),
			      threshold_ns);
	request = add_event(plan, PERF_TYPE_TRACEPOINT, exit, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_RAW,
			    FAULT_EXIT_TRACEPOINT);
	set_threshold(request, threshold_ns);
	make_main_event(request->event);

	/* Entries less exits are the unfinished faults. A filter holds back the count as well. */
	add_counted_event(plan, entry, FAULT_ENTRY_TRACEPOINT);
	if (threshold_ns)
		add_counted_event(plan, exit, FAULT_EXIT_TRACEPOINT);
	return 0;
}

/* A kernel has only some of these, by its configuration. */
static void plan_stalls(struct plan *plan)
{
	static const struct stall_tracepoints pairs[] = STALL_TRACEPOINTS;
	struct error ignored;
	u64 begin, end;

	if (permission__kernel_mode(&ignored))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		if (requests__find_tracepoint(&plan->requests, pairs[i].begin, &begin, &ignored) ||
		    requests__find_tracepoint(&plan->requests, pairs[i].end, &end, &ignored))
			continue;
		add_event(plan, PERF_TYPE_TRACEPOINT, begin, 0, pairs[i].begin);
		add_event(plan, PERF_TYPE_TRACEPOINT, end, 0, pairs[i].end);
	}
}

static struct event *add_syscall_event(struct plan *plan, const char *name, const char *filter,
				       struct error *err)
{
	struct event_request *request;
	u64 id;

	if (requests__find_tracepoint(&plan->requests, name, &id, err))
		return NULL;
	request = add_event(plan, PERF_TYPE_TRACEPOINT, id, PERF_SAMPLE_RAW, name);
	request->filter = xstrdup(filter);
	return request->event;
}

static int plan_syscalls(struct plan *plan, const struct fault_session_options *options,
			 struct error *err)
{
	const char *filter = options->syscall_filter;
	struct event *entry = add_syscall_event(plan, SYSCALL_ENTRY_TRACEPOINT, filter, err);
	struct event *exit =
		entry ? add_syscall_event(plan, SYSCALL_EXIT_TRACEPOINT, filter, err) : NULL;

	if (!exit)
		return -1;
	/* Any register comes with the ABI, which tells a 32-bit program's calls from the others. */
	add_stack_pointer(&entry->attr);
	if (options->no_faults)
		sideband__set_bits(&entry->attr);
	exit->attr.exclude_callchain_kernel = 1;
	return call_graph__apply(&options->stacks, &exit->attr, err);
}

static int plan_faults(struct plan *plan, const struct fault_session_options *options,
		       struct error *err)
{
	bool stacks = call_graph__is_on(&options->stacks);

	plan->capture.probe_mappings =
		options->source == FAULT_SOURCE_SOFTWARE && !options->capture.endless;
	if (options->source == FAULT_SOURCE_SOFTWARE)
		plan_software(plan, stacks);
	else if (plan_tracepoints(plan, stacks, options->threshold_ns, err))
		return -1;
	vec__for_each(&plan->requests.list, request) {
		if (plan->capture.stack_events >> request->event->index & 1 &&
		    call_graph__apply(&options->stacks, &request->event->attr, err))
			return -1;
	}
	return 0;
}

static int plan_events(struct plan *plan, const struct fault_session_options *options,
		       struct error *err)
{
	plan->capture.time_faults = true;
	plan->capture.unwind_live = options->stacks.mode == CALL_GRAPH_LIVE;
	if (!options->no_faults && plan_faults(plan, options, err))
		return -1;
	if (options->stalls)
		plan_stalls(plan);
	return options->syscall_filter ? plan_syscalls(plan, options, err) : 0;
}

static struct capture *try_open(struct recording *recording,
				const struct fault_session_options *options, struct notes *notes,
				struct error *err)
{
	struct plan plan = { .capture = options->capture };
	struct capture *capture = NULL;

	recording__exit(recording);
	recording__init(recording);
	requests__init(&plan.requests, &recording->events);
	if (options->source == FAULT_SOURCE_TRACEPOINT)
		recording__set_fact(recording, FACT_THRESHOLD, options->threshold_ns);
	if (!plan_events(&plan, options, err))
		capture = capture__open(recording, &plan.requests, &plan.capture, notes, err);
	requests__exit(&plan.requests);

	/* The group was only for the kernel's sake. perf would merge a group's reports into one. */
	vec__for_each(&recording->events.list, event)
		(*event)->leader = (*event)->index;
	return capture;
}

/* Each thread needs descriptors for stalls and stacks too. Faults without are better than none. */
static struct capture *open_source(struct recording *recording,
				   struct fault_session_options options, enum fault_source source,
				   struct notes *notes, struct error *err)
{
	struct capture *capture;

	options.source = source;
	capture = try_open(recording, &options, notes, err);
	if (!capture && err->number == EMFILE && options.stalls) {
		options.stalls = false;
		capture = try_open(recording, &options, notes, err);
	}
	if (capture || err->number != EMFILE || !call_graph__is_on(&options.stacks))
		return capture;
	options.stacks.mode = CALL_GRAPH_NONE;
	capture = try_open(recording, &options, notes, err);
	if (capture)
		notes__add(
			notes,
			"there are too many threads to take call stacks too. Raise the hard limit on open files (ulimit -Hn).");
	return capture;
}

struct capture *fault_session__open(struct recording *recording,
				    const struct fault_session_options *options,
				    struct notes *notes, struct error *err)
{
	struct capture *capture;
	struct error refusal;

	if (options->source != FAULT_SOURCE_ANY || options->no_faults)
		return open_source(recording, *options, options->source, notes, err);
	if (access(PERF_FAULT_SYSFS_DIR, F_OK))
		return open_source(recording, *options, FAULT_SOURCE_SOFTWARE, notes, err);

	capture = open_source(recording, *options, FAULT_SOURCE_TRACEPOINT, notes, &refusal);
	if (capture)
		return capture;
	capture = open_source(recording, *options, FAULT_SOURCE_SOFTWARE, notes, err);
	if (capture)
		notes__add_error(notes, &refusal, "using the software events");
	return capture;
}
