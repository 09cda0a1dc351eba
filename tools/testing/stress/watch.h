/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An event on a task or a CPU that may vanish at any moment, whose output is
 * only checked for its form.
 */
#ifndef STRESS_WATCH_H
#define STRESS_WATCH_H

#include <linux/perf_event.h>

#include "board.h"

struct watch {
	int fd; /* negative if there was nothing left to watch */
	struct perf_event_mmap_page *ring;
	void *aux;
};

int open_in_group(struct perf_event_attr attr, pid_t pid, int cpu, int leader);

/* Counts each hit of a tracepoint, named as "system/event". */
struct perf_event_attr counter_attr(const char *name);
uint64_t read_count(int fd);

/* These open such a counter on @root and its descendants: of every hit, or of some. */
int count_in_family(const char *tracepoint, pid_t root);
int count_where(const char *tracepoint, pid_t root, const char *field, size_t value);

/* With a ring if the event samples, and with @aux an AUX area too. */
struct watch watch__open(struct perf_event_attr attr, pid_t pid, int cpu, bool aux);

/* These do nothing, and return false, if there was nothing to watch. */
bool watch__control(const struct watch *watch, unsigned long request, const void *argument);
void watch__drain(const struct watch *watch, struct board *board);
void watch__close(const struct watch *watch, struct board *board);

#endif /* STRESS_WATCH_H */
