/* SPDX-License-Identifier: GPL-2.0-only */
/* Names causes, and infers them where the kernel does not give them. */
#ifndef FAULTLINE_FAULTS_SOURCE_CAUSE_H
#define FAULTLINE_FAULTS_SOURCE_CAUSE_H

#include "faults/source/fault.h"
#include "perfdata/recording.h"
#include "process/space.h"

/* What the software events and their neighbours show of one fault. */
struct fault_evidence {
	const struct mapping *mapping; /* or NULL */
	const struct region *region;
	bool major;
	struct off_cpu_time off_cpu;
	bool has_page_sizes;
	u64 page_size_before, page_size_after; /* 0 where no page was mapped */
};

u8 fault_cause__infer(const struct fault_evidence *evidence);

/* Replaces a cause that had to wait for the facts of the whole run. */
u8 fault_cause__settle(u8 cause, const struct recording *recording);

/* Of a settled cause. */
const char *fault_cause__name(u8 cause);

const char *fault_result__name(u8 result);

#endif /* FAULTLINE_FAULTS_SOURCE_CAUSE_H */
