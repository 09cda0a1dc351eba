// SPDX-License-Identifier: GPL-2.0-only
#include "report/top.h"

#include "base/text.h"
#include "cli/capture_options.h"
#include "cli/fault_input.h"
#include "cli/view_options.h"

#define DEFAULT_INTERVAL (2 * NSEC_PER_SEC)
#define SHORTEST_INTERVAL (10 * NSEC_PER_MSEC)
/* The browser's first picture comes this soon, whatever the interval. */
#define FIRST_INTERVAL (500 * NSEC_PER_MSEC)

struct top_job {
	struct fault_input input; /* without --faults it has no meter */
	struct recording recording; /* without --faults */
	struct requests requests;
	struct sampling sampling;
	bool faults, plain_g, group;

	struct report_options options;
	struct report *report;
	struct live_profile live;
	struct view_choice view;
	struct top_style style;
};

static void top_job__exit(struct top_job *job)
{
	decay__exit(&job->live.decay);
	report__delete(job->report);
	fault_input__close(&job->input);
	requests__exit(&job->requests);
	recording__exit(&job->recording);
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
						  &job->style.report.graph, err) :
			      0;
}

static int parse_options(struct invocation *run, struct top_job *job)
{
	struct report_options *report = &job->options;
	struct fault_input *input = &job->input;
	bool ignored;
	/* clang-format off */
	const struct option options[] = {
		OPT_EVENTS(&job->requests),
		OPT_FLAG(0, "faults", &job->faults, "rank by the time spent in page faults"),
		OPT_CALL(0, "source", &input->session.source, "KIND",
			 "with --faults: software or tracepoint", fault_input__parse_source),
		OPT_TARGET(&input->target),
		OPT_FLAG('i', "no-inherit", &input->target.no_inherit,
			 "do not follow new threads and children"),
		OPT_RATE(&job->sampling),
		OPT_RING_PAGES(&input->session.capture.ring_pages),
		OPT_FLAG('g', NULL, &job->plain_g, "take call stacks"),
		OPT_CALL(0, "call-graph", job, "MODE[,SPEC]",
			 "fp, dwarf or live, and then what report's -g takes", parse_call_graph),
		OPT_MAX_STACK(&input->resolving.max_stack),
		OPT_FLAG(0, "no-children", &report->no_children,
			 "count a sample only where it was taken, not in its callers"),
		OPT_CALL('d', "delay", &job->live.interval_ns, "SECONDS",
			 "the time between refreshes (2)", parse_interval),
		OPT_FLAG('z', "zero", &job->live.zero, "keep nothing from one refresh to the next"),
		OPT_NUMBER('E', "entries", &job->style.entries, "N", "the rows in a table of text"),
		OPT_NUMBER(0, "refreshes", &job->style.refreshes, "N", "stop after N refreshes"),
		OPT_STRING('s', "sort", &report->layout.sort, "KEY,...",
			   "comm, pid, dso, sym, srcline, cpu... (dso,sym)"),
		OPT_STRING(0, "fields", &report->layout.fields, "KEY,...",
			   "the columns: keys, overhead, overhead_children, sample, period"),
		OPT_ROWS(report, &job->style.report),
		OPT_FLAG(0, "group", &job->group, "show all events side by side"),
		OPT_FLAG('K', "hide_kernel_symbols", &job->live.hide_kernel, "leave out kernel mode"),
		OPT_FLAG('U', "hide_user_symbols", &job->live.hide_user, "leave out user mode"),
		OPT_STRING(0, "comms", &report->filter.comms, "NAME,...",
			   "only threads with these names"),
		OPT_STRING(0, "dsos", &report->filter.dsos, "NAME,...", "only these binaries"),
		OPT_STRING(0, "symbols", &report->filter.symbols, "NAME,...", "only these functions"),
		OPT_SYMBOLS(&input->resolving.binaries),
		OPT_FLAG(0, "force", &input->resolving.binaries.force,
			 "trust other users' perf map files"),
		OPT_FLAG(0, "no-bpf-event", &ignored, NULL),
		OPT_VIEW(&job->view, &job->style.report),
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

	if (layout__init(&layout, &job->options.layout, &job->recording.events, err))
		return -1;
	vec__for_each(&layout.keys, key) {
		if (job->faults && !report__can_sort_faults(key))
			return error__usage(
				err,
				"--faults does not go with the key %s. `faultline faults` shows the memory that faults touch.",
				key->name);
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
	if (!job->faults && job->input.session.source)
		return error__usage(err, "--source is for --faults.");
	if (job->live.hide_kernel && job->live.hide_user)
		return error__usage(err, "-K and -U together would hide everything.");
	browse = view_options__wants_browser(&job->view, err);
	if (browse < 0)
		return -1;

	if (job->plain_g && !call_graph__is_on(&sampling->call_graph))
		sampling->call_graph.mode = job->faults ? CALL_GRAPH_LIVE : CALL_GRAPH_FP;
	job->style.browse = browse;
	job->live.first_interval_ns =
		min_u64(job->live.interval_ns, browse ? FIRST_INTERVAL : U64_MAX);
	job->options.grouped = job->group ? CHOICE_YES : CHOICE_DEFAULT;
	layout->default_sort = "dso,symbol";
	layout->threads = browse;
	layout->show_samples |= job->faults;
	layout->show_period |= job->faults;
	return ask_for_fields(job, err);
}

static int start_sampling(struct top_job *job, struct invocation *run)
{
	struct capture_options *capture = &job->input.session.capture;
	struct fault_input *input = &job->input;

	if (target__resolve(&input->target, &run->err) ||
	    sampling__apply(&job->sampling, &job->requests, &input->target, &run->notes, &run->err))
		return -1;
	capture->target = &input->target;
	capture->command_line = run->command_line;
	capture->unwind_live = job->sampling.call_graph.mode == CALL_GRAPH_LIVE;
	input->capture =
		capture__open(&job->recording, &job->requests, capture, &run->notes, &run->err);
	if (!input->capture)
		return -1;
	sampling__note_fallbacks(&job->requests, &run->notes);
	input->source = capture__start(input->capture, &run->err);
	if (!input->source)
		return -1;
	input->resolver = resolver__new(input->source, &input->resolving, &run->notes);
	return 0;
}

static int run_top(struct invocation *run)
{
	struct top_job job __cleanup(top_job__exit) = {
		.input.session.capture.endless = true,
		.live.interval_ns = DEFAULT_INTERVAL,
		.style.report = view_options__default_style(),
	};
	struct fault_input *input = &job.input;

	recording__init(&job.recording);
	requests__init(&job.requests, &job.recording.events);
	if (parse_options(run, &job) || settle_options(&job, &run->err))
		return -1;
	run->pager.off = true;
	target__choose_default(&input->target, run->argv);
	input->session.stacks = job.sampling.call_graph;
	if (job.faults ? fault_input__open(input, run) : start_sampling(&job, run))
		return -1;

	job.live.meter = input->meter;
	job.style.shares_terminal = run->argc;
	job.report = report__new(input->resolver, input->source->recording, &job.options,
				 &run->notes, &run->err);
	if (!job.report || decay__init(&job.live.decay, job.report, &job.options, &run->err) ||
	    top__show(&run->out, &job.live, &job.style, &run->notes, &run->err))
		return -1;
	return fault_input__status(input);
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
		"-b,--branch-any -D,--dump-symtab -f,--count-filter -G,--cgroup -j,--branch-filter "
		"-M,--disassembler-style -r,--realtime -u,--uid -v,--verbose -w,--column-widths "
		"--all-cgroups --asm-raw --demangle-kernel --group-sort-idx --hierarchy "
		"--ignore-callees --ignore-vmlinux --namespaces --num-thread-synthesize --objdump "
		"--overwrite --prefix --prefix-strip --proc-map-timeout --raw-trace "
		"--show-on-off-events --stitch-lbr --switch-off --switch-on --sym-annotate",
	.run = run_top,
};
