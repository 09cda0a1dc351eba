// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/source.h"

#include "host/tracepoint_names.h"

const struct fault_source *fault_source__at(size_t index)
{
	static const struct fault_source *const sources[] = { &tracepoint_source, &bpf_source,
							      &software_source };

	return index < ARRAY_SIZE(sources) ? sources[index] : NULL;
}

struct event_request *fault_plan__add_stacks(struct fault_plan *plan, enum stack_choice choice,
					     u32 type, u64 config, u64 fields, const char *name)
{
	struct event_request *request =
		requests__add_traced(&plan->requests, type, config, fields, name);
	u64 bit = 1ULL << request->event->index;

	if (choice == STACKS_OF_ALL || !plan->fair_stacks)
		plan->capture.stack_events |= bit;
	else
		plan->capture.fair_stack_events |= bit;
	if (choice == STACKS_OF_SAMPLE) {
		request->event->attr.sample_period = STACK_PERIOD;
		plan->capture.storm_event = plan->every_stack ? request->event : NULL;
	}
	return request;
}

struct event_request *fault_plan__add_main(struct fault_plan *plan, u32 type, u64 config,
					   u64 fields, const char *name)
{
	struct event_request *request =
		requests__add_traced(&plan->requests, type, config, fields, name);

	/* The stack pointer tells which memory is a thread's stack. */
	request__sample_stack_pointer(request);
	sideband__set_bits(&request->event->attr);
	request->event->attr.mmap_data = 1;
	request->event->attr.context_switch = 1;
	return request;
}

static u32 modes_of(const struct event *event)
{
	return (event->attr.exclude_user ? 0 : MODE_USER) |
	       (event->attr.exclude_kernel ? 0 : MODE_KERNEL);
}

static void assign_role(struct fault_roles *roles, const struct event *event,
			struct event_role role)
{
	bool is_paired_end = role.role == ROLE_MINOR || role.role == ROLE_MAJOR;

	if (role.role != ROLE_STACK && roles->modes[role.role] & modes_of(event))
		role.role = is_paired_end && event__has_stack(event) ? ROLE_STACK : ROLE_NONE;
	roles->list.items[event->index] = role;
	roles->modes[role.role] |= modes_of(event);
	roles->has_stacks |= role.role != ROLE_NONE && event__has_stack(event);
}

/* Events without a stack go first, since the same event again with one is there for the stack. */
void fault_roles__assign(struct fault_roles *roles, const struct events *events,
			 struct event_role (*role_of)(const struct event *event))
{
	for (int with_stack = 0; with_stack <= 1; with_stack++) {
		vec__for_each(&events->list, event) {
			if (event__has_stack(*event) == with_stack)
				assign_role(roles, *event, role_of(*event));
		}
	}
}

static int explain_lack(const struct events *events, struct error *err)
{
	const struct event *sparse = NULL;

	vec__for_each(&events->list, event) {
		if (!event__keeps_every_fault(*event) &&
		    (((*event)->attr.type == PERF_TYPE_SOFTWARE &&
		      (*event)->attr.config == PERF_COUNT_SW_PAGE_FAULTS) ||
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
	const struct fault_source *source;

	for (size_t i = 0; (source = fault_source__at(i)); i++) {
		*roles = (struct fault_roles){ .source = source };
		roles->list.count = roles->list.capacity = events->list.count;
		roles->list.items = xcalloc(roles->list.count, sizeof(*roles->list.items));
		roles->timed_modes = source->recognise(roles, events);
		if (roles->timed_modes)
			return 0;
		fault_roles__exit(roles);
	}
	return explain_lack(events, err);
}

void fault_roles__exit(struct fault_roles *roles)
{
	vec__exit(&roles->list);
}

bool fault_roles__add_count(const struct fault_roles *roles, const struct recording *recording,
			    enum fault_role role, u64 *sum)
{
	bool found = false;

	for (u32 i = 0; i < roles->list.count; i++) {
		char *name __autofree = xasprintf(FACT_COUNT, i);
		u64 count;

		if (roles->list.items[i].role != role)
			continue;
		if (!recording__fact(recording, name, &count))
			return false;
		*sum += count;
		found = true;
	}
	return found;
}
