/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that choose a target, for every command that watches something. */
#ifndef FAULTLINE_CLI_TARGET_OPTIONS_H
#define FAULTLINE_CLI_TARGET_OPTIONS_H

#include "host/target.h"
#include "cli/options.h"

/* clang-format off */
#define OPT_TARGET(target) \
	OPT_STRING('p', "pid", &(target)->pids, "PID,...", "watch running processes"), \
	OPT_STRING('t', "tid", &(target)->tids, "TID,...", "watch running threads"), \
	OPT_FLAG('a', "all-cpus", &(target)->system_wide, "watch the whole system"), \
	OPT_STRING('C', "cpu", &(target)->cpu_list, "LIST", "watch only these CPUs, such as 0,2-3")
/* clang-format on */

#endif /* FAULTLINE_CLI_TARGET_OPTIONS_H */
