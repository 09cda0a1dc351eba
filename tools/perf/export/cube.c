// SPDX-License-Identifier: GPL-2.0-only
#include "export/cube.h"

#include <math.h>

#include "faults/source/fault.h"

#define LEAST_TIME_SHIFT 10
#define LEAST_PLACE_SHIFT 12

/* Beyond this many cells, they become coarser, as long as an axis keeps this much room. */
#define MOST_CELLS (1 << 19)
#define LEAST_ROOM 8

void axis__cover(struct axis *axis, struct axis other, u32 room)
{
	axis->least = min_u64(axis->least, other.least);
	axis->most = max_u64(axis->most, other.most);
	axis->shift = max_u64(axis->shift, other.shift);
	while (axis->least < axis->most && axis__cell(axis, axis->most) >= room)
		axis->shift++;
}

void cube__init(struct cube *cube)
{
	*cube = (struct cube){ .time = EMPTY_AXIS,
			       .columns = MOST_COLUMNS,
			       .rows = MOST_PLACES,
			       .merge_at = MOST_CELLS };
	table__init(&cube->traits_numbers, sizeof(struct traits), sizeof(u32));
	table__init(&cube->cells, sizeof(struct cell), sizeof(struct weight));
	table__init(&cube->places, sizeof(u64), sizeof(struct axis));
	table__init(&cube->process_names, sizeof(u64), sizeof(const char *));
}

void cube__exit(struct cube *cube)
{
	vec__exit(&cube->traits);
	table__exit(&cube->traits_numbers);
	table__exit(&cube->cells);
	table__exit(&cube->places);
	table__exit(&cube->process_names);
}

/* Widens the region's axis over @value if need be, and returns the start of that cell. */
static u64 place_in(struct cube *cube, const struct region *region, u64 value)
{
	bool added;
	struct axis *axis = table__get(&cube->places, &(u64){ (size_t)region }, &added);

	if (added)
		*axis = EMPTY_AXIS;
	axis__cover(axis, (struct axis){ value, value, LEAST_PLACE_SHIFT }, cube->rows);
	return axis__round_down(axis, value);
}

/* Cells that were made while their axes were finer join those that now cover them. */
static void merge_cells(struct cube *cube)
{
	struct table fine __cleanup(table__exit) = cube->cells;
	const struct weight *weight;

	table__init(&cube->cells, sizeof(struct cell), sizeof(struct weight));
	axis__cover(&cube->time, cube->time, cube->columns);
	table__for_each(&fine, weight) {
		struct cell cell = *(const struct cell *)table__key(&fine, weight);

		cell.time = axis__round_down(&cube->time, cell.time);
		cell.place = place_in(cube, cube->traits.items[cell.traits].region, cell.place);
		weight__add(table__get(&cube->cells, &cell, NULL), *weight);
	}
}

/* No coarseness brings the cells below the number of traits. */
static void make_room(struct cube *cube)
{
	merge_cells(cube);
	while (cube->cells.count > max_u64(MOST_CELLS, 2 * cube->traits.count) &&
	       cube->rows > LEAST_ROOM) {
		cube->columns /= 2;
		cube->rows /= 2;
		merge_cells(cube);
	}
	cube->merge_at = cube->cells.count + max_u64(MOST_CELLS, cube->cells.count) / 2;
}

static void add_part(struct cube *cube, const struct traits *traits, struct cell cell, u64 weight)
{
	bool added;
	u32 *number = table__get(&cube->traits_numbers, traits, &added);

	if (added) {
		*number = cube->traits.count;
		vec__push(&cube->traits, *traits);
	}
	cell.traits = *number;
	weight__add(table__get(&cube->cells, &cell, NULL), (struct weight){ weight, 1 });
}

static void add_fault(struct cube *cube, struct traits *traits, struct cell cell,
		      const struct fault *fault)
{
	traits->program = fault->program;
	traits->region = fault->region;
	traits->fault_case = fault->fault_case;
	traits->cgroup = fault->cgroup;
	for (int wait = 0; wait < WAITS; wait++)
		traits->waits |= !!fault->wait_ns[wait] << wait;
	traits->waits = traits->waits ?: 1 << WAIT_RUNNING;
	cell.latency = (u32)(ROWS_PER_OCTAVE * log2((double)max_u64(fault->duration_ns, 1)));
	/* Each process has a file's region at an address of its own. */
	cell.place = place_in(cube, fault->region,
			      fault->region->kind == REGION_FILE ? fault->mapping_offset :
								   fault->address);
	for (; traits->part < WAITS; traits->part++) {
		if (traits->waits >> traits->part & 1)
			add_part(cube, traits, cell, fault->wait_ns[traits->part]);
	}
}

/* A process has the latest name of its main thread, or else that of the first thread seen. */
static void name_process(struct cube *cube, const struct thread *thread)
{
	const char **name = table__get(&cube->process_names, &(u64){ thread->pid }, NULL);

	if (!*name || thread->tid == thread->pid)
		*name = thread->comm;
}

void cube__add(struct cube *cube, const struct observation *observation)
{
	struct traits traits = {
		.comm = observation->thread->comm,
		.frame = observation->frame,
		.stack = observation->stack,
		.pid = observation->thread->pid,
		.series = observation->series,
		.truncated = observation->truncated,
	};
	struct cell cell = {};

	axis__cover(&cube->time,
		    (struct axis){ observation->time, observation->time, LEAST_TIME_SHIFT },
		    cube->columns);
	cell.time = axis__round_down(&cube->time, observation->time);
	if (observation->fault) {
		add_fault(cube, &traits, cell, observation->fault);
	} else {
		name_process(cube, observation->thread);
		add_part(cube, &traits, cell, observation->weight);
	}
	if (cube->cells.count >= cube->merge_at)
		make_room(cube);
}
