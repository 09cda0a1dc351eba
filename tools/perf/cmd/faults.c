// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "cmd/fault_input.h"
#include "cmd/result_file.h"
#include "output/fault_json.h"
#include "output/fault_report.h"

#define SCREEN_ROWS 5

/* JSON has room for more stacks and single faults than a screen. */
#define JSON_ROWS 100

struct faults {
	struct fault_input input;
	struct result_file json;
	bool json_to_stdout;
	u64 rows;
};

static void faults__exit(struct faults *faults)
{
	fault_input__close(&faults->input);
	result_file__close(&faults->json);
}

static int check_outputs(struct faults *faults, struct error *err)
{
	const char *output = faults->input.session.capture.output;
	const char *recording = output ?: faults->input.file;

	if (!faults->rows)
		return error__usage(err, "--top needs a number of rows above 0.");
	if (output && !strcmp(output, "-"))
		return error__usage(err,
				    "-o needs a file, since the report goes to standard output.");
	if (!faults->json.path)
		return 0;
	faults->json_to_stdout = !strcmp(faults->json.path, "-");
	faults->input.session.capture.quiet_stdout = faults->json_to_stdout;
	if (faults->json_to_stdout)
		return 0;
	if (result_file__open(&faults->json, err))
		return -1;
	if (recording && file__is_same(recording, faults->json.path))
		return error__usage(err, "--json would overwrite the recording, %s.", recording);
	return 0;
}

static int print_results(struct faults *faults, struct fault_profile *profile,
			 struct invocation *run)
{
	if (faults->json_to_stdout) {
		fault_json__print(&run->out, profile, profile->most_slowest);
		return 0;
	}
	fault_report__print(&run->out, profile, faults->rows);
	if (!faults->json.path)
		return 0;
	if (result_file__begin(&faults->json, &run->err))
		return -1;
	fault_json__print(&faults->json.out, profile, profile->most_slowest);
	return result_file__flush(&faults->json, &run->err);
}

static int analyse(struct faults *faults, struct invocation *run)
{
	struct fault_input *input = &faults->input;
	struct fault_profile profile __cleanup(fault_profile__exit);

	fault_profile__init(&profile, input->profile, max_u64(faults->rows, JSON_ROWS));
	if (fault_profile__collect(&profile, input->meter, input->source->recording, &run->err) ||
	    print_results(faults, &profile, run))
		return -1;
	return fault_input__status(input);
}

static int run_faults(struct invocation *run)
{
	struct faults faults __cleanup(faults__exit) = {
		.input.session.stacks.mode = CALL_GRAPH_LIVE,
		.rows = SCREEN_ROWS,
	};
	const struct option options[] = {
		OPT_STRING('o', "output", &faults.input.session.capture.output, "FILE",
			   "also save the recording, as a perf.data"),
		OPT_STRING(0, "json", &faults.json.path, "FILE",
			   "also write the results as JSON; - prints only that"),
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
		    "  faultline faults -i slow.data --json=slow.json\n",
	.run = run_faults,
};
