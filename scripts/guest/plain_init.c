// SPDX-License-Identifier: GPL-2.0-only
/*
 * A static /init that owes nothing to scripts/vm, to show what an image has built in.
 */
#include <linux/userfaultfd.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int mounts(const char *type, const char *path)
{
	mkdir(path, 0755);
	return !mount(type, path, type, 0, NULL);
}

int main(void)
{
	struct timespec resolution = {};
	int devtmpfs = mounts("devtmpfs", "/dev");
	int sysfs = mounts("sysfs", "/sys");
	int tracefs = mounts("tracefs", "/sys/kernel/tracing");
	int userfaultfd = syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY) >= 0;

	clock_getres(CLOCK_MONOTONIC, &resolution);
	printf("devtmpfs=%d sysfs=%d tracefs=%d userfaultfd=%d hrtimers=%d series=%d\n", devtmpfs,
	       sysfs, tracefs, userfaultfd, resolution.tv_nsec == 1,
	       !access("/sys/kernel/tracing/events/exceptions/page_fault_exit", F_OK));
	fflush(stdout);
	sleep(1);
	return reboot(RB_POWER_OFF);
}
