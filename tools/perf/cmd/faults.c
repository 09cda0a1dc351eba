// SPDX-License-Identifier: GPL-2.0-only
#include "faults/budget.h"
#include "base/file.h"
#include "cli/fault_input.h"
#include "cli/fault_page.h"
#include "faults/json.h"
#include "faults/text.h"
#include "base/units.h"

#define SCREEN_ROWS 5

/* JSON has room for more stacks and single faults than a screen. */
#define JSON_ROWS 100

struct faults {
	struct fault_input input;
	struct result_file json;
	bool json_to_stdout;
	struct fault_page page;
	struct fault_budget budget;
	u64 rows;
};

static void faults__exit(struct faults *faults)
{
	fault_input__close(&faults->input);
	result_file__close(&faults->json);
	fault_page__exit(&faults->page);
	fault_budget__exit(&faults->budget);
}

static int parse_budget(void *budget, const char *value, struct error *err)
{
	return fault_budget__parse(budget, value, err);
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
	const char *output = faults->input.session.capture.output;
	const char *recording = output ?: faults->input.file;
	const char *json = faults->json.path, *html = faults->page.file.path;

	if (!faults->rows)
		return error__usage(err, "--top needs a number of rows above 0.");
	if (output && !strcmp(output, "-"))
		return error__usage(err,
				    "-o needs a file, since the report goes to standard output.");
	if (html && !strcmp(html, "-"))
		return error__usage(
			err, "--html needs a file, since the report goes to standard output.");
	faults->json_to_stdout = json && !strcmp(json, "-");
	faults->input.session.capture.quiet_stdout = faults->json_to_stdout;
	if ((!faults->json_to_stdout && open_result(&faults->json, "--json", recording, err)) ||
	    open_result(&faults->page.file, "--html", recording, err))
		return -1;
	if (json && html && file__is_same(json, html))
		return error__usage(err, "--json and --html need a file each.");
	return 0;
}

static int print_results(struct faults *faults, struct fault_summary *resolver,
			 struct invocation *run)
{
	if (faults->json_to_stdout) {
		fault_json__print(&run->out, resolver, resolver->most_slowest);
		return 0;
	}
	fault_report__print(&run->out, resolver, faults->rows);
	if (!faults->json.path)
		return 0;
	if (result_file__begin(&faults->json, &run->err))
		return -1;
	fault_json__print(&faults->json.out, resolver, resolver->most_slowest);
	return result_file__flush(&faults->json, &run->err);
}

static bool is_over_budget(const struct fault_budget *budget, struct fault_summary *resolver,
			   struct notes *notes)
{
	bool over = false;
	u64 measured;

	vec__for_each(budget, limit) {
		if (!fault_limit__is_broken(limit, resolver, &measured))
			continue;
		notes__add(
			notes, "over budget: %s, at %s.", limit->text,
			(fault_limit__is_time(limit) ? units__time : units__count)(measured).text);
		over = true;
	}
	if (budget->count && !over && resolver->coverage.lost)
		notes__add(
			notes,
			"the budget holds, but %llu lost faults had no part in it. Add 'lost>0' to fail on that.",
			resolver->coverage.lost);
	return over;
}

static int analyse(struct faults *faults, struct invocation *run)
{
	struct fault_input *input = &faults->input;
	struct fault_summary resolver __cleanup(fault_summary__exit);
	bool over;

	fault_summary__init(&resolver, input->resolver, max_u64(faults->rows, JSON_ROWS));
	fault_page__follow(&faults->page, &resolver);
	if (fault_summary__collect(&resolver, input->meter, input->source->recording, &run->err) ||
	    print_results(faults, &resolver, run) ||
	    fault_page__write(&faults->page, &resolver, input->source->recording, &run->err) ||
	    out__flush(&run->out, &run->err))
		return -1;
	over = is_over_budget(&faults->budget, &resolver, &run->notes);
	return fault_input__status(input) ?: over ? STATUS_ERROR : STATUS_OK;
}

static int run_faults(struct invocation *run)
{
	struct faults faults __cleanup(faults__exit) = {
		.input.session.stacks.mode = CALL_GRAPH_LIVE,
		.input.session.stalls = true,
		.input.session.capture.measure_cost = true,
		.rows = SCREEN_ROWS,
	};
	const struct option options[] = {
		OPT_STRING('o', "output", &faults.input.session.capture.output, "FILE",
			   "also save the recording, as a perf.data"),
		OPT_STRING(0, "json", &faults.json.path, "FILE",
			   "also write the results as JSON; - prints only that"),
		OPT_STRING(0, "html", &faults.page.file.path, "FILE",
			   "also write a web page: flame graph, heat maps and tables"),
		OPT_CALL(0, "fail-over", &faults.budget, "LIMIT,...",
			 "exit with 1 if one is true, as in 'p99>2ms' or 'major>0'", parse_budget),
		OPT_NUMBER('n', "top", &faults.rows, "N", "the rows in each table (5)"),
		OPT_FAULT_INPUT(&faults.input),
		OPT_END(),
	};

	if (options__parse(run, options) || check_outputs(&faults, &run->err) ||
	    fault_input__open(&faults.input, run))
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
		    "  faultline faults --html faults.html --fail-over 'p99>2ms' -- ./job\n",
	.run = run_faults,
};
