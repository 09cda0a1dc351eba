// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/incidents.h"

#include "base/numbering.h"

/* The first and the latest stack that was seen with one innermost frame. */
struct known_stacks {
	u32 first, last;
};

struct last_holder {
	u64 time, position;
};

void incidents__init(struct incidents *incidents)
{
	*incidents = (struct incidents){};
	numbering__init(&incidents->positions);
	table__init(&incidents->stacks, sizeof(u64), sizeof(struct known_stacks));
	table__init(&incidents->holders, sizeof(u64), sizeof(struct last_holder));
}

void incidents__exit(struct incidents *incidents)
{
	vec__exit(&incidents->list);
	table__exit(&incidents->positions);
	table__exit(&incidents->stacks);
	table__exit(&incidents->holders);
	names__exit(&incidents->names);
}

static struct known_stacks learn_stack(struct incidents *incidents, u32 frame, u32 stack)
{
	struct known_stacks *known = table__get(&incidents->stacks, &(u64){ frame }, NULL);

	known->first = known->first ?: stack;
	known->last = stack ?: known->last;
	return *known;
}

void incidents__expect(struct incidents *incidents, u32 frame, u32 stack)
{
	learn_stack(incidents, frame, stack);
}

u32 incidents__add(struct incidents *incidents, const struct incident *incident,
		   struct incident_sum model)
{
	/*
	 * In a storm only a sample has stacks. The others take the latest one, and those that came
	 * before any share their sum with the first one.
	 */
	struct known_stacks known = learn_stack(incidents, model.frame, model.stack);
	u32 key = known.last == known.first ? 0 : known.last, position;
	struct incident_sum *sum;

	model.kind = incident->kind;
	if (incident->kind != INCIDENT_HOLDER)
		model.tid = 0;
	if (numbering__get(&incidents->positions, (u64)key << 32 | model.frame,
			   (u64)model.tid << 8 | model.kind, &position)) {
		model.comm = names__intern(&incidents->names, incident->comm);
		vec__push(&incidents->list, model);
	}
	sum = &incidents->list.items[position];
	sum->stack = known.last;
	sum->count++;
	sum->ns += incident->ns;
	sum->io_ns += incident->is_for_io ? incident->ns : 0;
	sum->max_ns = max_u64(sum->max_ns, incident->ns);
	sum->bytes += incident->size;
	incidents->faults += incident->faults;
	return position;
}

void incidents__let_go(struct incidents *incidents, s32 pid, u64 time, u32 position)
{
	*(struct last_holder *)table__get(&incidents->holders, &(u64){ pid }, NULL) =
		(struct last_holder){ time, position };
}

struct lock_holder incidents__holder(const struct incidents *incidents, s32 pid, u64 time)
{
	const struct last_holder *last = table__find(&incidents->holders, &(u64){ pid });
	const struct incident_sum *sum;

	if (!last || last->time < time)
		return (struct lock_holder){};
	sum = &incidents->list.items[last->position];
	return (struct lock_holder){ sum->tid, last->position + 1, sum->comm };
}

const char *incident_kind__name(enum incident_kind kind)
{
	static const char *const names[INCIDENT_KINDS] = {
		[INCIDENT_POPULATE] = "populate",
		[INCIDENT_FORK] = "fork",
		[INCIDENT_THROTTLED] = "throttled",
		[INCIDENT_HOLDER] = "lock",
		[INCIDENT_MUNMAP] = "munmap",
		[INCIDENT_MADVISE] = "madvise",
		[INCIDENT_BRK] = "brk",
	};

	return names[kind];
}
