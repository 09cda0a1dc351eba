/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A command is a row of main()'s table, and an invocation is one run of it. A command's options are
 * a table inside its run function, which both parses them and describes them for the help.
 */
#ifndef FAULTLINE_CLI_COMMAND_H
#define FAULTLINE_CLI_COMMAND_H

#include "base/notes.h"
#include "base/out.h"
#include "base/vec.h"
#include "cli/options.h"
#include "term/pager.h"

struct command;

/* Prints something about a command and the options that its help lists. */
typedef void describe_t(struct out *out, const struct command *command,
			const struct option_list *options);

/* One run of the tool. main() flushes @out, prints @err, and turns damage into the exit status. */
struct invocation {
	int argc;
	char **argv; /* starts at the subcommand's name; options__parse() leaves only the operands */
	char *const *command_line; /* the whole command line, as typed */
	const struct command *command;
	describe_t *describe; /* if set, options__parse() only calls it, and ends the run */
	struct out out; /* standard output */
	struct pager pager;
	struct notes notes;
	struct error err;
};

struct command {
	const char *name;
	const char *summary;
	const char *usage; /* what follows "faultline NAME" */
	const char *examples; /* whole lines, each with its newline */

	/* The flags of perf's that are refused by name, as in "-A,--append -T --long-only". */
	const char *refused;

	/* Returns the exit status (a workload's, if it ran one), or -1 with @run->err set. */
	int (*run)(struct invocation *run);
};

describe_t options__print_help;

/* Makes @command pass its table of options to @describe instead of running. */
void command__describe(const struct command *command, struct out *out, describe_t *describe);

extern const struct command annotate_command;
extern const struct command archive_command;
extern const struct command buildid_list_command;
extern const struct command diff_command;
extern const struct command doctor_command;
extern const struct command evlist_command;
extern const struct command export_command;
extern const struct command faults_command;
extern const struct command list_command;
extern const struct command record_command;
extern const struct command report_command;
extern const struct command script_command;
extern const struct command stat_command;
extern const struct command top_command;
extern const struct command trace_command;
extern const struct command warm_command;
extern const struct command watch_command;
extern const struct command version_command;

#endif /* FAULTLINE_CLI_COMMAND_H */
