// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tracepoints of Faultline's kernel series. One record at the end of each fault has its
 * duration, cause, result and waits, so nothing has to be paired or inferred. Recordings of release 0.1
 * lack the waits.
 */
#include <unistd.h>

#include "faults/source/cgroup_names.h"
#include "faults/source/meter.h"
#include "faults/source/waits.h"

/* A fault that takes this long keeps its own stack even in a storm. */
#define SLOW_FAULT NSEC_PER_MSEC

/* A cgroup that is barely over memory.high is asked to reclaim all the time. */
#define SHORTEST_THROTTLING (20 * NSEC_PER_USEC)

/* A release of less than this has a stack only one time in so many. */
#define LARGE_RELEASE MIB
#define RELEASE_PERIOD 7

static bool probe(void)
{
	return !access(PERF_FAULT_SYSFS_DIR "/memory_incident", F_OK);
}

static struct perf_event_attr *add_counter(struct fault_plan *plan, u64 id, const char *name)
{
	struct perf_event_attr *attr =
		&requests__add_traced(&plan->requests, PERF_TYPE_TRACEPOINT, id, 0, name)
			 ->event->attr;

	attr->sample_period = 0;
	return attr;
}

static struct sample_cgroups read_cgroups(const struct event *event, struct cursor raw)
{
	struct perf_fault_exit_record record = {};

	if (tracepoint__is(event->tracepoint, FAULT_EXIT_TRACEPOINT))
		cursor__copy(&raw, &record, sizeof(record));
	return (struct sample_cgroups){ record.cgroup, record.limiting_cgroup };
}

/* Without the quick faults there is no telling what faults again, so a threshold leaves releases out. */
static void plan_incidents(struct fault_plan *plan, u64 id)
{
	const u32 type = PERF_TYPE_TRACEPOINT;
	const char *name = INCIDENT_TRACEPOINT;
	char *stalls __autofree = xasprintf(
		"kind < %d || kind == %d || (kind == %d && duration >= %llu) || (kind == %d && duration >= %llu)",
		PERF_INCIDENT_THROTTLED, PERF_INCIDENT_IO_THROTTLED, PERF_INCIDENT_THROTTLED,
		SHORTEST_THROTTLING, PERF_INCIDENT_LOCK_HELD, plan->threshold_ns);
	u64 least = plan->threshold_ns ? U64_MAX / 2 : 1;
	struct event_request *request;

	requests__add_traced(&plan->requests, type, id, PERF_SAMPLE_RAW | PERF_SAMPLE_CGROUP, name)
		->filter = xasprintf("%s || size >= %llu", stalls, least);
	if (!plan->every_stack && !plan->fair_stacks)
		return;
	fault_plan__add_stacks(plan, STACKS_OF_RARE, type, id, 0, name)->filter =
		xasprintf("%s || size >= %llu", stalls, plan->fair_stacks ? LARGE_RELEASE : least);
	if (!plan->fair_stacks)
		return;
	request = fault_plan__add_stacks(plan, STACKS_OF_RARE, type, id, 0, name);
	request->filter = xasprintf("size > 0 && size < %llu", LARGE_RELEASE);
	request->event->attr.sample_period = RELEASE_PERIOD;
}

static int plan_events(struct fault_plan *plan, struct error *err)
{
	const u32 type = PERF_TYPE_TRACEPOINT;
	const u64 fields = PERF_SAMPLE_WEIGHT;
	const char *name = FAULT_EXIT_TRACEPOINT;
	struct perf_event_attr *attr;
	u64 entry, exit, time, incident;

	recording__set_fact(plan->recording, FACT_THRESHOLD, plan->threshold_ns);
	if (requests__find_tracepoint(&plan->requests, name, &exit, err) ||
	    requests__find_tracepoint(&plan->requests, FAULT_ENTRY_TRACEPOINT, &entry, err) ||
	    requests__find_tracepoint(&plan->requests, FAULT_TIME_TRACEPOINT, &time, err) ||
	    requests__find_tracepoint(&plan->requests, INCIDENT_TRACEPOINT, &incident, err))
		return -1;
	if (plan->fair_stacks) {
		fault_plan__add_stacks(plan, STACKS_OF_RARE, type, exit, fields, name)->filter =
			xasprintf("result == %d || duration >= %llu", PERF_FAULT_RESULT_MAJOR,
				  SLOW_FAULT);
		fault_plan__add_stacks(plan, STACKS_OF_SAMPLE, type, exit, fields, name);
	}
	if (plan->every_stack)
		fault_plan__add_stacks(plan, STACKS_OF_ALL, type, exit, fields, name)
			->event->attr.config1 = plan->threshold_ns;
	attr = &fault_plan__add_main(plan, type, exit, fields | PERF_SAMPLE_RAW, name)->event->attr;
	attr->config1 = plan->threshold_ns;
	/* Switches serve only to find out what watching costs. */
	attr->context_switch = plan->capture.shows_own_switches;
	/* Entries less exits are the unfinished faults, but would cost a quick fault the most. */
	if (plan->threshold_ns)
		add_counter(plan, time, FAULT_TIME_TRACEPOINT)->config1 = U64_MAX;
	else
		add_counter(plan, entry, FAULT_ENTRY_TRACEPOINT);
	if (plan->ignores_memory)
		return 0;
	plan_incidents(plan, incident);
	capture_hooks__add(&plan->capture.hooks, cgroup_names__new(read_cgroups));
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
		.has_waits = tracepoint__field(tracepoint, "holder"),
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
	if (!event->attr.sample_period && tracepoint__is(event->tracepoint, FAULT_TIME_TRACEPOINT))
		return (struct event_role){ .role = ROLE_TIME_COUNT };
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
	vec__for_each(&events->list, event) {
		struct event_role *role = &roles->list.items[(*event)->index];

		roles->has_waits |= role->role == ROLE_EXIT && role->has_waits;
		if (!tracepoint__is((*event)->tracepoint, INCIDENT_TRACEPOINT))
			continue;
		if (event__has_fields(*event, PERF_SAMPLE_RAW) &&
		    event__keeps_every_fault(*event)) {
			role->role = ROLE_INCIDENT;
			roles->has_incidents = true;
		} else if (event__has_stack(*event)) {
			role->role = ROLE_INCIDENT_STACK;
		}
	}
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

/* The layouts are the kernel's ABI. The time of a throttling belongs to that stall. */
static bool take_waits(const struct item *item, struct fault *fault,
		       struct fault_evidence *evidence)
{
	struct cursor raw = cursor__over(item->sample.raw, item->sample.raw_size);
	struct perf_fault_exit_record record;

	cursor__copy(&raw, &record, sizeof(record));
	fault->duration_ns = excess(fault->duration_ns, record.throttled_ns);
	fault->wait_ns[WAIT_PREEMPTED] = record.preempted_ns;
	fault->wait_ns[WAIT_IO] = record.io_ns;
	fault->wait_ns[WAIT_LOCK] = record.lock_ns;
	fault->wait_ns[WAIT_USERFAULT] = record.userfault_ns;
	fault->wait_ns[WAIT_RECLAIM] = record.reclaim_ns;
	fault->wait_ns[WAIT_COMPACTION] = record.compaction_ns;
	fault->wait_ns[WAIT_WRITEBACK] = record.writeback_ns;
	fault->wait_ns[WAIT_BLOCKED] = record.blocked_ns;
	waits__complete(fault, record.asleep_ns);
	fault->cgroup = record.cgroup;
	fault->limited_cgroup = record.limiting_cgroup;
	evidence->reads_ahead = record.flags & PERF_FAULT_FLAG_READ_AHEAD;
	evidence->was_evicted = record.flags & PERF_FAULT_FLAG_EVICTED;
	return !raw.overrun;
}

static void take_incident(struct fault_meter *meter, const struct item *item)
{
	static const u8 kinds[] = {
		[PERF_INCIDENT_POPULATE] = INCIDENT_POPULATE,
		[PERF_INCIDENT_FORK] = INCIDENT_FORK,
		[PERF_INCIDENT_THROTTLED] = INCIDENT_THROTTLED,
		[PERF_INCIDENT_LOCK_HELD] = INCIDENT_HOLDER,
		[PERF_INCIDENT_UNMAP] = INCIDENT_MUNMAP,
		[PERF_INCIDENT_DISCARD] = INCIDENT_MADVISE,
		[PERF_INCIDENT_IO_THROTTLED] = INCIDENT_THROTTLED,
	};
	struct cursor raw = cursor__over(item->sample.raw, item->sample.raw_size);
	struct perf_incident_record record;

	cursor__copy(&raw, &record, sizeof(record));
	/* A later kernel may know more kinds. */
	if (raw.overrun || record.kind >= ARRAY_SIZE(kinds))
		return;
	fault_meter__note(meter, item,
			  (struct incident){ .kind = kinds[record.kind],
					     .ip = item->sample.ip,
					     .ns = record.duration,
					     .faults = record.faults,
					     .is_for_io = record.kind == PERF_INCIDENT_IO_THROTTLED,
					     .start = record.address,
					     .size = record.size,
					     .system_call = record.syscall,
					     .comm = item->thread->comm,
					     .cgroup = item->sample.cgroup });
}

static void take(struct fault_meter *meter, const struct event_role *role, const struct item *item)
{
	struct fault_evidence evidence = {};
	u64 access, cause, result;
	struct fault fault = {};

	if (role->role == ROLE_INCIDENT)
		take_incident(meter, item);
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
	if (role->has_waits && !take_waits(item, &fault, &evidence))
		fault_meter__discard(meter);
	else
		fault_meter__end(meter, item, &fault, &evidence);
}

static bool has_threshold(const struct recording *recording)
{
	u64 ns;

	return recording__fact(recording, FACT_THRESHOLD, &ns) && ns;
}

static u64 cover(struct fault_coverage *coverage, const struct fault_counts *counts,
		 const struct fault_roles *roles, const struct recording *recording)
{
	u64 entries = 0, kept_exits = 0, all_exits = 0, all_ns = 0, filtered = 0;

	if (!fault_roles__add_count(roles, recording, ROLE_EXIT, &kept_exits)) {
		/* Some of the records may have been other events'. */
		coverage->lost = counts->lost_records;
		coverage->lost_is_estimate = coverage->lost;
		return counts->resolved + coverage->lost;
	}
	if (fault_roles__add_count(roles, recording, ROLE_TIME_COUNT, &all_ns) &&
	    has_threshold(recording)) {
		/* The count of exits has the quick ones too, so only the rings know of losses. */
		coverage->lost = min_u64(counts->lost_records, excess(kept_exits, counts->timed));
		coverage->lost_is_estimate = coverage->lost;
		filtered = excess(kept_exits, counts->timed + coverage->lost);
		coverage->quick += filtered;
		coverage->quick_ns += excess(all_ns, counts->timed_ns);
		return counts->resolved + coverage->lost + filtered;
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
	.measures_waits = true,
	.can_calibrate = true,
	.to_learn_more =
		"Run as root and without --duration, which shows the most, and see the table of causes.",
	.probe = probe,
	.plan = plan_events,
	.recognise = recognise,
	.take = take,
	.cover = cover,
};
