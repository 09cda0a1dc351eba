// SPDX-License-Identifier: GPL-2.0-only
#include "capture/open/descriptor.h"

#include <sys/syscall.h>
#include <unistd.h>

int descriptor__open(struct perf_event_attr *attr, s32 tid, s32 cpu, int group)
{
	attr->size = sizeof(*attr);
	if (tid < -1)
		return syscall(SYS_perf_event_open, attr, CGROUP_TID(tid), cpu, group,
			       PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
	return syscall(SYS_perf_event_open, attr, tid, cpu, group, PERF_FLAG_FD_CLOEXEC);
}

bool descriptor__kernel_takes(struct perf_event_attr attr)
{
	int fd;

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.exclude_kernel = 1;
	fd = descriptor__open(&attr, 0, -1, -1);
	return fd >= 0 && !close(fd);
}

bool descriptor__knows_flag(u64 flag)
{
	struct perf_event_attr attr = {};

	attr__set_flag(&attr, flag);
	return descriptor__kernel_takes(attr);
}
