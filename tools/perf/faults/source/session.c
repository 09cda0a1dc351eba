// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/session.h"

#include <errno.h>

#include "capture/open/permission.h"
#include "faults/source/calibration.h"
#include "faults/source/facts.h"
#include "faults/source/program_probe.h"
#include "host/tracepoint_names.h"

struct session {
	struct recording *recording;
	const struct capture_options *capture;
	struct fault_session_options options;
	struct notes *notes;
	bool only_fair_stacks;
};

/* A kernel has only some of these, by its configuration. */
static void plan_stalls(struct fault_plan *plan)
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
		requests__add_traced(&plan->requests, PERF_TYPE_TRACEPOINT, begin, 0,
				     pairs[i].begin);
		requests__add_traced(&plan->requests, PERF_TYPE_TRACEPOINT, end, 0, pairs[i].end);
	}
}

static int plan_events(struct fault_plan *plan, const struct fault_session_options *options,
		       struct error *err)
{
	if (options->source->plan(plan, err))
		return -1;
	vec__for_each(&plan->requests.list, request) {
		if ((plan->capture.stack_events | plan->capture.fair_stack_events) >>
				    request->event->index &
			    1 &&
		    call_graph__apply(&plan->stacks, &request->event->attr, err))
			return -1;
	}
	if (options->stalls && !options->source->measures_waits)
		plan_stalls(plan);
	if (!options->plan_more)
		return 0;
	return options->plan_more(options->context, &plan->requests, &plan->stacks, err);
}

/* A chain of frame pointers is cheap. With a threshold, the few faults that are kept all matter. */
static bool samples_stacks(const struct fault_session_options *options)
{
	return (options->stacks.mode == CALL_GRAPH_LIVE ||
		options->stacks.mode == CALL_GRAPH_DWARF) &&
	       !options->all_stacks && !options->threshold_ns;
}

static struct capture *try_open(const struct session *session, struct error *err)
{
	const struct fault_session_options *options = &session->options;
	struct recording *recording = session->recording;
	struct fault_plan plan = {
		.stacks = options->stacks,
		.every_stack = call_graph__is_on(&options->stacks) && !session->only_fair_stacks,
		.fair_stacks = samples_stacks(options),
		.threshold_ns = options->threshold_ns,
		.quick = options->quick,
		.ignores_memory = options->ignores_memory,
		.recording = recording,
		.capture = *session->capture,
	};
	struct capture *capture = NULL;

	recording__exit(recording);
	recording__init(recording);
	requests__init(&plan.requests, &recording->events);
	plan.capture.needs_every_sample = true;
	plan.capture.shows_own_switches = options->measure_cost && options->source->can_calibrate;
	plan.capture.unwind_live = plan.stacks.mode == CALL_GRAPH_LIVE;
	plan.capture.hooks = fault_facts__new(recording, plan.capture.target);
	if (options->measure_cost && options->source->can_calibrate)
		capture_hooks__add(&plan.capture.hooks, calibration__new(recording));
	if (!plan.ignores_memory)
		capture_hooks__add(&plan.capture.hooks, program_probe__new(recording));
	if (plan_events(&plan, options, err))
		capture_hooks__destroy(plan.capture.hooks);
	else
		capture = capture__open(recording, &plan.requests, &plan.capture, session->notes,
					err);
	requests__exit(&plan.requests);
	/* The group was only for the kernel's sake. perf would merge a group's reports into one. */
	vec__for_each(&recording->events.list, event)
		(*event)->leader = (*event)->index;
	return capture;
}

/* Each thread needs descriptors for stalls and stacks too, and faults without them beat none. */
static struct capture *open_source(struct session session, struct error *err)
{
	struct capture *capture;

	if (session.options.quick && session.options.source->sums_quick)
		session.options.threshold_ns = session.options.quick->threshold_ns;
	capture = try_open(&session, err);
	if (!capture && err->number == EMFILE && session.options.stalls) {
		session.options.stalls = false;
		capture = try_open(&session, err);
	}
	if (!capture && err->number == EMFILE && samples_stacks(&session.options)) {
		session.only_fair_stacks = true;
		capture = try_open(&session, err);
	}
	if (capture || err->number != EMFILE || !call_graph__is_on(&session.options.stacks))
		return capture;
	session.options.stacks.mode = CALL_GRAPH_NONE;
	capture = try_open(&session, err);
	if (capture)
		notes__add(session.notes, "%s", TOO_MANY_THREADS_FOR_STACKS);
	return capture;
}

struct capture *fault_session__open(struct recording *recording,
				    const struct capture_options *capture,
				    const struct fault_session_options *options,
				    struct notes *notes, struct error *err)
{
	struct session session = { recording, capture, *options, notes, false };
	struct error refusal = {};

	if (options->source)
		return open_source(session, err);
	for (size_t i = 0; (session.options.source = fault_source__at(i)); i++) {
		struct capture *opened;

		if (!session.options.source->probe())
			continue;
		opened = open_source(session, err);
		if (opened && refusal.status)
			notes__add_error(notes, &refusal, "using the %s",
					 session.options.source->title);
		if (opened)
			return opened;
		refusal = *err;
	}
	return NULL;
}
