// SPDX-License-Identifier: GPL-2.0-only
#include "faults/names.h"

#include "base/units.h"

void fault_names__function(struct out *out, struct function function)
{
	const char *binary = function.binary ? binary__name(function.binary) : "unknown";

	if (function.symbol) {
		out__text(out, binary__symbol_name(function.binary, function.symbol));
		return;
	}
	out__string(out, binary[0] == '[' ? "" : "[");
	out__text(out, binary);
	out__string(out, binary[0] == '[' ? "" : "]");
}

const char *fault_names__region_kind(const struct region *region)
{
	static const char *const kinds[] = {
		[REGION_UNKNOWN] = "unknown", [REGION_KERNEL] = "kernel",
		[REGION_FILE] = "file",	      [REGION_SPECIAL] = "special",
		[REGION_HEAP] = "heap",	      [REGION_BSS] = "bss",
		[REGION_STACK] = "stack",     [REGION_THREAD_STACK] = "stack",
		[REGION_NAMED] = "named",     [REGION_SHARED] = "shared",
		[REGION_UNNAMED] = "anon",
	};

	return kinds[region->kind];
}

static void name_region(struct out *out, const struct region *region)
{
	switch (region->kind) {
	case REGION_FILE:
		out__text(out, region->name);
		out__format(out, " @ 0x%llx", region->offset);
		break;
	case REGION_BSS:
		out__string(out, "[bss] ");
		out__text(out, region->name);
		break;
	case REGION_SPECIAL:
	case REGION_NAMED:
		out__text(out, region->name);
		break;
	case REGION_THREAD_STACK:
		out__format(out, "[stack:%d]", region->tid);
		break;
	case REGION_SHARED:
		out__string(out, "[anon shared]");
		break;
	default:
		out__format(out, "[%s]", fault_names__region_kind(region));
	}
}

void fault_names__region(struct out *out, const struct region *region, bool owner)
{
	name_region(out, region);
	if (region->kind >= REGION_THREAD_STACK)
		out__format(out, " 0x%llx %s", region->start,
			    units__size(region->end - region->start).text);
	if (owner && region__is_anonymous(region)) {
		out__string(out, " in ");
		out__text(out, region->program->comm);
		out__format(out, "/%d", region->program->pid);
	}
}

const char *fault_names__advice(const struct fault_summary *faults)
{
	static const char *const advice[] = {
		[PERF_FAULT_CAUSE_REFUSED] =
			"the accesses fail; find the bad pointer, or use signals on protected pages less.",
		[PERF_FAULT_CAUSE_USERFAULT] =
			"the userfaultfd handler is the delay; answer sooner, or copy more pages per fault.",
		[PERF_FAULT_CAUSE_SWAP_IN] =
			"memory is short; add some, raise the cgroup's limit, or mlock() what must stay.",
		[PERF_FAULT_CAUSE_FILE_READ] =
			"the pages come from disk; read ahead with MADV_WILLNEED or MAP_POPULATE.",
		[PERF_FAULT_CAUSE_NUMA] =
			"NUMA balancing is sampling the memory; bind threads and memory with numactl.",
		[PERF_FAULT_CAUSE_COPY_ON_WRITE] =
			"shared pages are being copied; write less after fork(), or use posix_spawn().",
		[PERF_FAULT_CAUSE_HUGE_PAGE] =
			"whole huge pages are cleared; touch them early, or MADV_NOHUGEPAGE sparse memory.",
		[PERF_FAULT_CAUSE_FILE_CACHED] =
			"the data is cached but not mapped; use MAP_POPULATE, or keep mappings longer.",
		[PERF_FAULT_CAUSE_FIRST_TOUCH] =
			"new memory is touched; reuse it, or get it with MAP_POPULATE or MADV_HUGEPAGE.",
		[PERF_FAULT_CAUSE_OTHER] =
			"these are mostly writes to shared files or device memory; see the mappings above.",
	};
	u8 cause;

	if (!faults->by_cause.list.count)
		return NULL;
	cause = faults->by_cause.list.items[0].cause;
	if (cause < ARRAY_SIZE(advice))
		return advice[cause];
	if (2 * faults->blocked_ns > faults->all.total_ns)
		return "the faults sleep, on userfaultfd, a read or a lock; a Faultline kernel tells which.";
	return "this kernel's events do not tell the cause; a Faultline kernel (`make vm`) does.";
}
