// SPDX-License-Identifier: GPL-2.0-only
#include "faults/advice.h"

#include <stdio.h>

#include "base/units.h"

/* A huge page is of no use to memory that is smaller than a few of them. */
#define WORTH_HUGE_PAGES (4 * MIB)

#define KEEP_GLIBC "MALLOC_TRIM_THRESHOLD_=4294967296 MALLOC_MMAP_MAX_=0"

struct wording {
	const struct finding *finding;
	const struct fault_coverage *coverage;
	u64 page_size;
	struct out evidence, advice;
};

#define evidence(...) out__format(&words->evidence, __VA_ARGS__)
#define advise(...) out__format(&words->advice, __VA_ARGS__)

struct phrase {
	char text[64];
};

static struct phrase counted(u64 count, const char *one, const char *several)
{
	struct phrase phrase;

	snprintf(phrase.text, sizeof(phrase.text), "%s %s", units__count(count).text,
		 count == 1 ? one : several);
	return phrase;
}

#define FAULTS(amount) counted((amount).faults, "fault", "faults").text
#define PAGES(bytes) counted((bytes) / words->page_size, "page", "pages").text
#define PROCESSES counted(words->finding->programs, "process", "processes").text
#define SIZE(bytes) units__size(bytes).text

static struct amount both(const struct finding *finding, enum pattern one, enum pattern other)
{
	struct amount a = finding->by_pattern[one], b = finding->by_pattern[other];

	return (struct amount){ a.faults + b.faults, a.ns + b.ns, a.bytes + b.bytes,
				a.distinct_bytes + b.distinct_bytes };
}

static bool is_most(const struct finding *finding, struct amount part)
{
	return part.ns > finding->all.ns / 2;
}

/* This ends a sentence. */
static void name_culprit(struct wording *words)
{
	if (words->finding->culprit_code.binary) {
		evidence(", from ");
		function__print_with_binary(&words->evidence, words->finding->culprit_code);
	}
	evidence(".");
}

static void name_limit(struct wording *words)
{
	if (!words->finding->limited_cgroup)
		return;
	evidence(" The cgroup ");
	out__text(&words->evidence, words->finding->limited_cgroup);
	evidence(" is at its limit.");
}

static void advise_huge_pages(struct wording *words)
{
	static const char *const settings[ALLOCATORS] = {
		[ALLOCATOR_GLIBC] =
			"run with `GLIBC_TUNABLES=glibc.malloc.hugetlb=1` (glibc 2.35 or later)",
		[ALLOCATOR_JEMALLOC] = "run with `MALLOC_CONF=thp:always`",
		[ALLOCATOR_GO] =
			"set /sys/kernel/mm/transparent_hugepage/enabled to `always`, which Go leaves to the system",
		[ALLOCATOR_PYTHON] =
			"run with `PYTHONMALLOC=malloc GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216`",
		[ALLOCATOR_JVM] = "start java with `-XX:+UseTransparentHugePages`",
		[ALLOCATOR_UNKNOWN] = "call `madvise(MADV_HUGEPAGE)` on it before it is touched",
	};

	advise("Use less memory, or get it in huge pages: %s. MAP_POPULATE would only move most of this time into mmap().",
	       settings[words->finding->allocator]);
}

/* An average would not do, since one large process is often started by a script with many small ones. */
static bool is_mostly_in_small_programs(const struct finding *finding)
{
	return finding->programs > 1 && finding->small_faults > finding->all.faults / 2;
}

static void explain_growth(struct wording *words, const struct finding *finding)
{
	struct amount copies = finding->by_pattern[PATTERN_FILE_COPY];

	evidence("New memory is touched and kept: %s for %s in %s.", FAULTS(finding->all),
		 SIZE(finding->all.bytes), PROCESSES);
	if (is_most(finding, copies)) {
		evidence(" Most of it is copied from files that are mapped privately and written.");
		advise("Each process copies every page of such a file that it writes to. Write to fewer of them, or start fewer processes.");
	} else if (is_mostly_in_small_programs(finding)) {
		advise("Each process pays for a little memory of its own. Do more work in each, and start fewer.");
	} else if (finding->all.bytes < WORTH_HUGE_PAGES) {
		advise("This is what it costs the program to start. Do more work in each run, and start it less often.");
	} else if (finding->execs < finding->forks / 2) {
		advise("Use less memory. Huge pages would take fewer faults, but this program forks, and they would make each copy after a fork larger.");
	} else {
		advise_huge_pages(words);
	}
}

static void explain_refault(struct wording *words, const struct finding *finding)
{
	static const char *const remedies[ALLOCATORS] = {
		[ALLOCATOR_GLIBC] =
			"Have glibc's malloc keep what is freed: run with `" KEEP_GLIBC "`.",
		[ALLOCATOR_JEMALLOC] =
			"Have jemalloc keep what is freed: run with `MALLOC_CONF=dirty_decay_ms:-1,oversize_threshold:0`.",
		[ALLOCATOR_GO] =
			"Have Go leave freed pages in place until the system needs them: run with `GODEBUG=madvdontneed=0`.",
		[ALLOCATOR_PYTHON] =
			"Have Python keep what is freed: run with `PYTHONMALLOC=malloc " KEEP_GLIBC
			"`.",
		[ALLOCATOR_JVM] =
			"Have the Java heap keep its size: give `-Xms` the value of `-Xmx`.",
		[ALLOCATOR_UNKNOWN] =
			"Keep the memory and reuse it, instead of calling munmap() or madvise(MADV_DONTNEED). MADV_FREE gives it back only if the system needs it.",
	};
	struct amount again = both(finding, PATTERN_AGAIN, PATTERN_WRITE_AFTER_READ_AGAIN);

	evidence("Memory is given back and then touched again: ");
	if (is_most(finding, again))
		evidence("%s on %s.", FAULTS(again),
			 PAGES(finding->by_pattern[PATTERN_AGAIN].distinct_bytes));
	else
		evidence("%s for %s, beyond the most that the program held at once.",
			 FAULTS(finding->all), SIZE(finding->all.bytes));
	if (finding->culprit) {
		evidence(" Most of it is given back with %s()",
			 incident_kind__name(finding->culprit->kind));
		name_culprit(words);
	}
	advise("%s The process will stay nearer to its peak size.", remedies[finding->allocator]);
}

static void explain_zero_page(struct wording *words, const struct finding *finding)
{
	struct amount writes = finding->by_pattern[PATTERN_WRITE_AFTER_READ];

	evidence(
		"New memory is read before it is written: %s mapped the zero page, and %s replaced it at a write.",
		FAULTS(finding->by_pattern[PATTERN_NEW_READ]), FAULTS(writes));
	if (writes.faults > finding->all.faults / 8)
		advise("Write to each page before reading it, so that it faults once. `madvise(MADV_POPULATE_WRITE)` on the new memory does that (Linux 5.14 or later).");
	else
		advise("Do not read memory that has never been written. If you must, call `madvise(MADV_HUGEPAGE)` on it first.");
}

static void explain_fork_copy(struct wording *words, const struct finding *finding)
{
	struct amount parent = finding->by_pattern[PATTERN_PARENT_COPY];

	evidence("Pages that a fork() left shared are written: %s for %s", FAULTS(finding->all),
		 SIZE(finding->all.bytes));
	if (is_most(finding, parent))
		evidence(", mostly in the parent, after %s.",
			 counted(finding->forks, "fork", "forks").text);
	else
		evidence(" in %s.", PROCESSES);
	if (finding->execs > finding->children / 2)
		advise("The children go on to call exec. Start them with posix_spawn() or vfork(), which share nothing afterwards.");
	else if (is_most(finding, finding->by_pattern[PATTERN_CHILD_COPY]))
		advise("Each child copies every inherited page that it writes. Keep the children and give them more work each, or use threads.");
	else
		advise("After each fork, the first write to every page faults. Fork less often, or when writes are few. `madvise(MADV_DONTFORK)` spares memory that the child does not need.");
}

static void explain_shared_memory(struct wording *words, const struct finding *finding)
{
	struct amount again = finding->by_pattern[PATTERN_SHARED_AGAIN];

	evidence(
		"Shared memory is mapped page by page: %s in %s, of which %s on pages that had been mapped before.",
		FAULTS(finding->all), PROCESSES, units__count(again.faults).text);
	if (is_most(finding, both(finding, PATTERN_SHARED_AGAIN, PATTERN_SHARED_READ)))
		advise("Every mapping needs its own page tables. Keep the processes and their mappings for longer, as a connection pool does, or ");
	else
		advise("Use a smaller segment and reuse it, or ");
	advise("reserve huge pages (vm.nr_hugepages) and put the segment there with MAP_HUGETLB or MFD_HUGETLB.");
}

static void explain_map_cached(struct wording *words, const struct finding *finding)
{
	struct amount again = finding->by_pattern[PATTERN_CACHED_AGAIN];

	evidence(
		"Files that are already in memory are mapped bit by bit: %s in %s, of which %s on pages that had been mapped before.",
		FAULTS(finding->all), PROCESSES, units__count(again.faults).text);
	if (!is_most(finding, again))
		advise("Map with MAP_POPULATE if you need all of a file, which maps it in fewer steps. To go through it once, read() into one small buffer instead.");
	else if (finding->programs > 2 && is_mostly_in_small_programs(finding))
		advise("Each process maps its files anew. Do more work in each, and start fewer.");
	else
		advise("Map the file once and keep the mapping.");
}

/* Returns false unless the region is a file whose path can be given to a shell as it is shown. */
static bool has_usable_path(const struct region *region)
{
	struct out shown __cleanup(out__exit) = OUT_MEMORY;

	if (!region || region->kind != REGION_FILE || text__ends_with(region->name, " (deleted)"))
		return false;
	out__text(&shown, region->name);
	return !strcmp(out__terminate(&shown), region->name) && !strchr(region->name, '`');
}

static void explain_cold_read(struct wording *words, const struct finding *finding)
{
	struct amount ahead = finding->by_pattern[PATTERN_READ_AHEAD];

	evidence(
		"Files are read from storage as they are touched: %s, of which %s started or awaited read-ahead, or mapped what it had read.",
		FAULTS(finding->all), units__count(ahead.faults).text);
	advise("Read the files in before they are needed");
	if (has_usable_path(finding->region)) {
		advise(", as with `cat '");
		for (const char *at = finding->region->name; *at; at++)
			advise(*at == '\'' ? "%c\\''" : "%c", *at);
		advise("' >/dev/null`");
	}
	advise(". `faultline warm -i FILE` reads only the parts that a run saved with -o has used. A program can do that early, in another thread, with `madvise(MADV_POPULATE_READ)`. One MADV_WILLNEED reads only the start of a large range.");
}

static void explain_thrashing(struct wording *words, const struct finding *finding)
{
	evidence("File pages are evicted and read again: %s for %s, on %s of distinct pages.",
		 FAULTS(finding->all), SIZE(finding->all.bytes), SIZE(finding->all.distinct_bytes));
	name_limit(words);
	advise("The files in use do not fit in memory. Raise the cgroup's memory.max or add memory, or finish with each part of a file before going on to the next.");
}

static void explain_swap(struct wording *words, const struct finding *finding)
{
	evidence("Memory has been swapped out and is needed again: %s for %s.",
		 FAULTS(finding->all), SIZE(finding->all.bytes));
	name_limit(words);
	advise("Raise the cgroup's memory.max or add memory, or use less.");
}

static void explain_writeback(struct wording *words, const struct finding *finding)
{
	struct amount again = both(finding, PATTERN_DIRTIED_AGAIN, PATTERN_PROTECTED_AGAIN);

	evidence(
		"Clean pages of a shared file are written to: %s, of which %s on pages that had been written before.",
		FAULTS(finding->all), units__count(again.faults).text);
	if (is_most(finding, again))
		advise("Each flush makes the pages clean, so that they fault again. Call msync() or fsync() less often, or write with pwrite() instead of through the mapping.");
	else
		advise("Write with pwrite() in large pieces instead of through the mapping.");
}

static void explain_lock(struct wording *words, const struct finding *finding)
{
	evidence("Faults wait for the lock on the process's mappings: %s slept",
		 FAULTS(finding->all));
	if (finding->culprit) {
		evidence(", most of all for ");
		out__text(&words->evidence, finding->culprit->comm);
		evidence("/%d", finding->culprit->tid);
		if (finding->culprit->system_call)
			evidence(", which held it in %s()", finding->culprit->system_call);
		name_culprit(words);
	} else if (finding->holder.tid) {
		evidence(", while threads such as ");
		out__text(&words->evidence, finding->holder.comm);
		evidence("/%d changed them.", finding->holder.tid);
	} else {
		evidence(" with nothing to read and no shortage of memory.");
	}
	advise("Have the other threads call mmap(), munmap(), mprotect() and fork() less often or on less memory, or touch this memory before they start.");
}

static void explain_userfault(struct wording *words, const struct finding *finding)
{
	evidence("Faults wait for a userfaultfd handler: %s, for up to %s each.",
		 FAULTS(finding->all), units__time(finding->max_ns).text);
	advise("Have the handler answer sooner, or fill many pages with each answer.");
}

static void explain_reclaim(struct wording *words, const struct finding *finding)
{
	evidence("Faults must free memory before they can have any: %s did direct reclaim.",
		 FAULTS(finding->all));
	name_limit(words);
	advise("Raise the cgroup's memory.max or add memory, or use less.");
}

static void explain_compaction(struct wording *words, const struct finding *finding)
{
	evidence("Faults must move pages together to get a huge one: %s did compaction.",
		 FAULTS(finding->all));
	advise("Set /sys/kernel/mm/transparent_hugepage/defrag to `defer`, so that a fault takes small pages instead of waiting.");
}

static void explain_preempted(struct wording *words, const struct finding *finding)
{
	evidence("Threads lose their CPU in the middle of a fault: %s had to wait for it.",
		 FAULTS(finding->all));
	advise("This is a shortage of CPU time, not of memory. Run fewer threads at once, or give the program CPUs of its own.");
}

static void explain_numa(struct wording *words, const struct finding *finding)
{
	evidence("NUMA balancing samples the program's memory: %s were its hints.",
		 FAULTS(finding->all));
	advise("Bind the program to a node with `numactl --cpunodebind=0 --membind=0`, or set kernel.numa_balancing to 0.");
}

static void explain_huge_page(struct wording *words, const struct finding *finding)
{
	evidence("Whole huge pages are cleared: %s for %s, taking up to %s each.",
		 FAULTS(finding->all), SIZE(finding->all.bytes), units__time(finding->max_ns).text);
	advise("This is the cheapest way to get memory that is all used. If only a little of each huge page is, call `madvise(MADV_NOHUGEPAGE)` on it.");
}

static void explain_signals(struct wording *words, const struct finding *finding)
{
	evidence("Accesses are refused: %s ended in a signal or in EFAULT.", FAULTS(finding->all));
	advise("If the program protects pages to learn of accesses, have its handler unprotect more pages at a time. Otherwise, find the bad pointer.");
}

#define CALLS counted(finding->stalls, "call", "calls").text

static void explain_populate(struct wording *words, const struct finding *finding)
{
	evidence(
		"Memory is filled in advance, by MAP_POPULATE, mlock() or MADV_POPULATE: %s for %s, taking up to %s each",
		CALLS, counted(finding->all.faults, "page", "pages").text,
		units__time(finding->max_ns).text);
	name_culprit(words);
	advise("Populate only what will be used, or get it in huge pages: call `madvise(MADV_HUGEPAGE)` first, and then populate with MADV_POPULATE_WRITE.");
}

static void explain_fork(struct wording *words, const struct finding *finding)
{
	evidence("fork() copies the process's page tables: %s, taking up to %s each", CALLS,
		 units__time(finding->max_ns).text);
	name_culprit(words);
	advise("Fork less often, or use posix_spawn() for children that call exec. `madvise(MADV_DONTFORK)` spares memory that the child does not need.");
}

static void explain_throttled(struct wording *words, const struct finding *finding)
{
	const char *const for_memory = "being over memory.high or memory.swap.high";
	u64 io_ns = finding->io_throttled_ns, memory_ns = finding->all.ns - io_ns;
	bool mostly_io = io_ns > memory_ns;

	evidence("The kernel holds the program back for %s: %s, for up to %s each",
		 mostly_io ? "using more than its cgroup's share of a disk" : for_memory,
		 counted(finding->stalls, "time", "times").text, units__time(finding->max_ns).text);
	name_culprit(words);
	if (io_ns && memory_ns)
		evidence(" Of that time, %s is for %s.",
			 units__time(min_u64(io_ns, memory_ns)).text,
			 mostly_io ? for_memory : "its share of a disk");
	if (mostly_io)
		advise("If it swaps, give it more memory. Otherwise raise the cgroup's io.weight, or relax the io.latency of the cgroups beside it.");
	else
		advise("Raise the cgroup's memory.high, or use less memory. If memory.swap.events counts `high`, raise memory.swap.high.");
}

static void explain_unknown(struct wording *words, const struct finding *finding)
{
	evidence("The evidence does not decide what %s needed or waited for.",
		 FAULTS(finding->all));
	advise("%s", words->coverage->source->to_learn_more);
}

static void explain_incomplete(struct wording *words, const struct finding *finding)
{
	const struct fault_coverage *coverage = words->coverage;

	if (coverage->hidden_programs) {
		evidence(
			"The kernel lets nobody watch a program that is set-user-ID, set-group-ID or unreadable, or has capabilities, from before its exec. It stopped watching ");
		out__text(&words->evidence, coverage->hidden_name);
		evidence("%s.", coverage->hidden_programs > 1 ? " and others" : "");
		advise("Watch a readable copy without those bits. Or, as root, attach with -p or watch the whole system with -a.");
		return;
	}
	evidence("%s could not be timed, and are in no figure below: ", FAULTS(finding->all));
	if (coverage->lost >= max_u64(coverage->unfinished, coverage->invisible)) {
		evidence("%s were lost in full buffers.", units__count(coverage->lost).text);
		advise("Run again with larger buffers (-m), for which you may have to raise `ulimit -l`.");
	} else if (coverage->unfinished >= coverage->invisible) {
		evidence("%s began but never ended, as do accesses that end in a signal.",
			 units__count(coverage->unfinished).text);
		advise("Count the program's signals with `strace -f -c -e trace=rt_sigreturn`. A kernel with Faultline's series times such faults.");
	} else {
		evidence("%s fired no event, as with MAP_POPULATE and mlock()%s.",
			 units__count(coverage->invisible).text,
			 coverage->sees_kernel ?
				 "" :
				 ", and with faults inside system calls such as read()");
		advise("%sTheir cost is part of the program's system time, so compare that between runs.",
		       coverage->sees_kernel ?
			       "" :
			       "Run as root to time the faults inside system calls. ");
	}
}

static void explain_negligible(struct wording *words, const struct finding *finding)
{
	evidence("All stalls together took %s of the run, and the slowest took %s.",
		 units__share(finding->all.ns, fault_coverage__run_ns(words->coverage)).text,
		 units__time(finding->max_ns).text);
	advise("Page faults are not what slows this %s, so nothing needs to change.",
	       words->coverage->filter ? "part of the run" : "run");
}

static const struct {
	const char *name;
	void (*explain)(struct wording *words, const struct finding *finding);
} findings[FINDINGS] = {
	[FINDING_UNKNOWN] = { "unknown", explain_unknown },
	[FINDING_GROWTH] = { "growth", explain_growth },
	[FINDING_REFAULT] = { "refault", explain_refault },
	[FINDING_ZERO_PAGE] = { "zero-page", explain_zero_page },
	[FINDING_FORK_COPY] = { "fork-copy", explain_fork_copy },
	[FINDING_SHARED_MEMORY] = { "shared-memory", explain_shared_memory },
	[FINDING_MAP_CACHED] = { "map-cached", explain_map_cached },
	[FINDING_COLD_READ] = { "cold-read", explain_cold_read },
	[FINDING_THRASHING] = { "thrashing", explain_thrashing },
	[FINDING_SWAP] = { "swap", explain_swap },
	[FINDING_WRITEBACK] = { "writeback", explain_writeback },
	[FINDING_LOCK] = { "lock", explain_lock },
	[FINDING_USERFAULT] = { "userfault", explain_userfault },
	[FINDING_RECLAIM] = { "reclaim", explain_reclaim },
	[FINDING_COMPACTION] = { "compaction", explain_compaction },
	[FINDING_PREEMPTED] = { "preempted", explain_preempted },
	[FINDING_NUMA] = { "numa", explain_numa },
	[FINDING_HUGE_PAGE] = { "huge-page", explain_huge_page },
	[FINDING_SIGNALS] = { "signals", explain_signals },
	[FINDING_POPULATE] = { "populate", explain_populate },
	[FINDING_FORK] = { "fork", explain_fork },
	[FINDING_THROTTLED] = { "throttled", explain_throttled },
	[FINDING_INCOMPLETE] = { "incomplete", explain_incomplete },
	[FINDING_NEGLIGIBLE] = { "negligible", explain_negligible },
};

const char *finding__name(enum finding_id id)
{
	return findings[id].name;
}

void finding__explain(struct finding *finding, const struct fault_coverage *coverage, u64 page_size)
{
	struct wording words = { finding, coverage, page_size, OUT_MEMORY, OUT_MEMORY };

	findings[finding->id].explain(&words, finding);
	if (finding->is_trivial) {
		words.advice.size = 0;
		out__string(&words.advice, "This costs too little to be worth a change.");
	}
	finding->evidence = out__terminate(&words.evidence);
	finding->advice = out__terminate(&words.advice);
}
