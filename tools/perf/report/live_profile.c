// SPDX-License-Identifier: GPL-2.0-only
#include "report/live_profile.h"

#include "base/clock.h"

static void end_interval(struct live_profile *live, u64 now)
{
	u32 parts = live->zero ? 0 : DECAY_PARTS - 1;

	if (live->meter)
		fault_meter__forget(live->meter);
	decay__step(&live->decay, live->paused ? DECAY_PARTS : parts);
	live->latest_ns = max_u64(now - live->interval_start, 1);
	live->interval_start = now;
}

static int end_round(struct live_profile *live, struct error *err)
{
	u64 interval = live->latest_ns ? live->interval_ns : live->first_interval_ns;
	u64 now = clock__now(CLOCK_MONOTONIC);
	int verdict = 0;

	if (now - live->interval_start >= interval) {
		end_interval(live, now);
		verdict = live->viewer->show(live->viewer, err);
	}
	return verdict ?: live->viewer->poll(live->viewer, err);
}

static bool wants(const struct live_profile *live, bool in_kernel)
{
	return !live->paused && !(in_kernel ? live->hide_kernel : live->hide_user);
}

static int take_samples(struct live_profile *live, struct error *err)
{
	struct report *report = live->decay.report;
	struct item item;
	int more;

	while ((more = resolver__next(report->resolver, &item, err)) > 0) {
		u32 type = item.record.header->type;

		if (type == PERF_RECORD_FINISHED_ROUND) {
			more = end_round(live, err);
			if (more)
				break;
		} else if (type != PERF_RECORD_SAMPLE ||
			   wants(live, record__cpumode(&item.record) == PERF_RECORD_MISC_KERNEL)) {
			report__add(report, &item);
		}
	}
	return more;
}

static void take_fault(struct fault_sink *sink, const struct fault *fault)
{
	struct live_profile *live = container_of(sink, struct live_profile, sink);

	if (wants(live, fault->in_kernel))
		report__add_fault(live->decay.report, fault);
}

static void take_loss(struct fault_sink *sink, u64 records)
{
	container_of(sink, struct live_profile, sink)->decay.report->lost_records += records;
}

static int take_idle(struct fault_sink *sink, struct error *err)
{
	struct live_profile *live = container_of(sink, struct live_profile, sink);

	return live->verdict = end_round(live, err);
}

int live_profile__run(struct live_profile *live, struct live_viewer *viewer, struct error *err)
{
	int verdict;

	live->viewer = viewer;
	live->sink =
		(struct fault_sink){ .fault = take_fault, .loss = take_loss, .idle = take_idle };
	live->interval_start = clock__now(CLOCK_MONOTONIC);
	if (live->meter)
		verdict = fault_meter__run(live->meter, &live->sink, err) ?: live->verdict;
	else
		verdict = take_samples(live, err);
	if (!verdict)
		end_interval(live, clock__now(CLOCK_MONOTONIC));
	return verdict;
}
