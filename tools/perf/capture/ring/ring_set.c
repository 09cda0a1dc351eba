// SPDX-License-Identifier: GPL-2.0-only
#include "capture/ring/ring_set.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "capture/open/descriptor.h"

/* The smallest holds a record of any size. */
#define SMALLEST_RING (64 * KIB)
#define USUAL_RING (256 * KIB)
#define LARGEST_RING (64 * MIB)
#define LARGEST_TOTAL (256 * MIB)

/* How long a busy machine may keep the reader waiting, as a part of a second. */
#define READS_PER_SECOND 25

#define TIGHT_FACTOR 4

/* For an event that fires as often as the program makes it: a fault storm comes near this. */
#define STORM_RATE 1000000

u64 ring_set__useful_size(const struct perf_event_attr *attr)
{
	bool is_clock =
		attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
	bool is_storm = !is_clock &&
			(attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT);
	u64 rate, size = USUAL_RING, record = 128;

	if (!attr->sample_period)
		return size;
	if (attr->freq)
		rate = attr->sample_freq;
	else
		rate = (is_storm ? STORM_RATE : NSEC_PER_SEC) / attr->sample_period;
	if (attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK))
		record += 256;
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		record += attr->sample_stack_user;
	while (size < LARGEST_RING && size < min_u64(rate, STORM_RATE) * record / READS_PER_SECOND)
		size *= 2;
	return size;
}

bool ring_set__is_tight(const struct ring_set *set, const struct lane_ring *ring)
{
	const struct event *event = ring->ring.stack_layout;
	u64 useful = event ? ring_set__useful_size(&event->attr) : set->useful_sizes[ring->lane];

	return ring->cpu >= 0 && TIGHT_FACTOR * ring->ring.size < useful;
}

static bool may_lock_anything(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {};
	s64 paranoid;

	if (!file__read_number("/proc/sys/kernel/perf_event_paranoid", &paranoid) && paranoid < 0)
		return true;
	return !syscall(SYS_capget, &header, data) &&
	       data[CAP_TO_INDEX(CAP_IPC_LOCK)].effective & CAP_TO_MASK(CAP_IPC_LOCK);
}

static u64 useful_total(void)
{
	return min_u64(LARGEST_TOTAL, (u64)sysconf(_SC_PHYS_PAGES) * getpagesize() / 16);
}

static u64 lock_limit(void)
{
	struct rlimit limit;

	return may_lock_anything() || getrlimit(RLIMIT_MEMLOCK, &limit) ? U64_MAX : limit.rlim_cur;
}

u64 ring_set__wanted_limit(void)
{
	return lock_limit() < useful_total() ? useful_total() : 0;
}

/* The kernel grants each user some memory for each CPU, and charges the rest to RLIMIT_MEMLOCK. */
static u64 lockable_bytes(void)
{
	s64 granted_kb;

	if (file__read_number("/proc/sys/kernel/perf_event_mlock_kb", &granted_kb))
		granted_kb = 0;
	return min_u64(lock_limit(), useful_total()) +
	       granted_kb * KIB * sysconf(_SC_NPROCESSORS_ONLN);
}

/* Halves the ring that is largest for its lane; the less important of equals. False if none can. */
static bool shrink(struct ring_set *set)
{
	static const u64 for_samples_first[LANES] = {
		[LANE_SIDEBAND] = 4, [LANE_SAMPLES] = 1, [LANE_FAIR_STACKS] = 4, [LANE_STACKS] = 2
	};
	u64 *largest = NULL, most = 0;

	for (int lane = 0; lane < LANES; lane++) {
		u64 size =
			set->sizes[lane] * (set->useful_sizes[lane] ? for_samples_first[lane] : 1);

		if (size >= most && set->sizes[lane] > max_u64(SMALLEST_RING, getpagesize())) {
			largest = &set->sizes[lane];
			most = size;
		}
	}
	if (largest)
		*largest /= 2;
	return largest;
}

static u64 bytes_per_cpu(const struct ring_set *set)
{
	u64 bytes = 0;

	for (int lane = 0; lane < LANES; lane++)
		bytes += set->sizes[lane] ? set->sizes[lane] + getpagesize() : 0;
	if (set->aux_type)
		bytes += set->aux_size ?: set->sizes[LANE_SAMPLES];
	return bytes;
}

void ring_set__fit(struct ring_set *set, size_t cpus)
{
	u64 lockable = lockable_bytes();

	while (bytes_per_cpu(set) * cpus > lockable && shrink(set))
		;
}

static bool needs_aux(const struct ring_set *set, const struct counter *counter)
{
	return set->aux_type && counter->event->attr.type == set->aux_type;
}

void ring_set__add(struct ring_set *set, enum lane lane, const struct counter *counter)
{
	struct lane_ring *found = NULL;

	vec__for_each(&set->list, ring) {
		if (ring->lane == lane && ring->cpu == counter->cpu)
			found = ring;
	}
	if (!found) {
		found = vec__add(&set->list);
		found->lane = lane;
		found->cpu = counter->cpu;
	}
	vec__push(&found->writers, counter);

	/* The first writer is the one that is mapped, and only a tracer can make an AUX area. */
	if (needs_aux(set, counter)) {
		*vec__last(&found->writers) = found->writers.items[0];
		found->writers.items[0] = counter;
	}
}

struct ring_contents lane_ring__empty(struct lane_ring *ring, enum ring_keeping keeping)
{
	struct ring_contents contents;

	if (!ring->aux.data)
		return ring__empty(&ring->ring, keeping);
	contents = aux_area__empty(&ring->aux, &ring->ring, keeping);
	vec__for_each(&ring->writers, writer) {
		if (ring->aux.stalled && (*writer)->event == ring->writers.items[0]->event)
			ioctl((*writer)->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
	return contents;
}

static void unmap_all(struct ring_set *set)
{
	vec__for_each(&set->list, ring) {
		aux_area__unmap(&ring->aux);
		ring__unmap(&ring->ring);
		if (ring->owner > 0)
			close(ring->owner);
		ring->owner = 0;
	}
}

/*
 * Returns the descriptor to map. A ring takes its watermark from that event, whose attr can no longer
 * change. So a ring that has had to shrink since the events were opened needs an event of its own.
 */
static int open_owner(const struct ring_set *set, struct lane_ring *ring)
{
	const struct counter *first = ring->writers.items[0];
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.watermark = 1,
		.wakeup_watermark = ring__watermark(set->sizes[ring->lane]),
		.use_clockid = first->event->attr.use_clockid,
		.clockid = first->event->attr.clockid,
	};
	int fd;

	if (first->event->attr.wakeup_watermark <= attr.wakeup_watermark || needs_aux(set, first))
		return first->fd;
	fd = descriptor__open(&attr, 0, ring->cpu, -1);
	ring->owner = fd > 0 ? fd : 0;
	return ring->owner ?: first->fd;
}

/* Gives 0 or the errno. */
static int map_all(struct ring_set *set)
{
	vec__for_each(&set->list, ring) {
		const struct counter *first = ring->writers.items[0];
		u64 size = set->sizes[ring->lane];

		if (ring__map(&ring->ring, open_owner(set, ring), size) ||
		    (needs_aux(set, first) &&
		     aux_area__map(&ring->aux, &ring->ring, first->fd, set->aux_size ?: size,
				   set->overwrites_aux))) {
			int number = errno;

			unmap_all(set);
			return number;
		}
	}
	return 0;
}

static const struct event *find_stack_layout(const struct lane_ring *ring)
{
	const struct event *model = NULL;

	vec__for_each(&ring->writers, writer) {
		const struct perf_event_attr *attr = &(*writer)->event->attr;

		if (!attr->sample_period)
			continue;
		model = model ?: (*writer)->event;
		if (!(attr->sample_type & PERF_SAMPLE_STACK_USER) ||
		    attr->sample_type != model->attr.sample_type ||
		    attr->read_format != model->attr.read_format ||
		    attr->branch_sample_type != model->attr.branch_sample_type ||
		    attr->sample_regs_user != model->attr.sample_regs_user ||
		    attr->sample_regs_intr != model->attr.sample_regs_intr)
			return NULL;
	}
	return model;
}

int ring_set__map(struct ring_set *set, bool exact, struct error *err)
{
	int number;

	/* The user's other sessions may have taken some of what the limits allow. */
	while ((number = map_all(set))) {
		if ((number == EPERM || number == ENOMEM) && !exact && shrink(set))
			continue;
		error__fill(err, STATUS_ERROR, number,
			    "cannot map %llu KiB of buffers for each CPU",
			    bytes_per_cpu(set) / KIB);
		return error__remedy(
			err,
			"Ask for fewer pages with -m, or raise `ulimit -l` or kernel.perf_event_mlock_kb.");
	}
	vec__for_each(&set->list, ring) {
		ring->ring.stack_layout = find_stack_layout(ring);
		for (size_t i = !ring->owner; i < ring->writers.count; i++) {
			if (ioctl(ring->writers.items[i]->fd, PERF_EVENT_IOC_SET_OUTPUT,
				  ring->owner ?: ring->writers.items[0]->fd))
				return error__system(err, errno, "cannot share a buffer with %s",
						     ring->writers.items[i]->event->name);
		}
	}
	return 0;
}

void ring_set__exit(struct ring_set *set)
{
	unmap_all(set);
	vec__for_each(&set->list, ring)
		vec__exit(&ring->writers);
	vec__exit(&set->list);
}
