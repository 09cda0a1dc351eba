/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _LINUX_PERF_BRANCH_H
#define _LINUX_PERF_BRANCH_H

#include <linux/perf_event.h>
#include <linux/uaccess.h>

/* One taken branch, as Intel's branch trace store lays it out. */
struct perf_branch_record {
	u64 from;
	u64 to;
	u64 flags;
};

static inline bool perf_branch_in_kernel(u64 address)
{
	return address >= TASK_SIZE_MAX;
}

/* A branch across the privilege boundary would give a kernel address away. */
static inline bool perf_branch_excluded(const struct perf_event *event, u64 from, u64 to)
{
	return event->attr.exclude_kernel &&
	       (perf_branch_in_kernel(from) || perf_branch_in_kernel(to));
}

size_t perf_branch_drain(struct perf_event *event, const struct perf_branch_record *records,
			 size_t nr);

#endif /* _LINUX_PERF_BRANCH_H */
