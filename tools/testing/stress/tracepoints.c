// SPDX-License-Identifier: GPL-2.0-only
#include "support.h"
#include "tracepoints.h"

const struct tracepoint *any_tracepoint(void)
{
	static const struct tracepoint tracepoints[] = {
		{ FAULT_ENTRY, false, false },
		{ FAULT_EXIT, true, true },
		{ FAULT_TIME, true, true },
		{ INCIDENT, true, false },
#if defined(__x86_64__)
		{ "exceptions/page_fault_user_exit", true, false },
		{ "exceptions/page_fault_kernel_exit", true, false },
#elif defined(__powerpc64__)
		{ "powerpc/hash_refill", true, false },
#endif
	};

	return &any_of(tracepoints);
}

const char *tracepoint__any_filter(const struct tracepoint *tracepoint)
{
	static const char *const places[] = { "address & 0x10000",
					      "address != 0 && common_pid & 1" };
	static const char *const durations[] = { "duration > 100000", "duration > 10000000" };
	static const char *const causes[] = { "cause == 8", "lock_ns > 0 || holder != 0",
					      "cause <= 2 || retries > 0",
					      "result >= 2 && !(access & 4)" };

	if (tracepoint->has_cause && one_in(2))
		return any_of(causes);
	if (tracepoint->has_duration && one_in(2))
		return any_of(durations);
	return any_of(places);
}
