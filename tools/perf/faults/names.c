// SPDX-License-Identifier: GPL-2.0-only
#include "faults/names.h"

#include "base/units.h"

const char *fault_names__region_kind(const struct region *region)
{
	static const char *const kinds[] = {
		[REGION_UNKNOWN] = "unknown", [REGION_KERNEL] = "kernel",
		[REGION_FILE] = "file",	      [REGION_SPECIAL] = "special",
		[REGION_HEAP] = "heap",	      [REGION_BSS] = "bss",
		[REGION_STACK] = "stack",     [REGION_THREAD_STACK] = "stack",
		[REGION_NAMED] = "named",     [REGION_SHARED] = "shared",
		[REGION_UNNAMED] = "anon",    [REGION_MOVED] = "anon",
	};

	return kinds[region->kind];
}

static void name_region(struct out *out, const struct region *region)
{
	switch (region->kind) {
	case REGION_FILE:
		out__text(out, region->name);
		if (region->summed)
			out__string(out, " @ other offsets");
		else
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
		if (region->summed)
			out__string(out, "[stack]");
		else
			out__format(out, "[stack:%d]", region->tid);
		break;
	case REGION_MOVED:
		out__string(out, "[anon] that mremap() moved");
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
	if (region->summed && region__is_anonymous(region)) {
		out__format(out, " %s more of %s to %s", units__count(region->summed).text,
			    units__size(region->end).text, units__size(2 * region->end).text);
		return;
	}
	if (region->kind >= REGION_THREAD_STACK)
		out__format(out, " 0x%llx %s", region->start,
			    units__size(region->end - region->start).text);
	if (owner && region__is_anonymous(region) && !region->shared) {
		out__string(out, " in ");
		out__text(out, region->program->comm);
		out__format(out, "/%d", region->program->pid);
	}
}
