/* SPDX-License-Identifier: GPL-2.0-only */
/* What the records of a fault recording cannot say, saved as its facts. */
#ifndef FAULTLINE_FAULTS_SOURCE_FACTS_H
#define FAULTLINE_FAULTS_SOURCE_FACTS_H

#include "capture/live_events.h"
#include "host/workload.h"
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

/* Call it as the run starts. The others do nothing for NULL, which is a run that times no faults. */
struct fault_facts *fault_facts__new(struct recording *recording, const struct target *target);
void fault_facts__delete(struct fault_facts *facts);

/* Call it before each flush, so that a recording that is cut short has these too. */
void fault_facts__update(const struct fault_facts *facts, u64 elapsed_ns);

/* Call it while the events still count, so that rusage covers no more time than they do. */
void fault_facts__stop(struct fault_facts *facts);

/* Once the events are off. @live is where @samplers come from, or NULL. */
int fault_facts__count(const struct fault_facts *facts, const struct counters *samplers,
		       const struct live_events *live, struct error *err);

/* Once the command has ended. */
void fault_facts__finish(const struct fault_facts *facts, const struct workload_result *result);

#endif /* FAULTLINE_FAULTS_SOURCE_FACTS_H */
