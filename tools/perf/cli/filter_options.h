/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that choose samples, for every command that reads them. */
#ifndef FAULTLINE_CLI_FILTER_OPTIONS_H
#define FAULTLINE_CLI_FILTER_OPTIONS_H

#include "aggregate/filter.h"
#include "cli/options.h"

static inline int parse_percentage(void *relative, const char *value, struct error *err)
{
	*(bool *)relative = !strcmp(value, "relative");
	if (!*(bool *)relative && strcmp(value, "absolute") != 0)
		return error__usage(err, "'%s' is neither relative nor absolute.", value);
	return 0;
}

/* perf gives --dsos a letter in some commands and none, 0, in others. */
/* clang-format off */
#define OPT_FILTER(options, dsos_letter) \
	OPT_STRING('c', "comms", &(options)->comms, "NAME,...", "only threads with these names"), \
	OPT_STRING(dsos_letter, "dsos", &(options)->dsos, "NAME,...", "only these binaries"), \
	OPT_STRING('S', "symbols", &(options)->symbols, "NAME,...", "only these functions"), \
	OPT_STRING(0, "pid", &(options)->pids, "PID,...", "only these processes"), \
	OPT_STRING(0, "tid", &(options)->tids, "TID,...", "only these threads"), \
	OPT_STRING('C', "cpu", &(options)->cpus, "LIST", "only these CPUs, such as 0,2-3"), \
	OPT_STRING(0, "context", &(options)->contexts, "NAME,...", \
		   "only samples in user, kernel, softirq, hardirq, nmi, guest_user..."), \
	OPT_STRING(0, "time", &(options)->times, "RANGE", \
		   "only START,END in seconds, or a share: 10%/2, 30%-40%")

#define OPT_PERCENTAGE(relative) \
	OPT_CALL(0, "percentage", relative, "HOW", \
		 "absolute, or relative to what the filters keep", parse_percentage)
/* clang-format on */

#endif /* FAULTLINE_CLI_FILTER_OPTIONS_H */
