// SPDX-License-Identifier: GPL-2.0-only
/* A guest's /init: the nanoseconds that a sort takes under swtrace, which -icount makes instructions. */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NUMBERS 200
#define PAGE 4096L
#define AUX_SIZE (256 * PAGE)

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static long time_sort(void)
{
	struct timespec start, end;
	int numbers[NUMBERS];

	for (int i = 0; i < NUMBERS; i++)
		numbers[i] = i * 7919 % 251;
	clock_gettime(CLOCK_MONOTONIC, &start);
	qsort(numbers, NUMBERS, sizeof(*numbers), compare);
	clock_gettime(CLOCK_MONOTONIC, &end);
	return (end.tv_sec - start.tv_sec) * 1000000000L + end.tv_nsec - start.tv_nsec;
}

static void measure(const char *name, int fd, const char *filter)
{
	long spent;

	if (ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		err(1, "filter '%s'", filter);
	spent = time_sort();
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	printf("cost %s %ld\n", name, spent);
}

static int open_tracer(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1, .exclude_kernel = 1 };
	FILE *file = fopen("/sys/bus/event_source/devices/swtrace/type", "r");
	struct perf_event_mmap_page *control;
	char type[32];
	int fd;

	if (!file || !fgets(type, sizeof(type), file))
		err(1, "swtrace");
	attr.type = strtoul(type, NULL, 10);
	fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	control = mmap(NULL, 9 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (control == MAP_FAILED)
		err(1, "ring");
	control->aux_offset = 9 * PAGE;
	control->aux_size = AUX_SIZE;
	if (mmap(NULL, AUX_SIZE, PROT_READ, MAP_SHARED, fd, 9 * PAGE) == MAP_FAILED)
		err(1, "AUX area");
	return fd;
}

int main(void)
{
	int fd;

	mkdir("/sys", 0755);
	if (mount("sysfs", "/sys", "sysfs", 0, NULL))
		err(1, "mount");
	/* Until the kernel has settled on the TSC, reading its clock costs more. */
	sleep(3);
	time_sort();
	printf("cost untraced %ld\n", time_sort());
	fd = open_tracer();
	measure("waiting", fd, "start 0x1000");
	measure("filtered", fd, "filter 0x1000/1");
	measure("traced", fd, "");
	fflush(stdout);
	sleep(1);
	return reboot(RB_AUTOBOOT);
}
