// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tracepoints of Faultline's kernel series. One record at the end of each fault has its
 * duration, cause and result, so nothing has to be paired or inferred.
 */
#include <unistd.h>

#include "faults/source/meter.h"

/* A fault that takes this long keeps its own stack even in a storm. */
#define SLOW_FAULT NSEC_PER_MSEC

static bool probe(void)
{
	return !access(PERF_FAULT_SYSFS_DIR, F_OK);
}

static void add_counted_event(struct fault_plan *plan, u64 id, const char *name)
{
	requests__add_traced(&plan->requests, PERF_TYPE_TRACEPOINT, id, 0, name)
		->event->attr.sample_period = 0;
}

static void set_threshold(struct event_request *request, u64 threshold_ns)
{
	if (threshold_ns)
		request->filter = xasprintf("duration >= %llu", threshold_ns);
}

static int plan_events(struct fault_plan *plan, struct error *err)
{
	const u32 type = PERF_TYPE_TRACEPOINT;
	const u64 fields = PERF_SAMPLE_WEIGHT;
	const char *name = FAULT_EXIT_TRACEPOINT;
	u64 entry, exit;

	recording__set_fact(plan->recording, FACT_THRESHOLD, plan->threshold_ns);
	if (requests__find_tracepoint(&plan->requests, name, &exit, err) ||
	    requests__find_tracepoint(&plan->requests, FAULT_ENTRY_TRACEPOINT, &entry, err))
		return -1;
	if (plan->fair_stacks) {
		fault_plan__add_stacks(plan, STACKS_OF_RARE, type, exit, fields, name)->filter =
			xasprintf("result == %d || duration >= %llu", PERF_FAULT_RESULT_MAJOR,
				  SLOW_FAULT);
		fault_plan__add_stacks(plan, STACKS_OF_SAMPLE, type, exit, fields, name);
	}
	if (plan->every_stack)
		set_threshold(fault_plan__add_stacks(plan, STACKS_OF_ALL, type, exit, fields, name),
			      plan->threshold_ns);
	set_threshold(fault_plan__add_main(plan, type, exit, fields | PERF_SAMPLE_RAW, name),
		      plan->threshold_ns);
	/* Entries less exits are the unfinished faults. A filter holds back the count as well. */
	add_counted_event(plan, entry, FAULT_ENTRY_TRACEPOINT);
	if (plan->threshold_ns)
		add_counted_event(plan, exit, name);
	return 0;
}

static struct event_role exit_role(const struct tracepoint *tracepoint)
{
	const struct event_role role = {
		.role = ROLE_EXIT,
		.address = tracepoint__field(tracepoint, "address"),
		.access = tracepoint__field(tracepoint, "access"),
		.duration = tracepoint__field(tracepoint, "duration"),
		.cause = tracepoint__field(tracepoint, "cause"),
		.result = tracepoint__field(tracepoint, "result"),
	};

	return role.address && role.duration && role.cause && role.result ? role :
									    (struct event_role){};
}

static struct event_role role_of(const struct event *event)
{
	bool is_exit = tracepoint__is(event->tracepoint, FAULT_EXIT_TRACEPOINT);
	bool is_time = tracepoint__is(event->tracepoint, FAULT_TIME_TRACEPOINT) &&
		       event__has_fields(event, PERF_SAMPLE_PERIOD);

	if (!event->attr.sample_period && tracepoint__is(event->tracepoint, FAULT_ENTRY_TRACEPOINT))
		return (struct event_role){ .role = ROLE_ENTRY_COUNT };
	if (!event->attr.sample_period && is_exit)
		return (struct event_role){ .role = ROLE_EXIT_COUNT };
	if (is_exit && event__samples_stacks(event))
		return (struct event_role){ .role = ROLE_STACK };
	if (!event__keeps_every_fault(event) || !(is_exit || is_time))
		return (struct event_role){};
	if (event__has_fields(event, PERF_SAMPLE_RAW))
		return exit_role(event->tracepoint);
	return (struct event_role){ .role = is_exit && event__has_stack(event) ? ROLE_STACK :
										 ROLE_NONE };
}

static u32 recognise(struct fault_roles *roles, const struct events *events)
{
	fault_roles__assign(roles, events, role_of);
	return roles->modes[ROLE_EXIT];
}

/* The kernel does not say whether a page was mapped, but most causes imply it. */
static enum presence presence_of(u8 cause)
{
	switch (cause) {
	case PERF_FAULT_CAUSE_COPY_ON_WRITE:
	case PERF_FAULT_CAUSE_NUMA:
	case PERF_FAULT_CAUSE_OTHER:
		return PAGE_PRESENT;
	case CAUSE_UNKNOWN:
		return PAGE_UNKNOWN;
	default:
		return PAGE_ABSENT;
	}
}

static void take(struct fault_meter *meter, const struct event_role *role, const struct item *item)
{
	struct fault_evidence evidence = {};
	u64 access, cause, result;
	struct fault fault = {};

	if (role->role != ROLE_EXIT)
		return;
	if (!tracepoint_field__number(role->address, &item->sample, &fault.address) ||
	    !tracepoint_field__number(role->duration, &item->sample, &fault.duration_ns) ||
	    !tracepoint_field__number(role->cause, &item->sample, &cause) ||
	    !tracepoint_field__number(role->result, &item->sample, &result)) {
		fault_meter__discard(meter);
		return;
	}
	/* A later kernel may know more of them than we do. */
	fault.result = min_u64(result, PERF_FAULT_RESULT_OTHER);
	evidence.cause = min_u64(cause, CAUSE_UNKNOWN);
	if (role->access && tracepoint_field__number(role->access, &item->sample, &access))
		evidence.access = access & PERF_FAULT_ACCESS_WRITE ? ACCESS_WRITE : ACCESS_READ;
	evidence.before = presence_of(evidence.cause);
	evidence.huge_size = cause == PERF_FAULT_CAUSE_HUGE_PAGE ? SMALLEST_HUGE_PAGE : 0;
	evidence.major = cause == PERF_FAULT_CAUSE_FILE_READ && result == PERF_FAULT_RESULT_MAJOR;
	fault_meter__end(meter, item, &fault, &evidence);
}

static u64 cover(struct fault_coverage *coverage, const struct fault_counts *counts,
		 const struct fault_roles *roles, const struct recording *recording)
{
	u64 entries = 0, kept_exits = 0, all_exits = 0, filtered = 0;

	if (!fault_roles__add_count(roles, recording, ROLE_EXIT, &kept_exits)) {
		/* Some of the records may have been other events'. */
		coverage->lost = counts->lost_records;
		coverage->lost_is_estimate = coverage->lost;
		return counts->resolved + coverage->lost;
	}
	if (counts->lost_records)
		coverage->lost = excess(kept_exits, counts->timed);
	if (fault_roles__add_count(roles, recording, ROLE_EXIT_COUNT, &all_exits))
		filtered = excess(all_exits, kept_exits);
	if (fault_roles__add_count(roles, recording, ROLE_ENTRY_COUNT, &entries))
		coverage->unfinished = excess(entries, kept_exits + filtered);
	coverage->quick += filtered;
	coverage->quick_ns += filtered * coverage->threshold_ns;
	return counts->resolved + coverage->lost + filtered;
}

const struct fault_source tracepoint_source = {
	.name = "tracepoint",
	.title = "tracepoints",
	.sees_mremap = true,
	.to_learn_more =
		"Run as root and without --duration, which shows the most, and see the table of causes.",
	.probe = probe,
	.plan = plan_events,
	.recognise = recognise,
	.take = take,
	.cover = cover,
};
