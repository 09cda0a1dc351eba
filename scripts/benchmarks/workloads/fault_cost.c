// SPDX-License-Identifier: GPL-2.0-only
/* The /init of a guest. It prints the nanoseconds that a first touch takes, and powers off. */
#include <err.h>
#include <linux/perf_event.h>
#include <linux/perf_fault.h>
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

#define FAULTS 10000
#define RUNS 5

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void measure(const char *name)
{
	long page = getpagesize(), best = 0;

	for (int run = 0; run < RUNS; run++) {
		char *memory = mmap(NULL, FAULTS * page, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		long spent;

		if (memory == MAP_FAILED)
			err(1, "mmap");
		madvise(memory, FAULTS * page, MADV_NOHUGEPAGE);
		spent = -now();
		for (long i = 0; i < FAULTS; i++)
			((volatile char *)memory)[i * page] = 1;
		spent += now();
		best = best && best < spent ? best : spent;
		munmap(memory, FAULTS * page);
	}
	printf("cost %s %ld\n", name, (best + FAULTS / 2) / FAULTS);
}

static int arm(unsigned long id, unsigned long threshold)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.config = id,
		.config1 = threshold,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (fd < 0 || (!threshold && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "duration > 1000000")))
		err(1, "page_fault_exit");
	return fd;
}

int main(void)
{
	char id[32];
	FILE *file;

	mkdir("/sys", 0755);
	if (mount("sysfs", "/sys", "sysfs", 0, NULL))
		err(1, "mount");
	/* Until the kernel has settled on the TSC, reading its clock costs more. */
	sleep(3);
	measure("off");
	file = fopen(PERF_FAULT_SYSFS_DIR "/page_fault_exit", "r");
	if (file && fgets(id, sizeof(id), file)) {
		int fd = arm(strtoul(id, NULL, 10), 0);

		measure("filter");
		close(fd);
		arm(strtoul(id, NULL, 10), 1000000);
		measure("threshold");
	}
	fflush(stdout);
	sleep(1);
	return reboot(RB_AUTOBOOT);
}
