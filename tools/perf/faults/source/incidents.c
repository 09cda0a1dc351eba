// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/incidents.h"

#include "base/numbering.h"

void incidents__init(struct incidents *incidents)
{
	*incidents = (struct incidents){};
	numbering__init(&incidents->positions);
	table__init(&incidents->stacks, sizeof(u64), sizeof(u32));
}

void incidents__exit(struct incidents *incidents)
{
	vec__exit(&incidents->list);
	table__exit(&incidents->positions);
	table__exit(&incidents->stacks);
	names__exit(&incidents->names);
}

void incidents__expect(struct incidents *incidents, u32 frame, u32 stack)
{
	*(u32 *)table__get(&incidents->stacks, &(u64){ frame }, NULL) = stack;
}

u32 incidents__add(struct incidents *incidents, const struct incident *incident,
		   struct incident_sum model)
{
	u32 *last = table__get(&incidents->stacks, &(u64){ model.frame }, NULL), position;
	struct incident_sum *sum;

	/* In a storm only a sample has stacks. */
	*last = model.stack = model.stack ?: *last;
	model.kind = incident->kind;
	if (incident->kind != INCIDENT_HOLDER)
		model.tid = 0;
	if (numbering__get(&incidents->positions, (u64)model.stack << 32 | model.frame,
			   (u64)model.tid << 8 | model.kind, &position)) {
		model.comm = names__intern(&incidents->names, incident->comm);
		vec__push(&incidents->list, model);
	}
	sum = &incidents->list.items[position];
	sum->count++;
	sum->ns += incident->ns;
	sum->max_ns = max_u64(sum->max_ns, incident->ns);
	sum->bytes += incident->size;
	incidents->faults += incident->faults;
	return position;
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
