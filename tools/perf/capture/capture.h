/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Samples from the running kernel. One thread does nothing but empty the rings; the caller's thread
 * writes the file, and may also consume the records as a source.
 */
#ifndef FAULTLINE_CAPTURE_CAPTURE_H
#define FAULTLINE_CAPTURE_CAPTURE_H

#include "binary/binaries.h"
#include "capture/hook.h"
#include "perfdata/source.h"
#include "request/trace_pmu.h"

/* This is the note for a capture that ran out of descriptors, and was opened again without stacks. */
#define TOO_MANY_THREADS_FOR_STACKS \
	"there are too many threads to take call stacks too. Raise the hard limit on open files (ulimit -Hn)."

struct capture_options {
	const struct target *target;
	char *const *command_line;
	const char *output; /* NULL for no file */
	bool quiet_stdout; /* the command's standard output goes to standard error, as with "-" */
	int compression;
	bool no_build_ids, no_build_id_cache;
	u64 ring_pages; /* for each CPU; 0 for as many as are useful and allowed */
	const struct trace_plan *trace; /* NULL unless an event writes to an AUX area */
	u64 delay_ns; /* enable the events this long after the start */
	bool unwind_live; /* events that copy the user stack are recorded with callchains instead */
	int interval_ms; /* the longest between two passes over the rings, or 0 for the default */
	bool endless; /* for a live view: end rounds even when idle */

	bool needs_every_sample; /* its reader pairs them, so it marks blind spells too */
	struct capture_hook *hooks; /* the capture takes them over, even if it fails to open */
	/* If not NULL, the reader names code with these options, and can share our processes. */
	const struct binaries_options *binaries;
	/* These have a bit for each event, by index, that belongs in LANE_STACKS or LANE_FAIR_STACKS. */
	u64 stack_events, fair_stack_events;
	/* If not NULL, LANE_STACKS is turned off while this event fires at a high rate. */
	const struct event *storm_event;
	/*
	 * The events are opened on each CPU, since what writes to them keeps to the target by itself. The
	 * records of mappings and threads still are the target's alone.
	 */
	bool on_cpus;
	bool shows_own_switches; /* the records tell when our own threads had a CPU */
	bool outlives_output; /* a failure to write the file does not end the run; see the summary */
};

struct capture_summary {
	struct workload_result workload;
	bool output_failed; /* the user has been told */
	u64 samples, lost;
	u64 aux_branches, aux_truncations, aux_snapshots;
	u64 wakeups;
	u64 bytes, file_bytes; /* of records, before and after compression */
};

/*
 * Opens @requests, whose events are @recording's, and holds the command before its exec. The caller
 * has chosen each event's period and sample_type, and on one of them the other records that it
 * wants (mmap, comm, task, ...). The capture adds the wake-up mark, the thread and the time,
 * sample_id_all, PERF_FORMAT_LOST and, for several events, PERF_SAMPLE_IDENTIFIER. A failure has
 * touched no file and run nothing, so the caller may try other events.
 */
struct capture *capture__open(struct recording *recording, struct requests *requests,
			      const struct capture_options *options, struct notes *notes,
			      struct error *err);
void capture__delete(struct capture *capture);

/* Starts the target. Closing the source deletes the capture. */
struct source *capture__start(struct capture *capture, struct error *err);

/* Runs the target to its end, and only writes the file. */
int capture__record(struct capture *capture, struct error *err);

/* Reads how often one of the recording's events has fired, with or without a sample. */
int capture__count(const struct capture *capture, const struct event *event, u64 *count,
		   struct error *err);

/* Describes the run, once the records have ended. */
const struct capture_summary *capture__summary(const struct capture *capture);

#endif /* FAULTLINE_CAPTURE_CAPTURE_H */
