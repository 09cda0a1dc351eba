// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/open/permission.h"
#include "cli/pipeline.h"
#include "cli/result_file.h"
#include "trace/syscall_meter.h"
#include "trace/trace.h"

struct trace {
	struct pipeline pipeline;
	struct trace_printer_options printing;
	struct syscall_choice syscalls;
	char *filter;
	struct result_file output;
	struct out standard_error;
	bool no_syscalls, with_summary;
};

static void trace__exit(struct trace *trace)
{
	pipeline__close(&trace->pipeline);
	result_file__close(&trace->output);
	out__exit(&trace->standard_error);
	syscall_choice__exit(&trace->syscalls);
	free(trace->filter);
}

static int parse_kinds(void *target, const char *value, struct error *err)
{
	enum {
		ALL,
		MAJOR,
		MINOR
	};
	static const char *const names[] = { [ALL] = "all", [MAJOR] = "maj", [MINOR] = "min" };
	int kind = value ? text__choose(value, names, ARRAY_SIZE(names), err) : MAJOR;
	struct trace_printer_options *printing = target;

	if (kind < 0)
		return -1;
	printing->major |= kind != MINOR;
	printing->minor |= kind != MAJOR;
	return 0;
}

static int open_output(struct trace *trace, struct error *err)
{
	const char *path = trace->output.path;

	if (!path)
		return 0;
	if (trace->pipeline.file && file__is_same(trace->pipeline.file, path))
		return error__usage(err, "-o would overwrite the recording, %s.", path);
	return result_file__open(&trace->output, err);
}

static int parse_syscalls(void *choice, const char *list, struct error *err)
{
	return syscall_choice__add(choice, list, err);
}

static bool wants_faults(const struct trace *trace)
{
	return trace->printing.major || trace->printing.minor;
}

static int settle_options(struct trace *trace, struct error *err)
{
	struct trace_printer_options *printing = &trace->printing;

	if (trace->no_syscalls && !wants_faults(trace))
		return error__usage(
			err,
			"--no-syscalls leaves nothing to trace. Choose page faults with -F all, -F maj or -F min.");
	if (trace->no_syscalls && trace->syscalls.patterns.count)
		return error__usage(err, "-e chooses system calls, but --no-syscalls wants none.");
	printing->no_lines =
		(printing->no_lines || printing->errno_summary) && !trace->with_summary;
	printing->summary = printing->no_lines || trace->with_summary;
	printing->syscalls = trace->no_syscalls ? NULL : &trace->syscalls;
	printing->threshold_ns = trace->pipeline.faults.threshold_ns;
	printing->stacks = call_graph__is_on(&trace->pipeline.faults.stacks);
	return 0;
}

static void settle_for_faults(struct trace *trace, const struct error *reason, struct notes *notes)
{
	notes__add_error(notes, reason, "listing page faults, not system calls");
	trace->printing.syscalls = NULL;
	if (!wants_faults(trace))
		trace->printing.major = trace->printing.minor = true;
}

static int plan_syscalls(void *filter, struct requests *requests, const struct call_graph *stacks,
			 struct error *err)
{
	return syscall_meter__plan(requests, filter, stacks, err);
}

static struct capture *open_syscalls(struct trace *trace, const struct call_graph *stacks,
				     struct invocation *run)
{
	struct recording *recording = &trace->pipeline.recording;
	struct capture_options options = trace->pipeline.capturing;
	struct requests requests __cleanup(requests__exit);

	recording__exit(recording);
	recording__init(recording);
	requests__init(&requests, &recording->events);
	options.needs_every_sample = true;
	options.unwind_live = stacks->mode == CALL_GRAPH_LIVE;
	if (syscall_meter__plan(&requests, trace->filter, stacks, &run->err))
		return NULL;
	return capture__open(recording, &requests, &options, &run->notes, &run->err);
}

static int start_without_faults(struct trace *trace, struct invocation *run)
{
	struct capture *capture = open_syscalls(trace, &trace->pipeline.faults.stacks, run);

	if (!capture && run->err.number == EMFILE && trace->printing.stacks) {
		capture =
			open_syscalls(trace, &(struct call_graph){ .mode = CALL_GRAPH_NONE }, run);
		if (capture)
			notes__add(&run->notes, TOO_MANY_THREADS_FOR_STACKS);
	}
	return pipeline__start(&trace->pipeline, capture, run);
}

static int choose_live_calls(struct trace *trace, struct invocation *run)
{
	struct error refusal;

	if (syscall_choice__resolve(&trace->syscalls, trace->printing.arch, &run->err))
		return -1;
	if (permission__tracepoint(SYSCALL_ENTRY_TRACEPOINT, PERF_SAMPLE_RAW, false, &refusal)) {
		settle_for_faults(trace, &refusal, &run->notes);
		return 0;
	}
	trace->filter = syscall_choice__filter(&trace->syscalls, getpid());
	trace->pipeline.faults.plan_more = plan_syscalls;
	trace->pipeline.faults.context = trace->filter;
	return 0;
}

static int open_live(struct trace *trace, struct invocation *run)
{
	struct pipeline *pipeline = &trace->pipeline;

	trace->printing.arch = arch__host();
	/* Printing makes calls and takes faults, which would be printed in their turn. */
	trace->printing.hidden_pid = getpid();
	if ((!trace->no_syscalls && choose_live_calls(trace, run)) ||
	    pipeline__choose(pipeline, run))
		return -1;
	return wants_faults(trace) ? pipeline__time_faults(pipeline, run) :
				     start_without_faults(trace, run);
}

static int open_recording(struct trace *trace, struct invocation *run)
{
	struct pipeline *pipeline = &trace->pipeline;
	const struct recording *recording;
	struct error lack;

	if (pipeline__choose(pipeline, run) ||
	    (wants_faults(trace) && pipeline__time_faults(pipeline, run)))
		return -1;
	if (trace->no_syscalls)
		return 0;
	recording = pipeline->source->recording;
	trace->printing.arch = arch__find(recording->arch);
	if (syscall_choice__resolve(&trace->syscalls, trace->printing.arch, &run->err))
		return -1;
	if (syscall_meter__can_read(&recording->events))
		return 0;
	error__fill(&lack, STATUS_ERROR, 0,
		    "the recording has none. `faultline record -e 'raw_syscalls:*'` saves them.");
	settle_for_faults(trace, &lack, &run->notes);
	return pipeline->meter ? 0 : pipeline__time_faults(pipeline, run);
}

static int print_trace(struct trace *trace, struct invocation *run)
{
	struct trace_lines *lines = &trace->printing.lines;

	if (trace->output.path && result_file__begin(&trace->output, &run->err))
		return -1;
	if (!trace->output.path)
		notes__end_progress(&run->notes);
	lines->out = trace->output.path ? &trace->output.out : &trace->standard_error;
	lines->resolver = trace->pipeline.resolver;
	if (trace_printer__run(&trace->printing, &trace->pipeline.source->recording->events,
			       trace->pipeline.meter, &run->notes, &run->err))
		return -1;
	return pipeline__status(&trace->pipeline);
}

static int run_trace(struct invocation *run)
{
	struct trace trace __cleanup(trace__exit) = { .standard_error = OUT_FD(STDERR_FILENO) };
	struct trace_printer_options *printing = &trace.printing;
	const struct option options[] = {
		OPT_CALL('e', "event", &trace.syscalls, "CALL,...",
			 "only these system calls, or after ! all others", parse_syscalls),
		OPT_CALL(0, "expr", &trace.syscalls, "CALL,...", NULL, parse_syscalls),
		OPT_CALL_OPTIONAL('F', "pf", printing, "all|maj|min",
				  "also list these page faults (maj)", parse_kinds),
		OPT_FLAG(0, "no-syscalls", &trace.no_syscalls, "list only page faults"),
		OPT_FLAG(0, "failure", &printing->only_failures, "list only the calls that fail"),
		OPT_FLAG('s', "summary", &printing->no_lines, "print only a table for each thread"),
		OPT_FLAG('S', "with-summary", &trace.with_summary, "print those after the list"),
		OPT_FLAG(0, "errno-summary", &printing->errno_summary,
			 "count each error in those tables"),
		OPT_STRING('o', "output", &trace.output.path, "FILE",
			   "print to FILE instead of standard error"),
		OPT_FLAG('T', "time", &printing->lines.full_time,
			 "show the clock's time, not that since the first line"),
		OPT_FLAG(0, "no-comm", &printing->lines.no_comm, "leave out the thread's name"),
		OPT_NUMBER(0, "max-events", &printing->max_events, "N",
			   "stop after N calls and faults"),
		OPT_FAULT_INPUT(&trace.pipeline),
		OPT_END(),
	};

	trace.pipeline.faults.all_stacks = true;
	if (options__parse(run, options) || settle_options(&trace, &run->err) ||
	    open_output(&trace, &run->err) ||
	    (trace.pipeline.file ? open_recording(&trace, run) : open_live(&trace, run)))
		return -1;
	return print_trace(&trace, run);
}

const struct command trace_command = {
	.name = "trace",
	.summary = "List system calls and page faults as they happen, with their durations",
	.usage = "[OPTIONS] [-p PID | -a | -i FILE] [-- PROGRAM [ARGUMENT...]]",
	.examples = "  sudo faultline trace -e 'open*,read' -F all -- ls\n"
		    "  sudo faultline trace -s -p 4242 -- sleep 10\n"
		    "  faultline trace -F all --no-syscalls --duration 1 -p 4242\n",
	.refused =
		"-u,--uid -v,--verbose --filter --filter-pids --kernel-syscall-graph "
		"--libtraceevent_print --map-dump --min-stack --print-sample --proc-map-timeout "
		"--sched --show-on-off-events --sort-events --switch-off --switch-on --tool_stats",
	.run = run_trace,
};
