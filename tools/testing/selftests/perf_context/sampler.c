// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "sampler.h"

#define RING_SIZE (256 << 10)

#ifdef __BIG_ENDIAN__
#define LAST_BIT 0x01
#else
#define LAST_BIT 0x80
#endif

_Static_assert(PERF_CONTEXT_NMI == 0x8765432112345001, "ABI");
_Static_assert(PERF_CONTEXT_HARDIRQ == 0x8765432112345002, "ABI");
_Static_assert(PERF_CONTEXT_SOFTIRQ == 0x8765432112345003, "ABI");
_Static_assert(PERF_CONTEXT_GUEST_NMI == 0x8765432112345004, "ABI");
_Static_assert(PERF_CONTEXT_GUEST_HARDIRQ == 0x8765432112345005, "ABI");
_Static_assert(PERF_CONTEXT_GUEST_SOFTIRQ == 0x8765432112345006, "ABI");

void write_file(const char *path, const char *text)
{
	int fd = must(open(path, O_WRONLY));

	must(write(fd, text, strlen(text)));
	close(fd);
}

long read_number(const char *path)
{
	int fd = must(open(path, O_RDONLY));
	char text[32] = {};

	must(read(fd, text, sizeof(text) - 1));
	close(fd);
	return strtol(text, NULL, 10);
}

/* callchain_contexts is the last of the flags, which follow read_format. */
void ask_for_markers(struct perf_event_attr *attr, bool on)
{
	unsigned char *last =
		(unsigned char *)attr + offsetof(struct perf_event_attr, read_format) + 15;

	*last = on ? LAST_BIT : 0;
}

struct perf_event_attr software_attr(uint64_t config, uint64_t period)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN,
		.sample_max_stack = MAX_FRAMES,
	};

	ask_for_markers(&attr, true);
	return attr;
}

struct perf_event_attr tracepoint_attr(const char *name)
{
	struct perf_event_attr attr;
	char path[128];

	if (geteuid())
		skip("needs root");
	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	attr = software_attr(read_number(path), 1);
	attr.type = PERF_TYPE_TRACEPOINT;
	return attr;
}

static void require_markers(void)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY, 0);
	int fd;

	if (geteuid())
		skip("needs root");
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (fd < 0)
		fail("the kernel refuses callchain_contexts: %s", strerror(errno));
	close(fd);
}

struct sampler sampler__open(struct perf_event_attr attr, pid_t pid, int cpu)
{
	struct sampler sampler;

	require_markers();
	attr.disabled = 1;
	sampler.fd = must(syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0));
	sampler.ring = mmap(NULL, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			    sampler.fd, 0);
	check(sampler.ring != MAP_FAILED);
	return sampler;
}

void sampler__enable(const struct sampler *sampler, bool on)
{
	must(ioctl(sampler->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0));
}

void sampler__close(struct sampler *sampler)
{
	munmap(sampler->ring, getpagesize() + RING_SIZE);
	close(sampler->fd);
}

static void copy_from_ring(const struct perf_event_mmap_page *ring, void *to, size_t size)
{
	const char *data = (const char *)ring + ring->data_offset;
	size_t start = ring->data_tail % RING_SIZE;
	size_t first = size < RING_SIZE - start ? size : RING_SIZE - start;

	memcpy(to, data + start, first);
	memcpy((char *)to + first, data, size - first);
}

bool sampler__next(const struct sampler *sampler, struct chain *chain)
{
	struct perf_event_mmap_page *ring = sampler->ring;

	while (ring->data_tail != __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
		copy_from_ring(ring, chain, sizeof(chain->header));
		check_range(chain->header.size, sizeof(chain->header), sizeof(*chain));
		copy_from_ring(ring, chain, chain->header.size);
		__atomic_store_n(&ring->data_tail, ring->data_tail + chain->header.size,
				 __ATOMIC_RELEASE);
		if (chain->header.type == PERF_RECORD_SAMPLE)
			return true;
	}
	return false;
}

bool is_new_marker(uint64_t word)
{
	return word - PERF_CONTEXT_BASE < PERF_CONTEXT_RESERVED;
}

bool is_marker(uint64_t word)
{
	return word >= PERF_CONTEXT_MAX || is_new_marker(word);
}

size_t chain__count(const struct chain *chain, bool (*is_wanted)(uint64_t word))
{
	size_t count = 0;

	for (size_t i = 0; i < chain->length; i++)
		count += is_wanted(chain->word[i]);
	return count;
}

void chain__fail(const struct chain *chain, const char *reason)
{
	for (size_t i = 0; i < chain->length; i++)
		fprintf(stderr, "#   %llx\n", (unsigned long long)chain->word[i]);
	fail("%s", reason);
}

bool is_patient(void)
{
	static time_t start;

	start = start ?: time(NULL);
	return time(NULL) - start < PATIENCE_SECONDS;
}
