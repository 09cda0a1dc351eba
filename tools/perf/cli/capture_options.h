/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The options of the commands that watch a target: what to watch, which events to open, how often
 * to sample and how large the rings are.
 */
#ifndef FAULTLINE_CLI_CAPTURE_OPTIONS_H
#define FAULTLINE_CLI_CAPTURE_OPTIONS_H

#include "cli/options.h"
#include "host/target.h"
#include "request/request.h"
#include "request/sampling.h"

/* These parse the value of an OPT_CALL(). Their first argument is a struct requests. */
int option__add_events(void *requests, const char *list, struct error *err);
int option__add_filter(void *requests, const char *filter, struct error *err);

/* These store a u64. A ring's size is in pages or has a unit, and rounds up to a power of two. */
int option__parse_pages(void *pages, const char *value, struct error *err);
int option__parse_period(void *period, const char *text, struct error *err);
int option__parse_frequency(void *frequency, const char *text, struct error *err);

/* Fills in a struct call_graph. A NULL @text stands for a bare -g. */
int option__parse_call_graph(void *graph, const char *text, struct error *err);

/* clang-format off */
#define OPT_TARGET(target) \
	OPT_STRING('p', "pid", &(target)->pids, "PID,...", "watch running processes"), \
	OPT_STRING('t', "tid", &(target)->tids, "TID,...", "watch running threads"), \
	OPT_FLAG('a', "all-cpus", &(target)->system_wide, "watch the whole system"), \
	OPT_STRING('G', "cgroup", &(target)->cgroup, "CGROUP", "watch a cgroup, with those below it"), \
	OPT_STRING('C', "cpu", &(target)->cpu_list, "LIST", "watch only these CPUs, such as 0,2-3")

#define OPT_EVENTS(requests) \
	OPT_CALL('e', "event", requests, "EVENT,...", "the events; `faultline list` shows them", \
		 option__add_events), \
	OPT_CALL(0, "filter", requests, "FILTER", \
		 "for the -e before it: a tracepoint's condition, or a tracer's addresses", \
		 option__add_filter)

#define OPT_RING_PAGES(pages)                       \
	OPT_CALL('m', "mmap-pages", pages, "PAGES", \
		 "each CPU's buffer, in pages or with K, M or G", option__parse_pages)

#define OPT_RATE(sampling) \
	OPT_CALL('F', "freq", &(sampling)->frequency, "HZ|max", \
		 "samples a second (4000; but every fault and tracepoint)", \
		 option__parse_frequency), \
	OPT_CALL('c', "count", &(sampling)->period, "N", "one sample for every N events", \
		 option__parse_period)
/* clang-format on */

#endif /* FAULTLINE_CLI_CAPTURE_OPTIONS_H */
