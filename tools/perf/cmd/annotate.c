// SPDX-License-Identifier: GPL-2.0-only
#include "base/library.h"
#include "base/numbering.h"
#include "base/text.h"
#include "cli/pipeline.h"
#include "report/annotation.h"

struct annotating {
	struct pipeline pipeline;
	struct input_options input;
	struct filter_options filter;
	bool faults, with_source, shows_counts;
	u64 least_share; /* in millionths of a percent */
	VEC(struct annotation) functions; /* of one event */
	size_t printed;
};

#define PERCENT 1000000

static void forget_functions(struct annotating *annotating)
{
	vec__for_each(&annotating->functions, function)
		annotation__exit(function);
	vec__exit(&annotating->functions);
}

static void annotating__exit(struct annotating *annotating)
{
	forget_functions(annotating);
	pipeline__close(&annotating->pipeline);
}

static int parse_limit(void *share, const char *text, struct error *err)
{
	return text__parse_scaled(text, PERCENT, share, err);
}

static int compare_functions(const void *left, const void *right)
{
	const struct annotation *a = left, *b = right;

	return compare_u64(b->self.period, a->self.period) ?:
		       compare_u64(a->symbol->start, b->symbol->start);
}

static void gather_functions(struct annotating *annotating, const struct sums *sums)
{
	struct resolver *resolver = annotating->pipeline.resolver;
	struct sum *list __autofree = sums__by_arrival(sums);
	struct table numbers __cleanup(table__exit);

	numbering__init(&numbers);
	for (const struct sum *sum = list; sum < list + sums->table.count; sum++) {
		const struct symbol *symbol = resolver__symbol(resolver, sum->key.frame);
		u32 number;

		if (!symbol)
			continue;
		if (numbering__get(&numbers, (size_t)symbol, 0, &number))
			vec__add(&annotating->functions);
		annotation__add(&annotating->functions.items[number], resolver, sum->key.frame,
				sum->weight, sum->weight.period);
	}
	vec__sort(&annotating->functions, compare_functions);
}

static void print_event(struct annotating *annotating, const struct event *event,
			struct invocation *run)
{
	const struct aggregator *aggregator = annotating->pipeline.aggregator;
	const struct sums *sums = &aggregator->series.items[event->index];
	struct error why;

	gather_functions(annotating, sums);
	vec__for_each(&annotating->functions, function) {
		if (run->out.failure ||
		    percent_of(function->self.period, sums->total.period) * PERCENT <
			    (double)annotating->least_share)
			break;
		if (annotation__build(function, annotating->with_source, &why)) {
			notes__add_error(&run->notes, &why, "%s is left out",
					 binary__path(function->binary));
			continue;
		}
		annotation__print(&run->out, function,
				  annotating->faults ? "their time" : event->name,
				  aggregator->stream->measure->counted, annotating->shows_counts);
		annotation__exit(function);
		annotating->printed++;
	}
	forget_functions(annotating);
}

static int annotate(struct annotating *annotating, struct invocation *run)
{
	struct aggregator_options options = FLAT_AGGREGATION("overhead");
	struct pipeline *pipeline = &annotating->pipeline;

	options.filter = annotating->filter;
	options.drop_filtered = true;
	pipeline->file = annotating->input.path;
	pipeline->resolving.binaries.force = annotating->input.force;
	if (library__load(LIBRARY_CAPSTONE, NULL, NULL, &run->err) ||
	    pipeline__open_file(pipeline, run) ||
	    (annotating->faults && pipeline__add_meter(pipeline, false, &run->err)) ||
	    pipeline__aggregate(pipeline, &options, NULL, run) ||
	    aggregator__run(pipeline->aggregator, &run->err))
		return -1;
	pipeline->stream->note_losses(pipeline->stream, &run->notes, false);
	vec__for_each(&pipeline->stream->events->list, event)
		print_event(annotating, *event, run);
	if (annotating->printed)
		return 0;
	if (annotating->filter.symbols)
		return error__set(
			&run->err,
			"there is nothing to show of %s.\n`faultline report` lists the functions that have samples.",
			annotating->filter.symbols);
	return error__set(&run->err, "there is no function with samples whose code can be shown.");
}

static int run_annotate(struct invocation *run)
{
	struct annotating annotating __cleanup(annotating__exit) = { .with_source = true };
	struct filter_options *filter = &annotating.filter;
	bool is_text;
	const struct option options[] = {
		OPT_INPUT(&annotating.input),
		OPT_STRING('s', "symbol", &filter->symbols, "NAME", "only this function"),
		OPT_STRING('d', "dsos", &filter->dsos, "NAME,...", "only these binaries"),
		OPT_STRING('C', "cpu", &filter->cpus, "LIST", "only these CPUs, such as 0,2-3"),
		OPT_COMMS(filter),
		OPT_TIMES(filter),
		OPT_FLAG(0, "faults", &annotating.faults,
			 "weigh each instruction by its time in page faults"),
		OPT_CAUSES(filter),
		OPT_FLAG(0, "source", &annotating.with_source, "show the source lines (default)"),
		OPT_FLAG('n', "show-nr-samples", &annotating.shows_counts,
			 "show counts instead of shares"),
		OPT_CALL(0, "percent-limit", &annotating.least_share, "PERCENT",
			 "leave out the functions with a smaller share", parse_limit),
		OPT_FLAG(0, "stdio", &is_text, "print text (always done)"),
		OPT_ITRACE(&annotating.pipeline.resolving.itrace),
		OPT_SYMBOLS(&annotating.pipeline.resolving.binaries),
		OPT_END(),
	};

	if (options__parse(run, options))
		return -1;
	if (run->argc > !filter->symbols)
		return error__usage(&run->err,
				    "it takes one function, and options go before that.");
	filter->symbols = filter->symbols ?: run->argc ? run->argv[0] : NULL;
	return annotate(&annotating, run);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show a function's instructions, with the share of the samples that each has",
	.usage = "[OPTIONS] [FUNCTION]",
	.examples = "  faultline annotate parse_row\n"
		    "  faultline annotate --faults -i faults.data --percent-limit 10\n",
	.refused =
		"-D,--dump-raw-trace -l,--print-line -m,--modules -M,--disassembler-style -P,--full-paths -q,--quiet -v,--verbose "
		"--asm-raw --group --gtk --ignore-vmlinux --objdump --percent-type --prefix --prefix-strip "
		"--show-total-period --skip-missing --stdio2 --stdio-color --tui",
	.run = run_annotate,
};
