// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "base/text.h"
#include "capture/capture.h"
#include "capture/open/context_markers.h"
#include "request/event_syntax.h"
#include "request/sampling.h"
#include "request/trace_pmu.h"
#include "cli/command.h"
#include "cli/capture_options.h"
#include "dump/attr_text.h"

#define HIGHEST_COMPRESSION 22
#define MEGABYTE (1024.0 * 1024.0)

struct record_job {
	struct recording recording;
	struct requests requests;
	struct target target;
	struct sampling sampling;
	struct capture_options capture;
	bool contexts;
	struct trace_plan trace;
	bool dry_run;
};

static void record_job__exit(struct record_job *job)
{
	trace_plan__exit(&job->trace);
	target__exit(&job->target);
	requests__exit(&job->requests);
	recording__exit(&job->recording);
}

static int parse_branch_types(void *sampling, const char *text, struct error *err)
{
	return sampling__parse_branch_types(sampling, text ?: "any", err);
}

static int parse_clock(void *sampling, const char *text, struct error *err)
{
	return sampling__parse_clock(sampling, text, err);
}

static int parse_compression(void *level, const char *text, struct error *err)
{
	u64 value = 1;

	if (text && (text__parse_u64(text, &value, err) || value > HIGHEST_COMPRESSION))
		return error__usage(err, "'%s' is not a level from 1 to %d.", text,
				    HIGHEST_COMPRESSION);
	*(int *)level = value;
	return 0;
}

/* Prints each event's name and attr, and the filter that the kernel would get for it. */
static void print_requests(struct out *out, const struct requests *requests)
{
	vec__for_each(&requests->list, request) {
		out__text(out, request->event->name);
		out__string(out, ": ");
		attr__print(out, &request->event->attr, ": ");
		out__char(out, '\n');
		if (!request->filter)
			continue;
		out__string(out, "  filter: ");
		out__text(out, request->filter);
		out__char(out, '\n');
	}
}

/* The words that convert times are still 0, since only an open event has those. */
static void print_metadata(struct out *out, const struct trace_plan *trace)
{
	if (!trace->event || !trace->trace_pmu->describe)
		return;
	out__format(out, "AUXTRACE_INFO type %u:", trace->metadata.format);
	vec__for_each(&trace->metadata.words, word)
		out__format(out, " %#llx", *word);
	out__char(out, '\n');
}

/* Parses the value of -m, which is PAGES, PAGES,AUX_PAGES or ,AUX_PAGES. */
static int parse_pages(void *target, const char *text, struct error *err)
{
	struct record_job *job = target;
	char *copy __autofree = xstrdup(text);
	char *aux = copy;
	const char *ring = strsep(&aux, ",");

	if ((*ring || !aux) && option__parse_pages(&job->capture.ring_pages, ring, err))
		return -1;
	return aux ? option__parse_pages(&job->trace.aux_pages, aux, err) : 0;
}

static int exclude_self(void *requests, const char *text __maybe_unused, struct error *err)
{
	char *filter __autofree = xasprintf("common_pid != %d", getpid());

	return event_syntax__add_filter(requests, filter, err);
}

/* Accepts a flag that asks for what record does anyway. */
static int already_so(void *target __maybe_unused, const char *text __maybe_unused,
		      struct error *err __maybe_unused)
{
	return 0;
}

static int parse_options(struct invocation *run, struct record_job *job)
{
	struct capture_options *capture = &job->capture;
	struct sampling *sampling = &job->sampling;
	/* clang-format off */
	const struct option options[] = {
		OPT_EVENTS(&job->requests),
		OPT_CALL(0, "exclude-perf", &job->requests, NULL,
			 "filter our own main thread out of the -e before it", exclude_self),
		OPT_TARGET(&job->target),
		OPT_FLAG('i', "no-inherit", &job->target.no_inherit,
			 "do not follow new threads and children"),
		OPT_RATE(sampling),
		OPT_FLAG(0, "strict-freq", &sampling->strict_frequency,
			 "fail if the kernel's limit is below -F"),
		OPT_CALL('g', NULL, &sampling->call_graph, NULL,
			 "record call stacks, by frame pointers", option__parse_call_graph),
		OPT_CALL(0, "call-graph", &sampling->call_graph, "MODE",
			 "fp[,DEPTH]; for code without them, live[,BYTES] or dwarf[,BYTES]",
			 option__parse_call_graph),
		OPT_FLAG(0, "contexts", &job->contexts,
			 "mark interrupts and guests in call stacks; implies -g"),
		OPT_FLAG(0, "user-callchains", &sampling->user_callchains, "keep only user frames"),
		OPT_FLAG(0, "kernel-callchains", &sampling->kernel_callchains,
			 "keep only kernel frames"),
		OPT_FLAG(0, "all-user", &sampling->all_user, "sample only user mode"),
		OPT_FLAG(0, "all-kernel", &sampling->all_kernel, "sample only kernel mode"),
		OPT_FLAG('d', "data", &sampling->with_address, "record data addresses"),
		OPT_FLAG(0, "phys-data", &sampling->with_physical_address,
			 "record physical data addresses"),
		OPT_FLAG(0, "data-page-size", &sampling->with_data_page_size,
			 "record the size of the data's page"),
		OPT_FLAG(0, "code-page-size", &sampling->with_code_page_size,
			 "record the size of the code's page"),
		OPT_FLAG('W', "weight", &sampling->with_weight,
			 "record weights, such as a fault's duration"),
		OPT_FLAG('P', "period", &sampling->with_period, "record each sample's period"),
		OPT_FLAG('R', "raw-samples", &sampling->with_raw, "record raw data for all events"),
		OPT_FLAG(0, "sample-cpu", &sampling->with_cpu, "record each sample's CPU"),
		OPT_FLAG(0, "all-cgroups", &sampling->with_cgroup, "record each sample's cgroup"),
		OPT_FLAG(0, "sample-identifier", &sampling->with_identifier,
			 "record each sample's event ID"),
		OPT_CALL('T', "timestamp", NULL, NULL, "record times (always done)", already_so),
		OPT_FLAG('s', "stat", &sampling->thread_counts, "record each thread's counts"),
		OPT_CALL('b', "branch-any", sampling, NULL, "record the last branches taken",
			 parse_branch_types),
		OPT_CALL('j', "branch-filter", sampling, "KIND,...",
			 "the same for some kinds, such as any_call,u", parse_branch_types),
		OPT_FLAG(0, "switch-events", &sampling->switch_events, "record context switches"),
		OPT_CALL('k', "clockid", sampling, "CLOCK", "the clock for times (monotonic)",
			 parse_clock),
		OPT_MILLISECONDS('D', "delay", &capture->delay_ns, "start sampling after this long"),
		OPT_CALL('m', "mmap-pages", job, "PAGES[,PAGES]",
			 "each CPU's buffer and AUX area, in pages or with K, M or G", parse_pages),
		OPT_CALL_ATTACHED('S', "snapshot", &job->trace, "[e][SIZE]",
				  "save a hardware trace only on SIGUSR2, and with e on exit",
				  trace_plan__parse_snapshot),
		OPT_STRING('o', "output", &capture->output, "FILE",
			   "where to write (perf.data); - is standard output"),
		OPT_CALL_ATTACHED('z', "compression-level", &capture->compression, "LEVEL",
				  "compress with zstd (level 1)", parse_compression),
		OPT_FLAG('B', "no-buildid", &capture->no_build_ids, "do not note build IDs"),
		OPT_FLAG('N', "no-buildid-cache", &capture->no_build_id_cache,
			 "do not keep binaries in the build-ID cache"),
		OPT_CALL(0, "no-bpf-event", NULL, NULL, NULL, already_so),
		OPT_FLAG(0, "dry-run", &job->dry_run, "print each event's attr and filter, and stop"),
		OPT_FLAG('q', "quiet", &run->notes.quiet, "print nothing but errors"),
		OPT_END(),
	};
	/* clang-format on */

	return options__parse(run, options);
}

static void print_summary(struct invocation *run, const struct record_job *job,
			  const struct capture_summary *summary)
{
	struct out out __cleanup(out__exit) = OUT_FD(STDERR_FILENO);
	struct error ignored;

	if (summary->lost)
		notes__add(
			&run->notes,
			"lost %llu samples (%.1f%%): they came faster than they could be written.\n"
			"Sample less often (-c, -F), or give the rings more room (-m).",
			summary->lost, 100.0 * summary->lost / (summary->lost + summary->samples));
	if (summary->aux_truncations)
		notes__add(&run->notes,
			   "the trace is truncated in %llu places, where the AUX area was full.\n"
			   "Narrow it with --filter, or give the area more room (-m ,PAGES).",
			   summary->aux_truncations);
	if (job->trace.is_snapshot && !summary->aux_snapshots)
		notes__add(
			&run->notes,
			"no snapshot was taken. Send SIGUSR2 to take one, or give -Se for one at the end.");
	if (run->notes.quiet)
		return;
	out__format(&out, "[ faultline record: Woken up %llu times to write data ]\n",
		    summary->wakeups);
	out__format(&out, "[ faultline record: Captured and wrote %.3f MB ",
		    summary->file_bytes / MEGABYTE);
	out__text(&out, job->capture.output);
	out__format(&out, " (%llu samples)", summary->samples + summary->aux_branches);
	if (job->capture.compression && summary->file_bytes)
		out__format(&out, ", compressed (original %.3f MB, ratio is %.3f)",
			    summary->bytes / MEGABYTE,
			    (double)summary->bytes / summary->file_bytes);
	out__string(&out, " ]\n");
	out__flush(&out, &ignored);
}

static int record(struct invocation *run, struct record_job *job)
{
	struct capture *capture;
	int status;

	capture = capture__open(&job->recording, &job->requests, &job->capture, &run->notes,
				&run->err);
	if (!capture)
		return -1;
	sampling__note_fallbacks(&job->requests, &run->notes);
	status = capture__record(capture, &run->err);
	if (!status) {
		print_summary(run, job, capture__summary(capture));
		status = capture__summary(capture)->workload.status;
	}
	capture__delete(capture);
	return status;
}

static int choose_unwinding(struct record_job *job, struct error *err)
{
	bool copies = false;

	vec__for_each(&job->requests.list, request) {
		enum call_graph_mode mode =
			request->call_graph.mode ?: job->sampling.call_graph.mode;

		job->capture.unwind_live |= mode == CALL_GRAPH_LIVE;
		copies |= mode == CALL_GRAPH_DWARF;
	}
	if (job->trace.event && job->capture.unwind_live)
		return error__usage(err, "a branch trace cannot go with live call graphs.");
	if (copies && job->capture.unwind_live)
		return error__usage(err,
				    "one recording cannot have both live and dwarf call graphs.");
	return 0;
}

static int run_record(struct invocation *run)
{
	struct record_job job __cleanup(record_job__exit) = {
		.capture = { .target = &job.target,
			     .command_line = run->command_line,
			     .output = "perf.data" },
	};

	recording__init(&job.recording);
	requests__init(&job.requests, &job.recording.events);
	if (parse_options(run, &job))
		return -1;
	if (!strcmp(job.capture.output, "-") && isatty(STDOUT_FILENO))
		return error__usage(
			&run->err,
			"-o - would write binary data to the terminal.\nPipe it on, as in `faultline record -o - COMMAND | faultline script`.");
	if (job.contexts && job.sampling.call_graph.mode == CALL_GRAPH_NONE)
		return error__usage(&run->err,
				    "--contexts needs call stacks. Leave out --call-graph no.");
	if (job.contexts && option__parse_call_graph(&job.sampling.call_graph, NULL, &run->err))
		return -1;
	job.sampling.no_build_ids = job.capture.no_build_ids;
	target__choose_default(&job.target, run->argv);
	if (target__resolve(&job.target, &run->err) ||
	    sampling__apply(&job.sampling, &job.requests, &job.target, &run->notes, &run->err) ||
	    trace_plan__make(&job.trace, &job.requests, &job.target, job.sampling.has_clock,
			     &run->notes, &run->err))
		return -1;
	if (job.contexts)
		context_markers__request(&job.recording, &run->notes);
	if (job.dry_run) {
		print_requests(&run->out, &job.requests);
		print_metadata(&run->out, &job.trace);
		return 0;
	}
	if (trace_plan__commit(&job.trace, &job.target, &job.recording, &run->err))
		return -1;
	job.capture.trace = job.trace.uses_aux ? &job.trace : NULL;
	return choose_unwinding(&job, &run->err) ?: record(run, &job);
}

const struct command record_command = {
	.name = "record",
	.summary = "Sample events into a perf.data file",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.examples =
		"  faultline record -g -- ./server\n"
		"  faultline record --call-graph dwarf -p 1234 -- sleep 10\n"
		"  faultline record -e page-faults -d -g -- ./server\n"
		"  faultline record -e exceptions:page_fault_exit --filter 'duration > 1000000' -a\n"
		"  faultline record -e swtrace/@samples/u --filter 'filter parse_row @ ./app' ./app\n"
		"  faultline record -e intel_pt//u -Se -- ./app\n",
	.refused =
		"-I,--intr-regs -n,--no-samples -r,--realtime -u,--uid "
		"-v,--verbose --affinity --aio --aux-sample --buildid-all "
		"--buildid-mmap --clang-opt --clang-path --control --debuginfod --group "
		"--kcore --max-size --mmap-flush --namespaces --no-buffering "
		"--num-thread-synthesize --off-cpu --overwrite --per-thread --proc-map-timeout "
		"--running-time --setup-filter --switch-max-files --switch-output --switch-output-event --synth "
		"--tail-synthesize --threads --timestamp-boundary --timestamp-filename "
		"--transaction --user-regs --vmlinux",
	.run = run_record,
};
