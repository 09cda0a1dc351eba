// SPDX-License-Identifier: GPL-2.0-only
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "support.h"
#include "watch.h"

/* Small, so that rings wrap and overflow. */
#define RING_PAGES 2

int open_in_group(struct perf_event_attr attr, pid_t pid, int cpu, int leader)
{
	return syscall(SYS_perf_event_open, &attr, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

struct perf_event_attr counter_attr(const char *name)
{
	struct perf_event_attr attr = tracepoint_attr(name);

	ask_for_markers(&attr, false);
	attr.sample_period = 0;
	attr.sample_type = 0;
	return attr;
}

int count_in_family(const char *tracepoint, pid_t root)
{
	struct perf_event_attr attr = counter_attr(tracepoint);

	attr.inherit = 1;
	return must(open_in_group(attr, root, -1, -1));
}

int count_where(const char *tracepoint, pid_t root, const char *field, size_t value)
{
	int counter = count_in_family(tracepoint, root);
	char filter[32];

	snprintf(filter, sizeof(filter), "%s == %zu", field, value);
	must(ioctl(counter, PERF_EVENT_IOC_SET_FILTER, filter));
	return counter;
}

uint64_t read_count(int fd)
{
	uint64_t count;

	check_eq(read(fd, &count, sizeof(count)), sizeof(count));
	return count;
}

static void *map_pages(int fd, size_t count, off_t offset)
{
	return (void *)must(
		mmap(NULL, count * page_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset));
}

struct watch watch__open(struct perf_event_attr attr, pid_t pid, int cpu, bool aux)
{
	struct watch watch = { .fd = open_in_group(attr, pid, cpu, -1) };

	if (watch.fd < 0 && errno != (pid < 0 ? ENODEV : ESRCH))
		fail("cannot open %u:%llu on task %d and CPU %d: %s", attr.type,
		     (unsigned long long)attr.config, pid, cpu, strerror(errno));
	if (watch.fd < 0 || !attr.sample_period)
		return watch;

	watch.ring = map_pages(watch.fd, 1 + RING_PAGES, 0);
	if (aux) {
		watch.ring->aux_offset = (1 + RING_PAGES) * page_size();
		watch.ring->aux_size = RING_PAGES * page_size();
		watch.aux = map_pages(watch.fd, RING_PAGES, watch.ring->aux_offset);
	}
	return watch;
}

bool watch__control(const struct watch *watch, unsigned long request, const void *argument)
{
	return watch->fd >= 0 && !must(ioctl(watch->fd, request, argument));
}

void watch__drain(const struct watch *watch, struct board *board)
{
	struct perf_event_mmap_page *ring = watch->ring;
	uint64_t head, tail;

	if (!ring)
		return;
	head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	for (tail = ring->data_tail; tail < head; board__add(board, RECORDS, 1)) {
		const struct perf_event_header *header =
			(void *)((char *)ring + ring->data_offset + tail % ring->data_size);

		check_range(header->type, PERF_RECORD_MMAP, PERF_RECORD_MAX - 1);
		check_range(header->size, sizeof(*header), head - tail);
		check_eq(header->size % sizeof(uint64_t), 0);
		tail += header->size;
	}
	__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
	ring->aux_tail = __atomic_load_n(&ring->aux_head, __ATOMIC_ACQUIRE);
}

/* The event lasts until the last of its descriptor and its mappings, whichever that is. */
void watch__close(const struct watch *watch, struct board *board)
{
	bool descriptor_first = one_in(2);

	if (watch->fd < 0)
		return;
	watch__drain(watch, board);
	if (descriptor_first)
		must(close(watch->fd));
	if (watch->aux)
		must(munmap(watch->aux, RING_PAGES * page_size()));
	if (watch->ring)
		must(munmap(watch->ring, (1 + RING_PAGES) * page_size()));
	if (!descriptor_first)
		must(close(watch->fd));
	board__add(board, OPENS, 1);
}
