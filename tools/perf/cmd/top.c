// SPDX-License-Identifier: GPL-2.0-only
#include "report/top.h"

#include "base/text.h"
#include "cli/pipeline.h"
#include "cli/view_options.h"
#include "faults/stream.h"

#define DEFAULT_INTERVAL (2 * NSEC_PER_SEC)
#define SHORTEST_INTERVAL (10 * NSEC_PER_MSEC)

struct top_job {
	struct pipeline pipeline;
	struct requests requests; /* without --faults */
	struct sampling sampling;
	bool faults, plain_g, group;

	struct aggregator_options options;
	struct view_choice view;
	struct top_options top;
};

static void top_job__exit(struct top_job *job)
{
	requests__exit(&job->requests);
	pipeline__close(&job->pipeline);
}

static int parse_interval(void *interval_ns, const char *text, struct error *err)
{
	if (text__parse_duration(text, NSEC_PER_SEC, interval_ns, err))
		return -1;
	return *(u64 *)interval_ns >= SHORTEST_INTERVAL ?
		       0 :
		       error__usage(err, "give 0.01 seconds or more.");
}

/* The length of the "MODE[,NUMBER]" that @text starts with, or 0. */
static size_t mode_length(const char *text)
{
	static const char *const modes[] = { "fp", "dwarf", "live", "lbr", "no" };

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		const char *rest = text__after(text, modes[i]);
		size_t digits = rest && *rest == ',' ? strspn(rest + 1, "0123456789") : 0;

		if (digits && strchr(",", rest[1 + digits]))
			rest += 1 + digits;
		if (rest && strchr(",", *rest))
			return rest - text;
	}
	return 0;
}

/* As in perf, record's value and then report's. Either may be left out. */
static int parse_call_graph(void *target, const char *text, struct error *err)
{
	struct top_job *job = target;
	size_t length = mode_length(text);
	char *mode __autofree = xstrndup(text, length);

	job->plain_g |= !length;
	if (length && call_graph__parse(&job->sampling.call_graph, mode, err))
		return -1;
	return text[length] ? option__parse_graph(text + length, &job->options,
						  &job->top.style.graph, err) :
			      0;
}

static int parse_options(struct invocation *run, struct top_job *job)
{
	struct aggregator_options *report = &job->options;
	struct pipeline *pipeline = &job->pipeline;
	bool ignored;
	/* clang-format off */
	const struct option options[] = {
		OPT_EVENTS(&job->requests),
		OPT_FLAG(0, "faults", &job->faults, "rank by time in page faults; adds the keys cause and mapping"),
		OPT_CALL(0, "source", &pipeline->faults.source, "KIND",
			 "with --faults: software, bpf or tracepoint", pipeline__parse_source),
		OPT_TARGET(&pipeline->target),
		OPT_FLAG('i', "no-inherit", &pipeline->target.no_inherit,
			 "do not follow new threads and children"),
		OPT_RATE(&job->sampling),
		OPT_RING_PAGES(&pipeline->capturing.ring_pages),
		OPT_FLAG('g', NULL, &job->plain_g, "take call stacks"),
		OPT_CALL(0, "call-graph", job, "MODE[,SPEC]",
			 "fp, dwarf or live, and then what report's -g takes", parse_call_graph),
		OPT_MAX_STACK(&pipeline->resolving.max_stack),
		OPT_FLAG(0, "no-children", &report->no_children,
			 "count a sample only where it was taken, not in its callers"),
		OPT_CALL('d', "delay", &job->top.interval_ns, "SECONDS",
			 "the time between refreshes (2)", parse_interval),
		OPT_FLAG('z', "zero", &job->top.zero, "keep nothing from one refresh to the next"),
		OPT_NUMBER('E', "entries", &job->top.entries, "N", "the rows in a table of text"),
		OPT_NUMBER(0, "refreshes", &job->top.refreshes, "N", "stop after N refreshes"),
		OPT_STRING('s', "sort", &report->layout.sort, "KEY,...",
			   "comm, pid, dso, sym, srcline, cpu... (dso,sym)"),
		OPT_STRING(0, "fields", &report->layout.fields, "KEY,...",
			   "the columns: keys, overhead, overhead_children, sample, period"),
		OPT_ROWS(report, &job->top.style),
		OPT_FLAG(0, "group", &job->group, "show all events side by side"),
		OPT_FLAG('K', "hide_kernel_symbols", &job->top.hide_kernel, "leave out kernel mode"),
		OPT_FLAG('U', "hide_user_symbols", &job->top.hide_user, "leave out user mode"),
		OPT_STRING(0, "comms", &report->filter.comms, "NAME,...",
			   "only threads with these names"),
		OPT_STRING(0, "dsos", &report->filter.dsos, "NAME,...", "only these binaries"),
		OPT_STRING(0, "symbols", &report->filter.symbols, "NAME,...", "only these functions"),
		OPT_SYMBOLS(&pipeline->resolving.binaries),
		OPT_FLAG(0, "force", &pipeline->resolving.binaries.force,
			 "trust other users' perf map files"),
		OPT_FLAG(0, "no-bpf-event", &ignored, NULL),
		OPT_VIEW(&job->view, &job->top.style),
		OPT_END(),
	};
	/* clang-format on */

	return options__parse(run, options);
}

/* The keys come before the events, since they say what the samples must hold. */
static int ask_for_fields(struct top_job *job, struct error *err)
{
	struct layout layout __cleanup(layout__exit);
	u64 needs = 0;

	if (layout__init(&layout, &job->options.layout,
			 job->faults ? &fault_measure : &sample_measure,
			 &job->pipeline.recording.events, err))
		return -1;
	job->pipeline.faults.ignores_memory = true;
	vec__for_each(&layout.keys, key) {
		/* Only the keys that depend on the memory of a fault have to be settled. */
		job->pipeline.faults.ignores_memory &= !key->settle;
		needs |= key->needs;
	}
	job->sampling.with_cpu = needs & PERF_SAMPLE_CPU;
	job->sampling.with_address = needs & PERF_SAMPLE_ADDR;
	job->sampling.with_weight = needs & PERF_SAMPLE_WEIGHT_TYPE;
	job->sampling.with_physical_address = needs & PERF_SAMPLE_PHYS_ADDR;
	job->sampling.with_data_page_size = needs & PERF_SAMPLE_DATA_PAGE_SIZE;
	return 0;
}

static int settle_options(struct top_job *job, struct error *err)
{
	struct layout_options *layout = &job->options.layout;
	struct sampling *sampling = &job->sampling;
	int browse;

	if (job->faults &&
	    (job->requests.list.count || sampling->period || sampling->frequency || job->group))
		return error__usage(
			err,
			"--faults times every page fault, so it goes with no -e, -c, -F or --group.");
	if (!job->faults && job->pipeline.faults.source)
		return error__usage(err, "--source is for --faults.");
	if (job->top.hide_kernel && job->top.hide_user)
		return error__usage(err, "-K and -U together would hide everything.");
	browse = view_options__wants_browser(&job->view, err);
	if (browse < 0)
		return -1;

	if (job->plain_g && !call_graph__is_on(&sampling->call_graph))
		sampling->call_graph.mode = job->faults ? CALL_GRAPH_LIVE : CALL_GRAPH_FP;
	job->top.browse = browse;
	job->options.grouped = job->group ? CHOICE_YES : CHOICE_DEFAULT;
	layout->default_sort = "dso,symbol";
	layout->threads = browse;
	if (job->faults)
		view_options__for_faults(&job->options);
	else
		layout->other_measure = &fault_measure;
	return ask_for_fields(job, err);
}

static int start_sampling(struct top_job *job, struct invocation *run)
{
	struct pipeline *pipeline = &job->pipeline;
	struct capture *capture;

	if (sampling__apply(&job->sampling, &job->requests, &pipeline->target, &run->notes,
			    &run->err))
		return -1;
	pipeline->capturing.unwind_live = job->sampling.call_graph.mode == CALL_GRAPH_LIVE;
	capture = capture__open(&pipeline->recording, &job->requests, &pipeline->capturing,
				&run->notes, &run->err);
	if (capture)
		sampling__note_fallbacks(&job->requests, &run->notes);
	return pipeline__start(pipeline, capture, run);
}

static int run_top(struct invocation *run)
{
	struct top_job job __cleanup(top_job__exit) = {
		.pipeline.capturing.endless = true,
		.top = { .style = view_options__default_style(), .interval_ns = DEFAULT_INTERVAL },
	};
	struct pipeline *pipeline = &job.pipeline;

	recording__init(&pipeline->recording);
	requests__init(&job.requests, &pipeline->recording.events);
	if (parse_options(run, &job) || settle_options(&job, &run->err))
		return -1;
	target__choose_default(&pipeline->target, run->argv);
	pipeline->faults.stacks = job.sampling.call_graph;
	job.top.shares_terminal = run->argc;
	if (pipeline__aim(pipeline, run) ||
	    (job.faults ? pipeline__time_faults(pipeline, run) : start_sampling(&job, run)) ||
	    pipeline__aggregate(pipeline, &job.options, NULL, run) ||
	    top__show(&run->out, pipeline->aggregator, pipeline->source, &job.top, &run->notes,
		      &run->err))
		return -1;
	return pipeline__status(pipeline);
}

const struct command top_command = {
	.name = "top",
	.summary = "Show a live profile, of an event or of the time in page faults",
	.usage = "[OPTIONS] [-p PID | -a] [-- PROGRAM [ARGUMENT...]]",
	.examples = "  faultline top -p 4242                      where it runs; ? lists the keys\n"
		    "  faultline top -e page-faults -g -p 4242    where it faults, and from where\n"
		    "  faultline top --faults -a -s comm,sym      who loses time to faults\n"
		    "  faultline top --stdio -z -d 10 -p 4242     a table of each 10 seconds\n",
	.refused =
		"-b,--branch-any -D,--dump-symtab -f,--count-filter -j,--branch-filter "
		"-M,--disassembler-style -r,--realtime -u,--uid -v,--verbose -w,--column-widths "
		"--all-cgroups --asm-raw --demangle-kernel --group-sort-idx --hierarchy "
		"--ignore-callees --ignore-vmlinux --namespaces --num-thread-synthesize --objdump "
		"--overwrite --prefix --prefix-strip --proc-map-timeout --raw-trace "
		"--show-on-off-events --stitch-lbr --switch-off --switch-on --sym-annotate",
	.run = run_top,
};
