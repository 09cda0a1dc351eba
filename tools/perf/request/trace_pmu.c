// SPDX-License-Identifier: GPL-2.0-only
#include "request/trace_pmu.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/text.h"
#include "perfdata/branch_trace.h"

/* What may be asked of a branch besides BRANCH_SAMPLE_FIELDS. */
#define OPTIONAL_FIELDS PERF_SAMPLE_CPU

#define PACKET_TRACE_FIELDS                                                      \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_IDENTIFIER)

#define STACK_FIELDS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK)

/* These are perf's sizes for an AUX area. The smaller fits in what any user may lock. */
#define PRIVILEGED_AREA (4 * MIB)
#define USER_AREA (128 * KIB)

static const struct trace_pmu *const tracers[] = {
	&(const struct trace_pmu){ "swtrace", .option = "limit", .sample_sink = "samples",
				   .steps_tasks = true },
	&(const struct trace_pmu){ .pmu = "intel_bts" },
	&intel_pt_pmu,
	&coresight_pmu,
	&(const struct trace_pmu){ "arm_spe_[0-9]*",
				   .missing_metadata = "a description of each CPU" },
	&(const struct trace_pmu){ "hisi_ptt*",
				   .missing_metadata = "a description of the trace unit" },
};

const struct trace_pmu *trace_pmu__find(const char *pmu)
{
	for (size_t i = 0; i < ARRAY_SIZE(tracers); i++) {
		if (!fnmatch(tracers[i]->pmu, pmu, 0))
			return tracers[i];
	}
	return NULL;
}

int trace_plan__parse_snapshot(void *target, const char *text, struct error *err)
{
	struct trace_plan *plan = target;

	plan->is_snapshot = true;
	plan->snapshot_on_exit = text && *text == 'e';
	text = text ? text + plan->snapshot_on_exit : "";
	return *text ? text__parse_size(text, &plan->snapshot_size, err) : 0;
}

static void ask_for_branches(struct event_request *request, struct notes *notes)
{
	struct perf_event_attr *attr = &request->event->attr;

	if (attr->sample_type & STACK_FIELDS)
		notes__add(
			notes,
			"%s records branches without stacks. `faultline script --call-trace` shows the calls.",
			request->event->name);

	/* perf tells the samples that it decodes from all others by their identifier. */
	attr->sample_type = BRANCH_SAMPLE_FIELDS | PERF_SAMPLE_IDENTIFIER |
			    (attr->sample_type & OPTIONAL_FIELDS);
	attr->freq = 0;
	attr->sample_period = 1;
	attr->branch_sample_type = 0;
	attr->sample_regs_user = 0;
	attr->sample_stack_user = 0;
}

static int size_area(struct trace_plan *plan, struct error *err)
{
	u64 size = plan->aux_pages * getpagesize();

	if (!size && plan->snapshot_size) {
		for (size = getpagesize(); size < min_u64(plan->snapshot_size, CHUNK_MAX);)
			size *= 2;
	}
	size = size ?: geteuid() ? USER_AREA : PRIVILEGED_AREA;
	if (plan->snapshot_size > size)
		return error__usage(err,
				    "a snapshot of %llu bytes does not fit in an AUX area of %llu.",
				    plan->snapshot_size, size);
	plan->aux_pages = size / getpagesize();
	plan->event->attr.aux_watermark = plan->is_snapshot ? 0 : min_u64(size / 4, U32_MAX);
	return 0;
}

/*
 * A tracer can be off while mappings change, as it is after it has filled its area. So a dummy event takes
 * over the records that its decoder needs.
 */
static void add_tracking(struct requests *requests)
{
	struct perf_event_attr *first = &requests->list.items[0].event->attr;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PACKET_TRACE_FIELDS,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.context_switch = 1,
	};

	sideband__copy_bits(&attr, first);
	sideband__clear_bits(first);
	first->context_switch = 0;
	requests__add(requests, &attr, "dummy:u");
}

static int ask_for_packets(struct trace_plan *plan, struct requests *requests,
			   const struct pmu *pmu, const struct target *target, struct error *err)
{
	const char *filter = requests->list.items[plan->event->index].filter;

	plan->event->attr.sample_type = PACKET_TRACE_FIELDS;
	/* Only the kernel's own clock can be worked out from the counter that the trace has. */
	vec__for_each(&requests->list, request) {
		request->event->attr.use_clockid = 0;
		request->event->attr.clockid = 0;
	}
	add_tracking(requests);
	return size_area(plan, err) ?: plan->trace_pmu->describe(plan, pmu, filter, target, err);
}

static int find_tracer(struct trace_plan *plan, struct requests *requests, struct notes *notes,
		       struct error *err)
{
	vec__for_each(&requests->list, request) {
		char *name __autofree = pmu__name_of(requests->root, request->event->attr.type);
		const struct trace_pmu *trace_pmu = name ? trace_pmu__find(name) : NULL;

		if (!trace_pmu)
			continue;
		if (plan->event)
			return error__usage(err,
					    "a recording holds one trace, but %s and %s are two.",
					    plan->event->name, request->event->name);
		plan->trace_pmu = trace_pmu;
		plan->event = request->event;
		ask_for_branches(request, notes);
	}
	return 0;
}

int trace_plan__make(struct trace_plan *plan, struct requests *requests,
		     const struct target *target, bool has_clock, struct notes *notes,
		     struct error *err)
{
	char *name __autofree = NULL;
	struct pmu pmu;

	if (find_tracer(plan, requests, notes, err))
		return -1;
	if (plan->is_snapshot && (!plan->event || !plan->trace_pmu->describe))
		return error__usage(
			err,
			"-S takes snapshots of a hardware trace, so it needs -e intel_pt// or -e cs_etm//.");
	if (!plan->event)
		return 0;
	name = pmu__name_of(requests->root, plan->event->attr.type);
	pmu = (struct pmu){ requests->root, name };
	plan->uses_aux = !plan->trace_pmu->sample_sink ||
			 !pmu__uses_sink(&pmu, plan->trace_pmu->sample_sink, &plan->event->attr);
	if (!plan->trace_pmu->describe) {
		branch_trace__describe(&plan->metadata, plan->event->attr.type);
		return 0;
	}
	if (has_clock)
		return error__usage(
			err, "%s needs the kernel's own clock, so it does not go with -k.", name);
	return ask_for_packets(plan, requests, &pmu, target, err);
}

void trace_plan__exit(struct trace_plan *plan)
{
	vec__exit(&plan->metadata.words);
}

int trace_plan__commit(const struct trace_plan *plan, const struct target *target,
		       struct recording *recording, struct error *err)
{
	const struct trace_pmu *trace_pmu = plan->trace_pmu;

	if (!trace_pmu)
		return 0;
	if (trace_pmu->missing_metadata)
		return error__set(
			err,
			"cannot record %s: decoding it takes %s, which faultline does not write.\n"
			"Use `perf record` for it. --dry-run shows its attr and its filter.",
			plan->event->name, trace_pmu->missing_metadata);
	if (trace_pmu->steps_tasks && target__is_cpus(target))
		return error__usage(err, "%s traces tasks, not CPUs.\nGive a command, -p or -t.",
				    trace_pmu->pmu);
	if (trace_pmu->steps_tasks && plan->event->attr.exclude_user)
		return error__usage(
			err,
			"%s traces user code.\nUse /u, or no modifier to add the entries to the kernel.",
			trace_pmu->pmu);
	if (!trace_pmu->describe)
		recording__set_fact(recording, FACT_BRANCH_PMU, plan->event->attr.type);
	return 0;
}
