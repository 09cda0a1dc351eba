// SPDX-License-Identifier: GPL-2.0-only
/*
 * Mmap records for mappings that mremap() changes or prctl() names.
 */
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../perf_common/check.h"

#define PAGES 4
#define RING_SIZE (256UL * 1024)

/* The header of the C library has no name for attr.mmap_anon_name. */
#define MMAP_ANON_NAME (1ULL << 62)

struct event {
	int fd;
	struct perf_event_mmap_page *ring;
};

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	char rest[];
};

/* What PERF_RECORD_MMAP2 has between the offset and the name. */
#define MMAP2_EXTRA 32

static size_t page_size(void)
{
	return getpagesize();
}

static struct event watch(bool mmap2, uint64_t more_flags)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = 1,
					.mmap = 1,
					.mmap_data = 1,
					.mmap2 = mmap2 };
	char *flags = (char *)&attr + offsetof(struct perf_event_attr, read_format) + 8;
	struct event event;

	*(uint64_t *)flags |= more_flags;
	event.fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (event.fd < 0 && more_flags)
		fail("the kernel refuses mmap_anon_name");
	must(event.fd);
	event.ring = mmap(NULL, page_size() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			  event.fd, 0);
	check(event.ring != MAP_FAILED);
	return event;
}

static struct event watch_mappings(bool mmap2)
{
	return watch(mmap2, 0);
}

static struct event watch_names(void)
{
	return watch(true, MMAP_ANON_NAME);
}

/* The first call stops the event. */
static const struct perf_event_header *event__next(const struct event *event,
						   const struct perf_event_header *last)
{
	const char *data = (const char *)event->ring + event->ring->data_offset;
	const char *next = last ? (const char *)last + last->size : data;

	if (!last)
		must(ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0));
	check_range(event->ring->data_head, 0, RING_SIZE - 4096);
	return next < data + event->ring->data_head ? (const void *)next : NULL;
}

/* The last record that covers @address, or NULL. */
static const struct mmap_record *find_record(const struct event *event, const char *address)
{
	const struct perf_event_header *header = NULL;
	const struct mmap_record *found = NULL;

	while ((header = event__next(event, header))) {
		const struct mmap_record *record = (const void *)header;

		if (header->type != PERF_RECORD_MMAP && header->type != PERF_RECORD_MMAP2)
			continue;
		if ((uintptr_t)address - record->start < record->size)
			found = record;
	}
	return found;
}

static const struct mmap_record *expect_record(const struct event *event, char *start, size_t pages,
					       const char *name)
{
	const struct mmap_record *record = find_record(event, start);
	const char *got;

	if (!record)
		fail("no mmap record for the changed mapping");
	got = record->rest + (record->header.type == PERF_RECORD_MMAP2 ? MMAP2_EXTRA : 0);
	if (strcmp(got, name) != 0)
		fail("the mapping is called %s, not %s", got, name);
	check_eq(record->start, (uintptr_t)start);
	check_eq(record->size, pages * page_size());
	return record;
}

static char *map_pages(int fd)
{
	char *start = mmap(NULL, PAGES * page_size(), PROT_READ | PROT_WRITE,
			   fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_PRIVATE, fd, 0);

	check(start != MAP_FAILED);
	return start;
}

static void move_pages_to(char *from, size_t pages, char *to)
{
	size_t size = pages * page_size();

	check(mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to);
}

static void name_pages(char *start, size_t pages, const char *name)
{
	if (prctl(PR_SET_VMA, PR_SET_VMA_ANON_NAME, start, pages * page_size(), name))
		skip("needs CONFIG_ANON_VMA_NAME");
}

static void move_is_reported(void)
{
	char *from = map_pages(must(memfd_create("moved", 0))), *to = map_pages(-1);
	struct event old = watch_mappings(false), new = watch_mappings(true);
	const char *name = "/memfd:moved (deleted)";

	move_pages_to(from + page_size(), 2, to);
	check_eq(expect_record(&old, to, 2, name)->header.type, PERF_RECORD_MMAP);
	check_eq(expect_record(&new, to, 2, name)->header.type, PERF_RECORD_MMAP2);
	check_eq(expect_record(&new, to, 2, name)->offset, page_size());
}

static void only_growth_in_place_is_reported(void)
{
	struct event before, after;
	char *start = map_pages(-1);
	size_t page = page_size();

	before = watch_mappings(true);
	after = watch_mappings(true);
	check(mremap(start, PAGES * page, 2 * PAGES * page, 0) == MAP_FAILED);
	check(mremap(start, PAGES * page, PAGES * page, 0) == start);
	check(mremap(start, PAGES * page, page, 0) == start);
	check(!find_record(&before, start));

	check(mremap(start, page, 3 * page, 0) == start);
	expect_record(&after, start, 3, "//anon");
}

static void name_is_reported(void)
{
	char *start = map_pages(-1) + page_size();
	struct event event = watch_names(), unasked = watch_mappings(true);

	name_pages(start, 2, "node pool");
	expect_record(&unasked, start, 2, "//anon");
	expect_record(&event, start, 2, "[anon:node pool]");
	check(!find_record(&event, start - 1));
}

static void names_of_every_length_are_whole(void)
{
	struct event event = watch_names();
	char name[80] = "", wanted[96];
	char *starts[sizeof(name)];

	for (size_t length = 1; length < sizeof(name); length++) {
		name[length - 1] = 'x';
		starts[length] = map_pages(-1);
		name_pages(starts[length], PAGES, name);
	}
	for (size_t length = 1; length < sizeof(name); length++) {
		snprintf(wanted, sizeof(wanted), "[anon:%.*s]", (int)length, name);
		expect_record(&event, starts[length], PAGES, wanted);
	}
}

static void name_follows_a_move_until_it_is_cleared(void)
{
	char *from = map_pages(-1), *to = map_pages(-1);
	struct event moved = watch_names(), cleared = watch_names();

	name_pages(from, PAGES, "cache");
	move_pages_to(from, PAGES, to);
	expect_record(&moved, to, PAGES, "[anon:cache]");
	name_pages(to, PAGES, NULL);
	expect_record(&cleared, to, PAGES, "//anon");
}

static void executable_memory_stays_anon(void)
{
	char *start = map_pages(-1);
	struct event event;

	must(mprotect(start, PAGES * page_size(), PROT_READ | PROT_EXEC));
	event = watch_names();
	name_pages(start, PAGES, "jit");
	expect_record(&event, start, PAGES, "//anon");
}

/* A stack grows with a lock held that reclaim takes, so under lockdep an allocation would warn. */
static void named_stack_grows_without_allocating(void)
{
	size_t page = page_size(), room = 1024 * page;
	struct event event = watch_names();
	char *top = (char *)must(mmap(NULL, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
		    room - page;

	must(munmap(top + page - room, room));
	must(mmap(top, page, PROT_READ | PROT_WRITE,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_FIXED, -1, 0));
	name_pages(top, 1, "fiber");
	*(top - page) = 1;
	expect_record(&event, top - page, 2, "[anon:fiber]");
}

int main(void)
{
	static const struct test tests[] = {
		TEST(move_is_reported),
		TEST(only_growth_in_place_is_reported),
		TEST(name_is_reported),
		TEST(names_of_every_length_are_whole),
		TEST(name_follows_a_move_until_it_is_cleared),
		TEST(executable_memory_stays_anon),
		TEST(named_stack_grows_without_allocating),
	};

	return run_tests(tests, COUNT_OF(tests));
}
