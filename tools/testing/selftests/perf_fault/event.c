// SPDX-License-Identifier: GPL-2.0-only
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "event.h"

/* No test fills a ring, so records never wrap. */
#define RING_SIZE (256 << 10)
#define MAX_SAMPLES 4096
#define NOBODY 65534

static long read_number(const char *path)
{
	FILE *file = fopen(path, "r");
	char text[32];

	if (!file)
		fail("cannot open %s: %s", path, strerror(errno));
	check(fgets(text, sizeof(text), file));
	fclose(file);
	return strtol(text, NULL, 10);
}

static struct perf_event_attr make_attr(uint32_t type, uint64_t config, uint64_t sample_type)
{
	return (struct perf_event_attr){
		.type = type,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.sample_period = sample_type ? 1 : 0,
		.sample_type = sample_type,
		.sample_max_stack = MAX_CHAIN - PERF_MAX_CONTEXTS_PER_STACK,
		.exclude_kernel = geteuid() != 0,
		.exclude_callchain_kernel = geteuid() != 0,
	};
}

struct perf_event_attr fault_attr(const char *name, uint64_t sample_type)
{
	char path[128];

	snprintf(path, sizeof(path), PERF_FAULT_SYSFS_DIR "/%s", name);
	return make_attr(PERF_TYPE_TRACEPOINT, read_number(path), sample_type);
}

struct perf_event_attr tracepoint_attr(const char *system, const char *name, uint64_t sample_type)
{
	char path[128];

	snprintf(path, sizeof(path), TRACEFS "/events/%s/%s/id", system, name);
	return make_attr(PERF_TYPE_TRACEPOINT, read_number(path), sample_type);
}

struct perf_event_attr tracefs_attr(const char *name, uint64_t sample_type)
{
	return tracepoint_attr("exceptions", name, sample_type);
}

struct perf_event_attr software_attr(uint64_t config, uint64_t sample_type)
{
	return make_attr(PERF_TYPE_SOFTWARE, config, sample_type);
}

int open_attr(struct perf_event_attr attr, pid_t pid, int cpu)
{
	return syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
}

struct event event__open_on(struct perf_event_attr attr, pid_t pid, int cpu)
{
	struct event event = { .fd = must(open_attr(attr, pid, cpu)),
			       .sample_type = attr.sample_type };

	if (attr.sample_type) {
		event.ring = mmap(NULL, page_size() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
				  event.fd, 0);
		check(event.ring != MAP_FAILED);
	}
	return event;
}

struct event event__open(struct perf_event_attr attr)
{
	return event__open_on(attr, 0, -1);
}

/* The event starts disabled, so that nothing gets into its ring before the filter is set. */
struct event event__open_filtered(struct perf_event_attr attr, pid_t pid, int cpu,
				  const char *filter)
{
	struct event event;

	attr.disabled = 1;
	event = event__open_on(attr, pid, cpu);
	must(ioctl(event.fd, PERF_EVENT_IOC_SET_FILTER, filter));
	must(ioctl(event.fd, PERF_EVENT_IOC_ENABLE, 0));
	return event;
}

uint64_t event__id(const struct event *event)
{
	uint64_t id;

	must(ioctl(event->fd, PERF_EVENT_IOC_ID, &id));
	return id;
}

uint64_t event__count(const struct event *event)
{
	uint64_t count;

	must(ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0));
	check_eq(read(event->fd, &count, sizeof(count)), sizeof(count));
	return count;
}

const struct perf_event_header *event__next(const struct event *event, const void *previous)
{
	const struct perf_event_header *last = previous;
	const char *data, *next;
	uint64_t head;

	if (!last)
		must(ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0));
	check(event->ring);
	head = __atomic_load_n(&event->ring->data_head, __ATOMIC_ACQUIRE);
	check_range(head, 0, RING_SIZE - 4096);

	data = (const char *)event->ring + event->ring->data_offset;
	next = last ? (const char *)last + last->size : data;
	return next < data + head ? (const void *)next : NULL;
}

static struct sample decode(const struct perf_event_header *header, uint64_t type)
{
	struct sample sample = { .mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK };
	const uint64_t *word = (const void *)(header + 1);

	if (type & PERF_SAMPLE_IP)
		sample.ip = *word++;
	if (type & PERF_SAMPLE_TID)
		sample.tid = ((const uint32_t *)word++)[1];
	if (type & PERF_SAMPLE_ADDR)
		sample.addr = *word++;
	if (type & PERF_SAMPLE_ID)
		sample.id = *word++;
	if (type & PERF_SAMPLE_PERIOD)
		sample.period = *word++;
	if (type & PERF_SAMPLE_CALLCHAIN) {
		sample.depth = *word++;
		check_range(sample.depth, 0, MAX_CHAIN);
		memcpy(sample.chain, word, sample.depth * sizeof(*word));
		word += sample.depth;
	}
	if (type & PERF_SAMPLE_RAW) {
		const uint32_t *raw = (const void *)word;

		sample.raw_size = *raw;
		sample.raw_padding = raw[*raw / sizeof(*raw)];
		memcpy(&sample.raw, raw + 1, *raw < sizeof(sample.raw) ? *raw : sizeof(sample.raw));
		word += (sizeof(*raw) + *raw) / sizeof(*word);
	}
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		sample.weight = *word++;
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		sample.data_page_size = *word++;
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		sample.code_page_size = *word++;

	check_eq((const char *)word - (const char *)header, header->size);
	return sample;
}

struct samples event__samples(const struct event *event, const struct arena *arena)
{
	const struct perf_event_header *header = event__next(event, NULL);
	/* Never freed: a test is a process of its own. */
	struct samples samples = {
		.at = mmap(NULL, MAX_SAMPLES * sizeof(struct sample), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	};

	check(samples.at != MAP_FAILED);
	for (; header; header = event__next(event, header)) {
		struct sample sample;

		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		sample = decode(header, event->sample_type);
		if (arena && !arena__contains(arena, sample.addr ?: sample.raw.address))
			continue;
		check(samples.count < MAX_SAMPLES);
		samples.at[samples.count++] = sample;
	}
	return samples;
}

void require_root(void)
{
	if (geteuid())
		skip("needs root");
}

void drop_privilege(void)
{
	if (read_number("/proc/sys/kernel/perf_event_paranoid") != 2)
		skip("needs kernel.perf_event_paranoid=2");
	if (geteuid())
		return;
	must(setgid(NOBODY));
	must(setuid(NOBODY));
	must(prctl(PR_SET_DUMPABLE, 1));
}
