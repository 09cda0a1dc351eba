// SPDX-License-Identifier: GPL-2.0-only
#include "base/version.h"
#include "cli/command.h"

static int run_version(struct invocation *run)
{
	const struct option options[] = { OPT_END() };

	if (options__parse_all(run, options))
		return -1;
	out__string(&run->out, "faultline version " FAULTLINE_VERSION "\n");
	return 0;
}

const struct command version_command = {
	.name = "version",
	.summary = "Print the version",
	.examples = "  faultline version\n",
	.refused = "--build-options",
	.run = run_version,
};
