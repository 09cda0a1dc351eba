/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A pattern is what a fault looks like, from its own evidence and from what has happened to its page
 * before. Some patterns have one meaning. The meaning of others has to wait for the facts of the run,
 * and faults/diagnosis/cases.c decides those.
 */
#ifndef FAULTLINE_FAULTS_DIAGNOSIS_PATTERN_H
#define FAULTLINE_FAULTS_DIAGNOSIS_PATTERN_H

#include "arch/access.h"
#include "faults/diagnosis/verdict.h"
#include "faults/memory/regions.h"

enum pattern {
	PATTERN_UNKNOWN,
	PATTERN_SPECIAL, /* in the vdso or in a device's memory */

	/* Only a source that gives exact causes has these. */
	PATTERN_REFUSED,
	PATTERN_FIXUP, /* refused in the kernel, which takes no signal for it */
	PATTERN_USERFAULT,
	PATTERN_NUMA,
	PATTERN_SWAP_IN,

	/* These are in private memory, where no page was mapped. */
	PATTERN_NEW, /* the first write to an address */
	PATTERN_NEW_ACCESS, /* the same, but it may have been a read */
	PATTERN_NEW_READ,
	PATTERN_AGAIN, /* at an address that has had a page */
	PATTERN_NEW_OR_SWAP, /* in a region that has had a major fault */
	PATTERN_MAJOR_IN_MEMORY, /* a major fault, with no file to read from */

	/* These are in private memory, where a page was mapped. */
	PATTERN_WRITE_AFTER_READ,
	PATTERN_WRITE_AFTER_READ_AGAIN,
	PATTERN_PARENT_COPY,
	PATTERN_CHILD_COPY,
	PATTERN_FOUND_COPY, /* in a program that may have forked before the run */
	PATTERN_PRESENT, /* nothing explains it */

	/* These are in a private mapping of a file. */
	PATTERN_FILE_COPY,
	PATTERN_FILE_COPY_OR_READ,
	PATTERN_MAJOR_IN_COPY, /* the page may have been copied, and then swapped out */

	/* These are in shmem. */
	PATTERN_SHARED_NEW,
	PATTERN_SHARED_FIRST, /* the run had not seen the page, but it may have existed */
	PATTERN_SHARED_READ, /* the same, but for a read that seems to have mapped its neighbours too */
	PATTERN_SHARED_AGAIN,

	/* These are in a file. */
	PATTERN_CACHED,
	PATTERN_CACHED_AGAIN,
	PATTERN_CACHED_OR_DIRTIED,
	PATTERN_CACHED_ASLEEP, /* it slept, and no read is known to have been under way */
	PATTERN_READ,
	PATTERN_READ_AHEAD, /* near an earlier read, on a page that is new to the run */
	PATTERN_REREAD,
	PATTERN_REREAD_AHEAD,
	PATTERN_DIRTIED, /* a write through a shared mapping, which had no page there */
	PATTERN_DIRTIED_AGAIN,
	PATTERN_PROTECTED, /* the same, where it had a clean page */
	PATTERN_PROTECTED_AGAIN,
	PATTERNS
};

/* A read fault in a file also maps the cached pages around it, within this many bytes. */
#define FAULT_AROUND (64 * KIB)

/* No architecture that we know has a smaller huge page, or a base page that is this large. */
#define SMALLEST_HUGE_PAGE (2 * MIB)

enum presence {
	PAGE_UNKNOWN,
	PAGE_ABSENT,
	PAGE_PRESENT,
};

/* This is what a source can tell of one fault. */
struct fault_evidence {
	struct place place;
	u64 address, start, end;
	s32 tid;
	u8 cause; /* CAUSE_UNKNOWN unless the kernel has told it */
	enum access access; /* never ACCESS_COPY */
	enum presence before; /* whether a page was mapped as the fault began */
	bool lacks_page_sizes; /* the kernel has none to give, as before Linux 5.11 */
	u64 huge_size; /* of the page that was mapped at its end, if that is a huge one */
	bool major;
	bool reads_ahead, was_evicted; /* both are false if the source cannot tell */
	bool was_released; /* a call is known to have given back the memory at its address */
	bool slept, may_have_slept, was_preempted;
	bool is_fixup; /* the kernel's own access was refused */
	bool has_exact_waits;
	bool slow; /* it ran for so long that it may have done reclaim, which was not measured */
	bool in_memory; /* its mapping's file system has no storage */
};

/* This is what the run has done to files so far. */
struct file_history {
	struct pages pages;
	struct table windows;
	u64 reads; /* major faults */
	u64 read_bytes; /* what has been mapped of the pages that the run seems to have read in */
	u64 shmem_bytes; /* of the faults with PATTERN_SHARED_FIRST */
};

struct match {
	enum pattern pattern;
	u64 bytes; /* of the memory that the fault made usable, as far as is known */
	bool is_first; /* its page has not had this pattern before */
	u64 total; /* for patterns that are judged by their amount, that amount so far */
};

void file_history__init(struct file_history *files);
void file_history__exit(struct file_history *files);

/* Finds a fault's pattern, and adds the fault to the history of its program and of its file. */
struct match pattern__match(struct file_history *files, const struct fault_evidence *evidence,
			    u64 page_size);

#endif /* FAULTLINE_FAULTS_DIAGNOSIS_PATTERN_H */
