// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "base/units.h"
#include "cli/pipeline.h"
#include "faults/text.h"
#include "report/comparison.h"

#define DEFAULT_SORT "dso,symbol"

struct side {
	const char *path;
	struct filter_options filter;
	struct pipeline pipeline;
	struct fault_summary faults; /* only if faults are compared */
};

struct diff {
	struct resolver_options resolving;
	struct aggregator_options report;
	struct comparison_options comparing;
	struct comparison_style style;
	bool by_event;

	VEC(struct side) sides; /* the baseline is first */
	char *times; /* --time, cut into a range for each side */
};

static void diff__exit(struct diff *diff)
{
	vec__for_each(&diff->sides, side) {
		fault_summary__exit(&side->faults);
		pipeline__close(&side->pipeline);
	}
	vec__exit(&diff->sides);
	free(diff->times);
}

static int parse_factors(struct comparison_options *options, const char *list, struct error *err)
{
	char *copy __autofree = xstrdup(list), *second = strchr(copy, ',');

	if (!second)
		return error__usage(err, "wdiff needs two weights, as in wdiff:1,2.");
	*second++ = '\0';
	options->computation = COMPUTE_WDIFF;
	if (text__parse_u64(copy, &options->base_factor, err))
		return -1;
	return text__parse_u64(second, &options->other_factor, err);
}

static int parse_computation(void *target, const char *value, struct error *err)
{
	static const char *const names[] = {
		[COMPUTE_DELTA_ABS] = "delta-abs",
		[COMPUTE_DELTA] = "delta",
		[COMPUTE_RATIO] = "ratio",
		[COMPUTE_WDIFF] = "wdiff:W1,W2",
	};
	struct comparison_options *options = target;
	const char *factors = text__after(value, "wdiff:");
	int choice;

	if (factors)
		return parse_factors(options, factors, err);
	choice = text__choose(value, names, ARRAY_SIZE(names), err);
	if (choice < 0)
		return -1;
	options->computation = choice;
	return 0;
}

static int parse_options(struct diff *diff, struct invocation *run)
{
	struct filter_options *filter = &diff->report.filter;
	const struct option options[] = {
		OPT_CALL('c', "compute", &diff->comparing, "HOW",
			 "delta-abs (the default), delta, ratio or wdiff:W1,W2", parse_computation),
		OPT_STRING('s', "sort", &diff->report.layout.sort, "KEY,...",
			   "report's keys; faults also have cause and mapping"),
		OPT_NUMBER('o', "order", &diff->comparing.order, "N",
			   "rank by recording N's change (1), or for 0 by the baseline"),
		OPT_FLAG('b', "baseline-only", &diff->comparing.baseline_only,
			 "only rows that the baseline has"),
		OPT_FLAG('p', "period", &diff->style.periods, "add columns of periods"),
		OPT_FLAG('F', "formula", &diff->style.formulas, "show how each change is computed"),
		OPT_STRING('t', "field-separator", &diff->style.separator, "TEXT",
			   "put TEXT between columns, and give times in ns"),
		OPT_FLAG('q', "quiet", &diff->style.quiet, "print no comments and no notes"),
		OPT_FLAG(0, "events", &diff->by_event, "compare samples, even if there are faults"),
		OPT_STRING('C', "comms", &filter->comms, "NAME,...",
			   "only threads with these names"),
		OPT_STRING('d', "dsos", &filter->dsos, "NAME,...", "only these binaries"),
		OPT_STRING('S', "symbols", &filter->symbols, "NAME,...", "only these functions"),
		OPT_STRING(0, "pid", &filter->pids, "PID,...", "only these processes"),
		OPT_STRING(0, "tid", &filter->tids, "TID,...", "only these threads"),
		OPT_STRING(0, "cpu", &filter->cpus, "LIST", "only these CPUs"),
		OPT_STRING(0, "time", &filter->times, "RANGE",
			   "a share such as 10%/2, or START,END:START,END with one for each file"),
		OPT_PERCENTAGE(&diff->report.relative),
		OPT_FLAG('f', "force", &diff->resolving.binaries.force,
			 "trust files that belong to another user"),
		OPT_SYMBOLS(&diff->resolving.binaries),
		OPT_END(),
	};

	if (options__parse(run, options))
		return -1;
	/* Options may also follow a file's name. */
	while (run->argc) {
		vec__push(&diff->sides, { .path = run->argv[0] });
		if (options__parse(run, options))
			return -1;
	}
	if (diff->style.separator && !strcmp(diff->style.separator, "."))
		return error__usage(&run->err, "-t: a dot cannot separate columns that hold dots.");
	return 0;
}

/* As for perf, no file means perf.data.old and perf.data, and one is compared with the first. */
static void add_default_files(struct diff *diff)
{
	if (!diff->sides.count)
		vec__push(&diff->sides, { .path = "perf.data" });
	if (diff->sides.count == 1) {
		vec__push(&diff->sides, diff->sides.items[0]);
		diff->sides.items[0].path = "perf.data.old";
	}
}

static int share_filter(struct diff *diff, struct error *err)
{
	const char *times = diff->report.filter.times;
	bool one_each = times && strchr(times, ':');
	char *rest = diff->times = one_each ? xstrdup(times) : NULL;

	vec__for_each(&diff->sides, side) {
		side->filter = diff->report.filter;
		if (one_each)
			side->filter.times = strsep(&rest, ":");
	}
	if (one_each && (rest || !vec__last(&diff->sides)->filter.times))
		return error__usage(err,
				    "--time: give one range, or one for each of the %zu files.",
				    diff->sides.count);
	return 0;
}

static int open_sides(struct diff *diff, struct invocation *run)
{
	const struct side *base = diff->sides.items;

	if (diff->comparing.order >= diff->sides.count)
		return error__usage(&run->err, "-o: the files are numbered from 0 to %zu.",
				    diff->sides.count - 1);
	vec__for_each(&diff->sides, side) {
		struct error no_faults;

		side->pipeline =
			(struct pipeline){ .file = side->path, .resolving = diff->resolving };
		if (pipeline__open_file(&side->pipeline, run))
			return -1;
		if (!diff->by_event)
			pipeline__add_meter(&side->pipeline, false, &no_faults);
		if (!side->pipeline.meter != !base->pipeline.meter)
			return error__set(
				&run->err,
				"%s can time faults and %s cannot. Record both in the same way, or compare the events that they share with --events.",
				(base->pipeline.meter ? base : side)->path,
				(base->pipeline.meter ? side : base)->path);
	}
	return 0;
}

static bool sees_alike(const struct fault_coverage *a, const struct fault_coverage *b)
{
	return a->source == b->source && a->sees_user == b->sees_user &&
	       a->sees_kernel == b->sees_kernel && a->threshold_ns == b->threshold_ns;
}

/* A tracepoint's number changes from boot to boot. Other names change with the modifiers. */
static const struct event *counterpart(const struct events *events, const struct event *wanted)
{
	const struct event *alike = NULL;

	vec__for_each(&events->list, each) {
		const struct event *event = *each;

		if (!strcmp(event->name, wanted->name))
			return event;
		if (!alike && event->attr.type != PERF_TYPE_TRACEPOINT &&
		    event->attr.type == wanted->attr.type &&
		    event->attr.config == wanted->attr.config)
			alike = event;
	}
	return alike;
}

/* False if a recording lacks the event. */
static bool add_event(struct comparison *comparison, const struct diff *diff,
		      const struct event *event, struct notes *notes)
{
	const char *name = event->name;

	vec__for_each(&diff->sides, side) {
		const struct event *own = side == diff->sides.items ?
						  event :
						  counterpart(side->pipeline.stream->events, event);
		struct histogram histogram;

		if (!own || !aggregator__histogram(side->pipeline.aggregator, own, &histogram)) {
			notes__add(notes, "%s has no event %s, which is left out.", side->path,
				   name);
			return false;
		}
		comparison__add_histogram(comparison, side - diff->sides.items, &histogram);
		histogram__exit(&histogram);
	}
	return true;
}

static void print_fault_totals(struct out *out, struct side *side, const struct side *base)
{
	struct fault_summary *faults = &side->faults;
	u64 time = faults->all.total_ns, base_time = base->faults.all.total_ns;

	out__string(out, "# ");
	out__text(out, side->path);
	out__format(out, ": %s in %s faults", units__time(time).text,
		    units__count(faults->all.count).text);
	if (side != base && base_time)
		out__format(out, " (%+.1f%%)", percent_of(time, base_time) - 100);
	out__format(out, ", %s major, p99 %s; the run took %s\n", units__count(faults->major).text,
		    units__time(latency__percentile(&faults->all, 99)).text,
		    units__time(fault_coverage__run_ns(&faults->coverage)).text);
	fault_text__print_other_stalls(out, &faults->findings, "#   and outside faults: ", "\n");
}

static int read_faults(struct side *side, struct aggregator_options options, struct invocation *run)
{
	struct pipeline *pipeline = &side->pipeline;

	options.filter = side->filter;
	options.sites.whole_binaries = options.bare_symbols = options.drop_filtered = true;
	fault_summary__init(&side->faults, 0);
	if (pipeline__aggregate(pipeline, &options, NULL, run) ||
	    fault_summary__collect(&side->faults, pipeline->aggregator, pipeline->meter, &run->err))
		return -1;
	pipeline->stream->note_losses(pipeline->stream, &run->notes, false);
	return 0;
}

static int compare_faults(struct diff *diff, struct invocation *run)
{
	struct comparison comparison __cleanup(comparison__exit);
	const struct side *base = diff->sides.items;

	comparison__init(&comparison, &diff->comparing, diff->sides.count);
	vec__for_each(&diff->sides, side) {
		if (read_faults(side, diff->report, run))
			return -1;
		if (!sees_alike(&side->faults.coverage, &base->faults.coverage))
			notes__add(
				&run->notes,
				"%s and %s differ in source, privilege or --duration, so they do not hold the same kinds of fault.",
				base->path, side->path);
	}
	add_event(&comparison, diff, base->pipeline.stream->events->list.items[0], &run->notes);
	if (!diff->style.quiet) {
		out__string(&run->out, "# Fault time\n");
		vec__for_each(&diff->sides, side)
			print_fault_totals(&run->out, side, base);
		out__string(&run->out, "#\n");
	}
	comparison__print(&run->out, &comparison, &diff->style);
	return 0;
}

static int compare_events(struct diff *diff, struct invocation *run)
{
	bool any = false;

	vec__for_each(&diff->sides, side) {
		diff->report.filter = side->filter;
		if (pipeline__aggregate(&side->pipeline, &diff->report, NULL, run) ||
		    aggregator__run(side->pipeline.aggregator, &run->err))
			return -1;
		aggregator__note_gaps(side->pipeline.aggregator, &run->notes);
	}
	vec__for_each(&diff->sides.items[0].pipeline.stream->events->list, event) {
		struct comparison comparison __cleanup(comparison__exit);

		comparison__init(&comparison, &diff->comparing, diff->sides.count);
		if (event__is_dummy(*event) || !add_event(&comparison, diff, *event, &run->notes))
			continue;
		if (!diff->style.quiet) {
			out__string(&run->out, any ? "\n# Event '" : "# Event '");
			out__text(&run->out, (*event)->name);
			out__string(&run->out, "'\n#\n");
		}
		comparison__print(&run->out, &comparison, &diff->style);
		any = true;
	}
	if (any)
		return 0;
	return error__set(&run->err,
			  "the recordings have no event in common. `faultline evlist` lists them.");
}

static int run_diff(struct invocation *run)
{
	struct diff diff __cleanup(diff__exit) = {
		.report = FLAT_AGGREGATION(DEFAULT_SORT),
		.comparing.order = 1,
	};

	if (parse_options(&diff, run))
		return -1;
	run->notes.quiet = diff.style.quiet;
	add_default_files(&diff);
	if (share_filter(&diff, &run->err) || open_sides(&diff, run))
		return -1;
	if (diff.sides.items[0].pipeline.meter)
		return compare_faults(&diff, run);
	return compare_events(&diff, run);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Show what changed between recordings, in samples or in fault time",
	.usage = "[OPTIONS] [BASELINE [OTHER...]]",
	.examples =
		"  faultline diff                             perf.data.old against perf.data\n"
		"  faultline diff before.data after.data      by function\n"
		"  faultline diff -c ratio -s dso a.data b.data\n"
		"  faultline diff -s cause,mapping a.data b.data   for recordings of `faults -o`\n",
	.refused = "-D,--dump-raw-trace -m,--modules -v,--verbose --cycles-hist --stream",
	.run = run_diff,
};
