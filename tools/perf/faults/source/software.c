// SPDX-License-Identifier: GPL-2.0-only
/*
 * The software events, which every kernel has: page-faults fires as a fault begins, and minor-faults
 * or major-faults as it ends. Counts and times are exact, but the causes have to be inferred.
 */
#include <sys/mman.h>

#include "base/text.h"
#include "faults/source/map_probe.h"
#include "faults/source/meter.h"

/* No architecture that we know has a larger base page, or a huge page that is this small. */
#define LARGEST_BASE_PAGE (64 * 1024ULL)

/* This is what the events and their neighbours show of one fault. */
struct fault_evidence {
	const struct mapping *mapping; /* or NULL */
	const struct region *region;
	bool major;
	struct off_cpu_time off_cpu;
	u64 page_size_before, page_size_after; /* 0 where no page was mapped, or nothing is known */
};

static bool probe(void)
{
	return true;
}

static int plan_events(struct fault_plan *plan, struct error *err __maybe_unused)
{
	const u32 type = PERF_TYPE_SOFTWARE;
	const u64 fields = PERF_SAMPLE_DATA_PAGE_SIZE;
	struct event_request *entry;

	if (call_graph__is_on(&plan->stacks)) {
		fault_plan__add_stacks(plan, type, PERF_COUNT_SW_PAGE_FAULTS_MIN, 0,
				       "minor-faults");
		fault_plan__add_stacks(plan, type, PERF_COUNT_SW_PAGE_FAULTS_MAJ, 0,
				       "major-faults");
	}
	requests__add_traced(&plan->requests, type, PERF_COUNT_SW_PAGE_FAULTS_MIN, fields,
			     "minor-faults");
	requests__add_traced(&plan->requests, type, PERF_COUNT_SW_PAGE_FAULTS_MAJ, fields,
			     "major-faults");
	entry = fault_plan__add_main(plan, type, PERF_COUNT_SW_PAGE_FAULTS, fields, "page-faults");
	if (!plan->ignores_memory)
		capture_hooks__add(&plan->capture.hooks, map_probe__new(entry->event));
	return 0;
}

static struct event_role role_of(const struct event *event)
{
	if (event->attr.type != PERF_TYPE_SOFTWARE || !event__keeps_every_fault(event))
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

/* Such memory is mapped like a file but has no disk, so a new page and a cached one look alike. */
static bool is_memory_file(const struct fault_evidence *evidence)
{
	static const char *const prefixes[] = { "/dev/", "/memfd:", "/SYSV", "/run/shm/" };
	const char *name = evidence->mapping->name;

	if (region__is_anonymous(evidence->region))
		return evidence->mapping->flags & MAP_SHARED;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text__after(name, prefixes[i]))
			return true;
	}
	return name[0] != '/';
}

static bool is_private_data(const struct mapping *mapping)
{
	return mapping->prot & PROT_WRITE && !(mapping->flags & MAP_SHARED);
}

/* Kernels also count a fault as major when they had to retry it, as after a userfaultfd wait. */
static u8 infer_major(const struct fault_evidence *evidence)
{
	if (region__is_anonymous(evidence->region) || is_memory_file(evidence))
		return CAUSE_SWAP_IN_IF_ANY;
	/* The private copy of a file's page comes back from swap, not from the file. */
	return is_private_data(evidence->mapping) ? CAUSE_FILE_READ_UNLESS_SWAP :
						    PERF_FAULT_CAUSE_FILE_READ;
}

static u8 infer_new_page(const struct fault_evidence *evidence)
{
	bool is_anonymous = region__is_anonymous(evidence->region);

	/* Reading such a page maps the cached one, and writing it makes a copy. */
	if (!is_anonymous && is_private_data(evidence->mapping))
		return CAUSE_UNKNOWN;
	if (evidence->page_size_after > LARGEST_BASE_PAGE)
		return PERF_FAULT_CAUSE_HUGE_PAGE;
	if (is_memory_file(evidence))
		return CAUSE_UNKNOWN;
	if (!is_anonymous)
		return PERF_FAULT_CAUSE_FILE_CACHED;
	/* Swap reads ahead, and the pages that it has brought in then fault as new ones do. */
	return evidence->region->swapped ? CAUSE_UNKNOWN : PERF_FAULT_CAUSE_FIRST_TOUCH;
}

static u8 infer_cause(const struct fault_evidence *evidence)
{
	if (!evidence->mapping)
		return CAUSE_UNKNOWN;
	if (evidence->region->kind == REGION_SPECIAL)
		return PERF_FAULT_CAUSE_OTHER;
	if (evidence->major)
		return infer_major(evidence);
	/* A minor fault that slept may have waited for userfaultfd, a read, migration or a lock. */
	if (!evidence->off_cpu.known || evidence->off_cpu.blocked_ns)
		return CAUSE_UNKNOWN;
	if (!evidence->page_size_after)
		return CAUSE_UNKNOWN;
	if (!evidence->page_size_before)
		return infer_new_page(evidence);
	return is_private_data(evidence->mapping) ? CAUSE_COPY_UNLESS_NUMA : CAUSE_UNKNOWN;
}

static void take(struct fault_meter *meter, const struct event_role *role, const struct item *item)
{
	struct fault_evidence evidence = { .major = role->role == ROLE_MAJOR,
					   .page_size_after = item->sample.data_page_size };
	struct fault fault = { .result = evidence.major ? PERF_FAULT_RESULT_MAJOR :
							  PERF_FAULT_RESULT_MINOR };

	if (role->role == ROLE_ENTRY) {
		fault_meter__begin(meter, item);
		return;
	}
	if (!fault_meter__pair(meter, item, &fault, &evidence.page_size_before))
		return;
	evidence.mapping = fault_meter__describe(meter, item, &fault);
	evidence.region = fault.region;
	evidence.off_cpu = fault.off_cpu;
	fault.cause = infer_cause(&evidence);
	fault.region->swapped |= evidence.major;
	fault_meter__end(meter, item, &fault);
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
	.probe = probe,
	.plan = plan_events,
	.recognise = recognise,
	.take = take,
	.cover = cover,
};
