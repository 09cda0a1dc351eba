/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The options of the commands that read samples: which recording to read, where names come from,
 * how interrupts appear in stacks, and which samples to keep.
 */
#ifndef FAULTLINE_CLI_INPUT_OPTIONS_H
#define FAULTLINE_CLI_INPUT_OPTIONS_H

#include "aggregate/filter.h"
#include "binary/binaries.h"
#include "cli/options.h"
#include "resolve/resolver.h"

struct input_options {
	const char *path;
	bool force; /* trust other users' JIT files; a recording needs no such trust */
};

static inline int parse_percentage(void *relative, const char *value, struct error *err)
{
	*(bool *)relative = !strcmp(value, "relative");
	if (!*(bool *)relative && strcmp(value, "absolute") != 0)
		return error__usage(err, "'%s' is neither relative nor absolute.", value);
	return 0;
}

static inline int parse_debuginfod(void *options, const char *urls, struct error *err)
{
	return binaries_options__use_debuginfod(options, urls, err);
}

/* clang-format off */
#define OPT_INPUT(options) \
	OPT_STRING('i', "input", &(options)->path, "FILE", \
		   "the recording; - is standard input (default: perf.data)"), \
	OPT_FLAG('f', "force", &(options)->force, "trust files that belong to another user")

#define OPT_SYMBOLS(options) \
	OPT_STRING(0, "symfs", &(options)->symfs, "DIR", "look for binaries under DIR"), \
	OPT_STRING(0, "kallsyms", &(options)->kallsyms, "FILE", "a copy of /proc/kallsyms"), \
	OPT_STRING(0, "guestkallsyms", &(options)->guest_kallsyms, "FILE", "a guest's /proc/kallsyms"), \
	OPT_STRING('k', "vmlinux", &(options)->vmlinux, "FILE", "the kernel's ELF file"), \
	OPT_CALL_ATTACHED(0, "debuginfod", options, "URLS", \
			  "fetch missing debug files (default: $DEBUGINFOD_URLS)", parse_debuginfod), \
	OPT_FLAG(0, "no-demangle", &(options)->mangled, "leave C++ and Rust names mangled")

#define OPT_CONTEXTS(options) \
	OPT_FLAG(0, "detach-interrupts", &(options)->detach, \
		 "end an interrupt's stack at its entry, not in what it interrupted"), \
	OPT_FLAG(0, "infer-contexts", &(options)->infer, \
		 "find interrupts by their entry symbols even if the kernel marked them")

#define OPT_ITRACE(options) \
	OPT_CALL_ATTACHED(0, "itrace", options, "LETTERS", \
			  "what a trace gives: b branches, c calls, r returns, i instructions, e gaps", \
			  itrace_options__parse), \
	OPT_CALL(0, "no-itrace", options, NULL, "do not decode a trace", itrace_options__turn_off)

#define OPT_COMMS(options) \
	OPT_STRING('c', "comms", &(options)->comms, "NAME,...", "only threads with these names")

#define OPT_TIMES(options) \
	OPT_STRING(0, "time", &(options)->times, "RANGE", \
		   "only START,END in seconds, or a share: 10%/2, 30%-40%")

/* perf gives --dsos a letter only in some commands. The others pass 0 for @dsos_letter. */
#define OPT_FILTER(options, dsos_letter) \
	OPT_COMMS(options), \
	OPT_STRING(dsos_letter, "dsos", &(options)->dsos, "NAME,...", "only these binaries"), \
	OPT_STRING('S', "symbols", &(options)->symbols, "NAME,...", "only these functions"), \
	OPT_STRING(0, "pid", &(options)->pids, "PID,...", "only these processes"), \
	OPT_STRING(0, "tid", &(options)->tids, "TID,...", "only these threads"), \
	OPT_STRING('C', "cpu", &(options)->cpus, "LIST", "only these CPUs, such as 0,2-3"), \
	OPT_STRING(0, "context", &(options)->contexts, "NAME,...", \
		   "only samples in user, kernel, softirq, hardirq, nmi, guest_user..."), \
	OPT_TIMES(options)

#define OPT_CAUSES(options) \
	OPT_STRING(0, "cause", &(options)->causes, "NAME,...", \
		   "only faults with these causes, such as file-read")

#define OPT_PERCENTAGE(relative) \
	OPT_CALL(0, "percentage", relative, "HOW", \
		 "absolute, or relative to what the filters keep", parse_percentage)
/* clang-format on */

#endif /* FAULTLINE_CLI_INPUT_OPTIONS_H */
