// SPDX-License-Identifier: GPL-2.0-only
#include "resolve/frames.h"

#include "resolve/entry_symbols.h"

struct place {
	struct binary *binary;
	u64 offset;
	u64 kind;
};

void frames__init(struct frames *frames)
{
	table__init(&frames->by_place, sizeof(struct place), sizeof(u32));
}

void frames__exit(struct frames *frames)
{
	vec__exit(&frames->list);
	table__exit(&frames->by_place);
}

static u64 listed_offset(const struct mapping *mapping, u64 address)
{
	if (!mapping || !mapping->binary || binary__is_jit(mapping->binary) ||
	    mapping__is_kernel(mapping))
		return address;
	return address - mapping->start + mapping->offset;
}

static u32 intern(struct frames *frames, const struct place *place, const struct mapping *mapping,
		  u64 address)
{
	bool added;
	u32 *number = table__get(&frames->by_place, place, &added);

	if (added) {
		*number = frames->list.count;
		vec__add(&frames->list)->frame = (struct frame){
			.binary = place->binary,
			.offset = place->offset,
			.cpumode = place->kind & PERF_RECORD_MISC_CPUMODE_MASK,
			.is_return = place->kind & FRAME_RETURN,
			.unwound = place->kind & FRAME_UNWOUND,
			.listed_offset = listed_offset(mapping, address),
			.address = address,
		};
	}
	return *number;
}

/* A call may be the last instruction of its code, with other code right behind it. */
static u64 jit_offset(struct binary *jit, u64 address, u32 kind, u64 time)
{
	bool back = kind & FRAME_RETURN;

	return binary__jit_offset(jit, address - back, time) + back;
}

static struct place locate(const struct mapping *mapping, u64 address, u32 kind, u64 time)
{
	struct place place = { mapping ? mapping->binary : NULL, address, kind };

	if (!place.binary)
		return place;
	if (binary__is_jit(place.binary))
		place.offset = jit_offset(place.binary, address, kind, time);
	else if (!binary__is_absolute(place.binary))
		place.offset = address - mapping->start + mapping->offset;
	return place;
}

u32 frames__refill(struct frames *frames, struct cached_frame *cached, const struct view *view,
		   u64 address, u32 kind)
{
	u64 tag = view__tag(view, kind);
	const struct mapping *mapping;
	struct place place;

	if (cached->address == address && cached->tag == tag &&
	    frames->list.items[cached->frame].frame.offset ==
		    jit_offset(cached->jit, address, kind, view->time))
		return cached->frame;
	mapping = view->space ? space__find(view->space, address) : NULL;
	place = locate(mapping, address, kind, view->time);
	*cached = (struct cached_frame){
		.address = address,
		.tag = tag,
		.jit = place.binary && binary__is_jit(place.binary) ? place.binary : NULL,
		.frame = intern(frames, &place, mapping, address),
	};
	return cached->frame;
}

u32 frames__boundary(struct frames *frames, enum context context)
{
	if (!frames->boundaries[context]) {
		/* No two boundaries may have one offset, or they would pass for one function. */
		vec__add(&frames->list)->frame = (struct frame){
			.listed_offset = CONTEXT_MARKERS + context,
			.cpumode = context__cpumode(context),
			.boundary = context,
		};
		frames->boundaries[context] = frames->list.count;
	}
	return frames->boundaries[context] - 1;
}

const struct symbol *frames__symbol(struct frames *frames, u32 frame)
{
	struct known_frame *known = &frames->list.items[frame];

	if (!known->looked_up && known->frame.binary) {
		known->symbol =
			binary__symbol(known->frame.binary, frame__code_offset(&known->frame));
		if (known->symbol && cpumode__is_kernel(known->frame.cpumode)) {
			known->entry = entry_symbol__context(known->symbol->raw_name);
			known->trap = entry_symbol__trap(known->symbol->raw_name);
		}
	}
	known->looked_up = true;
	return known->symbol;
}
