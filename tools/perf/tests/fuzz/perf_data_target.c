// SPDX-License-Identifier: GPL-2.0-only
/* A recording in either mode, and then one byte that chooses the command that reads it. */
#include <unistd.h>

#include "base/text.h"
#include "cli/command.h"
#include "tests/fuzz/fuzz.h"

#define INPUT "input.data"
#define NAMED "-i " INPUT " --symfs " FUZZ_ROOT " --kallsyms " FUZZ_ROOT "/proc/kallsyms "
#define REPORT NAMED "--stdio "
#define SHOW_ALL                                                                         \
	"--show-task-events --show-mmap-events --show-switch-events --show-lost-events " \
	"--show-namespace-events --show-cgroup-events --show-bpf-events --show-text-poke-events"

/* seed_recordings.py counts these lines. */
static const struct use {
	const struct command *command;
	const char *arguments;
} uses[] = {
	{ &script_command, NAMED "--header " SHOW_ALL },
	{ &script_command,
	  NAMED "-F +pid,+misc,+ip,+sym,+symoff,+srcline,+flags,+context --deltatime" },
	{ &script_command,
	  NAMED "-F tod,addr,weight,ins_lat,data_src,ip,sym,dso,uregs,iregs,brstack,"
		"brstacksym,brstackoff,phys_addr,data_page_size,code_page_size" },
	{ &script_command, NAMED "--call-trace" },
	{ &script_command, NAMED "-D" },
	{ &report_command, REPORT },
	{ &report_command,
	  REPORT "--header --no-children -g fractal,callee --inline -s pid,srcline,context" },
	{ &report_command, REPORT "--group -n -s tgid,cpu,trace,n,name --time 10%-90%" },
	{ &report_command, REPORT "--mem-mode -s symbol_daddr,dso_daddr,weight -t ," },
	{ &report_command, REPORT "--no-branch-stack -g folded" },
	{ &report_command, REPORT "--stats" },
	{ &faults_command, NAMED "--json output.json --html output.html" },
	{ &trace_command, NAMED "-S --errno-summary -o output.txt" },
	{ &trace_command, NAMED "-F all -S --call-graph fp -o output.txt" },
	{ &export_command, NAMED "--format folded --inline -o output.txt" },
	{ &export_command, NAMED "--format svg -o output.txt" },
	{ &export_command, NAMED "--format pprof -o output.txt" },
	{ &export_command, NAMED "--format firefox -o output.txt" },
	{ &export_command, NAMED "--format json -o output.txt" },
	{ &diff_command, "--symfs " FUZZ_ROOT " --events " INPUT " " INPUT },
	{ &diff_command, "--symfs " FUZZ_ROOT " baseline.data " INPUT },
	{ &evlist_command, "-i " INPUT " -v --trace-fields" },
	{ &evlist_command, "-i " INPUT " -g" },
	{ &buildid_list_command, "-i " INPUT " --with-hits" },
};

static void run_command(const struct use *use)
{
	char *line __autofree = xasprintf("%s %s", use->command->name, use->arguments),
		   *rest = line;
	char *words[32] = {};
	struct invocation run = {
		.argv = words,
		.command_line = words,
		.command = use->command,
		.out = OUT_FD(STDOUT_FILENO),
	};

	while ((words[run.argc] = text__next(&rest, " ")))
		run.argc++;
	notes__init(&run.notes, stderr);
	if (use->command->run(&run) < 0) {
		fuzz__check_result(-1, &run.err);
		fprintf(stderr, "failed: %s\n", run.err.message);
	}
	out__flush(&run.out, &run.err);
	out__exit(&run.out);
	notes__exit(&run.notes);
}

void fuzz__perf_data(struct cursor input)
{
	if (!input.left)
		return;
	fuzz__write_file(INPUT, cursor__split(&input, input.left - 1));
	run_command(&uses[cursor__u8(&input) % ARRAY_SIZE(uses)]);
}
