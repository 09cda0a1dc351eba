// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/cause.h"

static u8 if_fact(const struct recording *recording, const char *name, bool happened, u8 cause)
{
	u64 count;

	return recording__fact(recording, name, &count) && !!count == happened ? cause :
										 CAUSE_UNKNOWN;
}

u8 fault_cause__settle(u8 cause, const struct recording *recording)
{
	switch (cause) {
	case CAUSE_SWAP_IN_IF_ANY:
		return if_fact(recording, FACT_SWAP_INS, true, PERF_FAULT_CAUSE_SWAP_IN);
	case CAUSE_FILE_READ_UNLESS_SWAP:
		return if_fact(recording, FACT_SWAP_INS, false, PERF_FAULT_CAUSE_FILE_READ);
	case CAUSE_COPY_UNLESS_NUMA:
		return if_fact(recording, FACT_NUMA_FAULTS, false, PERF_FAULT_CAUSE_COPY_ON_WRITE);
	default:
		return cause;
	}
}

const char *fault_cause__name(u8 cause)
{
	static const char *const names[] = {
		[PERF_FAULT_CAUSE_REFUSED] = "refused",
		[PERF_FAULT_CAUSE_USERFAULT] = "userfault",
		[PERF_FAULT_CAUSE_SWAP_IN] = "swap-in",
		[PERF_FAULT_CAUSE_FILE_READ] = "file-read",
		[PERF_FAULT_CAUSE_NUMA] = "numa",
		[PERF_FAULT_CAUSE_COPY_ON_WRITE] = "copy-on-write",
		[PERF_FAULT_CAUSE_HUGE_PAGE] = "huge-page",
		[PERF_FAULT_CAUSE_FILE_CACHED] = "file-cached",
		[PERF_FAULT_CAUSE_FIRST_TOUCH] = "first-touch",
		[PERF_FAULT_CAUSE_OTHER] = "other",
	};

	return cause < ARRAY_SIZE(names) ? names[cause] : "unknown";
}

const char *fault_result__name(u8 result)
{
	static const char *const names[] = {
		[PERF_FAULT_RESULT_MINOR] = "minor",
		[PERF_FAULT_RESULT_MAJOR] = "major",
		[PERF_FAULT_RESULT_SIGSEGV] = "sigsegv",
		[PERF_FAULT_RESULT_SIGBUS] = "sigbus",
		[PERF_FAULT_RESULT_FIXUP] = "fixup",
		[PERF_FAULT_RESULT_INTERRUPTED] = "interrupted",
		[PERF_FAULT_RESULT_OOM] = "oom",
	};

	return result < ARRAY_SIZE(names) ? names[result] : "other";
}
