/* SPDX-License-Identifier: GPL-2.0-only */
/* A trigger holds limits against the last second of a run. Other stalls count towards max and total. */
#ifndef FAULTLINE_WATCH_TRIGGER_H
#define FAULTLINE_WATCH_TRIGGER_H

#include "faults/budget.h"

/* A window is two steps long, so that it slides. */
#define TRIGGER_STEP (500 * NSEC_PER_MSEC)

struct trigger_sums {
	u64 figures[BUDGET_LOST + 1]; /* by enum budget_figure */
	u64 *above; /* for each limit, the faults that took longer than its bound */
};

struct trigger {
	const struct fault_budget *limits;
	struct trigger_sums last, current;
};

void trigger__init(struct trigger *trigger, const struct fault_budget *limits);
void trigger__exit(struct trigger *trigger);

/* Returns the longest time below which no limit needs to know how long each fault took. */
u64 trigger__threshold(const struct fault_budget *limits);

void trigger__add_fault(struct trigger *trigger, u64 ns, bool major);
void trigger__add_quick(struct trigger *trigger, const struct quick_faults *quick);
void trigger__add_stall(struct trigger *trigger, const struct incident *stall);
void trigger__add_lost(struct trigger *trigger, u64 faults);

/* Returns a limit that the window exceeds, or NULL. Percentiles are judged only if @step_is_over. */
const struct fault_limit *trigger__check(const struct trigger *trigger, bool step_is_over);

void trigger__step(struct trigger *trigger);

#endif /* FAULTLINE_WATCH_TRIGGER_H */
