/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A pipeline is the chain that a command reads from: a file or a capture, the resolver of its records,
 * and where the command wants them, a fault meter, a stream and an aggregator. Each function adds
 * links to the chain, and pipeline__close() takes down whatever is there.
 */
#ifndef FAULTLINE_CLI_PIPELINE_H
#define FAULTLINE_CLI_PIPELINE_H

#include "cli/capture_options.h"
#include "cli/command.h"
#include "cli/input_options.h"
#include "faults/source/session.h"
#include "faults/summary.h"

struct pipeline {
	/* The options fill these in. */
	const char *file;
	struct target target;
	struct capture_options capturing;
	struct fault_session_options faults;
	struct resolver_options resolving;
	bool keeps_cores_apart; /* see sample_stream__new() */

	struct recording recording; /* of a capture */
	struct capture *capture;
	struct source *source;
	struct resolver *resolver;
	struct fault_meter *meter;
	struct stream *stream;
	struct aggregator *aggregator;
};

int pipeline__parse_source(void *source, const char *value, struct error *err);
int pipeline__parse_call_graph(void *stacks, const char *value, struct error *err);

/* clang-format off */
#define OPT_FAULT_INPUT(pipeline) \
	OPT_TARGET(&(pipeline)->target), \
	OPT_FLAG(0, "no-inherit", &(pipeline)->target.no_inherit, "leave out new threads and children"), \
	OPT_STRING('i', "input", &(pipeline)->file, "FILE", "read a recording instead"), \
	OPT_MILLISECONDS(0, "duration", &(pipeline)->faults.threshold_ns, \
			 "keep only what takes at least this long"), \
	OPT_MILLISECONDS('D', "delay", &(pipeline)->capturing.delay_ns, \
			 "start watching after this long"), \
	OPT_CALL(0, "source", &(pipeline)->faults.source, "KIND", \
		 "software, bpf or tracepoint; by default the best there is", pipeline__parse_source), \
	OPT_CALL(0, "call-graph", &(pipeline)->faults.stacks, "MODE", \
		 "live[,BYTES], fp[,DEPTH], dwarf[,BYTES] or no", pipeline__parse_call_graph), \
	OPT_RING_PAGES(&(pipeline)->capturing.ring_pages), \
	OPT_NUMBER(0, "max-stack", &(pipeline)->resolving.max_stack, "N", "the most frames in a stack"), \
	OPT_FLAG('f', "force", &(pipeline)->resolving.binaries.force, "trust other users' perf map files"), \
	OPT_SYMBOLS(&(pipeline)->resolving.binaries)
/* clang-format on */

/* Opens @pipeline->file, or the default recording if that is NULL. */
int pipeline__open_file(struct pipeline *pipeline, struct invocation *run);

/*
 * This is for the commands with OPT_FAULT_INPUT(). It opens the file if there is one. Otherwise it
 * does as pipeline__aim(), with the operands as the command.
 */
int pipeline__choose(struct pipeline *pipeline, struct invocation *run);

/* Resolves the target, and completes the options for a capture of it. */
int pipeline__aim(struct pipeline *pipeline, struct invocation *run);

/* Takes over @capture and starts its target. It passes on the failure if @capture is NULL. */
int pipeline__start(struct pipeline *pipeline, struct capture *capture, struct invocation *run);

/* Starts a fault session on the target, unless a file is open, and adds a meter. */
int pipeline__time_faults(struct pipeline *pipeline, struct invocation *run);

/* Adds a meter, if the recording's events can time faults. */
int pipeline__add_meter(struct pipeline *pipeline, bool stacks, struct error *err);

/* Adds an aggregator: of faults if there is a meter, or else of the samples of @only or of all. */
int pipeline__aggregate(struct pipeline *pipeline, const struct aggregator_options *options,
			const struct event *only, struct invocation *run);

/* Returns the status that the command should end with. */
int pipeline__status(const struct pipeline *pipeline);

/* Also says what would give the names that were missed. All zeroes is a pipeline never opened. */
void pipeline__close(struct pipeline *pipeline);

#endif /* FAULTLINE_CLI_PIPELINE_H */
