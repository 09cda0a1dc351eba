// SPDX-License-Identifier: GPL-2.0-only
#include "request/trace_pmu.h"

#include <fnmatch.h>

#include "request/pmu.h"
#include "perfdata/branch_trace.h"

/* What may be asked of a branch besides BRANCH_SAMPLE_FIELDS. */
#define OPTIONAL_FIELDS PERF_SAMPLE_CPU

#define STACK_FIELDS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK)

static const struct trace_pmu tracers[] = {
	{ "swtrace", .option = "limit", .sample_sink = "samples", .steps_tasks = true },
	{ .pmu = "intel_bts" },
	{ "intel_pt", .missing_metadata = "the CPU's clock ratios and packet settings" },
	{ "cs_etm", .missing_metadata = "the registers of each CPU's trace unit" },
	{ "arm_spe_[0-9]*", .missing_metadata = "a description of each CPU" },
	{ "hisi_ptt*", .missing_metadata = "a description of the trace unit" },
};

const struct trace_pmu *trace_pmu__find(const char *pmu)
{
	for (size_t i = 0; i < ARRAY_SIZE(tracers); i++) {
		if (!fnmatch(tracers[i].pmu, pmu, 0))
			return &tracers[i];
	}
	return NULL;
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

int trace_plan__make(struct trace_plan *plan, struct requests *requests, struct notes *notes,
		     struct error *err)
{
	vec__for_each(&requests->list, request) {
		struct event *event = request->event;
		char *name __autofree = pmu__name_of(requests->root, event->attr.type);
		const struct trace_pmu *trace_pmu = name ? trace_pmu__find(name) : NULL;
		const struct pmu pmu = { requests->root, name };

		if (!trace_pmu)
			continue;
		if (plan->event)
			return error__usage(err,
					    "a recording holds one trace, but %s and %s are two.",
					    plan->event->name, event->name);
		*plan = (struct trace_plan){ trace_pmu, event, true };
		if (trace_pmu->sample_sink)
			plan->uses_aux =
				!pmu__uses_sink(&pmu, trace_pmu->sample_sink, &event->attr);
		ask_for_branches(request, notes);
	}
	return 0;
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
	recording__set_fact(recording, FACT_BRANCH_PMU, plan->event->attr.type);
	return 0;
}
