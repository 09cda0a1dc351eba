/* SPDX-License-Identifier: GPL-2.0-only */
/* These are the choices of --itrace: which samples to make from a trace. */
#ifndef FAULTLINE_AUXTRACE_ITRACE_H
#define FAULTLINE_AUXTRACE_ITRACE_H

#include "base/error.h"

/* All zeroes leaves it to the trace and to the command. */
struct itrace_options {
	bool is_given, is_off;
	bool lists; /* the command prints each sample, so its default is calls and not instructions */
	bool branches;
	bool calls, returns; /* either keeps only those among the branches */
	bool instructions, gaps;
	u64 period; /* between two samples of instructions */
	bool period_is_time;
};

/* Takes perf's letters b, c, r, i and e, or NULL for the default. @options is a struct itrace_options. */
int itrace_options__parse(void *options, const char *letters, struct error *err);
int itrace_options__turn_off(void *options, const char *nothing, struct error *err);

#define DEFAULT_INSTRUCTION_PERIOD (100 * NSEC_PER_USEC)

#endif /* FAULTLINE_AUXTRACE_ITRACE_H */
