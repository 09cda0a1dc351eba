// SPDX-License-Identifier: GPL-2.0-only
#include "capture/open/descriptor.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/open/refusal.h"

/* The trial that finds a PMU which counts but never interrupts. */
#define TRIAL_PERIOD 50000
#define TRIAL_SPINS 20000

/* An emulator on a busy host is late with its interrupts. Only a PMU without any takes this long. */
#define TRIAL_NS (NSEC_PER_SEC / 2)

int descriptor__open(struct perf_event_attr *attr, s32 tid, s32 cpu, int group)
{
	attr->size = sizeof(*attr);
	if (tid < -1)
		return syscall(SYS_perf_event_open, attr, CGROUP_TID(tid), cpu, group,
			       PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
	return syscall(SYS_perf_event_open, attr, tid, cpu, group, PERF_FLAG_FD_CLOEXEC);
}

bool descriptor__knows_flag(u64 flag)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};
	int fd;

	attr__set_flag(&attr, flag);
	fd = descriptor__open(&attr, 0, -1, -1);
	return fd >= 0 && !close(fd);
}

static bool counts_without_sampling(int fd, const struct perf_event_mmap_page *control)
{
	u64 start = clock__now(CLOCK_THREAD_CPUTIME_ID), count;

	do {
		for (volatile int spin = 0; spin < TRIAL_SPINS; spin++)
			;
		if (read(fd, &count, sizeof(count)) != sizeof(count) || !count ||
		    __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE))
			return false;
	} while (clock__now(CLOCK_THREAD_CPUTIME_ID) - start < TRIAL_NS);
	return true;
}

/*
 * Returns true if a hardware event of this kind opens and counts, and yet gives no sample. QEMU's
 * PMU for ppc64 is like that.
 */
static bool never_overflows(const struct perf_event_attr *kind)
{
	struct perf_event_attr attr = {
		.type = kind->type,
		.config = kind->config,
		.sample_period = TRIAL_PERIOD,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd __autoclose =
		kind->type == PERF_TYPE_HARDWARE ? descriptor__open(&attr, 0, -1, -1) : -1;
	size_t size = 2 * (size_t)getpagesize();
	void *ring;
	bool never;

	if (fd < 0)
		return false;
	ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return false;
	never = counts_without_sampling(fd, ring);
	munmap(ring, size);
	return never;
}

static bool drop_privilege(struct event_request *request)
{
	struct perf_event_attr *attr = &request->event->attr;

	if (!attr->exclude_user && !attr->exclude_kernel && !attr->exclude_hv) {
		attr->exclude_kernel = attr->exclude_hv = 1;
		request->made_user_only = true;
		return true;
	}
	if (attr->exclude_kernel && attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
	    !attr->exclude_callchain_kernel) {
		attr->exclude_callchain_kernel = 1;
		return true;
	}
	return false;
}

/* The newest first, so that a kernel keeps all that it knows. */
static bool drop_feature(struct perf_event_attr *attr)
{
	const u64 page_sizes = PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE;

	if (attr->read_format & PERF_FORMAT_LOST)
		attr->read_format &= ~PERF_FORMAT_LOST;
	else if (attr->build_id)
		attr->build_id = 0;
	else if (attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
		attr->sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
	else if (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_CGROUP)
		attr->sample_type &= ~(u64)PERF_SAMPLE_CGROUP;
	else if (attr->sample_type & page_sizes)
		attr->sample_type &= ~page_sizes;
	else
		return false;
	return true;
}

static bool use_cpu_clock(struct event_request *request)
{
	struct event *event = request->event;
	char *name __autofree = NULL;

	if (!request->or_cpu_clock || event->attr.type == PERF_TYPE_SOFTWARE)
		return false;
	name = xasprintf("cpu-clock%s", strchrnul(event->name, ':'));
	event__rename(event, name);
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CPU_CLOCK;
	event->attr.precise_ip = 0;
	request->made_cpu_clock = true;
	return true;
}

/* Changes the attr so that it may avoid errno @number. False if nothing is left to give up. */
static bool settle_for_less(struct event_request *request, int number)
{
	struct perf_event_attr *attr = &request->event->attr;

	if (number == EACCES || number == EPERM)
		return drop_privilege(request);
	if (number != EINVAL && number != EOPNOTSUPP)
		return refusal__is_unsupported(request, number) && use_cpu_clock(request);
	if (request->most_precise && attr->precise_ip) {
		attr->precise_ip--;
		return true;
	}
	/* Some PMUs can exclude nothing, and leaving out guests is only a default. */
	if (attr->exclude_guest && attr->type >= PERF_TYPE_MAX) {
		attr->exclude_guest = 0;
		return true;
	}
	return number == EINVAL ? drop_feature(attr) : use_cpu_clock(request);
}

int descriptor__negotiate(struct event_request *request, s32 tid, s32 cpu, int group)
{
	int fd;

	if (request->or_cpu_clock && never_overflows(&request->event->attr))
		use_cpu_clock(request);
	do {
		fd = descriptor__open(&request->event->attr, tid, cpu, group);
	} while (fd < 0 && settle_for_less(request, errno));
	return fd;
}
