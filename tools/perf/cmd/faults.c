// SPDX-License-Identifier: GPL-2.0-only
#include "faults/budget.h"
#include "base/file.h"
#include "cli/pipeline.h"
#include "cli/result_file.h"
#include "export/page.h"
#include "faults/json.h"
#include "faults/text.h"
#include "base/units.h"

#define SCREEN_ROWS 5

/* JSON has room for more stacks and single faults than a screen. */
#define JSON_ROWS 100

struct faults {
	struct pipeline pipeline;
	struct result_file json;
	bool json_to_stdout;
	struct result_file page;
	bool with_command_line;
	struct filter_options filter;
	struct fault_budget budget;
	u64 rows;
};

static void faults__exit(struct faults *faults)
{
	pipeline__close(&faults->pipeline);
	result_file__close(&faults->json);
	result_file__close(&faults->page);
	fault_budget__exit(&faults->budget);
}

static int parse_budget(void *budget, const char *value, struct error *err)
{
	return fault_budget__parse(budget, value, err);
}

static int take_stacks(void *stacks, const char *value __maybe_unused, struct error *err)
{
	return call_graph__is_on(stacks) ? 0 : call_graph__parse(stacks, "live", err);
}

/* With a recording, the options that would name a target choose a part of it instead. */
static int choose_input(struct faults *faults, struct invocation *run)
{
	struct pipeline *pipeline = &faults->pipeline;

	if (pipeline->file) {
		faults->filter.pids = pipeline->target.pids;
		faults->filter.tids = pipeline->target.tids;
		pipeline->target.pids = pipeline->target.tids = NULL;
	} else if (faults->filter.times || faults->filter.causes) {
		return error__usage(
			&run->err,
			"--time and --cause choose a part of a recording. Save one with -o FILE, and read it with -i FILE.");
	}
	return pipeline__choose(pipeline, run);
}

static int open_result(struct result_file *file, const char *option, const char *recording,
		       struct error *err)
{
	if (!file->path)
		return 0;
	if (result_file__open(file, err))
		return -1;
	if (recording && file__is_same(recording, file->path))
		return error__usage(err, "%s would overwrite the recording, %s.", option,
				    recording);
	return 0;
}

static int check_outputs(struct faults *faults, struct error *err)
{
	const char *output = faults->pipeline.capturing.output;
	const char *recording = output ?: faults->pipeline.file;
	const char *json = faults->json.path, *html = faults->page.path;

	if (!faults->rows)
		return error__usage(err, "--top needs a number of rows above 0.");
	if (output && !strcmp(output, "-"))
		return error__usage(err,
				    "-o needs a file, since the report goes to standard output.");
	if (html && !strcmp(html, "-"))
		return error__usage(
			err, "--html needs a file, since the report goes to standard output.");
	faults->json_to_stdout = json && !strcmp(json, "-");
	faults->pipeline.capturing.quiet_stdout = faults->json_to_stdout;
	if ((!faults->json_to_stdout && open_result(&faults->json, "--json", recording, err)) ||
	    open_result(&faults->page, "--html", recording, err))
		return -1;
	if (json && html && file__is_same(json, html))
		return error__usage(err, "--json and --html need a file each.");
	return 0;
}

static int print_results(struct faults *faults, struct fault_summary *summary,
			 struct invocation *run)
{
	if (faults->json_to_stdout) {
		fault_json__print(&run->out, summary, summary->most_slowest);
		return 0;
	}
	fault_text__print(&run->out, summary, faults->rows);
	if (!faults->json.path)
		return 0;
	if (result_file__begin(&faults->json, &run->err))
		return -1;
	fault_json__print(&faults->json.out, summary, summary->most_slowest);
	return result_file__flush(&faults->json, &run->err);
}

static bool is_over_budget(const struct fault_budget *budget, struct fault_summary *summary,
			   struct notes *notes)
{
	const struct fault_coverage *coverage = &summary->coverage;
	bool over = false;
	u64 measured;

	vec__for_each(budget, limit) {
		enum limit_outcome outcome = fault_limit__check(limit, summary, &measured);
		struct quantity figure =
			(fault_limit__is_time(limit) ? units__time : units__count)(measured);

		if (outcome == LIMIT_BROKEN)
			notes__add(notes, "over budget: %s, at %s.", limit->text, figure.text);
		else if (outcome == LIMIT_IN_DOUBT && fault_limit__is_stall(limit) &&
			 !coverage->incidents)
			notes__add(
				notes,
				"the budget %s cannot be shown to hold: only root or the series sees that stall.",
				limit->text);
		else if (outcome == LIMIT_IN_DOUBT && coverage->hidden_programs)
			notes__add(
				notes,
				"the budget %s cannot be shown to hold: a program could not be watched.",
				limit->text);
		else if (outcome == LIMIT_IN_DOUBT)
			notes__add(
				notes,
				"the budget %s cannot be shown to hold: it is at %s, but %s faults were lost, unfinished or invisible.",
				limit->text, figure.text,
				units__count(fault_coverage__missing(coverage)).text);
		over |= outcome != LIMIT_HOLDS;
	}
	return over;
}

static int write_page(struct faults *faults, const struct cube *cube, struct fault_summary *summary,
		      struct invocation *run)
{
	struct profile profile;

	if (result_file__begin(&faults->page, &run->err))
		return -1;
	profile__init(&profile, faults->pipeline.aggregator, 0, false);
	profile.with_command_line = faults->with_command_line;
	page__print(&faults->page.out, cube, &profile, summary, &run->notes);
	profile__exit(&profile);
	return result_file__flush(&faults->page, &run->err);
}

static int collect(struct faults *faults, struct cube *cube, struct fault_summary *summary,
		   struct invocation *run)
{
	/* Only the page tells stacks apart by their threads. */
	struct aggregator_options options =
		faults->page.path ? profile__aggregation(false) : FLAT_AGGREGATION("overhead");
	struct pipeline *pipeline = &faults->pipeline;

	options.keep_stacks = options.drop_filtered = true;
	options.filter = faults->filter;
	if (pipeline__aggregate(pipeline, &options, NULL, run))
		return -1;
	if (faults->page.path)
		return page__collect(cube, summary, pipeline->aggregator, pipeline->meter,
				     &run->err);
	return fault_summary__collect(summary, pipeline->aggregator, pipeline->meter, &run->err);
}

static int analyse(struct faults *faults, struct invocation *run)
{
	struct fault_summary summary __cleanup(fault_summary__exit);
	struct cube cube __cleanup(cube__exit);
	int result;
	bool over;

	fault_summary__init(&summary, max_u64(faults->rows, JSON_ROWS));
	cube__init(&cube);
	if (collect(faults, &cube, &summary, run) || print_results(faults, &summary, run))
		return -1;
	/* The page's notes follow the report, and it is written even if the report could not be. */
	result = out__flush(&run->out, &run->err);
	if ((faults->page.path && write_page(faults, &cube, &summary, run)) || result)
		return -1;
	over = is_over_budget(&faults->budget, &summary, &run->notes);
	return pipeline__status(&faults->pipeline) ?: over ? STATUS_ERROR : STATUS_OK;
}

static int run_faults(struct invocation *run)
{
	struct faults faults __cleanup(faults__exit) = {
		.pipeline.faults.stacks.mode = CALL_GRAPH_LIVE,
		.pipeline.faults.stalls = true,
		.pipeline.faults.measure_cost = true,
		.pipeline.capturing.outlives_output = true,
		.rows = SCREEN_ROWS,
	};
	const struct option options[] = {
		OPT_STRING('o', "output", &faults.pipeline.capturing.output, "FILE",
			   "also save the recording, as a perf.data"),
		OPT_STRING(0, "json", &faults.json.path, "FILE",
			   "also write the results as JSON; - prints only that"),
		OPT_STRING(0, "html", &faults.page.path, "FILE",
			   "also write a web page: flame graph, heat maps and tables"),
		OPT_CALL(0, "fail-over", &faults.budget, "LIMIT,...",
			 "exit with 1 if one is true, as in 'p99>2ms' or 'major>0'", parse_budget),
		OPT_NUMBER('n', "top", &faults.rows, "N", "the rows in each table (5)"),
		OPT_FLAG(0, "all-stacks", &faults.pipeline.faults.all_stacks,
			 "copy every fault's stack, even in a storm"),
		OPT_FLAG(0, "command-line", &faults.with_command_line,
			 "show the whole command line in the page"),
		OPT_CALL('g', NULL, &faults.pipeline.faults.stacks, NULL,
			 "take call stacks, which is the default", take_stacks),
		OPT_FAULT_INPUT(&faults.pipeline),
		OPT_COMMS(&faults.filter),
		OPT_TIMES(&faults.filter),
		OPT_CAUSES(&faults.filter),
		OPT_END(),
	};

	if (options__parse(run, options) || check_outputs(&faults, &run->err) ||
	    choose_input(&faults, run) || pipeline__time_faults(&faults.pipeline, run))
		return -1;
	return analyse(&faults, run);
}

const struct command faults_command = {
	.name = "faults",
	.summary = "Show which code and which memory lost time to page faults, and why",
	.usage = "[OPTIONS] [-p PID | -a | -i FILE] [-- PROGRAM [ARGUMENT...]]",
	.examples = "  faultline faults -- python3 job.py\n"
		    "  faultline faults -p 4242 -- sleep 10\n"
		    "  faultline faults --duration 1 -o slow.data -p 4242\n"
		    "  faultline faults -i slow.data --json=slow.json\n"
		    "  faultline faults -i slow.data --pid 4242 --time 40%-60% --cause file-read\n"
		    "  faultline faults --html faults.html --fail-over 'p99>2ms' -- ./job\n",
	.run = run_faults,
};
