/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What Faultline's recordings hold beyond perf's: facts, which are named numbers about the whole
 * run, and bits in the headers of records. Documentation/reference/file-format.md describes them.
 */
#ifndef FAULTLINE_PERFDATA_FACTS_H
#define FAULTLINE_PERFDATA_FACTS_H

#include "base/types.h"
#include "event/abi.h"

/* It is 1 while the recorder runs, and so stays 1 if that is killed or cannot write. */
#define FACT_UNFINISHED "unfinished"
/* How many CPUs ran without the events for a part of the run. It is absent if none did. */
#define FACT_UNWATCHED_CPUS "unwatched_cpus"
/* `record --contexts` sets it to 1 if the kernel gave markers, and to 0 if it could not. */
#define FACT_CONTEXT_MARKERS "context_markers"
/* The type of the PMU whose events trace branches. */
#define FACT_BRANCH_PMU "branch_pmu"
/* The fingerprints under which a process's perf map and jitdump file are kept with the binaries. */
#define FACT_JIT_MAP "jit_map %d"
#define FACT_JIT_DUMP "jit_dump %d"
/* How far a time namespace put the clock of that process ahead. It is absent if not at all. */
#define FACT_JIT_CLOCK "jit_clock %d"

/* The rest of the facts are those of `faults -o`. This is the length of the run. */
#define FACT_ELAPSED "elapsed_ns"
/* When that was last measured, in nanoseconds since 1970. A copy of the file has a later date. */
#define FACT_END_DATE "end_date_ns"
/* How often the event with this index fired. It is absent if the recorder died. */
#define FACT_COUNT "count.%u"
/* The target's minor and major faults by its rusage. It is absent where that is not known. */
#define FACT_USAGE_FAULTS "usage_faults"
/* The major ones among those, for a command. */
#define FACT_USAGE_MAJOR "usage_major"
/* With -p, this takes the place of those. It leaves out the children of the processes. */
#define FACT_ATTACHED_FAULTS "attached_faults"
/* These count what happened anywhere on the machine during the run, which can rule a cause out. */
#define FACT_SWAP_INS "swap_ins"
#define FACT_NUMA_FAULTS "numa_hint_faults"
#define FACT_ALLOCATION_STALLS "allocation_stalls" /* direct reclaim and compaction */
#define FACT_EVICTIONS \
	"evicted_pages" /* those that were reclaimed, and those that were read back */
#define FACT_MIGRATIONS "migrated_pages"
/* The most by which the machine's shared memory was seen to have grown, in bytes. */
#define FACT_SHMEM_GROWTH "shmem_growth"
/* What the target read from storage; or what the machine did, where that is all that is known. */
#define FACT_READ_BYTES "read_bytes"
/* The most resident bytes that any of the command's processes had. */
#define FACT_PEAK_RSS "peak_rss"
#define FACT_PAGE_SIZE "page_size"
/* It is 1 if the device with this major and minor number is a tmpfs or its like. */
#define FACT_IN_MEMORY "in_memory %x:%x"
/* An estimate of what the events added to each fault, apart from its stack; 0 if there is none. */
#define FACT_COST "cost_ns"
/* The same for each stack, each thread's start, and each switch to or from another watched thread. */
#define FACT_STACK_COST "stack_cost_ns"
#define FACT_START_COST "start_cost_ns"
#define FACT_SWITCH_COST "switch_cost_ns"
#define FACT_HANDOVER_COST "handover_cost_ns"
/* The recorder's own quick fault took this long unwatched, and this long by its two samples. */
#define FACT_PLAIN_FAULT "plain_fault_ns"
#define FACT_SAMPLED_FAULT "sampled_fault_ns"
/* The recorder's own process, whose context switches are then among the records. */
#define FACT_RECORDER_PID "recorder_pid"
/* The CPU time that the recorder used during the run. */
#define FACT_OWN_CPU "own_cpu_ns"
/* The BPF programs count these themselves. */
#define FACT_QUICK_FAULTS "quick_faults"
#define FACT_QUICK_TIME "quick_ns"
#define FACT_LOST_FAULTS "lost_faults"
#define FACT_LOST_REPORTS "lost_reports"
#define FACT_UNFINISHED_FAULTS "unfinished_faults"
/* It is 1 if each sample of quick faults is to be read as all the faults that it stands for. */
#define FACT_QUICK_SAMPLES "quick_samples"
/* The name goes on with a detail for which the kernel had no hook. */
#define FACT_LACKS "lacks "
/* The kernel kept only the faults that took at least this many nanoseconds. */
#define FACT_THRESHOLD "threshold_ns"

/*
 * These are what /proc showed of a program that faulted much, or slept in a fault. The name has its
 * PID, the time of its fork or exec (0 if that was before the run), and one of the words below.
 */
#define FACT_OF_PROGRAM "program %d@%llu %s"
/* The times of the first and the last look at its memory. */
#define PROGRAM_FIRST_LOOK "first_look"
#define PROGRAM_LAST_LOOK "last_look"
/* The most anonymous memory that it gained between those, and its peak RSS, in bytes. */
#define PROGRAM_GROWTH "growth"
#define PROGRAM_PEAK_RSS "peak_rss"
/* How often its cgroup met a limit on memory between those. */
#define PROGRAM_LIMIT_EVENTS "limit_events"
/* It is 1 if the program was found sharing memory with a fork of itself. */
#define PROGRAM_FOUND_FORKED "found_forked"
/* The times of the first and the last search of its descriptors, and whether one was found. */
#define PROGRAM_FIRST_SEARCH "first_search"
#define PROGRAM_LAST_SEARCH "last_search"
#define PROGRAM_USERFAULTFD "userfaultfd"

/*
 * A callchain that was unwound while recording says in its sample's header.misc why it stops short.
 * The kernel uses none of these bits for samples, and perf ignores them.
 */
#define LIVE_OUT_OF_STACK (1U << 13)
#define LIVE_NO_RULE (1U << 12)
/* The kernel's callchains need repair where there is a link register, but this one does not. */
#define LIVE_UNWOUND (1U << 11)

/*
 * The kernel reports a loss only once it can write again, so the records of other CPUs run ahead of
 * that report. A blind spell brackets the time in which a CPU's samples may have been lost. Each
 * end of it is a LOST record with a count of 0, which the kernel never writes. The record that
 * opens the spell has this bit in its header.misc.
 */
#define BLIND_SPELL_BEGINS (1U << 13)

/* Returns the number of spells that are open after the end of a spell that @header belongs to. */
static inline u32 blind_spell__count(u32 open, const struct perf_event_header *header)
{
	return header->misc & BLIND_SPELL_BEGINS ? open + 1 : open - !!open;
}

#endif /* FAULTLINE_PERFDATA_FACTS_H */
