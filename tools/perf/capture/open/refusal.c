// SPDX-License-Identifier: GPL-2.0-only
#include "capture/open/refusal.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "host/proc_task.h"

#define SYSCTL_DIR "/proc/sys/kernel/"

static s64 read_sysctl(const char *path, s64 otherwise)
{
	s64 value;

	return file__read_number(path, &value) ? otherwise : value;
}

bool refusal__has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

/* Level 3 is Debian's own, and it heeds only CAP_SYS_ADMIN. */
static bool is_privileged(s64 level)
{
	return refusal__has_capability(CAP_SYS_ADMIN) ||
	       (level <= 2 && refusal__has_capability(CAP_PERFMON));
}

/* The kernel finds fault with unknown flags before anything else, if the call reaches it. */
static bool call_is_filtered(void)
{
	return prctl(PR_GET_SECCOMP) > 0 &&
	       syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 && errno != EINVAL;
}

static int blame_paranoia(s64 level, const char *what, int needed, struct error *err)
{
	return error__set(err,
			  "kernel.perf_event_paranoid is %lld, which keeps users from %s.\n"
			  "Run as root%s, or allow it: sudo sysctl kernel.perf_event_paranoid=%d",
			  level, what, level > 2 ? "" : " or with CAP_PERFMON", needed);
}

/* False if the thread is one that we may watch. */
static bool blame_owner(s32 tid, struct error *err)
{
	char *path __autofree = xasprintf("/proc/%d/stat", tid);
	s64 owner = proc_task__status(tid, "Uid");
	struct stat status;

	if (owner >= 0 && owner != getuid())
		error__set(err,
			   "task %d belongs to another user (uid %lld).\n"
			   "Run as that user, as root or with CAP_PERFMON.",
			   tid, owner);
	else if (!stat(path, &status) && status.st_uid != getuid())
		error__set(err,
			   "task %d is set-uid or has made itself non-dumpable.\n"
			   "Run as root or with CAP_PERFMON.",
			   tid);
	else
		return false;
	return true;
}

static int explain_denial(const struct perf_event_attr *attr, s32 tid, struct error *err)
{
	s64 level = read_sysctl(SYSCTL_DIR "perf_event_paranoid", 2);

	if (is_privileged(level))
		return error__set(
			err,
			"permission denied, in spite of our privilege.\n"
			"Root in a user namespace has none over perf events; otherwise see what lockdown or a security module says in dmesg.");
	if (tid > 0 && blame_owner(tid, err))
		return -1;
	if (tid < 0 && level > 0)
		return blame_paranoia(level, "watching whole CPUs (-a, -C)", 0, err);
	if (level > 2)
		return blame_paranoia(level, "all perf events", 2, err);
	if (level > 1 && !attr->exclude_kernel)
		return blame_paranoia(level, "watching kernel mode (:u leaves it out)", 1, err);
	if (level > 1 && attr->sample_type & PERF_SAMPLE_PHYS_ADDR)
		return blame_paranoia(level, "seeing physical addresses", 1, err);
	if (level > -1 && attr->type == PERF_TYPE_TRACEPOINT)
		return blame_paranoia(level, "reading this tracepoint", -1, err);
	return error__set(err, "permission denied.\nRun as root or with CAP_PERFMON.");
}

static bool needs_cpu_pmu(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
}

bool refusal__is_unsupported(const struct event_request *request, int number)
{
	return number == ENOENT || number == EOPNOTSUPP || number == ENXIO || number == ENODEV ||
	       (number == EINVAL && needs_cpu_pmu(&request->event->attr) &&
		request->event->leader == request->event->index);
}

static int explain_settings(const struct event_request *request, s32 tid, int number,
			    struct error *err)
{
	const struct perf_event_attr *attr = &request->event->attr;
	s64 top_rate = read_sysctl(SYSCTL_DIR "perf_event_max_sample_rate", U32_MAX);

	if (number == ENOENT && needs_cpu_pmu(attr))
		return error__set(
			err,
			"this machine has no such hardware counter; virtual machines often have none.\n"
			"cpu-clock measures time without one, and `faultline list` shows what there is.");
	if (number == ENOENT)
		return error__set(
			err,
			"this kernel has no such event.\n`faultline list` shows what there is.");
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return error__set(
			err,
			"it cannot record these branch stacks, which take a hardware event on a CPU with branch records.\n"
			"Leave out -b and -j.");
	if (attr->freq && attr->sample_freq > (u64)top_rate)
		return error__set(
			err,
			"%llu Hz is above kernel.perf_event_max_sample_rate.\nAsk for at most %lld.",
			attr->sample_freq, top_rate);
	if (request->cpus.count && tid >= 0)
		return error__set(err, "its PMU counts for whole CPUs, not for tasks.\nAdd -a.");
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return error__set(
			err,
			"the CPU cannot set this breakpoint.\n"
			"Align the address to the length. x86 cannot watch reads alone: use rw.");
	if (attr->precise_ip)
		return error__set(err,
				  "its PMU is not that precise.\nUse fewer p modifiers, or :P.");
	if (request->event->leader != request->event->index)
		return error__set(
			err,
			"it does not fit in its group.\nMake the group smaller, or weak with :W.");
	if (request->made_user_only)
		return error__set(
			err, "its PMU cannot leave out kernel mode, which users may not watch.\n"
			     "Run as root or with CAP_PERFMON.");
	return error__set(err, "its PMU does not accept these settings (%s).\n%s", strerror(number),
			  attr->sample_period ?
				  "Some events can only be counted: try `faultline stat`." :
				  "Check its terms and modifiers.");
}

static int explain(const struct event_request *request, s32 tid, int number, struct error *err)
{
	struct rlimit limit = {};

	if (call_is_filtered())
		return error__set(
			err,
			"a seccomp filter blocks perf_event_open, as containers do by default.\n"
			"Allow that call (Docker: --cap-add PERFMON), or watch from outside the container with -p.");
	switch (number) {
	case EACCES:
	case EPERM:
		return explain_denial(&request->event->attr, tid, err);
	case ENOSYS:
		return error__set(err,
				  "this kernel has no perf events.\nIt needs CONFIG_PERF_EVENTS.");
	case EMFILE:
		getrlimit(RLIMIT_NOFILE, &limit);
		return error__set(
			err,
			"each event takes a descriptor for each thread and CPU, and the limit is %llu.\n"
			"Raise it (ulimit -Hn), or watch fewer events or threads.",
			(u64)limit.rlim_cur);
	case ENOSPC:
		return error__set(
			err,
			"the CPU has no register left for it.\nAsk for fewer breakpoints; x86 has four.");
	case EOVERFLOW:
		return error__set(
			err,
			"%u frames are more than kernel.perf_event_max_stack.\nAsk for at most %lld, or raise it.",
			request->event->attr.sample_max_stack,
			read_sysctl(SYSCTL_DIR "perf_event_max_stack", PERF_MAX_STACK_DEPTH));
	case EBUSY:
		return error__set(
			err, "something else has its PMU to itself.\nStop the other profiler.");
	case ENOENT:
	case EINVAL:
	case EOPNOTSUPP:
		return explain_settings(request, tid, number, err);
	default:
		return error__set(err, "%s.", strerror(number));
	}
}

int refusal__explain(const struct event_request *request, s32 tid, int number, struct error *err)
{
	explain(request, tid, number, err);
	err->number = number;
	return error__context(err, "cannot open %s", request->event->name);
}
