// SPDX-License-Identifier: GPL-2.0-only
#include "resolve/branch.h"

#include "binary/cfi.h"
#include "binary/image.h"
#include "perfdata/branch_trace.h"

u32 profile__branch_frame(struct profile *profile, const struct item *item, u64 address)
{
	static const u32 modes[] = { PERF_RECORD_MISC_USER, PERF_RECORD_MISC_KERNEL };
	/* In a trace, 0 marks a beginning or an end. In a branch stack perf looks it up. */
	bool is_address = address || item->sample.branch_count;

	for (size_t i = 0; is_address && i < ARRAY_SIZE(modes); i++) {
		u32 frame = profile__address_frame(profile, item, modes[i], address);

		if (profile__frame(profile, frame).binary)
			return frame;
	}
	return profile__address_frame(profile, item, PERF_RECORD_MISC_CPUMODE_UNKNOWN, address);
}

/* A trace has only addresses, so the kind comes from the code. */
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

struct branch profile__sample_branch(struct profile *profile, const struct item *item)
{
	struct branch branch = {
		.from = profile__branch_frame(profile, item, item->sample.ip),
		.to = profile__branch_frame(profile, item, item->sample.address),
	};

	branch.kind = kind_of(item->sample.ip, item->sample.address,
			      profile__frame(profile, branch.from));
	return branch;
}
