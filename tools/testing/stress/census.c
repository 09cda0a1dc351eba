// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <sys/mman.h>

#include "census.h"
#include "kernel_variable.h"
#include "support.h"
#include "watch.h"

/* Some things are freed by timers, so a leak is what is still there after so many tries. */
#define TRIES 6

#define SLAB_SLACK 32
#define POOLED_SLAB_SLACK 128
#define PAGE_SLACK 64

/* Each counts the events that need something, and so is 0 without any. */
static const char *const use_counts[] = {
	FAULT_KEY,	  CONTEXT_KEY,	     "perf_context_users", "nr_callchain_events",
	"nr_mmap_events", "total_ref_count", /* of tracepoints that perf has registered */
#ifdef __x86_64__
	SWTRACE_KEY,
#endif
};

static const char *count_in_use(void)
{
	for (size_t i = 0; i < COUNT_OF(use_counts); i++) {
		if (kernel_variable(use_counts[i]))
			return use_counts[i];
	}
	return NULL;
}

void check_at_rest(void)
{
	const char *name;

	if (read_number("/proc/sys/kernel/tainted") || !kernel_variable("debug_locks"))
		fail("the kernel has warned: it is tainted, or lockdep is off");
	for (int tries = 1; (name = count_in_use()); tries++) {
		if (tries == TRIES)
			fail("leak: %s is %d with no event open", name, kernel_variable(name));
		sleep(1);
	}
}

static void census__add(struct census *census, const char *name, long value, long slack)
{
	struct gauge *gauge = &census->gauges[census->count++];

	check(census->count <= MAX_GAUGES);
	snprintf(gauge->name, sizeof(gauge->name), "%s", name);
	gauge->value = value;
	gauge->slack = slack;
}

/*
 * Shrinking a cache empties KASAN's quarantine of it, and takes back the CPUs'
 * slabs, which count as full. So nothing may be allocated between that and the
 * reading: that rules out opening a file, and the cache's own counts in sysfs.
 */
static long count_objects(FILE *slabinfo, const char *shrink_path, const char *name)
{
	int shrink = must(open(shrink_path, O_WRONLY));
	char line[256];
	long count = -1;

	must(write(shrink, "1", 1));
	rewind(slabinfo);
	/* To the end, or the next rewind() could keep what is buffered. */
	while (fgets(line, sizeof(line), slabinfo)) {
		if (!strncmp(line, name, strlen(name)) && line[strlen(name)] == ' ')
			count = strtol(line + strlen(name), NULL, 10);
	}
	close(shrink);
	if (count < 0)
		fail("/proc/slabinfo has no line for %s", name);
	return count;
}

static long slab_slack(const char *name)
{
	if (!strcmp(name, "perf_event"))
		return 0;
	/* Each CPU keeps a pool of these, which may be empty at one census and full at the next. */
	if (!strcmp(name, "radix_tree_node") || !strcmp(name, "buffer_head"))
		return POOLED_SLAB_SLACK;
	return SLAB_SLACK;
}

/* Only a kernel with SLUB_DEBUG counts objects. */
static void census__add_slabs(struct census *census)
{
	FILE *slabinfo = fopen("/proc/slabinfo", "r");
	glob_t found;

	if (!slabinfo)
		return;
	check_eq(glob("/sys/kernel/slab/*/shrink", 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *name = basename(dirname(strdupa(found.gl_pathv[i])));

		census__add(census, name, count_objects(slabinfo, found.gl_pathv[i], name),
			    slab_slack(name));
	}
	globfree(&found);
	fclose(slabinfo);
}

/* What the user's allowance for rings cannot cover is pinned, so this shows how much is in use. */
static long pages_pinned_by_a_large_ring(void)
{
	size_t size = page_size() + (4 << 20);
	int fd = must(open_in_group(software_attr(PERF_COUNT_SW_DUMMY, 0), 0, -1, -1));
	void *ring = (void *)must(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
	long pinned = read_field("/proc/self/status", "VmPin:") * 1024 / page_size();

	check(pinned);
	must(munmap(ring, size));
	close(fd);
	return pinned;
}

static void census__add_meminfo(struct census *census, const char *name, const char *label)
{
	census__add(census, name, read_field("/proc/meminfo", label) * 1024 / page_size(),
		    PAGE_SLACK);
}

void census__take(struct census *census)
{
	census->count = 0;
	census__add(census, "locked pages", pages_pinned_by_a_large_ring(), 0);

	sync();
	write_file("/proc/sys/vm/drop_caches", "2");
	/* Some callbacks queue another. */
	for (int i = 0; i < 3; i++)
		write_file("/sys/module/rcutree/parameters/do_rcu_barrier", "1");

	census__add_slabs(census);
	census__add_meminfo(census, "vmalloc pages", "VmallocUsed:");
	census__add_meminfo(census, "per-CPU pages", "Percpu:");
}

static bool gauge__leaks(const struct gauge *before, const struct gauge *after)
{
	check(!strcmp(before->name, after->name));
	return after->value > before->value + before->slack;
}

static bool census__leaks(const struct census *before, const struct census *after)
{
	check_eq(after->count, before->count);
	for (size_t i = 0; i < before->count; i++) {
		if (gauge__leaks(&before->gauges[i], &after->gauges[i]))
			return true;
	}
	return false;
}

static void print_growth(const struct census *before, const struct census *after)
{
	printf("# %zu gauges of the kernel's memory were compared\n", before->count);
	for (size_t i = 0; i < before->count; i++) {
		const struct gauge *old = &before->gauges[i], *new = &after->gauges[i];

		if (new->value > old->value)
			printf("# %s went from %ld to %ld, %s its slack of %ld\n", old->name,
			       old->value, new->value, gauge__leaks(old, new) ? "BEYOND" : "within",
			       old->slack);
	}
}

void census__check_again(const struct census *before)
{
	struct census after;

	census__take(&after);
	for (int tries = 1; tries < TRIES && census__leaks(before, &after); tries++) {
		sleep(1);
		census__take(&after);
	}
	print_growth(before, &after);
	if (census__leaks(before, &after))
		fail("leak: the kernel holds more than after the warm-up");
}
