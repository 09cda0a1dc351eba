// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded, this answers perf_event_open() as another kernel or PMU would. A hardware event that it
 * accepts becomes cpu-clock. MACHINE is a list of these words:
 *
 *   intel     takes any precision
 *   amd       its precise events can exclude nothing, and reach a precision of 2
 *   apple     takes only events that exclude guests, and none that is precise
 *   hybrid    has the PMUs 4 and 10, for CPUs 0 and 1
 *   old-arm   has the PMUs 8 and 9, and no generic events for one PMU, as before Linux 6.6
 *   one-slot  has room for one hardware event in a group
 *   5.15      lacks PERF_FORMAT_LOST
 *   5.10      also lacks build IDs, page sizes and the structured weight
 *   tight     lets no ring over 128 KiB be mapped, as if another session held the memory
 *
 * Each hardware event that it accepts is logged in ./opened, as is each ring in ./rings.
 */
#include <dlfcn.h>
#include <errno.h>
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
#define TIGHT_RING (132 * 1024UL)

static struct {
	bool is_event, has_hardware;
	unsigned int watermark;
} fds[MOST_FDS];

static bool is(const char *word)
{
	const char *machine = getenv("MACHINE");

	return machine && strstr(machine, word);
}

static int kernel_refusal(const struct perf_event_attr *attr)
{
	const unsigned long newer =
		PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_WEIGHT_STRUCT;

	if ((is("5.15") || is("5.10")) && attr->read_format & PERF_FORMAT_LOST)
		return EINVAL;
	return is("5.10") && (attr->build_id || attr->sample_type & newer) ? EINVAL : 0;
}

static int pmu_refusal(const struct perf_event_attr *attr, int cpu, int group)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	unsigned int pmu = is_generic ? attr->config >> 32 : attr->type;

	if (is("old-arm") && is_generic && pmu)
		return ENOENT;
	if ((is("old-arm") || is("apple")) && attr->precise_ip)
		return EOPNOTSUPP;
	if (is("apple") && !attr->exclude_guest)
		return EOPNOTSUPP;
	if (is("hybrid") && cpu >= 0 && (cpu == 1) != (pmu == 10))
		return ENOENT;
	if (is("amd") && attr->precise_ip > 2)
		return EOPNOTSUPP;
	if (is("amd") && attr->precise_ip && attr->exclude_guest)
		return EINVAL;
	return is("one-slot") && group >= 0 && fds[group].has_hardware ? EINVAL : 0;
}

static void log_line(const char *path, const char *format, ...)
{
	FILE *log = fopen(path, "a");
	va_list arguments;

	va_start(arguments, format);
	vfprintf(log, format, arguments);
	va_end(arguments);
	fclose(log);
}

long syscall(long number, ...)
{
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"), words[6], fd;
	struct perf_event_attr attr;
	va_list arguments;
	bool is_hardware;
	int refusal;

	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number != SYS_perf_event_open || !words[0])
		return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
	attr = *(struct perf_event_attr *)words[0];
	is_hardware = attr.type != PERF_TYPE_SOFTWARE && attr.type != PERF_TYPE_TRACEPOINT;
	refusal = kernel_refusal(&attr) ?:
			  is_hardware	? pmu_refusal(&attr, (int)words[2], (int)words[3]) :
					  0;
	if (refusal) {
		errno = refusal;
		return -1;
	}
	if (is_hardware) {
		log_line("opened",
			 "type=%u config=%llx cpu=%d precise=%u exclude_guest=%u inherit=%u\n",
			 attr.type, attr.config, (int)words[2], attr.precise_ip, attr.exclude_guest,
			 attr.inherit);
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		attr.precise_ip = 0;
	}
	fd = real(number, &attr, words[1], words[2], words[3], words[4]);
	if (fd < 0 || fd >= MOST_FDS)
		return fd;
	fds[fd].is_event = true;
	fds[fd].has_hardware = is_hardware;
	fds[fd].watermark = attr.wakeup_watermark;
	if ((int)words[3] >= 0)
		fds[(int)words[3]].has_hardware |= is_hardware;
	return fd;
}

void *mmap64(void *address, size_t size, int prot, int flags, int fd, off64_t offset)
{
	void *(*real)(void *, size_t, int, int, int, off64_t) =
		(void *(*)(void *, size_t, int, int, int, off64_t))dlsym(RTLD_NEXT, "mmap64");

	if (is("tight") && flags & MAP_SHARED && fd >= 0 && fd < MOST_FDS && fds[fd].is_event) {
		errno = EPERM;
		if (size > TIGHT_RING)
			return MAP_FAILED;
		log_line("rings", "size=%zu watermark=%u\n", size - getpagesize(),
			 fds[fd].watermark);
	}
	return real(address, size, prot, flags, fd, offset);
}
