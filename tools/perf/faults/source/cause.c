// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/cause.h"

#include <sys/mman.h>

#include "base/text.h"
#include "faults/source/facts.h"

/* No architecture that we know has a larger base page, or a huge page that is this small. */
#define LARGEST_BASE_PAGE (64 * 1024ULL)

/* Mapped like a file, but with no disk behind it: a new page and a cached one look the same. */
static bool is_memory_file(const struct fault_evidence *evidence)
{
	static const char *const prefixes[] = { "/dev/", "/memfd:", "/SYSV", "/run/shm/" };
	const char *name = evidence->mapping->name;

	if (region__is_anonymous(evidence->region))
		return evidence->mapping->flags & MAP_SHARED;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text__after(name, prefixes[i]))
			return true;
	}
	return name[0] != '/';
}

static bool is_private_data(const struct mapping *mapping)
{
	return mapping->prot & PROT_WRITE && !(mapping->flags & MAP_SHARED);
}

/* Kernels also count a fault as major when they had to retry it, as after a userfaultfd wait. */
static u8 infer_major(const struct fault_evidence *evidence)
{
	if (region__is_anonymous(evidence->region) || is_memory_file(evidence))
		return CAUSE_SWAP_IN_IF_ANY;
	/* The private copy of a file's page comes back from swap, not from the file. */
	return is_private_data(evidence->mapping) ? CAUSE_FILE_READ_UNLESS_SWAP :
						    PERF_FAULT_CAUSE_FILE_READ;
}

static u8 infer_new_page(const struct fault_evidence *evidence)
{
	bool is_anonymous = region__is_anonymous(evidence->region);

	/* Reading such a page maps the cached one, and writing it makes a copy. */
	if (!is_anonymous && is_private_data(evidence->mapping))
		return CAUSE_UNKNOWN;
	if (evidence->page_size_after > LARGEST_BASE_PAGE)
		return PERF_FAULT_CAUSE_HUGE_PAGE;
	if (is_memory_file(evidence))
		return CAUSE_UNKNOWN;
	if (!is_anonymous)
		return PERF_FAULT_CAUSE_FILE_CACHED;
	/* Swap reads ahead, and the pages that it has brought in then fault as new ones do. */
	return evidence->region->swapped ? CAUSE_UNKNOWN : PERF_FAULT_CAUSE_FIRST_TOUCH;
}

u8 fault_cause__infer(const struct fault_evidence *evidence)
{
	if (!evidence->mapping)
		return CAUSE_UNKNOWN;
	if (evidence->region->kind == REGION_SPECIAL)
		return PERF_FAULT_CAUSE_OTHER;
	if (evidence->major)
		return infer_major(evidence);
	/* A minor fault that slept may have waited for userfaultfd, a read, migration or a lock. */
	if (!evidence->off_cpu.known || evidence->off_cpu.blocked_ns)
		return CAUSE_UNKNOWN;
	if (!evidence->has_page_sizes || !evidence->page_size_after)
		return CAUSE_UNKNOWN;
	if (!evidence->page_size_before)
		return infer_new_page(evidence);
	return is_private_data(evidence->mapping) ? CAUSE_COPY_UNLESS_NUMA : CAUSE_UNKNOWN;
}

static u8 if_fact(const struct recording *recording, const char *name, bool happened, u8 cause)
{
	u64 count;

	return recording__fact(recording, name, &count) && !!count == happened ? cause :
										 CAUSE_UNKNOWN;
}

u8 fault_cause__settle(u8 cause, const struct recording *recording)
{
	switch (cause) {
	case CAUSE_SWAP_IN_IF_ANY:
		return if_fact(recording, FACT_SWAP_INS, true, PERF_FAULT_CAUSE_SWAP_IN);
	case CAUSE_FILE_READ_UNLESS_SWAP:
		return if_fact(recording, FACT_SWAP_INS, false, PERF_FAULT_CAUSE_FILE_READ);
	case CAUSE_COPY_UNLESS_NUMA:
		return if_fact(recording, FACT_NUMA_FAULTS, false, PERF_FAULT_CAUSE_COPY_ON_WRITE);
	default:
		return cause;
	}
}

const char *fault_cause__name(u8 cause)
{
	static const char *const names[] = {
		[PERF_FAULT_CAUSE_REFUSED] = "refused",
		[PERF_FAULT_CAUSE_USERFAULT] = "userfault",
		[PERF_FAULT_CAUSE_SWAP_IN] = "swap-in",
		[PERF_FAULT_CAUSE_FILE_READ] = "file-read",
		[PERF_FAULT_CAUSE_NUMA] = "numa",
		[PERF_FAULT_CAUSE_COPY_ON_WRITE] = "copy-on-write",
		[PERF_FAULT_CAUSE_HUGE_PAGE] = "huge-page",
		[PERF_FAULT_CAUSE_FILE_CACHED] = "file-cached",
		[PERF_FAULT_CAUSE_FIRST_TOUCH] = "first-touch",
		[PERF_FAULT_CAUSE_OTHER] = "other",
	};

	return cause < ARRAY_SIZE(names) ? names[cause] : "unknown";
}

const char *fault_result__name(u8 result)
{
	static const char *const names[] = {
		[PERF_FAULT_RESULT_MINOR] = "minor",
		[PERF_FAULT_RESULT_MAJOR] = "major",
		[PERF_FAULT_RESULT_SIGSEGV] = "sigsegv",
		[PERF_FAULT_RESULT_SIGBUS] = "sigbus",
		[PERF_FAULT_RESULT_FIXUP] = "fixup",
		[PERF_FAULT_RESULT_INTERRUPTED] = "interrupted",
		[PERF_FAULT_RESULT_OOM] = "oom",
	};

	return result < ARRAY_SIZE(names) ? names[result] : "other";
}
