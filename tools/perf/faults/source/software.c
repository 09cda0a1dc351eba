// SPDX-License-Identifier: GPL-2.0-only
/*
 * The software events, which every kernel has: page-faults fires as a fault begins, and minor-faults
 * or major-faults as it ends. Counts and times are exact, but the causes have to be inferred.
 */
#include "arch/arch.h"
#include "faults/source/map_probe.h"
#include "faults/source/meter.h"

static bool probe(void)
{
	return true;
}

static int plan_events(struct fault_plan *plan, struct error *err __maybe_unused)
{
	const u32 type = PERF_TYPE_SOFTWARE;
	const u64 fields = PERF_SAMPLE_DATA_PAGE_SIZE;
	const struct arch *arch = arch__host();
	struct event_request *entry;

	if (plan->every_stack || plan->fair_stacks)
		fault_plan__add_stacks(plan, STACKS_OF_RARE, type, PERF_COUNT_SW_PAGE_FAULTS_MAJ, 0,
				       "major-faults");
	if (plan->fair_stacks)
		fault_plan__add_stacks(plan, STACKS_OF_SAMPLE, type, PERF_COUNT_SW_PAGE_FAULTS_MIN,
				       0, "minor-faults");
	if (plan->every_stack)
		fault_plan__add_stacks(plan, STACKS_OF_ALL, type, PERF_COUNT_SW_PAGE_FAULTS_MIN, 0,
				       "minor-faults");
	requests__add_traced(&plan->requests, type, PERF_COUNT_SW_PAGE_FAULTS_MIN, fields,
			     "minor-faults");
	requests__add_traced(&plan->requests, type, PERF_COUNT_SW_PAGE_FAULTS_MAJ, fields,
			     "major-faults");
	entry = fault_plan__add_main(plan, type, PERF_COUNT_SW_PAGE_FAULTS, fields, "page-faults");
	/* With this register, a fault in a string copy can be told for a read or a write. */
	if (arch && arch->destination_register)
		entry->event->attr.sample_regs_user |= 1ULL << arch->destination_register;
	if (!plan->ignores_memory)
		capture_hooks__add(&plan->capture.hooks, map_probe__new(entry->event));
	return 0;
}

static struct event_role role_of(const struct event *event)
{
	if (event->attr.type != PERF_TYPE_SOFTWARE)
		return (struct event_role){};
	if (event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MIN && event__samples_stacks(event))
		return (struct event_role){ .role = ROLE_STACK };
	if (!event__keeps_every_fault(event))
		return (struct event_role){};
	switch (event->attr.config) {
	case PERF_COUNT_SW_PAGE_FAULTS:
		return (struct event_role){ .role = ROLE_ENTRY };
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return (struct event_role){ .role = ROLE_MINOR };
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return (struct event_role){ .role = ROLE_MAJOR };
	default:
		return (struct event_role){};
	}
}

static u32 recognise(struct fault_roles *roles, const struct events *events)
{
	fault_roles__assign(roles, events, role_of);
	return roles->modes[ROLE_ENTRY] & roles->modes[ROLE_MINOR] & roles->modes[ROLE_MAJOR];
}

static void take(struct fault_meter *meter, const struct event_role *role, const struct item *item)
{
	struct fault_evidence evidence = { .cause = CAUSE_UNKNOWN,
					   .major = role->role == ROLE_MAJOR };
	struct fault fault = { .result = evidence.major ? PERF_FAULT_RESULT_MAJOR :
							  PERF_FAULT_RESULT_MINOR };
	u64 size_before, size = item->sample.data_page_size;

	if (role->role == ROLE_ENTRY) {
		fault_meter__begin(meter, item);
		return;
	}
	if (!fault_meter__pair(meter, item, &fault, &size_before))
		return;
	evidence.lacks_page_sizes =
		!(item->record.event->attr.sample_type & PERF_SAMPLE_DATA_PAGE_SIZE);
	/* A size of 0 means that no page is mapped, or that the kernel cannot tell. */
	if (size)
		evidence.before = size_before ? PAGE_PRESENT : PAGE_ABSENT;
	if (size >= SMALLEST_HUGE_PAGE && !(size & (size - 1)))
		evidence.huge_size = size;
	fault_meter__end(meter, item, &fault, &evidence);
}

static u64 cover(struct fault_coverage *coverage, const struct fault_counts *counts,
		 const struct fault_roles *roles, const struct recording *recording)
{
	u64 entries = 0, ends = 0;

	if (!counts->lost_records) {
		coverage->unfinished = counts->unended + counts->unpaired;
		return counts->timed + counts->unpaired;
	}
	if (fault_roles__add_count(roles, recording, ROLE_ENTRY, &entries) &&
	    fault_roles__add_count(roles, recording, ROLE_MINOR, &ends) &&
	    fault_roles__add_count(roles, recording, ROLE_MAJOR, &ends)) {
		coverage->lost = excess(ends, counts->timed);
		coverage->unfinished = excess(entries, ends);
	} else {
		/* A fault is two records. */
		coverage->lost = max_u64(counts->unpaired,
					 (counts->lost_records + counts->unpaired + 1) / 2);
		coverage->lost_is_estimate = true;
		coverage->unfinished = counts->unended;
	}
	return counts->timed + coverage->lost;
}

const struct fault_source software_source = {
	.name = "software",
	.title = "software events",
	.to_learn_more =
		"A kernel with Faultline's series reports each fault's cause; `make vm` boots one.",
	.can_calibrate = true,
	.probe = probe,
	.plan = plan_events,
	.recognise = recognise,
	.take = take,
	.cover = cover,
};
