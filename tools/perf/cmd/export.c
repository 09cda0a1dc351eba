// SPDX-License-Identifier: GPL-2.0-only
#include "export/export.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/input_options.h"
#include "cli/result_file.h"
#include "cli/weighed_input.h"
#include "export/page.h"

enum format {
	FOLDED,
	SVG,
	HTML,
	PPROF,
	FIREFOX,
	JSON,
	FORMATS
};

enum weighting {
	BY_PERIOD,
	BY_TIME,
	BY_COUNT
};

struct export
{
	struct input_options file;
	struct resolver_options resolving;
	struct filter_options filter;
	enum format format;
	enum weighting weighting;
	const char *event;
	bool inlines;

	struct weighed_input input;
	struct fault_timeline timeline;
	struct result_file output;
};

static void export__exit(struct export *export)
{
	fault_timeline__exit(&export->timeline);
	weighed_input__close(&export->input);
	result_file__close(&export->output);
}

static int parse_format(void *format, const char *value, struct error *err)
{
	static const char *const names[] = {
		[FOLDED] = "folded", [SVG] = "svg",	    [HTML] = "html",
		[PPROF] = "pprof",   [FIREFOX] = "firefox", [JSON] = "json",
	};
	int choice = text__choose(value, names, ARRAY_SIZE(names), err);

	if (choice < 0)
		return -1;
	*(enum format *)format = choice;
	return 0;
}

static int parse_weighting(void *weighting, const char *value, struct error *err)
{
	static const char *const names[] = {
		[BY_PERIOD] = "period", [BY_TIME] = "time", [BY_COUNT] = "count"
	};
	int choice = text__choose(value, names, ARRAY_SIZE(names), err);

	if (choice < 0)
		return -1;
	*(enum weighting *)weighting = choice;
	return 0;
}

static int parse_options(struct export *export, struct invocation *run)
{
	const struct option options[] = {
		OPT_CALL(0, "format", &export->format, "folded|svg|html|pprof|firefox|json",
			 "what to write", parse_format),
		OPT_INPUT(&export->file),
		OPT_STRING('o', "output", &export->output.path, "FILE",
			   "where to write (default: standard output)"),
		OPT_CALL(0, "weight", &export->weighting, "KIND",
			 "time or period, which is the default; or count", parse_weighting),
		OPT_STRING('e', "event", &export->event, "NAME",
			   "the samples of this event, even if there are faults"),
		OPT_FLAG(0, "inline", &export->inlines, "add inlined functions and source lines"),
		OPT_NUMBER(0, "max-stack", &export->resolving.max_stack, "N",
			   "keep the innermost N frames"),
		OPT_FILTER(&export->filter, 'd'),
		OPT_SYMBOLS(&export->resolving.binaries),
		OPT_END(),
	};

	if (options__parse_all(run, options))
		return -1;
	if (export->format == FORMATS)
		return error__usage(&run->err,
				    "give --format folded, svg, html, pprof, firefox or json.");
	if (export->output.path && !strcmp(export->output.path, "-"))
		export->output.path = NULL;
	if (export->format == PPROF && !export->output.path && isatty(STDOUT_FILENO))
		return error__usage(&run->err, "pprof is not text. Give -o FILE, or a pipe.");
	export->resolving.binaries.force = export->file.force;
	return 0;
}

static int open_output(struct export *export, struct error *err)
{
	const char *path = export->output.path, *input = export->input.source->recording->file.name;

	if (!path)
		return 0;
	if (file__is_same(path, strcmp(export->file.path ?: "", "-") ? input : "/dev/stdin"))
		return error__usage(err, "-o would overwrite the recording, %s.", path);
	return result_file__open(&export->output, err);
}

static int read_input(struct export *export, struct invocation *run)
{
	struct weighed_input *input = &export->input;

	input->sums.keeps_moments = export->format == FIREFOX;
	input->sums.by_count = export->weighting == BY_COUNT;
	if (!input->meter || export->event)
		return weighed_input__read_samples(input, &export->filter, export->event, run);
	if (export->format == HTML)
		vec__push(&input->faults.followers, &export->timeline.sink);
	return weighed_input__read_faults(input, &export->filter, run);
}

static void print(struct export *export, struct out *out)
{
	static void (*const printers[])(struct out *, struct named_stacks *) = {
		[FOLDED] = export__folded,   [SVG] = export__svg,   [PPROF] = export__pprof,
		[FIREFOX] = export__firefox, [JSON] = export__json,
	};
	struct weighed_input *input = &export->input;
	struct named_stacks stacks __cleanup(named_stacks__exit);

	named_stacks__init(&stacks, &input->sums, export->inlines);
	if (export->format != HTML)
		printers[export->format](out, &stacks);
	else if (input->sums.event)
		page__print(out, &stacks, NULL, NULL);
	else
		page__print(out, &stacks, &input->faults, &export->timeline);
}

static int write_output(struct export *export, struct invocation *run)
{
	if (!export->output.path) {
		print(export, &run->out);
		return 0;
	}
	if (result_file__begin(&export->output, &run->err))
		return -1;
	print(export, &export->output.out);
	return result_file__flush(&export->output, &run->err);
}

static int run_export(struct invocation *run)
{
	struct export export __cleanup(export__exit) = { .format = FORMATS };
	const struct stack_sums *sums = &export.input.sums;

	fault_timeline__init(&export.timeline);
	if (parse_options(&export, run) ||
	    weighed_input__open(&export.input, export.file.path, &export.resolving, true, run) ||
	    open_output(&export, &run->err) || read_input(&export, run))
		return -1;
	if (export.weighting == BY_TIME && !stack_sums__period_is_time(sums))
		return error__set(
			&run->err,
			"--weight time: %s does not measure time. Record with `faultline faults -o FILE`, or with -e cpu-clock.",
			sums->event->name);
	if (!sums->total.samples)
		notes__add(&run->notes, "there are no samples to export.");
	resolver__note_truncation(export.input.resolver);
	return write_output(&export, run);
}

const struct command export_command = {
	.name = "export",
	.summary = "Convert a recording to a flame graph, a web page, or another tool's format",
	.usage = "--format FORMAT [-i FILE] [-o FILE] [OPTIONS]",
	.examples =
		"  faultline export --format svg -o flame.svg\n"
		"  faultline export --format html -i faults.data -o faults.html\n"
		"  faultline export --format pprof -o cpu.pb.gz && go tool pprof -top cpu.pb.gz\n"
		"  faultline export --format folded --weight count -i faults.data\n",
	.run = run_export,
};
