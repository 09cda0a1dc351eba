/* SPDX-License-Identifier: GPL-2.0-only */
/* Where `faults` and `trace` get their faults from: a file, or the running kernel. */
#ifndef FAULTLINE_CLI_FAULT_INPUT_H
#define FAULTLINE_CLI_FAULT_INPUT_H

#include "faults/source/meter.h"
#include "faults/source/source.h"
#include "cli/command.h"
#include "cli/input_options.h"
#include "cli/capture_options.h"

struct fault_input {
	/* From the options. */
	const char *file;
	struct target target;
	struct fault_session_options session;
	struct resolver_options resolving;

	struct recording recording; /* of a live session */
	struct capture *capture;
	struct source *source;
	struct resolver *resolver;
	struct fault_meter *meter;
};

int fault_input__parse_source(void *source, const char *value, struct error *err);
int fault_input__parse_call_graph(void *stacks, const char *value, struct error *err);

/* clang-format off */
#define OPT_FAULT_INPUT(input) \
	OPT_TARGET(&(input)->target), \
	OPT_FLAG(0, "no-inherit", &(input)->target.no_inherit, "leave out new threads and children"), \
	OPT_STRING('i', "input", &(input)->file, "FILE", "read a recording instead"), \
	OPT_MILLISECONDS(0, "duration", &(input)->session.threshold_ns, \
			 "keep only what takes at least this long"), \
	OPT_MILLISECONDS('D', "delay", &(input)->session.capture.delay_ns, \
			 "start watching after this long"), \
	OPT_CALL(0, "source", &(input)->session.source, "KIND", \
		 "software or tracepoint; by default the best there is", fault_input__parse_source), \
	OPT_CALL(0, "call-graph", &(input)->session.stacks, "MODE", \
		 "live[,BYTES], fp[,DEPTH], dwarf[,BYTES] or no", fault_input__parse_call_graph), \
	OPT_RING_PAGES(&(input)->session.capture.ring_pages), \
	OPT_NUMBER(0, "max-stack", &(input)->resolving.max_stack, "N", "the most frames in a stack"), \
	OPT_FLAG('f', "force", &(input)->resolving.binaries.force, "trust other users' perf map files"), \
	OPT_SYMBOLS(&(input)->resolving.binaries)
/* clang-format on */

/* Call it after options__parse(): the operands are the command. It starts the target. */
int fault_input__open(struct fault_input *input, struct invocation *run);

/* For a file that was opened with session.no_faults, whose faults are wanted after all. */
int fault_input__add_meter(struct fault_input *input, struct invocation *run);

/* The status that the command should end with. */
int fault_input__status(const struct fault_input *input);

/* All zeroes is an input that was never opened. */
void fault_input__close(struct fault_input *input);

#endif /* FAULTLINE_CLI_FAULT_INPUT_H */
