// SPDX-License-Identifier: GPL-2.0-only
#include "cli/command.h"
#include "cmd/checkup_text.h"

static int run_doctor(struct invocation *run)
{
	const struct option options[] = { OPT_END() };

	if (options__parse_all(run, options))
		return -1;
	checkup_text__print(&run->out);
	return 0;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Show what this kernel and these permissions allow, and how to get the rest",
	.examples = "  faultline doctor\n"
		    "  sudo faultline doctor\n",
	.run = run_doctor,
};
