/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The workers' steps. A worker is a process that repeats one of these, at least
 * once. Each step does all that it counts, so that the shortest run is complete.
 */
#ifndef STRESS_LOAD_H
#define STRESS_LOAD_H

#include "board.h"

/* load_faults.c */
void run_scenario(struct board *board);
void storm_faults(struct board *board);

/* load_tasks.c */
void storm_forks(struct board *board);
void storm_execs(struct board *board);

/* load_machine.c */
void prepare_cgroups(void);
void swap_pages(struct board *board);
void run_out_of_memory(struct board *board);
void replug_cpu(struct board *board);

/* load_incidents.c */
void prepare_throttling(void);
void provoke_incidents(struct board *board);

/* load_perf.c */
void churn_events(struct board *board);
void count_own_faults(struct board *board);
void sample_contexts(struct board *board);

/* load_ftrace.c */
void churn_ftrace(struct board *board);

/* load_swtrace.c, for x86-64 only */
void trace_exactly(struct board *board);
void refilter_traces(struct board *board);

#endif /* STRESS_LOAD_H */
