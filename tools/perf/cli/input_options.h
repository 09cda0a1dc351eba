/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that name a recording, for the commands that list what it holds. */
#ifndef FAULTLINE_CLI_INPUT_OPTIONS_H
#define FAULTLINE_CLI_INPUT_OPTIONS_H

#include "cli/options.h"

struct input_options {
	const char *path;
	bool force; /* trust other users' JIT files; their recordings are read without it */
};

/* clang-format off */
#define OPT_INPUT(options) \
	OPT_STRING('i', "input", &(options)->path, "FILE", \
		   "the recording; - is standard input (default: perf.data)"), \
	OPT_FLAG('f', "force", &(options)->force, "trust files that belong to another user")
/* clang-format on */

#endif /* FAULTLINE_CLI_INPUT_OPTIONS_H */
