// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "base/text.h"
#include "cmd/fault_input.h"
#include "cmd/result_file.h"
#include "output/fault_trace.h"

struct trace {
	struct fault_input input;
	struct fault_trace_options printing;
	struct result_file output;
	struct out standard_error;
	bool no_syscalls;
};

static void trace__exit(struct trace *trace)
{
	fault_input__close(&trace->input);
	result_file__close(&trace->output);
	out__exit(&trace->standard_error);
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
	struct fault_trace_options *printing = target;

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
	if (trace->input.file && file__is_same(trace->input.file, path))
		return error__usage(err, "-o would overwrite the recording, %s.", path);
	return result_file__open(&trace->output, err);
}

static int print_faults(struct trace *trace, struct invocation *run)
{
	struct out *out = trace->output.path ? &trace->output.out : &trace->standard_error;
	struct fault_ledger ledger;
	struct fault_trace lines;

	if (trace->output.path && result_file__begin(&trace->output, &run->err))
		return -1;
	if (!trace->output.path)
		notes__end_progress(&run->notes);
	trace->printing.stacks = call_graph__is_on(&trace->input.session.stacks);
	/* Printing takes faults, which would be printed in their turn. */
	if (trace->input.source->live)
		trace->printing.hidden_pid = getpid();
	fault_trace__init(&lines, &trace->printing, trace->input.profile, out);
	if (fault_meter__run(trace->input.meter, &lines.sink, &run->err) ||
	    out__flush(out, &run->err))
		return -1;
	ledger = fault_meter__ledger(trace->input.meter);
	if (!lines.options.max_events || lines.printed < lines.options.max_events)
		fault_trace__note_missing(&ledger, &run->notes);
	return fault_input__status(&trace->input);
}

static int run_trace(struct invocation *run)
{
	struct trace trace __cleanup(trace__exit) = { .standard_error = OUT_FD(STDERR_FILENO) };
	const struct option options[] = {
		OPT_CALL_OPTIONAL('F', "pf", &trace.printing, "all|maj|min",
				  "the page faults to list (maj)", parse_kinds),
		OPT_FLAG(0, "no-syscalls", &trace.no_syscalls, "list only page faults"),
		OPT_STRING('o', "output", &trace.output.path, "FILE",
			   "print to FILE instead of standard error"),
		OPT_FLAG('T', "time", &trace.printing.full_time,
			 "show the clock's time, not that since the first line"),
		OPT_FLAG(0, "no-comm", &trace.printing.no_comm, "leave out the thread's name"),
		OPT_NUMBER(0, "max-events", &trace.printing.max_events, "N", "stop after N lines"),
		OPT_FAULT_INPUT(&trace.input),
		OPT_END(),
	};

	if (options__parse(run, options))
		return -1;
	if (!trace.printing.major && !trace.printing.minor)
		return error__usage(
			&run->err,
			"trace lists page faults, not system calls. Choose some with -F all, -F maj or -F min.");
	if (!trace.no_syscalls)
		notes__add(
			&run->notes,
			"trace lists page faults, not system calls. --no-syscalls silences this note.");
	if (open_output(&trace, &run->err) || fault_input__open(&trace.input, run))
		return -1;
	return print_faults(&trace, run);
}

const struct command trace_command = {
	.name = "trace",
	.summary = "List page faults as they happen, each with its duration",
	.usage = "-F all|maj|min [OPTIONS] [-p PID | -a | -i FILE] [-- PROGRAM [ARGUMENT...]]",
	.examples = "  faultline trace -F all --no-syscalls -- ls\n"
		    "  faultline trace -F all --no-syscalls --duration 1 -p 4242\n",
	.refused =
		"-e,--event --expr -G,--cgroup -s,--summary -S,--with-summary -u,--uid -v,--verbose "
		"--errno-summary --failure --filter --filter-pids --kernel-syscall-graph "
		"--libtraceevent_print --map-dump --min-stack --print-sample --proc-map-timeout "
		"--sched --show-on-off-events --sort-events --switch-off --switch-on --tool_stats",
	.run = run_trace,
};
