// SPDX-License-Identifier: GPL-2.0-only
#include "faults/timeline.h"

#include <math.h>

#define TIME_AXIS AXIS(256, 10)
#define LATENCY_AXIS AXIS(65 * ROWS_PER_OCTAVE, 0)
#define ADDRESS_AXIS AXIS(64, 12)

struct grid *fault_timeline__places(struct fault_timeline *timeline, const struct region *region)
{
	bool added;
	struct grid *grid = table__get(&timeline->places, &(u64){ (size_t)region }, &added);

	if (added)
		grid__init(grid, TIME_AXIS, ADDRESS_AXIS);
	return grid;
}

static void add_fault(struct fault_sink *sink, const struct fault *fault)
{
	struct fault_timeline *timeline = container_of(sink, struct fault_timeline, sink);
	u64 row = (u64)(ROWS_PER_OCTAVE * log2((double)max_u64(fault->duration_ns, 1)));

	/* Each process has a file's region at an address of its own. */
	u64 place = fault->region->kind == REGION_FILE ? fault->mapping_offset : fault->address;

	grid__add(&timeline->latency, fault->start, row, fault->duration_ns);
	grid__add(fault_timeline__places(timeline, fault->region), fault->start, place,
		  fault->duration_ns);
}

void fault_timeline__init(struct fault_timeline *timeline)
{
	timeline->sink = (struct fault_sink){ .fault = add_fault };
	grid__init(&timeline->latency, TIME_AXIS, LATENCY_AXIS);
	table__init(&timeline->places, sizeof(u64), sizeof(struct grid));
}

void fault_timeline__exit(struct fault_timeline *timeline)
{
	struct grid *grid;

	table__for_each(&timeline->places, grid)
		grid__exit(grid);
	table__exit(&timeline->places);
	grid__exit(&timeline->latency);
}
