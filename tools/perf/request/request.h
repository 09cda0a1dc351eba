/* SPDX-License-Identifier: GPL-2.0-only */
/* Events that are to be opened, with what opening needs beyond their attrs. */
#ifndef FAULTLINE_REQUEST_REQUEST_H
#define FAULTLINE_REQUEST_REQUEST_H

#include "request/call_graph.h"
#include "host/id_list.h"
#include "base/string_list.h"
#include "event/event.h"

#define MOST_PRECISE 3 /* the highest precise_ip */

/* What stat works out for itself. Nothing is opened for these. */
enum tool_event {
	TOOL_NONE,
	TOOL_DURATION,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME
};

struct event_request {
	struct event *event;
	char *filter; /* or NULL; freed with the list */
	struct id_list cpus; /* the only ones that its PMU works on; empty for all */
	char *unit; /* of the count times the scale, or NULL; freed with the list */
	double scale; /* 0 for none */
	enum tool_event tool;
	struct call_graph call_graph; /* from its own terms */
	/* The generic event that it stands for, even if its PMU has an encoding of its own for that. */
	bool is_generic;
	u32 generic_type, generic_config;
	u32 pmu_type; /* of the kind of core that it is for, or 0 */
	u32 first_of_kinds; /* see request__is_of_kinds() */
	bool chose_guest; /* the user has said whether guests count */
	bool has_modifiers; /* its name ends with some */
	bool most_precise; /* lower precise_ip until the PMU accepts it */
	bool weak_group; /* open it alone if it does not fit in its group */
	bool or_cpu_clock; /* open that instead if the machine lacks it */
	bool optional; /* go on without it if the machine lacks it */
	bool standby; /* it is switched off once it is open, until it is needed */

	/* From counters__open(). */
	bool unsupported;
	bool made_user_only, made_cpu_clock, lacks_page_sizes;
};

/*
 * Returns true if one name that the user gave has become an event for each kind of core. All of those
 * have the index of the first, plus one, in first_of_kinds.
 */
static inline bool request__is_of_kinds(const struct event_request *request)
{
	return request->first_of_kinds;
}

struct requests {
	struct events *events;
	bool deferred; /* on a command too, wait for counters__enable() */
	size_t last_list; /* the index of the first event of the latest -e */
	bool has_tracing_headers;
	const char *root; /* the folder that holds sys/; "" but in tests */
	VEC(struct event_request) list; /* in the order of the events */
};

/* Makes @attr ask for the usual sideband records: those of mappings, names, forks and exits. */
static inline void sideband__set_bits(struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
}

static inline void sideband__copy_bits(struct perf_event_attr *to,
				       const struct perf_event_attr *from)
{
	to->mmap = from->mmap;
	to->mmap2 = from->mmap2;
	to->mmap_data = from->mmap_data;
	to->comm = from->comm;
	to->comm_exec = from->comm_exec;
	to->task = from->task;
	attr__change_flag(to, ATTR_BUILD_ID, attr__flags(from) & ATTR_BUILD_ID);
	attr__change_flag(to, ATTR_CGROUP, attr__flags(from) & ATTR_CGROUP);
}

static inline void sideband__clear_bits(struct perf_event_attr *attr)
{
	sideband__copy_bits(attr, &(const struct perf_event_attr){});
}

void requests__init(struct requests *requests, struct events *events);
void requests__exit(struct requests *requests);

/* Adds an event with this attr. The result holds until the next addition. */
struct event_request *requests__add(struct requests *requests, const struct perf_event_attr *attr,
				    const char *name);

/*
 * Adds an event that takes a sample each time it fires, with the IP, the address, the CPU and
 * @fields, on the clock that programs use. All such events form one group, so that both ends of
 * whatever they time are turned on and off together.
 */
struct event_request *requests__add_traced(struct requests *requests, u32 type, u64 config,
					   u64 fields, const char *name);

/* Makes the event's samples hold the user's stack pointer, and with it the program's ABI. */
void request__sample_stack_pointer(struct event_request *request);

/*
 * Finds "SYSTEM:NAME", adds its format to the events, and gives its ID. Faultline's own are found
 * without tracefs. The error's number is ENOENT if the kernel lacks it, EACCES if it may have it.
 */
int requests__find_tracepoint(struct requests *requests, const char *name, u64 *id,
			      struct error *err);

/*
 * Adds the "SYSTEM:NAME" of each tracepoint that matches both globs. Without tracefs it fails, but
 * still adds those of Faultline's own that match.
 */
int requests__list_tracepoints(const struct requests *requests, const char *system,
			       const char *name, struct string_list *found, struct error *err);

#endif /* FAULTLINE_REQUEST_REQUEST_H */
