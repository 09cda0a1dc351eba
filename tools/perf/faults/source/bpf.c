// SPDX-License-Identifier: GPL-2.0-only
/*
 * BPF programs on a distribution's kernel. They time each fault and its waits, and see the stalls that
 * are not faults. Their reports come as the raw data of two bpf-output events, of which the second
 * also copies the user's stack.
 */
#include "faults/source/bpf/loader.h"
#include "faults/source/bpf/records.h"
#include "faults/source/cgroup_names.h"
#include "faults/source/meter.h"
#include "faults/source/waits.h"

/* No real sample stands for more quick faults than this. */
#define MOST_QUICK 50000

static struct sample_cgroups read_cgroups(const struct event *event, struct cursor raw)
{
	struct report_header header;
	struct full_fault full = {};

	if (event->attr.type != PERF_TYPE_SOFTWARE)
		return (struct sample_cgroups){};
	cursor__copy(&raw, &header, sizeof(header));
	if (header.kind == REPORT_FAULT)
		cursor__copy(&raw, &full, sizeof(full));
	return (struct sample_cgroups){ header.cgroup, full.limited_cgroup };
}

static int plan_events(struct fault_plan *plan, struct error *err)
{
	const u32 type = PERF_TYPE_SOFTWARE, config = PERF_COUNT_SW_BPF_OUTPUT;
	struct capture_hook *loader = bpf_loader__new(plan, err);
	struct perf_event_attr *attr;

	if (!loader)
		return -1;
	capture_hooks__add(&plan->capture.hooks, loader);
	capture_hooks__add(&plan->capture.hooks, cgroup_names__new(read_cgroups));
	recording__set_fact(plan->recording, FACT_THRESHOLD, plan->threshold_ns);
	plan->capture.on_cpus = true;
	attr = &requests__add_traced(&plan->requests, type, config, PERF_SAMPLE_RAW, "bpf-output")
			->event->attr;
	sideband__set_bits(attr);
	attr->mmap_data = attr->cgroup = 1;
	if (plan->every_stack || plan->fair_stacks) {
		attr = &requests__add_traced(&plan->requests, type, config, PERF_SAMPLE_RAW,
					     "bpf-output")
				->event->attr;
		/* The kernel's frames would be those of the BPF programs. */
		attr->exclude_callchain_kernel = 1;
		plan->capture.fair_stack_events |= 1 << BPF_STACK_EVENT;
	}
	return 0;
}

static u32 recognise(struct fault_roles *roles, const struct events *events)
{
	u32 modes = 0;

	vec__for_each(&events->list, entry) {
		const struct event *event = *entry;

		if (event->attr.type != PERF_TYPE_SOFTWARE ||
		    event->attr.config != PERF_COUNT_SW_BPF_OUTPUT ||
		    event->index > BPF_STACK_EVENT ||
		    !event__has_fields(event, PERF_SAMPLE_RAW | PERF_SAMPLE_ADDR))
			continue;
		roles->list.items[event->index].role =
			event__has_stack(event) ? ROLE_REPORT_WITH_STACK : ROLE_REPORT;
		roles->has_stacks |= event__has_stack(event);
		roles->has_waits = roles->has_incidents = true;
		modes = MODE_USER | MODE_KERNEL;
	}
	return modes;
}

/* This gives the causes in the order of Documentation/trace/events-page-faults.rst. */
u8 bpf_source__cause(u32 notes, u32 result, bool waited_for_io)
{
	if (result == PERF_FAULT_RESULT_SIGSEGV || result == PERF_FAULT_RESULT_SIGBUS ||
	    result == PERF_FAULT_RESULT_FIXUP)
		return PERF_FAULT_CAUSE_REFUSED;
	if (notes & NOTE_USERFAULT)
		return PERF_FAULT_CAUSE_USERFAULT;
	if (notes & NOTE_SWAP)
		return PERF_FAULT_CAUSE_SWAP_IN;
	if (notes & (NOTE_MAJOR | NOTE_READ_AHEAD) ||
	    (waited_for_io && !(notes & (NOTE_ANONYMOUS | NOTE_PROTECTED))))
		return PERF_FAULT_CAUSE_FILE_READ;
	if (notes & NOTE_NUMA)
		return PERF_FAULT_CAUSE_NUMA;
	if (notes & NOTE_PROTECTED)
		return notes & NOTE_SHARED ? PERF_FAULT_CAUSE_OTHER :
					     PERF_FAULT_CAUSE_COPY_ON_WRITE;
	if (notes & NOTE_HUGE)
		return PERF_FAULT_CAUSE_HUGE_PAGE;
	if (notes & NOTE_MIGRATION || result > PERF_FAULT_RESULT_MAJOR)
		return PERF_FAULT_CAUSE_OTHER;
	if (notes & NOTE_ANONYMOUS)
		return PERF_FAULT_CAUSE_FIRST_TOUCH;
	if (notes & NOTE_WRITE && !(notes & NOTE_SHARED))
		return PERF_FAULT_CAUSE_COPY_ON_WRITE;
	return notes & NOTE_NEW_SHMEM ? PERF_FAULT_CAUSE_FIRST_TOUCH : PERF_FAULT_CAUSE_FILE_CACHED;
}

/* A sample of a report is the kernel's, so the meter is given one as the fault would have made it. */
struct stand_in {
	struct item item;
	struct perf_event_header header;
};

static void end_fault(struct fault_meter *meter, struct stand_in *stand_in,
		      const struct brief_fault *brief, struct fault *fault)
{
	struct fault_evidence evidence = {
		.cause = bpf_source__cause(brief->notes, brief->result, fault->wait_ns[WAIT_IO]),
		.access = brief->notes & NOTE_WRITE ? ACCESS_WRITE : ACCESS_READ,
		.before = brief->notes & (NOTE_PROTECTED | NOTE_MIGRATION | NOTE_NUMA) ?
				  PAGE_PRESENT :
				  PAGE_ABSENT,
		.huge_size = brief->notes & NOTE_HUGE ? SMALLEST_HUGE_PAGE : 0,
		.major = brief->notes & NOTE_MAJOR,
		.reads_ahead = brief->notes & NOTE_READ_AHEAD,
		.was_evicted = brief->notes & NOTE_EVICTED,
	};

	stand_in->header.misc =
		brief->notes & NOTE_USER_MODE ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL;
	stand_in->item.record.time = brief->end;
	stand_in->item.sample.ip = brief->ip;
	fault->address = brief->address;
	fault->stack_pointer = brief->stack_pointer;
	fault->result = min_u64(brief->result, PERF_FAULT_RESULT_OTHER);
	fault_meter__end(meter, &stand_in->item, fault, &evidence);
}

static void take_batch(struct fault_meter *meter, struct stand_in *stand_in, struct cursor report,
		       const struct report_header *header)
{
	struct brief_fault brief;

	for (u32 i = 0; i < header->count && report.left >= sizeof(brief); i++) {
		struct fault fault = { .cgroup = header->cgroup };

		memcpy(&brief, cursor__take(&report, sizeof(brief)), sizeof(brief));
		fault.duration_ns = brief.duration;
		waits__complete(&fault, 0);
		end_fault(meter, stand_in, &brief, &fault);
	}
}

static void take_quick(struct fault_meter *meter, struct stand_in *stand_in,
		       const struct report_header *header, const struct full_fault *full)
{
	u32 count = fault_meter__takes_samples(meter) ? min_u64(header->count, MOST_QUICK) : 0;
	struct fault_stack_id stack = fault_meter__stack(meter, &stand_in->item);

	stack.estimated = true;
	for (u32 i = 0; i < count; i++) {
		struct fault fault = { .cgroup = header->cgroup,
				       .stack = stack,
				       .duration_ns = full->duration / count };

		waits__complete(&fault, 0);
		end_fault(meter, stand_in, &full->brief, &fault);
	}
}

static void take_waits(struct fault *fault, const struct full_fault *full)
{
	static const u8 waits[MEASURED_ELSEWHERE] = {
		[MEASURED_PREEMPTED] = WAIT_PREEMPTED, [MEASURED_IO] = WAIT_IO,
		[MEASURED_LOCK] = WAIT_LOCK,	       [MEASURED_USERFAULT] = WAIT_USERFAULT,
		[MEASURED_RECLAIM] = WAIT_RECLAIM,     [MEASURED_COMPACTION] = WAIT_COMPACTION,
		[MEASURED_WRITEBACK] = WAIT_WRITEBACK, [MEASURED_BLOCKED] = WAIT_BLOCKED,
	};

	fault->duration_ns = excess(full->duration, full->wait_ns[MEASURED_ELSEWHERE]);
	for (int wait = MEASURED_RUNNING + 1; wait < MEASURED_ELSEWHERE; wait++)
		fault->wait_ns[waits[wait]] = full->wait_ns[wait];
	waits__complete(fault, full->asleep_ns);
}

static void take_side_event(struct fault_meter *meter, const struct item *item,
			    const struct report_header *header, struct side_event *event)
{
	static const u8 kinds[] = {
		[REPORT_POPULATE] = INCIDENT_POPULATE,
		[REPORT_FORK] = INCIDENT_FORK,
		[REPORT_THROTTLED] = INCIDENT_THROTTLED,
		[REPORT_HOLDER] = INCIDENT_HOLDER,
		[REPORT_MUNMAP] = INCIDENT_MUNMAP,
		[REPORT_MADVISE] = INCIDENT_MADVISE,
		[REPORT_BRK] = INCIDENT_BRK,
	};

	/* A later version may know more kinds. */
	if (header->kind >= ARRAY_SIZE(kinds))
		return;
	event->comm[sizeof(event->comm) - 1] = '\0';
	fault_meter__note(meter, item,
			  (struct incident){ .kind = kinds[header->kind],
					     .ip = event->ip,
					     .ns = event->duration,
					     .faults = event->faults,
					     .start = event->start,
					     .size = event->size,
					     .system_call = event->system_call,
					     .comm = event->comm,
					     .cgroup = header->cgroup });
}

static void take(struct fault_meter *meter, const struct event_role *role __maybe_unused,
		 const struct item *item)
{
	struct cursor report = cursor__over(item->sample.raw, item->sample.raw_size);
	struct stand_in stand_in = { *item, *item->record.header };
	struct report_header header = {};
	struct side_event event;
	struct full_fault full;

	stand_in.item.record.header = &stand_in.header;
	cursor__copy(&report, &header, sizeof(header));
	if (header.kind == REPORT_BATCH && !report.overrun) {
		take_batch(meter, &stand_in, report, &header);
	} else if (header.kind == REPORT_FAULT && report.left >= sizeof(full)) {
		struct fault fault = { .cgroup = header.cgroup,
				       .stack = fault_meter__stack(meter, item) };

		cursor__copy(&report, &full, sizeof(full));
		take_waits(&fault, &full);
		fault.limited_cgroup = full.limited_cgroup;
		end_fault(meter, &stand_in, &full.brief, &fault);
	} else if (header.kind == REPORT_QUICK && report.left >= sizeof(full)) {
		cursor__copy(&report, &full, sizeof(full));
		take_quick(meter, &stand_in, &header, &full);
	} else if (header.kind > REPORT_FAULT && report.left >= sizeof(event)) {
		cursor__copy(&report, &event, sizeof(event));
		take_side_event(meter, item, &header, &event);
	} else {
		fault_meter__discard(meter);
	}
}

static u64 cover(struct fault_coverage *coverage, const struct fault_counts *counts,
		 const struct fault_roles *roles __maybe_unused, const struct recording *recording)
{
	u64 quick = 0, quick_ns = 0, lost_reports = 0, discarded;

	recording__fact(recording, FACT_QUICK_FAULTS, &quick);
	recording__fact(recording, FACT_QUICK_TIME, &quick_ns);
	recording__fact(recording, FACT_LOST_FAULTS, &coverage->lost);
	recording__fact(recording, FACT_LOST_REPORTS, &lost_reports);
	recording__fact(recording, FACT_UNFINISHED_FAULTS, &coverage->unfinished);
	/* The recorder may have thrown reports away too, and those were probably full batches. */
	discarded = excess(counts->lost_records, lost_reports);
	coverage->lost += discarded * BATCH_SIZE;
	coverage->lost_is_estimate = discarded;
	coverage->quick += quick;
	coverage->quick_ns += quick_ns;
	return counts->resolved + coverage->lost + quick;
}

const struct fault_source bpf_source = {
	.name = "bpf",
	.title = "BPF",
	.to_learn_more =
		"Run without --duration, which shows the most, and see the tables of causes and of the slowest faults.",
	.measures_waits = true,
	.sums_quick = true,
	.probe = bpf_loader__may_work,
	.plan = plan_events,
	.recognise = recognise,
	.take = take,
	.cover = cover,
};
