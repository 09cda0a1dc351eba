// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/coverage.h"

#include "faults/source/facts.h"

static u64 excess(u64 value, u64 over)
{
	return value - min_u64(value, over);
}

/* Adds how often the kernel saw the events of a role fire. False if the recording does not say. */
static bool add_count(const struct fault_roles *roles, const struct recording *recording,
		      enum fault_role role, u64 *sum)
{
	bool found = false;

	for (size_t i = 0; i < roles->list.count; i++) {
		char *name __autofree = xasprintf(FACT_COUNT_PREFIX "%zu", i);
		u64 count;

		if (roles->list.items[i].role != role)
			continue;
		if (!recording__fact(recording, name, &count))
			return false;
		*sum += count;
		found = true;
	}
	return found;
}

/* Gives the number of faults that rusage should have counted too. */
static u64 balance_software(struct fault_coverage *coverage, const struct fault_tally *tally,
			    const struct fault_roles *roles, const struct recording *recording)
{
	u64 entries = 0, ends = 0;

	if (!tally->lost_records) {
		coverage->unfinished = tally->unended + tally->unpaired;
		return tally->timed + tally->unpaired;
	}
	if (add_count(roles, recording, ROLE_ENTRY, &entries) &&
	    add_count(roles, recording, ROLE_MINOR, &ends) &&
	    add_count(roles, recording, ROLE_MAJOR, &ends)) {
		coverage->lost = excess(ends, tally->timed);
		coverage->unfinished = excess(entries, ends);
	} else {
		/* A fault is two records. */
		coverage->lost =
			max_u64(tally->unpaired, (tally->lost_records + tally->unpaired + 1) / 2);
		coverage->lost_is_estimate = true;
		coverage->unfinished = tally->unended;
	}
	return tally->timed + coverage->lost;
}

static u64 balance_tracepoints(struct fault_coverage *coverage, const struct fault_tally *tally,
			       const struct fault_roles *roles, const struct recording *recording)
{
	u64 entries = 0, kept_exits = 0, all_exits = 0, filtered = 0;

	if (!add_count(roles, recording, ROLE_EXIT, &kept_exits)) {
		/* Some of the records may have been other events'. */
		coverage->lost = tally->lost_records;
		coverage->lost_is_estimate = coverage->lost;
		return tally->resolved + coverage->lost;
	}
	if (tally->lost_records)
		coverage->lost = excess(kept_exits, tally->timed);
	if (add_count(roles, recording, ROLE_EXIT_COUNT, &all_exits))
		filtered = excess(all_exits, kept_exits);
	if (add_count(roles, recording, ROLE_ENTRY_COUNT, &entries))
		coverage->unfinished = excess(entries, kept_exits + filtered);
	coverage->quick += filtered;
	return tally->resolved + coverage->lost + filtered;
}

struct fault_coverage fault_coverage__balance(const struct fault_tally *tally,
					      const struct fault_roles *roles,
					      const struct recording *recording, u64 threshold_ns)
{
	struct fault_coverage coverage = {
		.tracepoints = roles->tracepoints,
		.sees_user = roles->sees_user,
		.sees_kernel = roles->sees_kernel,
		.has_stacks = roles->has_stacks,
		.first_time = tally->first_time,
		.quick = tally->quick,
		.stacks_dropped = tally->stackless,
	};
	u64 seen, usage, cost, recorded_threshold;

	if (!recording__fact(recording, FACT_THRESHOLD, &recorded_threshold))
		recorded_threshold = 0;
	coverage.threshold_ns = max_u64(threshold_ns, recorded_threshold);
	if (!recording__fact(recording, FACT_ELAPSED, &coverage.elapsed_ns))
		coverage.elapsed_ns = 0;
	coverage.elapsed_ns =
		max_u64(coverage.elapsed_ns, excess(tally->last_time, tally->first_time));

	seen = roles->tracepoints ? balance_tracepoints(&coverage, tally, roles, recording) :
				    balance_software(&coverage, tally, roles, recording);
	if (recording__fact(recording, FACT_COST, &cost))
		coverage.overhead_ns = cost * seen;
	coverage.invisible_is_known = recording__fact(recording, FACT_USAGE_FAULTS, &usage);
	if (coverage.invisible_is_known)
		coverage.invisible = excess(usage, seen);
	return coverage;
}
