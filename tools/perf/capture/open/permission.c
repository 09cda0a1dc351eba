// SPDX-License-Identifier: GPL-2.0-only
#include "capture/open/permission.h"

#include <errno.h>
#include <linux/capability.h>
#include <sched.h>

#include "base/file.h"
#include "capture/open/descriptor.h"
#include "capture/open/refusal.h"

int permission__event(struct perf_event_attr attr, const char *name, bool whole_cpu,
		      struct error *err)
{
	char *copy __autofree = xstrdup(name);
	struct event event = { .attr = attr, .name = copy };
	s32 tid = whole_cpu ? -1 : 0;
	int fd __autoclose = -1;

	event.attr.disabled = 1;
	/* Apple's PMU takes no event that counts in guests. */
	event.attr.exclude_guest = 1;
	fd = descriptor__open(&event.attr, tid, whole_cpu ? sched_getcpu() : -1, -1);
	if (fd >= 0)
		return 0;
	return refusal__explain(&(struct event_request){ .event = &event }, tid, errno, err);
}

int permission__kernel_mode(struct error *err)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_PAGE_FAULTS };

	return permission__event(attr, "page-faults:k", false, err);
}

int permission__tracepoint(const char *name, u64 sample_type, bool user_only, struct error *err)
{
	struct events events __cleanup(events__exit);
	struct requests requests __cleanup(requests__exit);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.sample_period = 1,
		.sample_type = sample_type,
		.exclude_kernel = user_only,
	};

	events__init(&events);
	requests__init(&requests, &events);
	if (requests__find_tracepoint(&requests, name, &attr.config, err))
		return -1;
	return permission__event(attr, name, false, err);
}

bool permission__has_bpf(void)
{
	return refusal__has_capability(CAP_SYS_ADMIN) ||
	       (refusal__has_capability(CAP_BPF) && refusal__has_capability(CAP_PERFMON));
}
