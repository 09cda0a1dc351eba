// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <link.h>
#include <linux/magic.h>
#include <linux/mempolicy.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "arena.h"
#include "../perf_common/check.h"

#define THP_DIR "/sys/kernel/mm/transparent_hugepage"
#define PAGEMAP_PRESENT (1ULL << 63)
#define PATIENCE_NS 60000000000ULL
#define MAX_NODES 1024

/* The CPUs that we were allowed before settle_task(). */
static cpu_set_t allowed_cpus;

sigjmp_buf after_access;

static void abandon_access(int number)
{
	siglongjmp(after_access, number);
}

void abandon_access_on(int number)
{
	check(signal(number, abandon_access) != SIG_ERR);
}

size_t page_size(void)
{
	return sysconf(_SC_PAGESIZE);
}

uint64_t now_ns(void)
{
	struct timespec now;

	must(clock_gettime(CLOCK_MONOTONIC, &now));
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Empty if the file cannot be read. Valid until the next call. */
static const char *read_setting(const char *path)
{
	static char text[128];
	FILE *file = fopen(path, "r");

	if (!file || !fgets(text, sizeof(text), file))
		text[0] = '\0';
	if (file)
		fclose(file);
	return text;
}

size_t arena__size(const struct arena *arena)
{
	return arena->count * arena->stride;
}

bool arena__contains(const struct arena *arena, uint64_t address)
{
	return address - (uintptr_t)arena->base < arena__size(arena);
}

void arena__advise(const struct arena *arena, int advice)
{
	must(madvise(arena->base, arena__size(arena), advice));
}

/* Aligned to the stride, between inaccessible neighbours that it cannot merge with. */
static bool map_aligned(struct arena *arena, size_t stride, int fd, int flags)
{
	char *room;

	arena->stride = stride;
	arena->fd = fd;
	room = mmap(NULL, arena__size(arena) + 2 * stride, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
		    -1, 0);
	if (room == MAP_FAILED)
		return false;
	arena->base = room + stride - (uintptr_t)room % stride;
	flags |= MAP_FIXED | (fd < 0 ? MAP_ANONYMOUS : 0);
	return mmap(arena->base, arena__size(arena), PROT_READ | PROT_WRITE, flags, fd, 0) !=
	       MAP_FAILED;
}

void arena__map_file(struct arena *arena, int fd, int flags)
{
	if (!map_aligned(arena, page_size(), fd, flags))
		fail("cannot map %zu pages: %s", arena->count, strerror(errno));
	/* This fails only where there are no huge pages to avoid. */
	madvise(arena->base, arena__size(arena), MADV_NOHUGEPAGE);
}

void arena__map(struct arena *arena, int flags)
{
	arena__map_file(arena, -1, flags);
}

size_t huge_page_size(void)
{
	size_t size = strtoul(read_setting(THP_DIR "/hpage_pmd_size"), NULL, 10);

	if (!size)
		skip("needs CONFIG_TRANSPARENT_HUGEPAGE");
	return size;
}

void arena__map_thp(struct arena *arena, int flags)
{
	size_t size = huge_page_size();

	if (flags & MAP_SHARED) {
		if (strstr(read_setting(THP_DIR "/shmem_enabled"), "[never]"))
			skip("needs 'advise' in " THP_DIR "/shmem_enabled");
	} else if (strstr(read_setting(THP_DIR "/enabled"), "[never]")) {
		skip("needs 'madvise' in " THP_DIR "/enabled");
	}
	if (!map_aligned(arena, size, -1, flags))
		fail("cannot map %zu huge pages: %s", arena->count, strerror(errno));
	arena__advise(arena, MADV_HUGEPAGE);
}

/* The kernel chooses the place: powerpc's hash MMU keeps huge pages in segments of their own. */
void arena__map_hugetlb(struct arena *arena, int flags)
{
	arena->stride = huge_page_size();
	arena->fd = -1;
	arena->base = mmap(NULL, arena__size(arena), PROT_READ | PROT_WRITE,
			   flags | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
	if (arena->base == MAP_FAILED)
		skip("needs more pages in /proc/sys/vm/nr_overcommit_hugepages");
}

int disk_file(size_t size)
{
	const char *folder = getenv("PERF_FAULT_DIR") ?: "/var/tmp";
	char *page = calloc(1, page_size());
	char path[4096];
	struct statfs fs;
	int fd;

	if (statfs(folder, &fs) || fs.f_type == TMPFS_MAGIC || fs.f_type == RAMFS_MAGIC)
		skip("needs PERF_FAULT_DIR to name a folder on a disk");
	snprintf(path, sizeof(path), "%s/perf_fault.XXXXXX", folder);
	fd = must(mkstemp(path));
	must(unlink(path));

	check(page);
	for (size_t done = 0; done < size; done += page_size())
		check_eq(must(write(fd, page, page_size())), page_size());
	free(page);
	must(fsync(fd));
	return fd;
}

void arena__isolate_pages(struct arena *arena)
{
	for (size_t i = 1; i < arena->count; i += 2)
		must(mprotect(arena__at(arena, i), arena->stride, PROT_NONE));
	arena->count /= 2;
	arena->stride *= 2;
}

void share_with_child(bool keep)
{
	int ends[2];
	pid_t child;
	char byte;

	must(pipe(ends));
	child = must(fork());
	if (!child) {
		close(ends[1]);
		_exit(keep ? read(ends[0], &byte, 1) : 0);
	}
	if (!keep)
		must(waitpid(child, NULL, 0));
}

static bool any_in_memory(const struct arena *arena)
{
	unsigned char state;

	for (size_t i = 0; i < arena->count; i++) {
		must(mincore(arena__at(arena, i), 1, &state));
		if (state & 1)
			return true;
	}
	return false;
}

static bool any_mapped(const struct arena *arena)
{
	int pagemap = must(open("/proc/self/pagemap", O_RDONLY));
	uint64_t entry = 0;

	for (size_t i = 0; i < arena->count && !(entry & PAGEMAP_PRESENT); i++) {
		off_t index = (uintptr_t)arena__at(arena, i) / page_size();

		must(pread(pagemap, &entry, sizeof(entry), index * sizeof(entry)));
	}
	close(pagemap);
	return entry & PAGEMAP_PRESENT;
}

void arena__evict_file(const struct arena *arena)
{
	uint64_t start = now_ns();

	do {
		check(now_ns() - start < PATIENCE_NS);
		check_eq(posix_fadvise(arena->fd, 0, 0, POSIX_FADV_DONTNEED), 0);
	} while (any_in_memory(arena));
}

void arena__swap_out(const struct arena *arena, bool to_disk)
{
	uint64_t start = now_ns();
	struct sysinfo info;

	must(sysinfo(&info));
	if (info.freeswap * info.mem_unit < 2 * arena__size(arena))
		skip("needs more free swap");

	/* The first round writes the pages. A later one finds them clean and drops them. */
	do {
		check(now_ns() - start < PATIENCE_NS);
		arena__advise(arena, MADV_POPULATE_READ);
		arena__advise(arena, MADV_PAGEOUT);
	} while (any_mapped(arena) || (to_disk && any_in_memory(arena)));
}

static void run_on(int cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	must(sched_setaffinity(0, sizeof(one), &one));
}

static void run_on_another_cpu(void)
{
	int here = sched_getcpu();

	for (int cpu = CPU_SETSIZE - 1; cpu >= 0; cpu--) {
		if (cpu != here && CPU_ISSET(cpu, &allowed_cpus)) {
			run_on(cpu);
			return;
		}
	}
}

static void *idle(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static bool load_faults(char *address)
{
	struct rusage before, after;

	must(getrusage(RUSAGE_THREAD, &before));
	load(address);
	must(getrusage(RUSAGE_THREAD, &after));
	return after.ru_minflt != before.ru_minflt;
}

void arena__await_numa_scan(struct arena *arena)
{
	unsigned long nodes[MAX_NODES / (8 * sizeof(long))];
	uint64_t start = now_ns();
	pthread_t thread;
	char *canary;

	if (!(strtol(read_setting("/proc/sys/kernel/numa_balancing"), NULL, 10) & 1))
		skip("needs two NUMA nodes and kernel.numa_balancing=1");
	must(syscall(SYS_get_mempolicy, NULL, nodes, MAX_NODES, NULL, MPOL_F_MEMS_ALLOWED));
	must(syscall(SYS_mbind, arena->base, arena__size(arena), MPOL_BIND | MPOL_F_NUMA_BALANCING,
		     nodes, MAX_NODES, 0));

	/* The scan spares a lone thread's local pages. Remote ones may also move. */
	check_eq(pthread_create(&thread, NULL, idle, NULL), 0);
	run_on_another_cpu();

	/* The scan goes upwards, and only while we run. */
	canary = arena__at(arena, --arena->count);
	prefault_self();
	load_faults(canary);
	while (!load_faults(canary))
		check(now_ns() - start < PATIENCE_NS);
}

void settle_task(void)
{
	if (!CPU_COUNT(&allowed_cpus))
		must(sched_getaffinity(0, sizeof(allowed_cpus), &allowed_cpus));
	run_on(must(sched_getcpu()));
	/* This fails only where there is no balancing to avoid. */
	syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0);
}

/* The first object is the program itself. */
static int prefault_program(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)size;
	(void)unused;

	for (int i = 0; i < info->dlpi_phnum; i++) {
		uintptr_t start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
		uintptr_t end = start + info->dlpi_phdr[i].p_memsz;

		if (info->dlpi_phdr[i].p_type != PT_LOAD)
			continue;
		for (start -= start % page_size(); start < end; start += page_size())
			load(start);
	}
	return 1;
}

void prefault_self(void)
{
	char stack[64 << 10];

	explicit_bzero(stack, sizeof(stack));
	dl_iterate_phdr(prefault_program, NULL);
}
