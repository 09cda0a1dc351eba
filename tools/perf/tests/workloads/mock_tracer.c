// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded, this stands in for the drivers of Intel PT and CoreSight. The tracer of CPU N writes
 * the file cpuN.trace to its AUX area and cpuN.records to its ring, and the filter that it is
 * given goes to ./filter. The last word of each record becomes the event's identifier.
 *
 * For snapshots, TRACER_STEP says how many bytes it writes each time that it is switched on.
 */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_FDS 4096

/* These are the types in tracer_pmus.py. */
#define INTEL_PT 22
#define CORESIGHT 23

struct tracer {
	unsigned int type;
	int cpu;
	bool is_on, overwrites;
	struct perf_event_mmap_page *control;
	unsigned char *area;
	FILE *trace;
	size_t written;
};

static struct tracer tracers[MOST_FDS];

int ioctl(int fd, unsigned long request, void *argument);

static struct tracer *tracer_of(int fd)
{
	return fd >= 0 && fd < MOST_FDS && tracers[fd].type ? &tracers[fd] : NULL;
}

static FILE *open_input(const struct tracer *tracer, const char *suffix)
{
	char name[64];

	snprintf(name, sizeof(name), "cpu%d.%s", tracer->cpu, suffix);
	return fopen(name, "re");
}

static void write_trace(struct tracer *tracer)
{
	const char *step = getenv("TRACER_STEP");
	size_t size = tracer->control->aux_size, left = step ? strtoul(step, NULL, 10) : size;

	if (!size)
		abort();
	tracer->is_on = true;
	for (int byte; tracer->trace && left && (byte = getc(tracer->trace)) != EOF; left--)
		tracer->area[tracer->written++ % size] = byte;
	tracer->control->aux_head = tracer->overwrites && tracer->type == INTEL_PT ?
					    tracer->written % size :
					    tracer->written;
}

static void write_records(struct tracer *tracer, int fd)
{
	char *ring = (char *)tracer->control + getpagesize();
	FILE *file = open_input(tracer, "records");
	size_t size = file ? fread(ring, 1, tracer->control->data_size, file) : 0;

	for (size_t at = 0; at < size;) {
		at += ((struct perf_event_header *)(ring + at))->size;
		ioctl(fd, PERF_EVENT_IOC_ID, ring + at - sizeof(__u64));
	}
	tracer->control->data_head = size;
	if (file)
		fclose(file);
}

long syscall(long number, ...)
{
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"), words[6], fd;
	struct perf_event_attr attr;
	unsigned int type;
	va_list arguments;

	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number != SYS_perf_event_open || !words[0])
		return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
	attr = *(struct perf_event_attr *)words[0];
	type = attr.type == INTEL_PT || attr.type == CORESIGHT ? attr.type : 0;
	if (type) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_DUMMY;
	}
	fd = real(number, &attr, words[1], words[2], words[3], words[4]);
	if (fd >= 0 && fd < MOST_FDS)
		tracers[fd] = (struct tracer){ .type = type, .cpu = (int)words[2] };
	return fd;
}

int ioctl(int fd, unsigned long request, void *argument)
{
	struct tracer *tracer = tracer_of(fd);

	if (tracer && request == PERF_EVENT_IOC_SET_FILTER) {
		FILE *log = fopen("filter", "we");

		fputs(argument, log);
		return fclose(log);
	}
	if (tracer && request == PERF_EVENT_IOC_DISABLE)
		tracer->is_on = false;
	if (tracer && request == PERF_EVENT_IOC_ENABLE && tracer->overwrites && !tracer->is_on)
		write_trace(tracer);
	return (int)syscall(SYS_ioctl, fd, request, argument, 0, 0, 0);
}

void *mmap64(void *address, size_t size, int prot, int flags, int fd, off64_t offset)
{
	void *(*real)(void *, size_t, int, int, int, off64_t) =
		(void *(*)(void *, size_t, int, int, int, off64_t))dlsym(RTLD_NEXT, "mmap64");
	struct tracer *tracer = tracer_of(fd);
	void *memory;

	if (!tracer || flags & MAP_ANONYMOUS)
		return real(address, size, prot, flags, fd, offset);
	memory = real(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (offset) {
		tracer->area = memory;
		tracer->overwrites = !(prot & PROT_WRITE);
		tracer->trace = open_input(tracer, "trace");
		write_trace(tracer);
		write_records(tracer, fd);
		return memory;
	}
	/* Other events can be sent to this one only while it has a ring of the kernel's. */
	real(NULL, 2UL * getpagesize(), prot, flags, fd, 0);
	tracer->control = memory;
	*tracer->control = (struct perf_event_mmap_page){ .cap_user_time_zero = 1,
							  .time_shift = 10,
							  .time_mult = 512,
							  .time_zero = 1000,
							  .data_offset = getpagesize(),
							  .data_size = size - getpagesize() };
	return memory;
}
