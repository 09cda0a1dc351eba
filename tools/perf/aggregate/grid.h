/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Weights on a plane, in bounded memory. A cell's sides are powers of two, and double whenever the
 * points so far would span more cells than the grid has room for.
 */
#ifndef FAULTLINE_AGGREGATE_GRID_H
#define FAULTLINE_AGGREGATE_GRID_H

#include "aggregate/weight.h"
#include "base/table.h"

struct axis {
	u64 least, most; /* of the points */
	u32 shift; /* a coordinate, shifted right by this, is a cell's */
	u32 room; /* in cells; at least 2 */
};

struct grid_cell {
	u64 x, y;
};

struct grid {
	struct axis x, y;
	struct table cells; /* struct grid_cell -> struct weight */
};

#define AXIS(room_, shift_) ((struct axis){ .least = U64_MAX, .shift = (shift_), .room = (room_) })

void grid__init(struct grid *grid, struct axis x, struct axis y);
void grid__exit(struct grid *grid);
void grid__add(struct grid *grid, u64 x, u64 y, u64 period);

/* Stretches the x axis over that of @model, and gives each axis @factor times less room. */
void grid__align(struct grid *grid, const struct grid *model, u32 factor);

static inline u64 axis__first_cell(const struct axis *axis)
{
	return axis->least >> axis->shift;
}

static inline u64 axis__last_cell(const struct axis *axis)
{
	return axis->most >> axis->shift;
}

#endif /* FAULTLINE_AGGREGATE_GRID_H */
