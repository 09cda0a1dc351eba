/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A capture that times page faults: by Faultline's tracepoints where the kernel has them and this
 * user may open them, and otherwise by the software events at each end of a fault.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_SOURCE_H
#define FAULTLINE_FAULTS_SOURCE_SOURCE_H

#include "request/call_graph.h"
#include "capture/capture.h"

enum fault_source {
	FAULT_SOURCE_ANY,
	FAULT_SOURCE_SOFTWARE,
	FAULT_SOURCE_TRACEPOINT,
};

struct fault_session_options {
	struct capture_options capture;
	enum fault_source source;
	struct call_graph stacks;
	u64 threshold_ns; /* quicker faults are of no interest; the tracepoints drop them at once */
	bool stalls; /* also reclaim and compaction, if this user may watch them */
	const char *syscall_filter; /* also the system calls that pass it; NULL for none */
	bool no_faults; /* only those */
};

/* @recording is freshly initialised, and must outlive the capture. */
struct capture *fault_session__open(struct recording *recording,
				    const struct fault_session_options *options,
				    struct notes *notes, struct error *err);

#endif /* FAULTLINE_FAULTS_SOURCE_SOURCE_H */
