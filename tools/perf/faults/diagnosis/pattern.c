// SPDX-License-Identifier: GPL-2.0-only
#include "faults/diagnosis/pattern.h"

#include <sys/mman.h>

/* Read-ahead is followed in windows of this size, which is also that of its largest folios. */
#define WINDOW (2 * MIB)
#define MOST_WINDOWS (1 << 20)

/* These are the marks of a program's private pages. */
enum {
	PRIVATE_TOUCHED,
	PRIVATE_OWN, /* it has been written since the program last forked */
	PRIVATE_READ, /* its last fault was a read, which left it write-protected */
	PRIVATE_AGAIN, /* it has been given back and touched again */
};

/* These are the marks of a file's pages. */
enum {
	FILE_FAULTED,
	FILE_MAPPED, /* by a fault on it, or probably by one beside it */
	FILE_FAULTED_ANEW, /* it has faulted since its window was last read again */
	FILE_AGAIN, /* it has had a pattern that says "again" */
	FILE_DIRTIED,
};

/* A window is a part of a file in which a read may have brought pages in. */
struct window {
	u64 generation; /* the number of that read, or 0 if there has been none */
	bool reread;
};

struct window_key {
	u64 file, number;
};

/* This is one fault, while its pattern is being found. */
struct matching {
	const struct fault_evidence *evidence;
	struct file_history *files;
	struct program *program;
	const struct mapping *mapping;
	u64 page_size;
	struct match match;
};

void file_history__init(struct file_history *files)
{
	*files = (struct file_history){};
	pages__init(&files->pages);
	table__init(&files->windows, sizeof(struct window_key), sizeof(struct window));
}

void file_history__exit(struct file_history *files)
{
	pages__exit(&files->pages);
	table__exit(&files->windows);
}

/* A huge page goes by the number of its first small one. */
static u64 page_number(const struct matching *fault, u64 address)
{
	u64 size = fault->evidence->huge_size ?: fault->page_size;

	return (address & -size) >> __builtin_ctzll(fault->page_size);
}

static struct page private_page(const struct matching *fault)
{
	struct page page =
		pages__get(&fault->program->pages, 0, page_number(fault, fault->evidence->address));

	page__expire(page, PRIVATE_OWN, fault->program->forks);
	return page;
}

/* When threads fault on one page at the same time, all but the first find their work done. */
static bool lost_race(const struct matching *fault)
{
	struct program *program = fault->program;
	u64 page = page_number(fault, fault->evidence->address);
	bool lost = page == program->last_page && fault->evidence->start < program->last_end;

	program->last_page = page;
	program->last_end = fault->evidence->end;
	return lost;
}

static void count_new_memory(struct matching *fault)
{
	fault->program->new_bytes += fault->match.bytes;
	fault->match.total = fault->program->new_bytes;
}

static enum pattern match_absent(struct matching *fault, struct page page)
{
	const struct fault_evidence *evidence = fault->evidence;
	bool was_touched = page__set(page, PRIVATE_TOUCHED);
	bool is_new = evidence->access == ACCESS_WRITE;

	if (lost_race(fault)) {
		fault->match = (struct match){ .total = fault->program->new_bytes };
		return evidence->access == ACCESS_READ ? PATTERN_NEW_READ : PATTERN_NEW;
	}
	page__set(page, PRIVATE_OWN);
	(is_new ? page__clear : page__set)(page, PRIVATE_READ);
	/* Swap reads ahead, and the pages that it has brought in then fault as new ones do. */
	if (evidence->place.region->swapped && evidence->cause == CAUSE_UNKNOWN &&
	    (was_touched || fault->program->origin != PROGRAM_EXECUTED))
		return PATTERN_NEW_OR_SWAP;
	if (evidence->access != ACCESS_READ)
		count_new_memory(fault);
	/* Moved memory has left its pages' old addresses without giving them back. */
	if (was_touched && evidence->place.region->kind != REGION_MOVED) {
		fault->match.is_first = !page__set(page, PRIVATE_AGAIN);
		fault->program->again_faults++;
		fault->program->again_pages += fault->match.is_first;
		return PATTERN_AGAIN;
	}
	if (evidence->access == ACCESS_READ)
		return PATTERN_NEW_READ;
	return is_new ? PATTERN_NEW : PATTERN_NEW_ACCESS;
}

static enum pattern match_present(struct matching *fault, struct page page, bool in_file)
{
	const struct program *program = fault->program;
	bool was_own, was_read;

	if (fault->evidence->access == ACCESS_READ || lost_race(fault))
		return PATTERN_PRESENT;
	was_own = page__set(page, PRIVATE_OWN);
	was_read = page__clear(page, PRIVATE_READ);
	if (was_read && !in_file) {
		count_new_memory(fault);
		return page__has(page, PRIVATE_AGAIN) ? PATTERN_WRITE_AFTER_READ_AGAIN :
							PATTERN_WRITE_AFTER_READ;
	}
	/* A file's page may have been mapped by a read of its neighbour. */
	if (!page__set(page, PRIVATE_TOUCHED) && in_file && program->origin == PROGRAM_EXECUTED)
		return PATTERN_FILE_COPY;
	if (was_own)
		return PATTERN_PRESENT;
	if (program->forks)
		return PATTERN_PARENT_COPY;
	if (program->origin == PROGRAM_FORKED)
		return PATTERN_CHILD_COPY;
	return program->origin == PROGRAM_FOUND ? PATTERN_FOUND_COPY : PATTERN_PRESENT;
}

/*
 * The page's history can often tell what the kernel does not. A read faults only where no page is, and
 * a write faults on a page that is there only after a read or a fork. A slow fault may have got a huge
 * page, which would make every amount wrong.
 */
static enum presence infer_presence(const struct matching *fault, struct page page)
{
	const struct program *program = fault->program;

	if (fault->evidence->slow)
		return PAGE_UNKNOWN;
	if (fault->evidence->access == ACCESS_READ)
		return PAGE_ABSENT;
	if (page__has(page, PRIVATE_READ))
		return fault->evidence->access == ACCESS_WRITE ? PAGE_PRESENT : PAGE_UNKNOWN;
	if (page__has(page, PRIVATE_TOUCHED))
		return page__has(page, PRIVATE_OWN) ? PAGE_ABSENT : PAGE_PRESENT;
	return program->origin == PROGRAM_EXECUTED && !program->forks ? PAGE_ABSENT : PAGE_UNKNOWN;
}

static enum pattern match_anonymous(struct matching *fault)
{
	const struct fault_evidence *evidence = fault->evidence;
	struct page page = private_page(fault);
	enum presence before =
		evidence->lacks_page_sizes ? infer_presence(fault, page) : evidence->before;

	if (evidence->major) {
		page__set(page, PRIVATE_TOUCHED);
		evidence->place.region->swapped = true;
		return PATTERN_MAJOR_IN_MEMORY;
	}
	if (before == PAGE_UNKNOWN)
		return PATTERN_UNKNOWN;
	return before == PAGE_ABSENT ? match_absent(fault, page) :
				       match_present(fault, page, false);
}

/* A record that has a build ID has no inode. */
static u64 file_of(const struct mapping *mapping)
{
	if (!mapping->inode)
		return (size_t)mapping->name;
	return mapping->inode ^ (u64)mapping->major << 52 ^ (u64)mapping->minor << 32;
}

static u64 file_offset(const struct matching *fault)
{
	return fault->evidence->address - fault->mapping->start + fault->mapping->offset;
}

static struct page file_page(const struct matching *fault)
{
	return pages__get(&fault->files->pages, file_of(fault->mapping),
			  page_number(fault, file_offset(fault)));
}

static enum pattern match_shmem(struct matching *fault)
{
	const struct fault_evidence *evidence = fault->evidence;
	struct page page = file_page(fault);
	bool follows_neighbour =
		page__has((struct page){ page.chunk, page.bits >> 1 }, FILE_MAPPED);

	if (evidence->major)
		return PATTERN_MAJOR_IN_MEMORY;
	if (evidence->before == PAGE_PRESENT)
		return PATTERN_PRESENT;
	if (page__set(page, FILE_MAPPED)) {
		fault->match.is_first = !page__set(page, FILE_AGAIN);
		return PATTERN_SHARED_AGAIN;
	}
	/* Anonymous memory can be filled only through a mapping. */
	if (region__is_anonymous(evidence->place.region) &&
	    evidence->place.region->program->origin == PROGRAM_EXECUTED)
		return PATTERN_SHARED_NEW;
	if (evidence->access == ACCESS_READ && !follows_neighbour)
		return PATTERN_SHARED_READ;
	fault->files->shmem_bytes += fault->match.bytes;
	return PATTERN_SHARED_FIRST;
}

static struct window find_window(const struct matching *fault)
{
	const struct window_key key = { file_of(fault->mapping), file_offset(fault) / WINDOW };
	const struct window *window = table__find(&fault->files->windows, &key);

	return window ? *window : (struct window){};
}

/* A read brings in pages on both sides, and each fault on those can start the next read. */
static void spread_window(const struct matching *fault, struct window read)
{
	struct table *windows = &fault->files->windows;

	if (windows->count >= MOST_WINDOWS)
		table__exit(windows);
	for (int step = -1; step <= 1; step++) {
		const struct window_key key = { file_of(fault->mapping),
						file_offset(fault) / WINDOW + step };
		struct window *window = table__get(windows, &key, NULL);

		if (window->generation < read.generation)
			*window = (struct window){ read.generation, read.reread || window->reread };
	}
}

static enum pattern count_read(struct matching *fault, struct window read, enum pattern pattern)
{
	spread_window(fault, read);
	fault->files->read_bytes += fault->match.bytes;
	fault->match.total = fault->files->read_bytes;
	return pattern;
}

static enum pattern match_read(struct matching *fault, struct page page)
{
	/* That fault-around mapped the page is a guess, which counts only beside a sure second read. */
	bool was_mapped = page__has(page, FILE_FAULTED) || page__has(page, FILE_DIRTIED) ||
			  (page__has(page, FILE_MAPPED) && find_window(fault).reread);
	/* Two faults can wait for the same read. */
	bool reread = fault->evidence->was_evicted ||
		      (was_mapped && page.chunk->time < fault->evidence->start);

	page__set(page, FILE_MAPPED);
	page__set(page, FILE_FAULTED);
	page.chunk->time = fault->evidence->end;
	fault->match.is_first = !reread || !page__set(page, FILE_AGAIN);
	return count_read(fault, (struct window){ ++fault->files->reads, reread },
			  reread ? PATTERN_REREAD : PATTERN_READ);
}

/*
 * Returns PATTERN_UNKNOWN if no read of this run can have brought the page in. A page may fault after
 * its neighbour has: the one that is to start the next read-ahead is left unmapped on purpose.
 */
static enum pattern match_read_ahead(struct matching *fault, struct page page)
{
	const struct fault_evidence *evidence = fault->evidence;
	struct window window = find_window(fault);
	bool is_same_read = evidence->slept && page.chunk->time > evidence->start;
	bool is_again = evidence->was_evicted || (window.reread && page__has(page, FILE_MAPPED));
	struct page around = page;

	if (!window.generation ||
	    (page__has(page, FILE_FAULTED) && !window.reread && !is_same_read))
		return PATTERN_UNKNOWN;
	page__expire(page, FILE_FAULTED_ANEW, window.generation);
	if (evidence->access != ACCESS_WRITE && fault->match.bytes < FAULT_AROUND) {
		around = page__group(page, FAULT_AROUND / fault->page_size);
		fault->match.bytes = page__has(around, FILE_FAULTED_ANEW) ? 0 : FAULT_AROUND;
	}
	if (page__set(page, FILE_FAULTED_ANEW) && !evidence->slept)
		return PATTERN_UNKNOWN;
	if (evidence->slept)
		page.chunk->time = evidence->end;
	page__set(around, FILE_MAPPED);
	if (!is_again)
		return count_read(fault, window, PATTERN_READ_AHEAD);
	fault->match.is_first = !page__set(around, FILE_AGAIN);
	return count_read(fault, window, PATTERN_REREAD_AHEAD);
}

static enum pattern match_cached(struct matching *fault, struct page page)
{
	enum pattern pattern = match_read_ahead(fault, page);
	const struct fault_evidence *evidence = fault->evidence;
	bool was_mapped;

	if (pattern == PATTERN_UNKNOWN &&
	    (evidence->cause == PERF_FAULT_CAUSE_FILE_READ || evidence->was_evicted ||
	     (evidence->reads_ahead && evidence->slept)))
		return match_read(fault, page);
	was_mapped = page__set(page, FILE_FAULTED);
	page__set(page, FILE_MAPPED);
	if (pattern != PATTERN_UNKNOWN)
		return pattern;
	if (evidence->slept)
		return PATTERN_CACHED_ASLEEP;
	if (!was_mapped)
		return PATTERN_CACHED;
	fault->match.is_first = !page__set(page, FILE_AGAIN);
	return PATTERN_CACHED_AGAIN;
}

static enum pattern match_dirtying(struct matching *fault, struct page page)
{
	bool was_present = fault->evidence->before == PAGE_PRESENT;

	page__set(page, FILE_MAPPED);
	if (!page__set(page, FILE_DIRTIED))
		return was_present ? PATTERN_PROTECTED : PATTERN_DIRTIED;
	fault->match.is_first = !page__set(page, FILE_AGAIN);
	return was_present ? PATTERN_PROTECTED_AGAIN : PATTERN_DIRTIED_AGAIN;
}

static enum pattern match_shared_file(struct matching *fault)
{
	const struct fault_evidence *evidence = fault->evidence;
	bool may_write = fault->mapping->prot & PROT_WRITE && evidence->access != ACCESS_READ;
	struct page page = file_page(fault);
	enum pattern pattern;

	if (evidence->before == PAGE_PRESENT)
		return may_write ? match_dirtying(fault, page) : PATTERN_PRESENT;
	/* A write to a hole is major too, but has nothing to wait for. */
	if (evidence->major && (evidence->may_have_slept || evidence->access != ACCESS_WRITE))
		return match_read(fault, page);
	if (evidence->access != ACCESS_WRITE) {
		pattern = match_cached(fault, page);
		return may_write && (pattern == PATTERN_CACHED || pattern == PATTERN_CACHED_AGAIN) ?
			       PATTERN_CACHED_OR_DIRTIED :
			       pattern;
	}
	pattern = evidence->slept ? match_read_ahead(fault, page) : PATTERN_UNKNOWN;
	return pattern == PATTERN_UNKNOWN ? match_dirtying(fault, page) : pattern;
}

static enum pattern match_private_file(struct matching *fault)
{
	const struct fault_evidence *evidence = fault->evidence;
	struct page page = private_page(fault);
	bool may_be_copy =
		page__has(page, PRIVATE_TOUCHED) || fault->program->origin != PROGRAM_EXECUTED;
	enum pattern pattern;

	if (evidence->before == PAGE_PRESENT)
		return match_present(fault, page, true);
	if (evidence->access == ACCESS_WRITE) {
		page__set(page, PRIVATE_TOUCHED);
		page__set(page, PRIVATE_OWN);
	}
	if (evidence->major && evidence->in_memory)
		return PATTERN_MAJOR_IN_MEMORY;
	if (evidence->major) {
		pattern = match_read(fault, file_page(fault));
		return may_be_copy && evidence->cause == CAUSE_UNKNOWN ? PATTERN_MAJOR_IN_COPY :
									 pattern;
	}
	if (evidence->access == ACCESS_READ)
		return evidence->in_memory ? match_shmem(fault) :
					     match_cached(fault, file_page(fault));
	pattern = evidence->slept ? match_read_ahead(fault, file_page(fault)) : PATTERN_UNKNOWN;
	if (pattern != PATTERN_UNKNOWN)
		return pattern;
	return evidence->access == ACCESS_WRITE ? PATTERN_FILE_COPY : PATTERN_FILE_COPY_OR_READ;
}

static enum pattern match_exact_cause(u8 cause)
{
	switch (cause) {
	case PERF_FAULT_CAUSE_REFUSED:
		return PATTERN_REFUSED;
	case PERF_FAULT_CAUSE_USERFAULT:
		return PATTERN_USERFAULT;
	case PERF_FAULT_CAUSE_NUMA:
		return PATTERN_NUMA;
	case PERF_FAULT_CAUSE_SWAP_IN:
		return PATTERN_SWAP_IN;
	default:
		return PATTERN_UNKNOWN;
	}
}

static enum pattern find_pattern(struct matching *fault)
{
	const struct fault_evidence *evidence = fault->evidence;
	const struct region *region = evidence->place.region;
	enum pattern exact = match_exact_cause(evidence->cause);
	bool is_shared;

	if (evidence->is_fixup)
		return PATTERN_FIXUP;
	if (exact != PATTERN_UNKNOWN || !fault->mapping || region->kind == REGION_UNKNOWN)
		return exact;
	is_shared = fault->mapping->flags & MAP_SHARED;
	if (region__is_anonymous(region))
		return is_shared ? match_shmem(fault) : match_anonymous(fault);
	if (region->kind == REGION_SPECIAL)
		return PATTERN_SPECIAL;
	/* A driver's memory has a name in /dev, or none that is a path. */
	if (!evidence->in_memory && (region->name[0] != '/' || text__after(region->name, "/dev/")))
		return PATTERN_UNKNOWN;
	if (!is_shared && fault->mapping->prot & PROT_WRITE)
		return match_private_file(fault);
	return evidence->in_memory ? match_shmem(fault) : match_shared_file(fault);
}

struct match pattern__match(struct file_history *files, const struct fault_evidence *evidence,
			    u64 page_size)
{
	struct matching fault = {
		.evidence = evidence,
		.files = files,
		.program = evidence->place.program,
		.mapping = evidence->place.mapping,
		.page_size = page_size,
		.match = { .bytes = evidence->huge_size ?: page_size, .is_first = true },
	};
	enum pattern pattern = find_pattern(&fault);

	fault.match.pattern = pattern;
	return fault.match;
}
