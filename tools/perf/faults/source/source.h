/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A fault source is one way of timing page faults. Each is a table of operations in a file of its own,
 * and no other code asks which of them it has.
 *
 * A source is known by the attrs of a recording's events alone. So a file that perf recorded with the
 * right events serves as well as one of ours.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_SOURCE_H
#define FAULTLINE_FAULTS_SOURCE_SOURCE_H

#include "capture/capture.h"
#include "event/tracing.h"
#include "resolve/resolver.h"

struct fault_meter;
struct fault_source;
struct incidents;

/* These are faults below the threshold, which the kernel has summed. */
struct quick_faults {
	u64 cgroup, count, ns;
	u8 cause;
	bool major;
};

/* A source that can sum quick faults calls @take at each update of the facts, with the new ones. */
struct quick_sink {
	u64 threshold_ns;
	void (*take)(void *context, const struct quick_faults *quick);
	void *context;
};

/* This is what a source is asked to watch for, and what it plans to open. */
struct fault_plan {
	struct call_graph stacks;
	/* These say which stacks to take: of every fault, and of major ones and a fair sample. */
	bool every_stack, fair_stacks;
	u64 threshold_ns; /* quicker faults are of no interest, and the source may drop them */
	const struct quick_sink *quick; /* or NULL */
	bool ignores_memory; /* nobody will ask what memory a fault touched, or for its cause */

	struct recording *recording;
	struct requests requests;
	struct capture_options capture;
};

/* A role is what one event of a recording says about faults. */
enum fault_role {
	ROLE_NONE,
	ROLE_ENTRY,
	ROLE_MINOR, /* the end of a minor fault, which has to be paired with its entry */
	ROLE_MAJOR,
	ROLE_EXIT, /* the end of any fault, with its duration */
	ROLE_ENTRY_COUNT,
	ROLE_EXIT_COUNT, /* counts all exits, where ROLE_EXIT has a threshold */
	ROLE_TIME_COUNT, /* counts the nanoseconds of all faults */
	ROLE_INCIDENT,
	ROLE_INCIDENT_STACK, /* a second sample of an incident, which comes just before it */
	ROLE_STACK, /* a second sample of a fault's end, for its call chain */
	ROLE_REPORT, /* its raw data tells of faults or of incidents */
	ROLE_REPORT_WITH_STACK, /* the same; one that is lost here is sent again without its stack */
	ROLES
};

struct event_role {
	enum fault_role role;
	const struct tracepoint_field *address, *access, *duration, *cause,
		*result; /* for ROLE_EXIT */
	bool has_waits; /* for ROLE_EXIT: its raw data has all of struct perf_fault_exit_record */
};

#define MODE_USER 1U
#define MODE_KERNEL 2U

struct fault_roles {
	const struct fault_source *source;
	VEC(struct event_role) list; /* by the event's index */
	u32 modes[ROLES]; /* the modes in which some event has each role */
	u32 timed_modes; /* the modes in which faults are timed */
	bool has_stacks;
	bool has_waits; /* the records measure each fault's waits */
	bool has_incidents; /* they tell of incidents and of cgroups */
};

/* These are the counts that the records themselves give. */
struct fault_counts {
	u64 first_time, last_time;
	u64 timed, timed_ns; /* faults whose duration is known */
	u64 resolved; /* those of them that rusage counts too */
	u64 major;
	u64 in_children; /* those of the resolved ones in processes that began during the run */
	u64 quick, quick_ns; /* those of them below the threshold */
	u64 estimated; /* those that were given the stack of another */
	u64 unended; /* entries without an end, and with no loss to blame */
	u64 unpaired; /* ends without an entry that can be trusted */
	u64 lost_records;
};

/* The coverage says what a run could see, and accounts for the faults that are in no table. */
struct fault_coverage {
	const struct fault_source *source;
	const struct recording *recording;
	const struct incidents *incidents; /* NULL if the source tells of none */
	bool sees_user, sees_kernel;
	u64 first_time, elapsed_ns;
	u64 threshold_ns;
	u64 overhead_ns; /* an estimate of what watching added to the run; 0 if there is none */
	u64 quick; /* left out, for being below the threshold */
	u64 quick_ns; /* the most that those can have taken */
	u64 lost; /* ended, but their records were lost */
	u64 unfinished; /* only one end happened while we watched */
	u64 invisible; /* counted by rusage, but fired no event that we had */
	u64 stacks_estimated;
	u64 unseen_major; /* the major faults that rusage counted, and that were not timed */
	bool lost_is_estimate, unseen_major_is_known;
	bool invisible_is_known; /* if not, that figure is the least that there were */

	/* The kernel stops watching a program that is set-ID or cannot be read, at its exec. */
	u64 hidden_programs;
	const char *hidden_name; /* of the first */

	/* A report may be of a part of the run. The counts of missing faults are still of the whole. */
	const char *filter; /* as it was typed, or NULL */
	bool is_slice; /* the filter has made the run shorter */
	u64 all_faults, all_ns; /* of the timed faults before that filter */
};

/* Whatever an estimate says, watching is not taken to have slowed a run by more than this factor. */
#define MOST_SLOWDOWN 10

/* Returns how long the run would have taken if nobody had watched it. */
static inline u64 fault_coverage__run_ns(const struct fault_coverage *coverage)
{
	return coverage->elapsed_ns - coverage->overhead_ns;
}

static inline u64 fault_coverage__missing(const struct fault_coverage *coverage)
{
	return coverage->lost + coverage->unfinished + coverage->invisible;
}

struct fault_source {
	const char *name; /* for --source and for JSON */
	const char *title; /* for the text of the report */
	const char *to_learn_more; /* the advice for time that it cannot explain */
	bool measures_waits; /* it needs no other events to tell of reclaim and compaction */
	bool sums_quick; /* it takes a struct quick_sink, and samples the stacks of those faults */
	bool can_calibrate; /* the recorder can open its events on itself, to time them */
	bool sees_mremap; /* its kernel sends a record for memory that mremap() moves */

	/* Returns false if the running kernel certainly lacks the source. */
	bool (*probe)(void);
	/* Adds the events to open, and any hooks that they need. */
	int (*plan)(struct fault_plan *plan, struct error *err);
	/* Gives roles to a recording's events, and returns the modes in which they time faults. */
	u32 (*recognise)(struct fault_roles *roles, const struct events *events);
	/* Takes a sample of an event that has a role, and tells the meter what it means. */
	void (*take)(struct fault_meter *meter, const struct event_role *role,
		     const struct item *item);
	/* Fills in the faults that were missed, and returns how many rusage should have counted. */
	u64 (*cover)(struct fault_coverage *coverage, const struct fault_counts *counts,
		     const struct fault_roles *roles, const struct recording *recording);
};

extern const struct fault_source tracepoint_source, bpf_source, software_source;

/* Lists the sources, the best first. It returns NULL after the last. */
const struct fault_source *fault_source__at(size_t index);

/* Fails if the events cannot time faults. @roles needs fault_roles__exit() either way. */
int fault_roles__init(struct fault_roles *roles, const struct events *events, struct error *err);
void fault_roles__exit(struct fault_roles *roles);

/* The rest are helpers for the sources. */

/* In a storm, one fault in so many has a stack. It is a prime, so as not to keep step with a loop. */
#define STACK_PERIOD 31

enum stack_choice {
	STACKS_OF_RARE, /* of every fault that fires the event, which the source knows to be few */
	STACKS_OF_SAMPLE, /* of one in every few */
	STACKS_OF_ALL, /* of every one, except in a storm if there is a sample too */
};

/*
 * Adds the event for a fault's stack. That is a second sample of the fault's end, in another ring,
 * so that stacks can be lost alone. Of the events that one fault fires, the last opened comes first.
 * So add these before the others, and the time that a stack takes is not counted as the fault's.
 */
struct event_request *fault_plan__add_stacks(struct fault_plan *plan, enum stack_choice choice,
					     u32 type, u64 config, u64 fields, const char *name);

/* Adds the event that every fault fires once. It also brings mappings, tasks and switches. */
struct event_request *fault_plan__add_main(struct fault_plan *plan, u32 type, u64 config,
					   u64 fields, const char *name);

/* Gives each event the role that @role_of names, unless that would count a fault twice. */
void fault_roles__assign(struct fault_roles *roles, const struct events *events,
			 struct event_role (*role_of)(const struct event *event));

/* Adds how often the events of a role fired. It returns false if the recording does not say. */
bool fault_roles__add_count(const struct fault_roles *roles, const struct recording *recording,
			    enum fault_role role, u64 *sum);

static inline bool event__has_fields(const struct event *event, u64 fields)
{
	return (event->attr.sample_type & fields) == fields;
}

static inline bool event__has_stack(const struct event *event)
{
	return event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

static inline bool event__samples_stacks(const struct event *event)
{
	return !event->attr.freq && event->attr.sample_period > 1 && event__has_stack(event);
}

static inline bool event__keeps_every_fault(const struct event *event)
{
	return !event->attr.freq && event->attr.sample_period == 1 &&
	       event__has_fields(event, PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
}

#endif /* FAULTLINE_FAULTS_SOURCE_SOURCE_H */
