// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "cli/pipeline.h"
#include "cli/view_options.h"
#include "dump/dump.h"
#include "dump/header.h"
#include "faults/stream.h"
#include "perfdata/reader.h"
#include "report/browser.h"

struct settings {
	struct input_options pipeline;
	struct resolver_options resolver;
	struct aggregator_options report;
	struct report_style style;
	bool faults;
	bool header, header_only, stats, dump;
	struct view_choice view;
	bool browse;
};

static int say_yes(void *choice, const char *value __maybe_unused, struct error *err __maybe_unused)
{
	*(enum choice *)choice = CHOICE_YES;
	return 0;
}

static int say_no(void *choice, const char *value __maybe_unused, struct error *err __maybe_unused)
{
	*(enum choice *)choice = CHOICE_NO;
	return 0;
}

static int parse_graph(void *target, const char *value, struct error *err)
{
	struct settings *settings = target;

	return option__parse_graph(value, &settings->report, &settings->style.graph, err);
}

static int parse_options(struct invocation *run, struct settings *settings)
{
	struct aggregator_options *report = &settings->report;
	struct layout_options *layout = &report->layout;
	struct report_style *style = &settings->style;
	enum choice inlines = CHOICE_DEFAULT;
	const struct option options[] = {
		OPT_INPUT(&settings->pipeline),
		OPT_FLAG(0, "faults", &settings->faults,
			 "rank by time in page faults; adds the keys cause and mapping"),
		OPT_STRING('s', "sort", &layout->sort, "KEY,...",
			   "comm, pid, dso, sym, srcline, cpu, context, weight, daddr, a field..."),
		OPT_STRING('F', "fields", &layout->fields, "KEY,...",
			   "the columns: keys, overhead, overhead_children, sample, period"),
		OPT_FLAG(0, "no-children", &report->no_children,
			 "count a sample only where it was taken, not in its callers"),
		OPT_CALL_OPTIONAL('g', "call-graph", settings, "SPEC",
				  "graph|fractal|flat|folded|none,PERCENT,caller|callee,...",
				  parse_graph),
		OPT_CALL('G', "inverted", &report->inward, NULL, "graphs start at the caller",
			 say_yes),
		OPT_MAX_STACK(&settings->resolver.max_stack),
		OPT_CALL(0, "inline", &inlines, NULL, "show inlined functions in all stacks",
			 say_yes),
		OPT_CALL(0, "no-inline", &inlines, NULL, "not even in DWARF stacks", say_no),
		OPT_FILTER(&report->filter, 'd'),
		OPT_CAUSES(&report->filter),
		OPT_ITRACE(&settings->resolver.itrace),
		OPT_CONTEXTS(&settings->resolver.contexts),
		OPT_ROWS(report, style),
		OPT_FLAG(0, "show-cpu-utilization", &layout->show_modes,
			 "add columns for kernel and user mode"),
		OPT_STRING('t', "field-separator", &style->separator, "TEXT",
			   "put TEXT between columns"),
		OPT_FLAG('q', "quiet", &style->quiet, "print no comments and no notes"),
		OPT_CALL(0, "group", &report->grouped, NULL, "show all events side by side",
			 say_yes),
		OPT_CALL(0, "no-group", &report->grouped, NULL, "show each event by itself",
			 say_no),
		OPT_FLAG(0, "no-skip-empty", &style->show_empty, "show events without samples too"),
		OPT_CALL('b', "branch-stack", &report->branches, NULL,
			 "count branches; the default if there are any", say_yes),
		OPT_CALL(0, "no-branch-stack", &report->branches, NULL, "count samples", say_no),
		OPT_FLAG(0, "mem-mode", &report->by_weight, "count samples by their weight"),
		OPT_FLAG(0, "full-source-path", &report->sites.full_paths,
			 "show the folders of source files"),
		OPT_SYMBOLS(&settings->resolver.binaries),
		OPT_FLAG(0, "header", &settings->header, "start with the recording's header"),
		OPT_FLAG(0, "header-only", &settings->header_only, "print only that"),
		OPT_FLAG(0, "stats", &settings->stats, "count the records of each type"),
		OPT_FLAG('D', "dump-raw-trace", &settings->dump, "print every record"),
		OPT_VIEW(&settings->view, style),
		OPT_END(),
	};

	if (options__parse_all(run, options))
		return -1;
	if (style->separator && !strcmp(style->separator, "."))
		return error__usage(&run->err, "-t: a dot cannot separate columns that hold dots.");
	if (settings->faults && (report->by_weight || report->branches == CHOICE_YES))
		return error__usage(
			&run->err,
			"--faults weighs each fault by its time, so it goes with no -b or --mem-mode.");
	if (settings->faults)
		view_options__for_faults(report);
	else
		layout->other_measure = &fault_measure;
	settings->resolver.binaries.force = settings->pipeline.force;
	if (inlines != CHOICE_DEFAULT)
		report->sites.inlining = inlines == CHOICE_YES ? INLINE_ALL : INLINE_NONE;
	return 0;
}

static int choose_output(struct settings *settings, struct error *err)
{
	int browse = view_options__wants_browser(&settings->view, err);
	bool needs_text = settings->header || settings->style.separator;

	settings->browse = browse > 0 && (settings->view.tui || !needs_text);
	settings->report.layout.threads = settings->browse;
	return browse < 0 ? -1 : 0;
}

static int make_report(struct invocation *run, const struct settings *settings)
{
	struct pipeline pipeline __cleanup(pipeline__close) = { .file = settings->pipeline.path,
								.resolving = settings->resolver };
	bool stacks = !settings->report.no_children || settings->report.graphs != CHOICE_NO;

	if (pipeline__open_file(&pipeline, run) ||
	    (settings->faults && pipeline__add_meter(&pipeline, stacks, &run->err)) ||
	    pipeline__aggregate(&pipeline, &settings->report, NULL, run) ||
	    aggregator__run(pipeline.aggregator, &run->err))
		return -1;
	notes__progress(&run->notes, "Naming the functions");
	if (settings->browse && !aggregator__is_empty(pipeline.aggregator))
		return report__browse(pipeline.aggregator, &settings->style, &run->notes,
				      &run->err);
	if (settings->header)
		header__print(&run->out, pipeline.source->recording);
	else if (!settings->style.quiet)
		out__string(
			&run->out,
			"# To display the perf.data header info, please use --header/--header-only options.\n#\n");
	report__print(&run->out, pipeline.aggregator, &settings->style);
	if (out__flush(&run->out, &run->err))
		return -1;
	aggregator__note_gaps(pipeline.aggregator, &run->notes);
	return 0;
}

static int run_report(struct invocation *run)
{
	struct settings settings = { .style = view_options__default_style() };
	struct source *source __cleanup(source__close) = NULL;

	if (parse_options(run, &settings) || choose_output(&settings, &run->err))
		return -1;
	run->notes.quiet = settings.style.quiet;
	if (!settings.header_only && !settings.stats && !settings.dump)
		return make_report(run, &settings);
	source = reader__open(settings.pipeline.path, &run->notes, &run->err);
	if (!source)
		return -1;
	if (settings.header || settings.header_only)
		header__print(&run->out, source->recording);
	if (settings.header_only)
		return 0;
	return (settings.dump ? dump__print : dump__print_stats)(&run->out, source, &run->err);
}

const struct command report_command = {
	.name = "report",
	.summary = "Show where a recording's samples fell",
	.usage = "[OPTIONS]",
	.examples =
		"  faultline report                           browse it; ? lists the keys\n"
		"  faultline report --no-children -g none     the functions themselves\n"
		"  faultline report --percent-limit 2         with their callees, as trees\n"
		"  faultline report --no-children -g callee   who calls each function\n"
		"  faultline report -s srcline -S parse       the lines of one function\n"
		"  faultline report -s context -g none        the share of interrupts and guests\n"
		"  faultline report -s dso_daddr,sym -n       the memory that each one touches\n"
		"  faultline report --faults -s cause,sym     fault time, in a file of `faults -o`\n",
	.refused =
		"-I,--show-info -M,--disassembler-style -m,--modules -p,--parent -T,--threads "
		"-U,--hide-unresolved -v,--verbose -w,--column-widths -x,--exclude-other --asm-raw "
		"--branch-history --demangle-kernel --disable-order --group-sort-idx --gtk "
		"--hierarchy --ignore-callees --ignore-vmlinux --mmaps --ns --objdump "
		"--percent-type --prefix --prefix-strip --pretty --raw-trace --samples "
		"--show-on-off-events --show-ref-call-graph --socket-filter --source --stitch-lbr "
		"--switch-off --switch-on --symbol-filter --tasks --time-quantum --total-cycles",
	.run = run_report,
};
