// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/roles.h"

#include "host/tracepoint_names.h"

#define MODE_USER 1U
#define MODE_KERNEL 2U

static u32 modes_of(const struct event *event)
{
	return (event->attr.exclude_user ? 0 : MODE_USER) |
	       (event->attr.exclude_kernel ? 0 : MODE_KERNEL);
}

static bool has_stack(const struct event *event)
{
	return event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

static bool has_fields(const struct event *event, u64 fields)
{
	return (event->attr.sample_type & fields) == fields;
}

static bool keeps_every_fault(const struct event *event)
{
	return !event->attr.freq && event->attr.sample_period == 1 &&
	       has_fields(event, PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
}

static bool is_software(const struct event *event, u64 config)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

static enum fault_role tracepoint_role(const struct event *event)
{
	bool is_exit = tracepoint__is(event->tracepoint, FAULT_EXIT_TRACEPOINT);

	if (!event->attr.sample_period && tracepoint__is(event->tracepoint, FAULT_ENTRY_TRACEPOINT))
		return ROLE_ENTRY_COUNT;
	if (!event->attr.sample_period && is_exit)
		return ROLE_EXIT_COUNT;
	if (!keeps_every_fault(event))
		return ROLE_NONE;
	if (is_exit || (tracepoint__is(event->tracepoint, FAULT_TIME_TRACEPOINT) &&
			has_fields(event, PERF_SAMPLE_PERIOD)))
		return has_fields(event, PERF_SAMPLE_RAW) ? ROLE_EXIT :
		       is_exit && has_stack(event)	  ? ROLE_STACK :
							    ROLE_NONE;
	return ROLE_NONE;
}

static enum fault_role software_role(const struct event *event)
{
	if (!keeps_every_fault(event))
		return ROLE_NONE;
	if (is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN))
		return ROLE_MINOR;
	if (is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MAJ))
		return ROLE_MAJOR;
	return is_software(event, PERF_COUNT_SW_PAGE_FAULTS) ? ROLE_ENTRY : ROLE_NONE;
}

static bool find_fields(struct event_role *role, const struct tracepoint *tracepoint)
{
	role->address = tracepoint__field(tracepoint, "address");
	role->duration = tracepoint__field(tracepoint, "duration");
	role->cause = tracepoint__field(tracepoint, "cause");
	role->result = tracepoint__field(tracepoint, "result");
	return role->address && role->duration && role->cause && role->result;
}

/*
 * Gives each role to events whose modes do not overlap, so that no fault counts twice. Those without
 * a stack go first, since the same event again with one is there for the stack.
 */
static void assign(struct fault_roles *roles, const struct events *events,
		   enum fault_role (*role_of)(const struct event *), u32 *modes)
{
	for (int with_stack = 0; with_stack <= 1; with_stack++) {
		vec__for_each(&events->list, each) {
			const struct event *event = *each;
			struct event_role *role = &roles->list.items[event->index];
			enum fault_role wanted = role_of(event);

			if (has_stack(event) != with_stack)
				continue;
			if (wanted == ROLE_EXIT && !find_fields(role, event->tracepoint))
				wanted = ROLE_NONE;
			if (wanted != ROLE_STACK && modes[wanted] & modes_of(event))
				wanted = with_stack && (wanted == ROLE_MINOR ||
							wanted == ROLE_MAJOR) ?
						 ROLE_STACK :
						 ROLE_NONE;
			role->role = wanted;
			modes[wanted] |= modes_of(event);
		}
	}
}

static int explain_lack(const struct events *events, struct error *err)
{
	const struct event *sparse = NULL;

	vec__for_each(&events->list, event) {
		if (!keeps_every_fault(*event) &&
		    (is_software(*event, PERF_COUNT_SW_PAGE_FAULTS) ||
		     tracepoint__is((*event)->tracepoint, FAULT_EXIT_TRACEPOINT) ||
		     tracepoint__is((*event)->tracepoint, FAULT_TIME_TRACEPOINT)))
			sparse = *event;
	}
	if (sparse)
		error__fill(
			err, STATUS_ERROR, 0,
			"this recording holds only some of the samples of %s, so it cannot time faults.",
			sparse->name);
	else
		error__fill(
			err, STATUS_ERROR, 0,
			"this recording cannot time faults: it needs exceptions:page_fault_exit, or all of page-faults, minor-faults and major-faults.");
	return error__remedy(err, "Record with `faultline faults -o FILE -- PROGRAM`.");
}

int fault_roles__init(struct fault_roles *roles, const struct events *events, struct error *err)
{
	u32 by_tracepoint[ROLE_STACK + 1] = {}, by_software[ROLE_STACK + 1] = {}, modes;

	*roles = (struct fault_roles){};
	while (roles->list.count < events->list.count)
		vec__push(&roles->list, { .role = ROLE_NONE });
	assign(roles, events, tracepoint_role, by_tracepoint);
	modes = by_tracepoint[ROLE_EXIT];
	roles->tracepoints = modes;
	if (!modes) {
		assign(roles, events, software_role, by_software);
		modes = by_software[ROLE_ENTRY] & by_software[ROLE_MINOR] & by_software[ROLE_MAJOR];
	}
	if (!modes)
		return explain_lack(events, err);

	roles->sees_user = modes & MODE_USER;
	roles->sees_kernel = modes & MODE_KERNEL;
	vec__for_each(&events->list, event) {
		enum fault_role role = roles->list.items[(*event)->index].role;

		roles->has_stack_events |= role == ROLE_STACK;
		roles->has_stacks |= role != ROLE_NONE && has_stack(*event);
		roles->has_switches |= (*event)->attr.context_switch;
	}
	return 0;
}

void fault_roles__exit(struct fault_roles *roles)
{
	vec__exit(&roles->list);
}
