/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The span of one measurement. It starts the target's command, if there is one, and is over when
 * that ends, when every attached task has gone, or at SIGINT, SIGTERM or SIGHUP.
 */
#ifndef FAULTLINE_HOST_WORKLOAD_H
#define FAULTLINE_HOST_WORKLOAD_H

#include <sys/resource.h>

#include "host/target.h"

struct workload_result {
	int status; /* the command's, or 128 + the signal that ended it or us; 0 if it was no target */
	bool interrupted; /* a signal to us ended the run */
	bool has_usage; /* the command was waited for */
	struct rusage usage; /* of the command and the children that it waited for */
	u64 faults_before_exec; /* the part of that usage which no event could see */
	u64 elapsed_ns;
};

/*
 * Forks the command and holds it just before exec. It blocks the three signals and SIGCHLD in the
 * calling thread, so call it before starting threads. The command gets our original signal mask,
 * dispositions and limits. With @stdout_to_stderr it cannot write into our standard output.
 */
struct workload *workload__new(const struct target *target, bool stdout_to_stderr,
			       struct error *err);

/* Never leaves a command behind, held or running. */
void workload__delete(struct workload *workload);

/* The command's, or -1. */
s32 workload__pid(const struct workload *workload);

/* Lets the command go, and starts the clock. Fails if the exec does, with a status of 126 or 127. */
int workload__start(struct workload *workload, struct error *err);

/* Polls readable when workload__is_over() may have changed. Both may be used from another thread. */
int workload__fd(const struct workload *workload);
bool workload__is_over(struct workload *workload);

/* Ends a command that still runs, with SIGTERM as perf does, and waits for it. */
void workload__finish(struct workload *workload, struct workload_result *result);

#endif /* FAULTLINE_HOST_WORKLOAD_H */
