/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Just enough of a perf client: open an event, and decode what it recorded.
 */
#ifndef PERF_FAULT_EVENT_H
#define PERF_FAULT_EVENT_H

#include <linux/perf_event.h>
#include <linux/perf_fault.h>
#include <sys/types.h>

#include "arena.h"

#define TRACEFS "/sys/kernel/tracing"
#define MAX_CHAIN 64

struct event {
	int fd;
	uint64_t sample_type;
	struct perf_event_mmap_page *ring;
};

struct sample {
	uint16_t mode; /* PERF_RECORD_MISC_USER or _KERNEL */
	uint64_t ip, addr, id, period, weight, data_page_size, code_page_size;
	uint32_t tid;
	uint64_t depth, chain[MAX_CHAIN];
	uint32_t raw_size, raw_padding;
	union { /* zero past raw_size */
		struct perf_fault_exit_record raw;
		struct perf_incident_record incident;
	};
};

struct samples {
	struct sample *at;
	size_t count;
};

/* Every hit of one of the three tracepoints, by its name in sysfs. */
struct perf_event_attr fault_attr(const char *name, uint64_t sample_type);

/* The same for any tracepoint in tracefs, and for one under exceptions/. */
struct perf_event_attr tracepoint_attr(const char *system, const char *name, uint64_t sample_type);
struct perf_event_attr tracefs_attr(const char *name, uint64_t sample_type);

struct perf_event_attr software_attr(uint64_t config, uint64_t sample_type);

/* Returns a descriptor, or -1 with errno set. */
int open_attr(struct perf_event_attr attr, pid_t pid, int cpu);

struct event event__open_on(struct perf_event_attr attr, pid_t pid, int cpu);

/* For the calling thread. */
struct event event__open(struct perf_event_attr attr);

/* @filter is an ftrace filter, which applies from the event's first record on. */
struct event event__open_filtered(struct perf_event_attr attr, pid_t pid, int cpu,
				  const char *filter);

uint64_t event__id(const struct event *event);

/* These stop the event first. */
uint64_t event__count(const struct event *event);
const struct perf_event_header *event__next(const struct event *event, const void *previous);

/* The samples whose address is in @arena, or all of them if that is NULL. */
struct samples event__samples(const struct event *event, const struct arena *arena);

void require_root(void);

/* Become a user to whom perf_event_paranoid 2 applies. */
void drop_privilege(void);

#endif /* PERF_FAULT_EVENT_H */
