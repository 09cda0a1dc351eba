// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "event.h"
#include "pressure.h"

#define MAX_SETTINGS 4

static struct {
	const char *path;
	char old[32];
} settings[MAX_SETTINGS];
static size_t setting_count;
static char hierarchy[32];
static char own_cgroup[32];
static char swap_disk[32];
static pid_t busy_thread;

bool try_setting(const char *path, const char *format, ...)
{
	int fd = open(path, O_WRONLY), written;
	va_list arguments;

	va_start(arguments, format);
	written = fd < 0 ? -1 : vdprintf(fd, format, arguments);
	va_end(arguments);
	close(fd);
	return written > 0;
}

static void read_setting(const char *path, char *text, size_t size)
{
	int fd = must(open(path, O_RDONLY));

	text[must(read(fd, text, size - 1))] = '\0';
	close(fd);
}

static void restore_last_setting(void)
{
	setting_count--;
	try_setting(settings[setting_count].path, "%s", settings[setting_count].old);
}

void change_setting_until_exit(const char *path, const char *value)
{
	require_root();
	check(setting_count < MAX_SETTINGS);
	read_setting(path, settings[setting_count].old, sizeof(settings->old));
	settings[setting_count++].path = path;
	atexit(restore_last_setting);
	check(try_setting(path, "%s", value));
}

static size_t meminfo_bytes(const char *key)
{
	char text[4096];
	const char *line;

	read_setting("/proc/meminfo", text, sizeof(text));
	line = strstr(text, key);
	check(line);
	return strtoull(line + strlen(key), NULL, 10) * 1024;
}

void take_available_memory_except(size_t spare)
{
	size_t available = meminfo_bytes("MemAvailable:");
	char count[32];

	if (available <= spare)
		return;
	snprintf(count, sizeof(count), "%zu",
		 (meminfo_bytes("Hugetlb:") + available - spare) / meminfo_bytes("Hugepagesize:"));
	change_setting_until_exit("/proc/sys/vm/nr_hugepages", count);
}

static void leave_cgroup(void)
{
	try_setting("../cgroup.procs", "0");
	if (!chdir(".."))
		rmdir(own_cgroup);
	umount2(hierarchy, MNT_DETACH);
	rmdir(hierarchy);
}

/* The cgroup becomes the working directory. */
uint64_t enter_new_cgroup(void)
{
	struct stat status;

	require_root();
	snprintf(hierarchy, sizeof(hierarchy), "/tmp/perf_fault.XXXXXX");
	check(mkdtemp(hierarchy));
	if (mount("none", hierarchy, "cgroup2", 0, NULL) || chdir(hierarchy) ||
	    !try_setting("cgroup.subtree_control", "+memory"))
		skip("needs the memory controller of cgroup2");
	snprintf(own_cgroup, sizeof(own_cgroup), "perf_fault.%d", getpid());
	must(mkdir(own_cgroup, 0755));
	must(chdir(own_cgroup));
	atexit(leave_cgroup);
	check(try_setting("cgroup.procs", "0"));
	must(stat(".", &status));
	return status.st_ino;
}

void limit_own_cgroup(const char *file, size_t more)
{
	char used[32];

	read_setting("memory.current", used, sizeof(used));
	check(try_setting(file, "%llu", strtoull(used, NULL, 10) + more));
}

static void end_rationing(void)
{
	try_setting("../io.cost.qos", "%s enable=0 ctrl=auto", swap_disk);
	try_setting("../io.cost.model", "%s ctrl=auto", swap_disk);
}

/* This slows every other cgroup on that disk too, so the disk is never guessed. */
void ration_swap_disk(size_t bytes)
{
	struct stat disk;

	if (stat(getenv("PERF_FAULT_SWAP_DISK") ?: "", &disk))
		skip("needs PERF_FAULT_SWAP_DISK to name the swap device, which it slows down");
	snprintf(swap_disk, sizeof(swap_disk), "%u:%u", major(disk.st_rdev), minor(disk.st_rdev));
	if (!try_setting("../cgroup.subtree_control", "+io") || access("../io.cost.qos", F_OK))
		skip("needs the I/O controller of cgroup2, with io.cost");
	atexit(end_rationing);
	check(try_setting("../io.cost.model", "%s wbps=%zu", swap_disk, bytes));
	/* The debt that brings a delay is a multiple of the latency target. */
	check(try_setting("../io.cost.qos", "%s enable=1 rlat=10000 wlat=10000 min=100 max=100",
			  swap_disk));
}

static void *change_protection(void *pages)
{
	const struct arena *arena = pages;

	__atomic_store_n(&busy_thread, gettid(), __ATOMIC_RELEASE);
	for (int extra = 0;; extra ^= PROT_EXEC)
		mprotect(arena->base, arena__size(arena), PROT_READ | PROT_WRITE | extra);
	return NULL;
}

pid_t keep_mmap_lock_busy(const struct arena *arena)
{
	/* The thread outlives its test, whose arena is on the stack. */
	static struct arena kept;
	pthread_t thread;

	kept = *arena;
	check_eq(pthread_create(&thread, NULL, change_protection, &kept), 0);
	while (!__atomic_load_n(&busy_thread, __ATOMIC_ACQUIRE))
		usleep(1000);
	return busy_thread;
}
