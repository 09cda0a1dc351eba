/* SPDX-License-Identifier: GPL-2.0-only */
/* What the records of a fault recording cannot say, saved as its facts. */
#ifndef FAULTLINE_CAPTURE_FAULT_FACTS_H
#define FAULTLINE_CAPTURE_FAULT_FACTS_H

#include "capture/run.h"
#include "perfdata/recording.h"

#define FACT_ELAPSED "elapsed_ns"

/* Followed by an event's index: how often the kernel saw it fire. Absent if the recorder died. */
#define FACT_COUNT_PREFIX "count."

/* The minor and major faults of the target by rusage. Absent where that is not known. */
#define FACT_USAGE_FAULTS "usage_faults"

/* What happened anywhere on the machine during the run. They rule causes out. */
#define FACT_SWAP_INS "swap_ins"
#define FACT_NUMA_FAULTS "numa_hint_faults"

/* An estimate of what the events added to each fault; 0 if there is none. */
#define FACT_COST "cost_ns"

/* The kernel kept only the faults that took at least this many nanoseconds. */
#define FACT_THRESHOLD "threshold_ns"

/* The counters at the start of the run. After fault_facts__stop(), the usage is that of the run. */
struct fault_facts {
	bool has_machine, has_usage;
	u64 swap_ins, numa_faults, usage_faults;
};

void fault_facts__begin(struct fault_facts *facts, const struct target *target);

/* Call it before each flush, so that a recording that is cut short has these too. */
void fault_facts__update(const struct fault_facts *facts, struct recording *recording,
			 u64 elapsed_ns);

/* Call it while the events still count, so that rusage covers no more time than they do. */
void fault_facts__stop(struct fault_facts *facts, const struct target *target);

void fault_facts__add_count(struct recording *recording, const struct event *event, u64 count);
void fault_facts__finish(const struct fault_facts *facts, struct recording *recording,
			 const struct target *target, const struct run_result *result);

#endif /* FAULTLINE_CAPTURE_FAULT_FACTS_H */
