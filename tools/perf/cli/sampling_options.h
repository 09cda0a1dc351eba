/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that say how to sample, for record and top. */
#ifndef FAULTLINE_CLI_SAMPLING_OPTIONS_H
#define FAULTLINE_CLI_SAMPLING_OPTIONS_H

#include "request/sampling.h"
#include "cli/options.h"

int sampling_options__parse_period(void *period, const char *text, struct error *err);
int sampling_options__parse_frequency(void *frequency, const char *text, struct error *err);
/* Its target is a struct call_graph. Without @text it is -g. */
int sampling_options__parse_call_graph(void *graph, const char *text, struct error *err);

/* clang-format off */
#define OPT_RATE(sampling) \
	OPT_CALL('F', "freq", &(sampling)->frequency, "HZ|max", \
		 "samples a second (4000; but every fault and tracepoint)", \
		 sampling_options__parse_frequency), \
	OPT_CALL('c', "count", &(sampling)->period, "N", "one sample for every N events", \
		 sampling_options__parse_period)
/* clang-format on */

#endif /* FAULTLINE_CLI_SAMPLING_OPTIONS_H */
