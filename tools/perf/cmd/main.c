// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/describe.h"

static const struct command help_command;

static const struct command *const commands[] = {
	&faults_command, &watch_command,   &warm_command,	  &trace_command,
	&top_command,	 &record_command,  &report_command,	  &annotate_command,
	&script_command, &diff_command,	   &export_command,	  &stat_command,
	&list_command,	 &evlist_command,  &buildid_list_command, &archive_command,
	&doctor_command, &version_command, &help_command,	  NULL,
};

static void list_commands(struct out *out)
{
	out__string(out, "usage: faultline [--no-pager] COMMAND [OPTIONS]\n\nCommands:\n");
	for (size_t i = 0; commands[i]; i++)
		out__format(out, "  %-14s%s\n", commands[i]->name, commands[i]->summary);
	out__string(out, "\nStart with `faultline faults -- PROGRAM`. Each command has --help.\n");
}

static bool is_perf_command(const char *name)
{
	static const char *const names[] = {
		"bench",  "buildid-cache", "c2c",      "config", "daemon",    "data",  "ftrace",
		"inject", "iostat",	   "kallsyms", "kmem",	 "kvm",	      "kwork", "lock",
		"mem",	  "probe",	   "sched",    "test",	 "timechart",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(names[i], name))
			return true;
	}
	return false;
}

static const struct command *find_command(const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	if (!strcmp(name, "--help") || !strcmp(name, "-h"))
		return &help_command;
	if (!strcmp(name, "--version") || !strcmp(name, "-v"))
		return &version_command;
	for (size_t i = 0; commands[i]; i++) {
		if (!strcmp(commands[i]->name, name))
			return commands[i];
		suggestion__consider(&suggestion, commands[i]->name);
	}
	suggestion__consider(&suggestion, "--help");
	suggestion__consider(&suggestion, "--version");
	if (is_perf_command(name))
		error__usage(err, "perf has %s, but faultline does not. perf reads our recordings.",
			     name);
	else if (suggestion.best)
		error__usage(err, "'%s' is not a command. Did you mean '%s'?", name,
			     suggestion.best);
	else
		error__usage(err, "'%s' is not a command. `faultline --help` lists them.", name);
	return NULL;
}

static int run_help(struct invocation *run)
{
	bool man = false, bash = false, zsh = false;
	const struct option options[] = {
		OPT_FLAG(0, "man", &man, "print the manual page's source"),
		OPT_FLAG(0, "bash", &bash, "print the completion for bash"),
		OPT_FLAG(0, "zsh", &zsh, "print the completion for zsh"),
		OPT_END(),
	};
	const struct command *command = NULL;

	if (options__parse(run, options))
		return -1;
	if (run->argc) {
		command = find_command(run->argv[0], &run->err);
		if (!command)
			return -1;
	}
	if (bash)
		completion__bash(&run->out, commands);
	else if (zsh)
		completion__zsh(&run->out, commands);
	else if (command)
		command__describe(command, &run->out, man ? man_page__print : options__print_help);
	else if (man)
		man_page__overview(&run->out, commands);
	else
		list_commands(&run->out);
	return 0;
}

static const struct command help_command = {
	.name = "help",
	.summary = "List the commands, or a command's options",
	.usage = "[--man] [NAME] | --bash | --zsh",
	.examples = "  faultline help faults\n"
		    "  source <(faultline help --bash)\n",
	.run = run_help,
};

static int dispatch(struct invocation *run)
{
	if (!run->argc) {
		list_commands(&run->out);
		return STATUS_USAGE;
	}
	run->command = find_command(run->argv[0], &run->err);
	return run->command ? run->command->run(run) : -1;
}

static void do_nothing(int signal __maybe_unused)
{
}

/*
 * Makes a write past `ulimit -f` fail with a message instead of killing us. This takes a handler,
 * because a workload would inherit SIG_IGN.
 */
static void survive_size_limit(void)
{
	if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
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

	survive_size_limit();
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
