// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "base/vec.h"
#include "cmd/command.h"

static const struct command *const commands[] = {
	&faults_command, &trace_command,	&top_command,	  &record_command, &report_command,
	&script_command, &diff_command,		&export_command,  &stat_command,   &list_command,
	&evlist_command, &buildid_list_command, &version_command,
};

static void list_commands(struct out *out)
{
	out__string(out, "usage: faultline [--no-pager] COMMAND [OPTIONS]\n\nCommands:\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		out__format(out, "  %-14s%s\n", commands[i]->name, commands[i]->summary);
	out__string(out, "\nStart with `faultline faults -- PROGRAM`. Each command has --help.\n");
}

static bool is_perf_command(const char *name)
{
	static const char *const names[] = {
		"annotate", "archive", "bench",	 "buildid-cache", "c2c",      "config", "daemon",
		"data",	    "ftrace",  "inject", "iostat",	  "kallsyms", "kmem",	"kvm",
		"kwork",    "lock",    "mem",	 "probe",	  "sched",    "test",	"timechart",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(names[i], name))
			return true;
	}
	return false;
}

static int run_command(struct invocation *run)
{
	const char *name = run->argv[0];
	struct suggestion suggestion = { .typed = name };

	if (!strcmp(name, "--version") || !strcmp(name, "-v"))
		name = "version";
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(commands[i]->name, name)) {
			run->command = commands[i];
			return run->command->run(run);
		}
		suggestion__consider(&suggestion, commands[i]->name);
	}
	if (is_perf_command(name))
		return error__usage(
			&run->err,
			"perf has %s, but faultline does not. perf reads our recordings.", name);
	if (suggestion.best)
		return error__usage(&run->err, "'%s' is not a command. Did you mean '%s'?", name,
				    suggestion.best);
	return error__usage(&run->err, "'%s' is not a command. `faultline --help` lists them.",
			    name);
}

static int dispatch(struct invocation *run)
{
	const char *first = run->argc ? run->argv[0] : "help";

	if (strcmp(first, "help") != 0 && strcmp(first, "--help") != 0 && strcmp(first, "-h") != 0)
		return run_command(run);
	if (run->argc > 1) {
		char help[] = "--help";
		char *words[] = { run->argv[1], help, NULL };
		int status;

		run->argc = 2;
		run->argv = words;
		status = run_command(run);
		run->argv = NULL;
		return status;
	}
	list_commands(&run->out);
	return run->argc ? STATUS_OK : STATUS_USAGE;
}

int main(int argc, char **argv)
{
	struct invocation run = {
		.argc = argc - 1,
		.argv = argv + 1,
		.command_line = argv,
		.out = OUT_FD(STDOUT_FILENO),
	};
	struct error late;
	int status;

	notes__init(&run.notes, stderr);
	notes__start_progress(&run.notes);
	pager__init(&run.pager, &run.out, &run.notes);
	for (; run.argc && !strcmp(run.argv[0], "--no-pager"); run.argc--, run.argv++)
		run.pager.off = true;
	status = dispatch(&run);
	if (out__flush(&run.out, status < 0 && run.err.status ? &late : &run.err))
		status = -1;
	if (pager__finish(&run.pager, &run.err))
		status = -1;
	else if (status < 0 && run.pager.pid && run.err.number == EPIPE)
		status = STATUS_OK; /* the user has seen enough */
	if (status < 0) {
		status = run.err.status;
		/* A reader that has seen enough and closed the pipe needs no message. */
		if (status != STATUS_OK && run.err.number != EPIPE)
			notes__print(stderr, run.err.message);
	} else if (status == STATUS_OK && run.notes.damaged) {
		status = STATUS_DAMAGED;
	}
	out__exit(&run.out);
	notes__exit(&run.notes);
	return status;
}
