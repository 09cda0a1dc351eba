// SPDX-License-Identifier: GPL-2.0-only
#include "resolve/branch.h"

#include "binary/cfi.h"
#include "binary/image.h"
#include "perfdata/branch_trace.h"

u32 resolver__branch_frame(struct resolver *resolver, const struct item *item, u64 address)
{
	static const u32 modes[] = { PERF_RECORD_MISC_USER, PERF_RECORD_MISC_KERNEL };
	/* In a trace, 0 marks a beginning or an end. In a branch stack perf looks it up. */
	bool is_address = address || item->sample.branch_count;

	for (size_t i = 0; is_address && i < ARRAY_SIZE(modes); i++) {
		u32 frame = resolver__address_frame(resolver, item, modes[i], address);

		if (resolver__frame(resolver, frame).binary)
			return frame;
	}
	return resolver__address_frame(resolver, item, PERF_RECORD_MISC_CPUMODE_UNKNOWN, address);
}

/* A trace of branches has only addresses, so the kind comes from the code. */
static enum branch_kind kind_at(struct frame frame)
{
	const struct image *image = frame.binary && !binary__is_absolute(frame.binary) ?
					    binary__image(frame.binary) :
					    NULL;

	if (!image || image->header.e_machine != EM_X86_64)
		return BRANCH_UNKNOWN;
	return branch_kind__of_x86(image__at(image, frame.offset));
}

static enum branch_kind kind_of(u64 from, u64 to, struct frame source)
{
	if (!from || !to)
		return from ? BRANCH_TRACE_END : BRANCH_TRACE_BEGIN;
	if (branch_trace__in_kernel(from) == branch_trace__in_kernel(to))
		return kind_at(source);
	if (branch_trace__in_kernel(from))
		return BRANCH_FROM_KERNEL;
	return kind_at(source) == BRANCH_SYSCALL ? BRANCH_SYSCALL : BRANCH_INTERRUPT;
}

struct branch resolver__sample_branch(struct resolver *resolver, const struct item *item)
{
	struct branch branch = {
		.from = resolver__branch_frame(resolver, item, item->sample.ip),
		.to = resolver__branch_frame(resolver, item, item->sample.address),
	};

	if (item->traced && (item->traced->step.kind || item->traced->step.ends_trace)) {
		branch.kind = item->traced->step.kind ?: BRANCH_TRACE_END;
		branch.ends_trace = item->traced->step.ends_trace;
		return branch;
	}
	branch.kind = kind_of(item->sample.ip, item->sample.address,
			      resolver__frame(resolver, branch.from));
	branch.ends_trace = branch.kind == BRANCH_TRACE_END;
	return branch;
}
