// SPDX-License-Identifier: GPL-2.0-only
#include "export/export.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/pipeline.h"
#include "cli/result_file.h"
#include "export/page.h"
#include "faults/reads.h"

#define SLOWEST_FAULTS 100

enum format {
	FOLDED,
	SVG,
	HTML,
	PPROF,
	FIREFOX,
	JSON,
	RANGES,
	SYMBOL_ORDER,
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
	struct filter_options filter;
	enum format format;
	enum weighting weighting;
	const char *event;
	bool inlines, with_command_line;

	struct pipeline pipeline;
	struct fault_summary faults; /* only for the page */
	struct cube cube; /* the same */
	struct file_reads reads;
	struct profile profile;
	struct result_file output;
};

static void export__exit(struct export *export)
{
	profile__exit(&export->profile);
	fault_summary__exit(&export->faults);
	cube__exit(&export->cube);
	file_reads__exit(&export->reads);
	pipeline__close(&export->pipeline);
	result_file__close(&export->output);
}

static int parse_format(void *format, const char *value, struct error *err)
{
	static const char *const names[] = {
		[FOLDED] = "folded",   [SVG] = "svg",
		[HTML] = "html",       [PPROF] = "pprof",
		[FIREFOX] = "firefox", [JSON] = "json",
		[RANGES] = "ranges",   [SYMBOL_ORDER] = "symbol-order",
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
		OPT_CALL(0, "format", &export->format,
			 "folded|svg|html|pprof|firefox|json|ranges|symbol-order", "what to write",
			 parse_format),
		OPT_INPUT(&export->file),
		OPT_STRING('o', "output", &export->output.path, "FILE",
			   "where to write (default: standard output)"),
		OPT_CALL(0, "weight", &export->weighting, "KIND",
			 "time or period, which is the default; or count", parse_weighting),
		OPT_STRING('e', "event", &export->event, "NAME",
			   "the samples of this event, even if there are faults"),
		OPT_FLAG(0, "inline", &export->inlines, "add inlined functions and source lines"),
		OPT_FLAG(0, "command-line", &export->with_command_line,
			 "put the whole command line in html and json"),
		OPT_NUMBER(0, "max-stack", &export->pipeline.resolving.max_stack, "N",
			   "keep the innermost N frames"),
		OPT_FILTER(&export->filter, 'd'),
		OPT_CAUSES(&export->filter),
		OPT_ITRACE(&export->pipeline.resolving.itrace),
		OPT_SYMBOLS(&export->pipeline.resolving.binaries),
		OPT_END(),
	};

	if (options__parse_all(run, options))
		return -1;
	if (export->format == FORMATS)
		return error__usage(
			&run->err,
			"give --format folded, svg, html, pprof, firefox, json, ranges or symbol-order.");
	if (export->output.path && !strcmp(export->output.path, "-"))
		export->output.path = NULL;
	if (export->format == PPROF && !export->output.path && isatty(STDOUT_FILENO))
		return error__usage(&run->err, "pprof is not text. Give -o FILE, or a pipe.");
	export->pipeline.file = export->file.path;
	export->pipeline.resolving.binaries.unopened = export->format == RANGES;
	export->pipeline.resolving.binaries.force = export->file.force;
	return 0;
}

static int open_output(struct export *export, struct error *err)
{
	const char *input = export->pipeline.source->recording->file.name;
	const char *path = export->output.path;

	if (!path)
		return 0;
	if (file__is_same(path, strcmp(export->file.path ?: "", "-") ? input : "/dev/stdin"))
		return error__usage(err, "-o would overwrite the recording, %s.", path);
	return result_file__open(&export->output, err);
}

/* "cycles" names "cycles:u" too. */
static bool is_called(const struct event *event, const char *name)
{
	char *general __autofree = event__name_on_all_cores(event);
	const char *rest = text__after(general ?: "", name) ?: text__after(event->name, name);

	return rest && (!*rest || *rest == ':' || *rest == '/');
}

static bool names_its_pmu(const struct event *event, const char *typed)
{
	return !strncmp(text__skip_blanks(typed), event->name, strcspn(event->name, "/"));
}

static const struct event *find_event(const struct events *events, const char *typed,
				      struct error *err)
{
	struct out names __cleanup(out__exit) = OUT_MEMORY;
	char *name __autofree = text__trimmed(typed);
	const struct event *found = NULL;

	vec__for_each(&events->list, event) {
		if (!strcmp((*event)->name, name))
			return *event;
		if (!found && is_called(*event, name))
			found = *event;
		out__format(&names, "%s%s", names.size ? ", " : "", (*event)->name);
	}
	if (!found)
		error__fill(err, STATUS_USAGE, 0, "the recording has no event '%s'. It has %s.",
			    name, out__terminate(&names));
	return found;
}

static u32 first_with_samples(const struct aggregator *aggregator, struct notes *notes)
{
	u32 first = 0, found = 0;

	for (u32 i = aggregator->series.count; i--;) {
		if (aggregator->series.items[i].total.samples) {
			first = i;
			found++;
		}
	}
	if (found > 1)
		notes__add(notes,
			   "several events have samples. This is %s; --event chooses another.",
			   aggregator->stream->events->list.items[first]->name);
	return first;
}

static int run_aggregator(struct export *export, struct error *err)
{
	struct pipeline *pipeline = &export->pipeline;

	if (export->format == RANGES)
		return file_reads__collect(&export->reads, pipeline->aggregator, err);
	if (export->format != HTML)
		return aggregator__run(pipeline->aggregator, err);
	fault_summary__init(&export->faults, SLOWEST_FAULTS);
	cube__init(&export->cube);
	return page__collect(&export->cube, &export->faults, pipeline->aggregator, pipeline->meter,
			     err);
}

/* It reads timed faults if the recording has them, unless the user has named an event. */
static int read_input(struct export *export, struct invocation *run)
{
	struct aggregator_options options = profile__aggregation(export->inlines);
	struct pipeline *pipeline = &export->pipeline;
	const struct event *event = NULL;
	struct error no_faults;

	if (export->format == RANGES) {
		if (pipeline__add_meter(pipeline, false, &run->err))
			return -1;
	} else if (export->event) {
		event = find_event(&pipeline->source->recording->events, export->event, &run->err);
		if (!event)
			return -1;
		pipeline->keeps_cores_apart = names_its_pmu(event, export->event);
	} else {
		pipeline__add_meter(pipeline, true, &no_faults);
	}
	options.filter = export->filter;
	options.keep_moments = export->format == FIREFOX || export->format == SYMBOL_ORDER;
	/* There, the option names the binary to list, whose functions may be anywhere in a stack. */
	if (export->format == SYMBOL_ORDER)
		options.filter.dsos = NULL;
	if (pipeline__aggregate(pipeline, &options, event, run) ||
	    run_aggregator(export, &run->err))
		return -1;
	pipeline->stream->note_losses(pipeline->stream, &run->notes, false);
	profile__init(&export->profile, pipeline->aggregator,
		      event && pipeline->stream->events == &pipeline->source->recording->events ?
			      event->index :
			      first_with_samples(pipeline->aggregator, &run->notes),
		      export->weighting == BY_COUNT);
	export->profile.with_command_line = export->with_command_line;
	return 0;
}

static void print(struct export *export, struct out *out, struct notes *notes)
{
	static void (*const printers[])(struct out *, struct profile *) = {
		[FOLDED] = export__folded,   [SVG] = export__svg,   [PPROF] = export__pprof,
		[FIREFOX] = export__firefox, [JSON] = export__json,
	};

	if (export->format == HTML)
		page__print(out, &export->cube, &export->profile,
			    export->pipeline.meter ? &export->faults : NULL, notes);
	else if (export->format == RANGES)
		file_reads__print(out, &export->reads);
	else if (export->format == SYMBOL_ORDER)
		export__symbol_order(out, &export->profile, export->filter.dsos, notes);
	else
		printers[export->format](out, &export->profile);
}

static int write_output(struct export *export, struct invocation *run)
{
	if (!export->output.path) {
		print(export, &run->out, &run->notes);
		return 0;
	}
	if (result_file__begin(&export->output, &run->err))
		return -1;
	print(export, &export->output.out, &run->notes);
	return result_file__flush(&export->output, &run->err);
}

static int run_export(struct invocation *run)
{
	struct export export __cleanup(export__exit) = { .format = FORMATS };
	const struct profile *profile = &export.profile;

	if (parse_options(&export, run) || pipeline__open_file(&export.pipeline, run) ||
	    open_output(&export, &run->err) || read_input(&export, run))
		return -1;
	if (export.weighting == BY_TIME && !profile__period_is_time(profile))
		return error__set(
			&run->err,
			"--weight time: %s does not measure time. Record with `faultline faults -o FILE`, or with -e cpu-clock.",
			profile->event->name);
	if (export.format == RANGES)
		file_reads__note(&export.reads, export.pipeline.aggregator, export.pipeline.meter,
				 &run->notes);
	else if (!profile->total.samples)
		notes__add(&run->notes, "there are no samples to export.");
	resolver__note_truncation(export.pipeline.resolver);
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
		"  faultline export --format folded --weight count -i faults.data\n"
		"  faultline export --format symbol-order -i cold.data -o order.txt\n",
	.run = run_export,
};
