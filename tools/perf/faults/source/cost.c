// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/cost.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/open/descriptor.h"

#define FAULTS 48
#define ROUNDS 3

/* Nobody reads it, so it is mapped read-only, which lets the kernel write over old samples. */
#define RING_SIZE (128 * 1024UL)

struct probe {
	VEC(int) fds;
	void *ring;
	size_t ring_size;
};

static void probe__exit(struct probe *probe)
{
	if (probe->ring != MAP_FAILED)
		munmap(probe->ring, probe->ring_size);
	vec__for_each(&probe->fds, fd)
		file__close(fd);
	vec__exit(&probe->fds);
}

static bool open_on_self(struct probe *probe, const struct event_request *request)
{
	struct perf_event_attr attr = request->event->attr;
	int fd;

	attr.disabled = 0;
	attr.enable_on_exec = 0;
	attr.inherit = 0;
	fd = descriptor__open(&attr, 0, -1, -1);
	vec__push(&probe->fds, fd);
	if (fd < 0 || (request->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, request->filter)))
		return false;
	if (probe->fds.count > 1)
		return !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, probe->fds.items[0]);
	probe->ring = mmap(NULL, probe->ring_size, PROT_READ, MAP_SHARED, fd, 0);
	return probe->ring != MAP_FAILED;
}

/* The quickest round is the one that nothing else disturbed. */
static u64 time_fault(void)
{
	size_t page = getpagesize(), size = FAULTS * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	u64 best = U64_MAX;

	if (memory == MAP_FAILED)
		return 0;
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (int round = 0; round < ROUNDS; round++) {
		u64 start = clock__now(CLOCK_MONOTONIC);

		for (size_t offset = 0; offset < size; offset += page)
			((volatile char *)memory)[offset] = 1;
		best = min_u64(best, clock__now(CLOCK_MONOTONIC) - start);
		madvise(memory, size, MADV_DONTNEED);
	}
	munmap(memory, size);
	return best / FAULTS;
}

u64 fault_cost__measure(const struct requests *opened, const struct live_events *live)
{
	struct probe probe __cleanup(probe__exit) = {
		.ring = MAP_FAILED,
		.ring_size = getpagesize() + RING_SIZE,
	};
	u64 plain = time_fault(), watched;

	vec__for_each(&opened->list, request) {
		bool is_off = live && live_events__origin(live, request->event).part == LIVE_LARGE;

		if (!is_off && !open_on_self(&probe, request))
			return 0;
	}
	watched = time_fault();
	return plain && watched > plain ? watched - plain : 0;
}
