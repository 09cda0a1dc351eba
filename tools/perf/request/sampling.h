/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns record's choices into each event's period and sample_type. */
#ifndef FAULTLINE_REQUEST_SAMPLING_H
#define FAULTLINE_REQUEST_SAMPLING_H

#include "base/notes.h"
#include "request/request.h"
#include "host/target.h"

#define SAMPLING_HIGHEST_FREQUENCY U64_MAX

struct sampling {
	u64 period, frequency; /* 0 if not chosen; an event's own terms come first */
	bool strict_frequency; /* fail rather than lower it to the kernel's limit */
	struct call_graph call_graph;
	u64 branch_types; /* a branch_sample_type, or 0 */
	bool has_clock;
	s32 clock;
	bool with_period, with_raw, with_cpu, with_identifier, with_weight, with_cgroup;
	bool with_address, with_physical_address, with_data_page_size, with_code_page_size;
	bool all_user, all_kernel, user_callchains, kernel_callchains;
	bool switch_events, thread_counts, no_build_ids;
};

/* "monotonic", "CLOCK_BOOTTIME", "raw", a number, ... */
int sampling__parse_clock(struct sampling *sampling, const char *text, struct error *err);

/* "any_call,u" and the like. */
int sampling__parse_branch_types(struct sampling *sampling, const char *text, struct error *err);

/* Adds the default event to an empty list. The first event gets the mmap, comm and task records. */
int sampling__apply(const struct sampling *sampling, struct requests *requests,
		    const struct target *target, struct notes *notes, struct error *err);

/* After opening: says where an event is less than was asked for. */
void sampling__note_fallbacks(const struct requests *requests, struct notes *notes);

#endif /* FAULTLINE_REQUEST_SAMPLING_H */
