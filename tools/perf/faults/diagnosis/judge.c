// SPDX-License-Identifier: GPL-2.0-only
/* This gives each case its verdict. Where the evidence allows two answers, it gives neither. */
#include "faults/diagnosis/internal.h"

/* Memory can be touched and given back between two looks at a program. */
#define UNSEEN_BYTES (16 * MIB)

/* A buffer that grows by moving comes back to an address once or twice, and not this often. */
#define RETURNS_OF_A_HABIT 3

enum extent_of_blame {
	EXPLAINS_FEW,
	EXPLAINS_SOME, /* or there is no telling */
	EXPLAINS_MOST,
};

static bool run_fact(const struct fault_case *judged, const char *name, u64 *value)
{
	return recording__fact(judged->owner->recording, name, value);
}

static bool program_fact(const struct fault_case *judged, const char *word, u64 *value)
{
	const struct program *program = judged->key.program;
	char *name __autofree =
		program ? xasprintf(FACT_OF_PROGRAM, program->pid, program->since, word) : NULL;

	return name && run_fact(judged, name, value);
}

static bool program_has(const struct fault_case *judged, const char *word)
{
	u64 value;

	return program_fact(judged, word, &value) && value;
}

static enum extent_of_blame weigh(u64 events, u64 faults)
{
	if (events <= faults / 10)
		return EXPLAINS_FEW;
	return events >= faults - faults / 2 ? EXPLAINS_MOST : EXPLAINS_SOME;
}

/* Each event that a counter of the machine has counted can explain at most one of @faults. */
static enum extent_of_blame blame(const struct fault_case *judged, const char *counter, u64 faults)
{
	u64 events;

	return run_fact(judged, counter, &events) ? weigh(events, faults) : EXPLAINS_SOME;
}

static void give_up(struct verdict *verdict)
{
	verdict->cause = CAUSE_UNKNOWN;
	verdict->finding = FINDING_UNKNOWN;
}

static u64 new_bytes_at(const struct program *program, u64 time)
{
	const struct milestone *milestone = program->milestones;

	while (milestone && milestone->time > time)
		milestone = milestone->earlier;
	return milestone ? milestone->new_bytes : 0;
}

/* While the program touched so many new bytes, what it held at once grew by between these two. */
struct holding {
	u64 touched, at_least, at_most;
};

static bool holding_by_looks(const struct fault_case *judged, struct holding *holding)
{
	const struct program *program = judged->key.program;
	u64 first, last;

	if (!program_fact(judged, PROGRAM_FIRST_LOOK, &first) ||
	    !program_fact(judged, PROGRAM_LAST_LOOK, &last) ||
	    !program_fact(judged, PROGRAM_GROWTH, &holding->at_least) ||
	    !program_fact(judged, PROGRAM_PEAK_RSS, &holding->at_most))
		return false;
	holding->touched =
		new_bytes_at(program, last) - new_bytes_at(program, min_u64(first, last));
	if (program->origin != PROGRAM_EXECUTED)
		holding->at_most = min_u64(holding->at_most, holding->at_least + UNSEEN_BYTES);
	return holding->touched >= program->new_bytes / 2;
}

/* The peak is that of the largest process, and it includes the pages of files. */
static bool holding_by_usage(const struct fault_case *judged, struct holding *holding)
{
	const struct program *program = judged->key.program, *const *largest =
								     judged->owner->largest;
	u64 peak, other = program->file_bytes;

	if (!run_fact(judged, FACT_PEAK_RSS, &peak))
		return false;
	*holding = (struct holding){ program->new_bytes, 0, peak };
	if (program == largest[0] && program->origin == PROGRAM_EXECUTED &&
	    peak <= program->new_bytes + other + UNSEEN_BYTES &&
	    (!largest[1] || largest[1]->new_bytes + largest[1]->file_bytes < peak / 2))
		holding->at_least = peak - min_u64(peak, other);
	return true;
}

/* Lists what is known of the program's memory, and returns how many entries that took. */
static size_t list_holdings(const struct fault_case *judged, struct holding holdings[2])
{
	size_t count;

	if (!judged->key.program)
		return 0;
	count = holding_by_looks(judged, &holdings[0]);
	return count + holding_by_usage(judged, &holdings[count]);
}

/* What a program touches beyond all that it ever holds takes the place of what it gave back. */
static void judge_new(const struct fault_case *judged, struct verdict *verdict)
{
	struct holding holdings[2];

	if (judged->key.flags & CASE_HUGE)
		verdict->finding = FINDING_HUGE_PAGE;
	else if (!judged->owner->sees_all)
		verdict->finding = FINDING_UNKNOWN;
	for (size_t i = list_holdings(judged, holdings); i--;) {
		if (holdings[i].touched / 2 <= holdings[i].at_most ||
		    level__start(judged->key.level) < holdings[i].at_most)
			continue;
		/* Reads map the zero page, which takes no memory either. */
		verdict->finding =
			judged->key.pattern == PATTERN_NEW ? FINDING_REFAULT : FINDING_UNKNOWN;
		verdict->inferred = true;
	}
}

/*
 * An address also faults again after mremap() has moved its page, which the program still has. Then
 * it holds all that it has touched. But memory can also come with no fault that we see, as it does
 * from MAP_POPULATE, so holding far more than that proves nothing.
 */
static void judge_again(const struct fault_case *judged, struct verdict *verdict)
{
	const struct program *program = judged->key.program;
	struct holding holdings[2];

	if (!program || !judged->owner->sees_all || judged->key.flags & CASE_RELEASED ||
	    program->again_faults >= RETURNS_OF_A_HABIT * program->again_pages)
		return;
	for (size_t i = list_holdings(judged, holdings); i--;) {
		u64 touched = holdings[i].touched;

		if (holdings[i].at_least < touched / 10 * 9)
			continue;
		verdict->finding =
			judged->key.flags & CASE_HUGE ? FINDING_HUGE_PAGE : FINDING_GROWTH;
		if (holdings[i].at_least > touched + touched / 4 + UNSEEN_BYTES / 4)
			verdict->finding = FINDING_UNKNOWN;
		verdict->inferred = true;
	}
}

static void judge_new_or_swap(const struct fault_case *judged, struct verdict *verdict)
{
	const u64 *counts = judged->owner->by_pattern;
	enum extent_of_blame swap = blame(judged, FACT_SWAP_INS, counts[PATTERN_NEW_OR_SWAP]);

	if (swap == EXPLAINS_MOST)
		return;
	give_up(verdict);
	verdict->asleep = WAIT_BLOCKED;
	if (swap == EXPLAINS_FEW)
		verdict->cause = PERF_FAULT_CAUSE_FIRST_TOUCH;
}

/* Kernels also count a fault as major when they had to retry it, as after a userfaultfd wait. */
static void judge_major_in_memory(const struct fault_case *judged, struct verdict *verdict)
{
	const u64 *counts = judged->owner->by_pattern;

	if (blame(judged, FACT_SWAP_INS, counts[PATTERN_MAJOR_IN_MEMORY]) == EXPLAINS_MOST)
		return;
	give_up(verdict);
	verdict->asleep = WAIT_BLOCKED;
}

static void judge_major_in_copy(const struct fault_case *judged, struct verdict *verdict)
{
	const u64 *counts = judged->owner->by_pattern;

	if (blame(judged, FACT_SWAP_INS, counts[PATTERN_MAJOR_IN_COPY]) != EXPLAINS_FEW)
		give_up(verdict);
}

static enum extent_of_blame blame_numa(const struct fault_case *judged)
{
	const u64 *counts = judged->owner->by_pattern;

	if (judged->key.cause != CAUSE_UNKNOWN)
		return EXPLAINS_FEW;
	return blame(judged, FACT_NUMA_FAULTS,
		     counts[PATTERN_FOUND_COPY] + counts[PATTERN_PRESENT]);
}

static void judge_found_copy(const struct fault_case *judged, struct verdict *verdict)
{
	if (blame_numa(judged) != EXPLAINS_FEW)
		give_up(verdict);
	else if (!program_has(judged, PROGRAM_FOUND_FORKED))
		verdict->finding = FINDING_UNKNOWN;
	verdict->inferred = true;
}

/* A few of these come from threads that race for a page, so it takes many to blame NUMA. */
static void judge_present(const struct fault_case *judged, struct verdict *verdict)
{
	if (judged->faults >= 100 && blame_numa(judged) == EXPLAINS_MOST) {
		verdict->cause = PERF_FAULT_CAUSE_NUMA;
		verdict->finding = FINDING_NUMA;
	}
}

static void judge_shared_first(const struct fault_case *judged, struct verdict *verdict)
{
	u64 growth;

	if (run_fact(judged, FACT_SHMEM_GROWTH, &growth) &&
	    growth >= judged->owner->files.shmem_bytes / 4)
		verdict->cause = PERF_FAULT_CAUSE_FIRST_TOUCH;
}

/* Programs seldom read shared memory that nobody has written, but the machine's growth can tell. */
static void judge_shared_read(const struct fault_case *judged, struct verdict *verdict)
{
	const struct cases *cases = judged->owner;
	u64 growth;

	if (run_fact(judged, FACT_SHMEM_GROWTH, &growth) &&
	    weigh(excess(growth, cases->files.shmem_bytes) / cases->page_size,
		  cases->by_pattern[PATTERN_SHARED_READ]) != EXPLAINS_MOST)
		verdict->cause = PERF_FAULT_CAUSE_FILE_CACHED;
}

/* A file may have been partly cached, so no more is put down to reading than was read. */
static void judge_read_ahead(const struct fault_case *judged, struct verdict *verdict)
{
	u64 bytes;

	verdict->inferred |= !(judged->key.flags & CASE_SLEPT);
	/* Some file systems do not account for their reads. */
	if (!(judged->key.flags & CASE_SLEPT) && run_fact(judged, FACT_READ_BYTES, &bytes) &&
	    bytes && level__start(judged->key.level) / 2 > bytes)
		verdict->finding = FINDING_MAP_CACHED;
	else if (judged->key.flags & (CASE_SLEPT | CASE_READS_AHEAD))
		verdict->cause = PERF_FAULT_CAUSE_FILE_READ;
}

/* A page that only seemed to be mapped is read for the first time, as is one that was dropped at will. */
static void judge_reread(const struct fault_case *judged, struct verdict *verdict)
{
	const u64 *counts = judged->owner->by_pattern;

	if (blame(judged, FACT_EVICTIONS, counts[PATTERN_REREAD] + counts[PATTERN_REREAD_AHEAD]) ==
	    EXPLAINS_FEW)
		verdict->finding = FINDING_COLD_READ;
	if (judged->key.pattern == PATTERN_REREAD_AHEAD)
		judge_read_ahead(judged, verdict);
}

static void judge_cached_asleep(const struct fault_case *judged, struct verdict *verdict)
{
	u64 bytes;

	if (judged->key.flags & CASE_CONTENDED || judged->key.cause != CAUSE_UNKNOWN)
		return;
	if (run_fact(judged, FACT_READ_BYTES, &bytes) &&
	    bytes / judged->owner->page_size >= judged->owner->by_pattern[PATTERN_CACHED_ASLEEP])
		*verdict = (struct verdict){ PERF_FAULT_CAUSE_FILE_READ,
					     FINDING_COLD_READ,
					     WAIT_RUNNING,
					     WAIT_IO,
					     true,
					     true };
	else if (!run_fact(judged, FACT_READ_BYTES, &bytes) || bytes)
		give_up(verdict);
}

/* clang-format off */
#define CAUSE(name) PERF_FAULT_CAUSE_##name

static const struct meaning {
	u8 cause, finding;
	u8 asleep; /* what such a fault sleeps for, or 0 if it has no reason to */
	void (*judge)(const struct fault_case *judged, struct verdict *verdict); /* or NULL */
} meanings[PATTERNS] = {
	[PATTERN_UNKNOWN] = { CAUSE_UNKNOWN, .finding = FINDING_UNKNOWN },
	[PATTERN_SPECIAL] = { CAUSE(OTHER), .finding = FINDING_UNKNOWN },
	[PATTERN_REFUSED] = { CAUSE(REFUSED), .finding = FINDING_SIGNALS },
	[PATTERN_FIXUP] = { CAUSE(REFUSED), .finding = FINDING_UNKNOWN },
	[PATTERN_USERFAULT] = { CAUSE(USERFAULT), .finding = FINDING_USERFAULT, WAIT_USERFAULT },
	[PATTERN_NUMA] = { CAUSE(NUMA), .finding = FINDING_NUMA },
	[PATTERN_SWAP_IN] = { CAUSE(SWAP_IN), .finding = FINDING_SWAP, WAIT_IO },
	[PATTERN_NEW] = { CAUSE(FIRST_TOUCH), .finding = FINDING_GROWTH, 0, judge_new },
	[PATTERN_NEW_ACCESS] = { CAUSE(FIRST_TOUCH), .finding = FINDING_GROWTH, 0, judge_new },
	[PATTERN_NEW_READ] = { CAUSE(FIRST_TOUCH), .finding = FINDING_ZERO_PAGE },
	[PATTERN_AGAIN] = { CAUSE(FIRST_TOUCH), .finding = FINDING_REFAULT, 0, judge_again },
	[PATTERN_NEW_OR_SWAP] = { CAUSE(SWAP_IN), .finding = FINDING_SWAP, WAIT_IO, judge_new_or_swap },
	[PATTERN_MAJOR_IN_MEMORY] = { CAUSE(SWAP_IN), .finding = FINDING_SWAP, WAIT_IO, judge_major_in_memory },
	[PATTERN_WRITE_AFTER_READ] = { CAUSE(COPY_ON_WRITE), .finding = FINDING_ZERO_PAGE },
	[PATTERN_WRITE_AFTER_READ_AGAIN] = { CAUSE(COPY_ON_WRITE), .finding = FINDING_REFAULT },
	[PATTERN_PARENT_COPY] = { CAUSE(COPY_ON_WRITE), .finding = FINDING_FORK_COPY },
	[PATTERN_CHILD_COPY] = { CAUSE(COPY_ON_WRITE), .finding = FINDING_FORK_COPY },
	[PATTERN_FOUND_COPY] = { CAUSE(COPY_ON_WRITE), .finding = FINDING_FORK_COPY, 0, judge_found_copy },
	[PATTERN_PRESENT] = { CAUSE_UNKNOWN, .finding = FINDING_UNKNOWN, 0, judge_present },
	[PATTERN_FILE_COPY] = { CAUSE(COPY_ON_WRITE), .finding = FINDING_GROWTH },
	[PATTERN_FILE_COPY_OR_READ] = { CAUSE_UNKNOWN, .finding = FINDING_UNKNOWN },
	[PATTERN_MAJOR_IN_COPY] = { CAUSE(FILE_READ), .finding = FINDING_COLD_READ, WAIT_IO, judge_major_in_copy },
	[PATTERN_SHARED_NEW] = { CAUSE(FIRST_TOUCH), .finding = FINDING_SHARED_MEMORY },
	[PATTERN_SHARED_FIRST] = { CAUSE_UNKNOWN, .finding = FINDING_SHARED_MEMORY, 0, judge_shared_first },
	[PATTERN_SHARED_READ] = { CAUSE_UNKNOWN, .finding = FINDING_SHARED_MEMORY, 0, judge_shared_read },
	[PATTERN_SHARED_AGAIN] = { CAUSE(FILE_CACHED), .finding = FINDING_SHARED_MEMORY },
	[PATTERN_CACHED] = { CAUSE(FILE_CACHED), .finding = FINDING_MAP_CACHED },
	[PATTERN_CACHED_AGAIN] = { CAUSE(FILE_CACHED), .finding = FINDING_MAP_CACHED },
	[PATTERN_CACHED_OR_DIRTIED] = { CAUSE(FILE_CACHED), .finding = FINDING_UNKNOWN },
	[PATTERN_CACHED_ASLEEP] = { CAUSE(FILE_CACHED), .finding = FINDING_MAP_CACHED, 0, judge_cached_asleep },
	[PATTERN_READ] = { CAUSE(FILE_READ), .finding = FINDING_COLD_READ, WAIT_IO },
	[PATTERN_READ_AHEAD] = { CAUSE(FILE_CACHED), .finding = FINDING_COLD_READ, WAIT_IO, judge_read_ahead },
	[PATTERN_REREAD] = { CAUSE(FILE_READ), .finding = FINDING_THRASHING, WAIT_IO, judge_reread },
	[PATTERN_REREAD_AHEAD] = { CAUSE(FILE_CACHED), .finding = FINDING_THRASHING, WAIT_IO, judge_reread },
	[PATTERN_DIRTIED] = { CAUSE(FILE_CACHED), .finding = FINDING_WRITEBACK, WAIT_WRITEBACK },
	[PATTERN_DIRTIED_AGAIN] = { CAUSE(FILE_CACHED), .finding = FINDING_WRITEBACK, WAIT_WRITEBACK },
	[PATTERN_PROTECTED] = { CAUSE(OTHER), .finding = FINDING_WRITEBACK, WAIT_WRITEBACK },
	[PATTERN_PROTECTED_AGAIN] = { CAUSE(OTHER), .finding = FINDING_WRITEBACK, WAIT_WRITEBACK },
};
/* clang-format on */

static enum extent_of_blame blame_shortage(const struct fault_case *judged, u64 faults)
{
	u64 stalls, limits = 0;

	program_fact(judged, PROGRAM_LIMIT_EVENTS, &limits);
	if (!run_fact(judged, FACT_ALLOCATION_STALLS, &stalls))
		return EXPLAINS_SOME;
	return weigh(stalls + limits, faults);
}

/* The search counts only if it was made while the sleeps went on. */
static bool lacks_userfaultfd(const struct fault_case *judged)
{
	u64 first, last;

	return judged->key.cause != CAUSE_UNKNOWN ||
	       (program_fact(judged, PROGRAM_FIRST_SEARCH, &first) && first <= judged->last_time &&
		program_fact(judged, PROGRAM_LAST_SEARCH, &last) && last >= judged->first_time);
}

/* A fault with nothing to read must have waited for the lock, if nothing else could hold it up. */
static bool has_only_the_lock_left(const struct fault_case *judged)
{
	u64 sleeps = judged->owner->slept_in_memory;

	return judged->key.flags & CASE_PRIVATE && judged->key.program->threaded &&
	       blame_shortage(judged, sleeps) == EXPLAINS_FEW &&
	       blame(judged, FACT_MIGRATIONS, sleeps) == EXPLAINS_FEW;
}

/*
 * A fault with nothing to read sleeps only for a userfaultfd, for the lock on the mappings, for
 * memory, or for a page that is being migrated. Not every holder of that lock leaves a record.
 */
static void judge_sleep(const struct fault_case *judged, struct verdict *verdict)
{
	const struct program *program = judged->key.program;
	bool is_contended = judged->key.flags & CASE_CONTENDED;

	if (judged->key.cause == CAUSE_UNKNOWN && program_has(judged, PROGRAM_USERFAULTFD)) {
		/* A handler's wait is long, so now and then it overlaps a change of the mappings. */
		if (program->contended_sleeps > program->sleeps / 2) {
			give_up(verdict);
			return;
		}
		verdict->cause = PERF_FAULT_CAUSE_USERFAULT;
		verdict->finding = FINDING_USERFAULT;
		verdict->asleep = WAIT_USERFAULT;
	} else if (!is_contended && !lacks_userfaultfd(judged)) {
		give_up(verdict);
	} else if (is_contended || has_only_the_lock_left(judged)) {
		verdict->asleep = WAIT_LOCK;
	}
}

struct verdict fault_case__judge(const struct fault_case *judged)
{
	const struct meaning *meaning = &meanings[judged->key.pattern];
	u16 flags = judged->key.flags;
	bool is_exact = judged->key.cause != CAUSE_UNKNOWN;
	struct verdict verdict = {
		.cause = meaning->cause,
		.finding = meaning->finding,
		.running = WAIT_RUNNING,
		.asleep = meaning->asleep ?: WAIT_BLOCKED,
		.inferred = !is_exact,
		.waits_inferred = !is_exact || !meaning->asleep,
	};

	if (meaning->judge)
		meaning->judge(judged, &verdict);
	if (flags & CASE_HUGE &&
	    (verdict.cause == CAUSE(FIRST_TOUCH) || verdict.cause == CAUSE(FILE_CACHED)))
		verdict.cause = CAUSE(HUGE_PAGE);
	if (flags & CASE_SLEPT && verdict.asleep == WAIT_BLOCKED)
		judge_sleep(judged, &verdict);
	/* A handler that preempts the fault can serve it before it has had to sleep. */
	if (flags & CASE_PREEMPTED && program_has(judged, PROGRAM_USERFAULTFD))
		give_up(&verdict);
	if (flags & CASE_SLOW && blame_shortage(judged, judged->owner->slow) == EXPLAINS_MOST) {
		verdict.running = WAIT_RECLAIM;
		verdict.waits_inferred = true;
	}
	if (is_exact)
		verdict.cause = judged->key.cause;
	else if (flags & CASE_UNSPLIT && !meaning->asleep)
		give_up(&verdict);
	return verdict;
}
