/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The cube holds what the web page selects from. It sums observations by their traits, which say who
 * and where and why, and by a cell of time, latency and address. The sides of a cell are powers of two,
 * and double whenever the observations so far would span too many.
 */
#ifndef FAULTLINE_EXPORT_CUBE_H
#define FAULTLINE_EXPORT_CUBE_H

#include "aggregate/stream.h"
#include "aggregate/weight.h"

#define MOST_COLUMNS 256
#define MOST_PLACES 64

/* Row N of the latencies starts at 2^(N / this) ns. */
#define ROWS_PER_OCTAVE 4

struct axis {
	u64 least, most; /* of the values */
	u32 shift; /* a value, shifted right by this, is a cell's number */
};

/* A fault is summed in parts, one for each of its waits. The pointers are NULL for a sample. */
struct traits {
	const char *comm;
	const struct program *program;
	const struct region *region;
	const struct fault_case *fault_case;
	u64 cgroup;
	u32 frame, stack;
	s32 pid;
	u32 series;
	u16 part, waits; /* the latter has a bit for each part of the fault */
	u32 truncated;
};

/* The time and the place are those at which the cell starts. */
struct cell {
	u32 traits, latency;
	u64 time, place;
};

struct cube {
	VEC(struct traits) traits;
	struct table traits_numbers;
	struct table cells; /* to a struct weight */
	struct axis time;
	struct table
		places; /* from a region to the axis of its addresses, or of a file's offsets */
	u32 columns, rows; /* the room on those axes */
	size_t merge_at; /* this many cells */
	struct table process_names; /* by PID, for samples */
};

void cube__init(struct cube *cube);
void cube__exit(struct cube *cube);
void cube__add(struct cube *cube, const struct observation *observation);

#define EMPTY_AXIS ((struct axis){ .least = U64_MAX })

/* Widens @axis over @other, and its cells until at most @room of them span it. @room is at least 2. */
void axis__cover(struct axis *axis, struct axis other, u32 room);

static inline u64 axis__cell(const struct axis *axis, u64 value)
{
	return (value >> axis->shift) - (axis->least >> axis->shift);
}

static inline u64 axis__cells(const struct axis *axis)
{
	return axis->least > axis->most ? 0 : axis__cell(axis, axis->most) + 1;
}

static inline u64 axis__round_down(const struct axis *axis, u64 value)
{
	return value >> axis->shift << axis->shift;
}

#endif /* FAULTLINE_EXPORT_CUBE_H */
