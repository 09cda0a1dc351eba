// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/grid.h"

void grid__init(struct grid *grid, struct axis x, struct axis y)
{
	*grid = (struct grid){ .x = x, .y = y };
	table__init(&grid->cells, sizeof(struct grid_cell), sizeof(struct weight));
}

void grid__exit(struct grid *grid)
{
	table__exit(&grid->cells);
}

/* Gives the number of times that the cells had to double. */
static u32 axis__cover(struct axis *axis, u64 least, u64 most)
{
	u32 before = axis->shift;

	axis->least = min_u64(axis->least, least);
	axis->most = max_u64(axis->most, most);
	while (axis__last_cell(axis) - axis__first_cell(axis) >= axis->room)
		axis->shift++;
	return axis->shift - before;
}

static void merge_cells(struct grid *grid, u32 x_doublings, u32 y_doublings)
{
	struct table small __cleanup(table__exit) = grid->cells;
	const struct weight *weight;

	grid__init(grid, grid->x, grid->y);
	table__for_each(&small, weight) {
		const struct grid_cell *cell = table__key(&small, weight);
		const struct grid_cell large = { cell->x >> x_doublings, cell->y >> y_doublings };

		weight__add(table__get(&grid->cells, &large, NULL), *weight);
	}
}

void grid__add(struct grid *grid, u64 x, u64 y, u64 period)
{
	u32 x_doublings = axis__cover(&grid->x, x, x), y_doublings = axis__cover(&grid->y, y, y);
	const struct grid_cell cell = { x >> grid->x.shift, y >> grid->y.shift };

	if (unlikely(x_doublings || y_doublings))
		merge_cells(grid, x_doublings, y_doublings);
	weight__add(table__get(&grid->cells, &cell, NULL), (struct weight){ period, 1 });
}

void grid__align(struct grid *grid, const struct grid *model, u32 factor)
{
	grid->x.room /= factor;
	grid->y.room /= factor;
	merge_cells(grid, axis__cover(&grid->x, model->x.least, model->x.most),
		    axis__cover(&grid->y, grid->y.least, grid->y.most));
}
