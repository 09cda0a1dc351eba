// SPDX-License-Identifier: GPL-2.0-only
#include "capture/open/fallbacks.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/open/descriptor.h"

/* The trial that finds a PMU which counts but never interrupts. */
#define TRIAL_PERIOD 50000
#define TRIAL_SPINS 20000

/* An emulator on a busy host is late with its interrupts. Only a PMU without any takes this long. */
#define TRIAL_NS (NSEC_PER_SEC / 2)

#define PAGE_SIZES (PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)

struct attempt {
	struct event_request *request;
	struct perf_event_attr *attr;
	bool has_flipped_guest; /* at this precision */
};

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
		.exclude_guest = 1,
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

static bool leave_out_kernel(struct attempt *attempt)
{
	struct perf_event_attr *attr = attempt->attr;

	if (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv)
		return false;
	attr->exclude_kernel = attr->exclude_hv = 1;
	attempt->request->made_user_only = true;
	return true;
}

static bool leave_out_kernel_frames(struct attempt *attempt)
{
	struct perf_event_attr *attr = attempt->attr;

	if (!attr->exclude_kernel || !(attr->sample_type & PERF_SAMPLE_CALLCHAIN) ||
	    attr->exclude_callchain_kernel)
		return false;
	attr->exclude_callchain_kernel = 1;
	return true;
}

static bool lacks_fields(const struct perf_event_attr *attr, u64 fields)
{
	return attr->sample_type & fields &&
	       !descriptor__kernel_takes((struct perf_event_attr){ .sample_type = fields });
}

static bool drop_lost_count(struct attempt *attempt)
{
	if (!(attempt->attr->read_format & PERF_FORMAT_LOST) ||
	    descriptor__kernel_takes((struct perf_event_attr){ .read_format = PERF_FORMAT_LOST }))
		return false;
	attempt->attr->read_format &= ~(u64)PERF_FORMAT_LOST;
	return true;
}

static bool drop_build_ids(struct attempt *attempt)
{
	if (!(attr__flags(attempt->attr) & ATTR_BUILD_ID) || descriptor__knows_flag(ATTR_BUILD_ID))
		return false;
	attr__change_flag(attempt->attr, ATTR_BUILD_ID, false);
	return true;
}

static bool use_plain_weight(struct attempt *attempt)
{
	if (!lacks_fields(attempt->attr, PERF_SAMPLE_WEIGHT_STRUCT))
		return false;
	attempt->attr->sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
	return true;
}

static bool drop_page_sizes(struct attempt *attempt)
{
	if (!lacks_fields(attempt->attr, PAGE_SIZES))
		return false;
	attempt->attr->sample_type &= ~(u64)PAGE_SIZES;
	attempt->request->lacks_page_sizes = true;
	return true;
}

/* Only `faults` adds this field unasked, and only to tracepoints. */
static bool drop_cgroup(struct attempt *attempt)
{
	if (attempt->attr->type != PERF_TYPE_TRACEPOINT ||
	    !lacks_fields(attempt->attr, PERF_SAMPLE_CGROUP))
		return false;
	attempt->attr->sample_type &= ~(u64)PERF_SAMPLE_CGROUP;
	return true;
}

/* AMD's precise events and many other PMUs can exclude nothing, while Apple's must exclude guests. */
static bool flip_guest(struct attempt *attempt)
{
	struct perf_event_attr *attr = attempt->attr;

	if (attempt->has_flipped_guest || attempt->request->chose_guest ||
	    attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT)
		return false;
	attr->exclude_guest ^= 1;
	attempt->has_flipped_guest = true;
	return true;
}

static void restore_guest(struct attempt *attempt)
{
	attempt->attr->exclude_guest ^= attempt->has_flipped_guest;
	attempt->has_flipped_guest = false;
}

static bool lower_precision(struct attempt *attempt)
{
	if (!attempt->request->most_precise || !attempt->attr->precise_ip)
		return false;
	restore_guest(attempt);
	attempt->attr->precise_ip--;
	return true;
}

static bool use_cpu_clock(struct attempt *attempt)
{
	struct event_request *request = attempt->request;
	struct event *event = request->event;
	char *name __autofree = NULL;

	if (!request->or_cpu_clock || event->attr.type == PERF_TYPE_SOFTWARE)
		return false;
	restore_guest(attempt);
	name = xasprintf("cpu-clock%s", strchrnul(event->name, ':'));
	event__rename(event, name);
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CPU_CLOCK;
	event->attr.precise_ip = 0;
	request->made_cpu_clock = true;
	return true;
}

enum refusal {
	DENIED = 1 << 0,
	INVALID = 1 << 1,
	UNABLE = 1 << 2,
	ABSENT = 1 << 3,
};

/*
 * The first that fits the refusal and changes something is taken. EINVAL does not say what was wrong,
 * so a feature of the kernel is given up only if a dummy event shows that the kernel lacks it.
 */
static const struct {
	u32 refusals;
	bool (*apply)(struct attempt *attempt);
} fallbacks[] = {
	{ DENIED, leave_out_kernel },	    { DENIED, leave_out_kernel_frames },
	{ INVALID, drop_lost_count }, /* Linux 6.0 */
	{ INVALID, drop_build_ids }, /* Linux 5.12 */
	{ INVALID, use_plain_weight }, /* Linux 5.12 */
	{ INVALID, drop_page_sizes }, /* Linux 5.11 */
	{ INVALID, drop_cgroup }, /* Linux 5.7 */
	{ INVALID | UNABLE, flip_guest },   { INVALID | UNABLE, lower_precision },
	{ UNABLE | ABSENT, use_cpu_clock },
};

static u32 classify(int number)
{
	switch (number) {
	case EACCES:
	case EPERM:
		return DENIED;
	case EINVAL:
		return INVALID;
	case EOPNOTSUPP:
		return UNABLE;
	case ENOENT:
	case ENXIO:
	case ENODEV:
		return ABSENT;
	default:
		return 0;
	}
}

static bool settle_for_less(struct attempt *attempt, u32 refusal)
{
	for (size_t i = 0; i < ARRAY_SIZE(fallbacks); i++) {
		if (fallbacks[i].refusals & refusal && fallbacks[i].apply(attempt))
			return true;
	}
	return false;
}

int fallbacks__open(struct event_request *request, s32 tid, s32 cpu, int group)
{
	struct attempt attempt = { request, &request->event->attr, false };
	int fd, number;

	if (request->or_cpu_clock && never_overflows(attempt.attr))
		use_cpu_clock(&attempt);
	do {
		fd = descriptor__open(attempt.attr, tid, cpu, group);
		number = errno;
	} while (fd < 0 && settle_for_less(&attempt, classify(number)));
	if (fd < 0)
		restore_guest(&attempt);
	errno = number;
	return fd;
}
