// SPDX-License-Identifier: GPL-2.0-only
#include "faults/diagnosis/verdict.h"

static const struct {
	const char *name;
	bool is_own_work; /* it goes to the finding of the fault itself */
	enum finding_id finding;
} waits[WAITS] = {
	[WAIT_RUNNING] = { "running", .is_own_work = true },
	[WAIT_PREEMPTED] = { "preempted", .finding = FINDING_PREEMPTED },
	[WAIT_IO] = { "io", .is_own_work = true },
	[WAIT_LOCK] = { "lock", .finding = FINDING_LOCK },
	[WAIT_USERFAULT] = { "userfault", .finding = FINDING_USERFAULT },
	[WAIT_RECLAIM] = { "reclaim", .finding = FINDING_RECLAIM },
	[WAIT_COMPACTION] = { "compaction", .finding = FINDING_COMPACTION },
	[WAIT_WRITEBACK] = { "writeback", .finding = FINDING_WRITEBACK },
	[WAIT_BLOCKED] = { "blocked", .finding = FINDING_UNKNOWN },
	[WAIT_UNKNOWN] = { "unknown", .is_own_work = true },
};

enum wait verdict__wait(const struct verdict *verdict, enum wait measured)
{
	if (measured == WAIT_RUNNING)
		return verdict->running;
	return measured == WAIT_BLOCKED ? verdict->asleep : measured;
}

enum finding_id verdict__finding(const struct verdict *verdict, enum wait measured)
{
	enum wait wait = verdict__wait(verdict, measured);
	bool makes_room = wait == WAIT_RECLAIM && (verdict->finding == FINDING_THRASHING ||
						   verdict->finding == FINDING_SWAP);

	return waits[wait].is_own_work || makes_room ? verdict->finding : waits[wait].finding;
}

const char *wait__name(enum wait wait)
{
	return waits[wait].name;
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
