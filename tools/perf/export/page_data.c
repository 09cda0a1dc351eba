// SPDX-License-Identifier: GPL-2.0-only
#include "export/page_data.h"

#include "base/file.h"
#include "base/numbering.h"
#include "faults/advice.h"

struct detail {
	u32 columns, places;
	u32 latency_shift; /* so many times, neighbouring rows of latency are joined */
	u32 boxes; /* the other call paths keep only their innermost function */
	u32 members; /* the others of a dimension become one */
};

static const struct detail details[DETAIL_LEVELS] = {
	{ MOST_COLUMNS, MOST_PLACES, 0, 1 << 18, 1 << 15 },
	{ MOST_COLUMNS, 32, 0, 1 << 17, 1 << 14 },
	{ 128, 32, 1, 1 << 16, 1 << 12 },
	{ 128, 16, 1, 1 << 14, 1 << 10 },
	{ 64, 8, 2, 1 << 13, 256 },
	{ 64, 4, 2, 1 << 12, 64 },
	{ 32, 2, 2, 1 << 10, 16 },
	{ 16, 2, 3, 256, 4 },
};

/* These follow the functions of the dimensions. */
enum {
	SMALL_CALLEES,
	OTHER_FUNCTIONS
};

/* All of a group's cells have these in common. */
struct group {
	u32 box, members[TABLE_DIMENSIONS];
	struct outcome outcome;
};

struct group_cell {
	u32 group, column, latency, place;
	struct weight weight;
};

struct writing {
	struct json *json;
	struct dimensions *names;
	const struct detail *detail;
	u64 narrowest; /* the least total of a node that keeps its box */
	struct axis time, latency;

	VEC(u32) functions; /* members, in the order in which the boxes name them */
	struct table function_numbers, box_numbers, group_numbers;
	struct out boxes;
	VEC(struct group) groups;
	VEC(struct group_cell) cells;
};

/* A number takes a character for each five bits, the lowest first. A sixth bit says that more follow. */
static void pack(struct out *out, u64 number)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (; number >= 32; number /= 32)
		out__char(out, digits[32 + number % 32]);
	out__char(out, digits[number]);
}

static int compare_falling(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)b, *(const u64 *)a);
}

/* No node is wider than its caller, so those that are kept form a tree. */
static u64 find_narrowest(const struct dimensions *names, size_t room)
{
	u64 *totals __autofree = NULL;

	if (names->nodes.count <= room)
		return 0;
	totals = xcalloc(names->nodes.count, sizeof(*totals));
	for (size_t i = 0; i < names->nodes.count; i++)
		totals[i] = names->nodes.items[i].total;
	qsort(totals, names->nodes.count, sizeof(*totals), compare_falling);
	return totals[room] + 1;
}

static u32 number_function(struct writing *writing, u32 member)
{
	u32 number;

	if (numbering__get(&writing->function_numbers, member, 0, &number))
		vec__push(&writing->functions, member);
	return number;
}

/* The root is box 0, and is not written. */
static u32 box_under(struct writing *writing, u32 caller, u32 member)
{
	u32 number;

	if (numbering__get(&writing->box_numbers, caller, member, &number)) {
		pack(&writing->boxes, number - caller);
		pack(&writing->boxes, number_function(writing, member));
	}
	return number + 1;
}

static bool keeps_box(const struct writing *writing, u32 node)
{
	return !node || writing->names->nodes.items[node].total >= writing->narrowest;
}

/* Returns, to be freed, the box of each node that keeps one, and that of its nearest such caller if not. */
static u32 *keep_boxes(struct writing *writing)
{
	const struct dimensions *names = writing->names;
	u32 *boxes = xcalloc(names->nodes.count, sizeof(*boxes));

	number_function(writing, names->nodes.items[0].function);
	for (size_t i = 1; i < names->nodes.count; i++) {
		const struct call_node *node = &names->nodes.items[i];

		boxes[i] = boxes[node->caller];
		if (keeps_box(writing, i))
			boxes[i] = box_under(writing, boxes[i], node->function);
	}
	return boxes;
}

/* A function that has a box anywhere keeps its name everywhere, so that its own time is whole. */
static u32 box_of_small(struct writing *writing, u32 box, const struct call_node *node)
{
	const struct dimension *functions = &writing->names->functions;
	bool is_named =
		functions->members.items[node->function].rank < writing->detail->members ||
		table__find(&writing->function_numbers, &(struct pair){ node->function, 0 });

	if (!keeps_box(writing, node->caller))
		box = box_under(writing, box, functions->members.count + SMALL_CALLEES);
	return box_under(writing, box,
			 is_named ? node->function : functions->members.count + OTHER_FUNCTIONS);
}

static u32 group_of(struct writing *writing, const struct named_traits *traits, const u32 *boxes)
{
	const struct dimensions *names = writing->names;
	struct group group = { .box = boxes[traits->node], .outcome = traits->outcome };
	bool added;
	u32 *number;

	if (!keeps_box(writing, traits->node))
		group.box = box_of_small(writing, group.box, &names->nodes.items[traits->node]);
	for (int i = 0; i < TABLE_DIMENSIONS; i++)
		group.members[i] = min_u64(names->tables[i].members.items[traits->members[i]].rank,
					   writing->detail->members);
	number = table__get(&writing->group_numbers, &group, &added);
	if (added) {
		*number = writing->groups.count;
		vec__push(&writing->groups, group);
	}
	return *number;
}

static struct axis places_of(const struct writing *writing, const struct dimension_member *mapping)
{
	struct axis places = mapping->places;

	axis__cover(&places, places, writing->detail->places);
	return places;
}

static u32 place_of(const struct writing *writing, const struct named_traits *traits, u64 place)
{
	const struct dimension_member *mapping =
		&writing->names->tables[MAPPINGS].members.items[traits->members[MAPPINGS]];
	struct axis places = places_of(writing, mapping);

	return axis__cells(&places) && mapping->rank < writing->detail->members ?
		       axis__cell(&places, place) :
		       0;
}

static int compare_cells(const void *left, const void *right)
{
	const struct group_cell *a = left, *b = right;

	return compare_u64(a->group, b->group)		   ?:
		       compare_u64(a->column, b->column)   ?:
		       compare_u64(a->latency, b->latency) ?:
							     compare_u64(a->place, b->place);
}

static void merge_cells(struct writing *writing)
{
	struct group_cell *cells = writing->cells.items;
	size_t kept = 0;

	vec__sort(&writing->cells, compare_cells);
	vec__for_each(&writing->cells, cell) {
		if (kept && !compare_cells(&cells[kept - 1], cell))
			weight__add(&cells[kept - 1].weight, cell->weight);
		else
			cells[kept++] = *cell;
	}
	writing->cells.count = kept;
}

static void gather_cells(struct writing *writing)
{
	const struct dimensions *names = writing->names;
	u32 *boxes __autofree = keep_boxes(writing);
	u32 *groups __autofree = xcalloc(names->traits.count + 1, sizeof(*groups));
	const struct weight *weight;

	for (size_t i = 0; i < names->traits.count; i++) {
		if (names->traits.items[i].is_used)
			groups[i] = group_of(writing, &names->traits.items[i], boxes);
	}
	table__for_each(&names->cube->cells, weight) {
		const struct cell *cell = table__key(&names->cube->cells, weight);
		const struct named_traits *traits = &names->traits.items[cell->traits];
		u32 latency = cell->latency >> writing->detail->latency_shift;

		if (!traits->is_used)
			continue;
		axis__cover(&writing->latency, (struct axis){ latency, latency, 0 }, U32_MAX);
		vec__push(&writing->cells,
			  { groups[cell->traits], axis__cell(&writing->time, cell->time), latency,
			    place_of(writing, traits, cell->place), *weight });
	}
	merge_cells(writing);
}

static void pack_group(struct out *out, const struct group *group, size_t cells)
{
	const struct outcome *outcome = &group->outcome;

	pack(out, group->box);
	for (int i = 0; i < TABLE_DIMENSIONS; i++)
		pack(out, group->members[i]);
	pack(out, outcome->cause);
	pack(out, outcome->wait);
	pack(out, outcome->finding);
	pack(out, (outcome->is_first ? 0 : 1) + (outcome->is_first_of_wait ? 0 : 2) +
			  (outcome->is_first_of_finding ? 0 : 4));
	pack(out, cells);
}

static void put_cells(struct writing *writing)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;
	const struct group_cell *cells = writing->cells.items;

	for (size_t i = 0, end = 0; i < writing->cells.count;) {
		while (end < writing->cells.count && cells[end].group == cells[i].group)
			end++;
		pack_group(&text, &writing->groups.items[cells[i].group], end - i);
		for (u32 column = 0; i < end; column = cells[i++].column) {
			pack(&text, cells[i].column - column);
			pack(&text, cells[i].latency - writing->latency.least);
			pack(&text, cells[i].place);
			pack(&text, cells[i].weight.samples);
			pack(&text, cells[i].weight.period);
		}
	}
	json__number(writing->json, "group_count", writing->groups.count);
	json__number(writing->json, "cell_count", writing->cells.count);
	json__raw(writing->json, "cells", "\"%s\"", out__terminate(&text));
	json__raw(writing->json, "boxes", "\"%s\"", out__terminate(&writing->boxes));
}

static void put_spread(struct json *json, struct fault_row *row)
{
	if (row)
		json__raw(json, "spread", "[%llu,%llu,%llu]",
			  latency__percentile(&row->latency, 50),
			  latency__percentile(&row->latency, 99), row->latency.max_ns);
}

static void put_function(struct writing *writing, const struct dimension_member *function)
{
	struct json *json = writing->json;
	struct source_line line = {};

	json__text(json, "name", function->name);
	json__number(json, "kind", function->kind);
	if (function->binary)
		json__text(json, "binary", file__name(binary__path(function->binary)));
	put_spread(json, function->row);
	if (function->row)
		line = frame__source_line(writing->names->profile->resolver, function->row->frame);
	if (line.file) {
		json__text(json, "file", file__name(line.file));
		json__number(json, "line", line.line);
	}
}

static void put_functions(struct writing *writing)
{
	static const struct dimension_member marks[] = {
		[SMALL_CALLEES] = { .name = "[small callees]" },
		[OTHER_FUNCTIONS] = { .name = "[other functions]" }
	};
	const struct dimension *functions = &writing->names->functions;

	json__open(writing->json, "functions", '[');
	vec__for_each(&writing->functions, member) {
		json__open(writing->json, NULL, '{');
		put_function(writing, *member < functions->members.count ?
					      &functions->members.items[*member] :
					      &marks[*member - functions->members.count]);
		json__close(writing->json, '}');
	}
	json__close(writing->json, ']');
}

/* Addresses are strings, since doubles would round them. */
static void put_places(struct json *json, const struct axis *places, bool is_file)
{
	if (!axis__cells(places))
		return;
	json__raw(json, "bottom", "\"%llu\"", axis__round_down(places, places->least));
	json__raw(json, "rise", "\"%llu\"", 1ULL << places->shift);
	json__number(json, "rows", axis__cells(places));
	json__number(json, "is_file", is_file);
}

static void put_dimension(struct writing *writing, const char *key,
			  const struct dimension *dimension)
{
	struct json *json = writing->json;

	json__open(json, key, '[');
	for (size_t rank = 0; rank < min_u64(dimension->members.count, writing->detail->members);
	     rank++) {
		const struct dimension_member *member =
			&dimension->members.items[dimension->by_rank.items[rank]];
		struct axis places = places_of(writing, member);

		json__open(json, NULL, '{');
		json__text(json, "name", member->name);
		put_spread(json, member->row);
		put_places(json, &places, member->is_file);
		json__close(json, '}');
	}
	if (dimension->members.count > writing->detail->members)
		json__raw(json, NULL, "{\"name\":\"[%zu others]\"}",
			  dimension->members.count - writing->detail->members);
	json__close(json, ']');
}

static void put_causes(struct json *json, struct fault_summary *faults)
{
	json__open(json, "cause", '[');
	for (int cause = 0; cause < CAUSES; cause++) {
		json__open(json, NULL, '{');
		json__text(json, "name", fault_cause__name(cause));
		vec__for_each(&faults->by_cause.list, row)
			put_spread(json, row->cause == cause ? row : NULL);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_outcomes(struct json *json, struct fault_summary *faults)
{
	put_causes(json, faults);
	json__open(json, "wait", '[');
	for (int wait = 0; wait < WAITS; wait++)
		json__raw(json, NULL, "{\"name\":\"%s\"}", wait__name(wait));
	json__close(json, ']');
	json__open(json, "finding", '[');
	for (int id = 0; id < FINDINGS; id++)
		json__raw(json, NULL, "{\"name\":\"%s\"}", finding__name(id));
	json__close(json, ']');
}

static void put_axes(const struct writing *writing)
{
	const struct dimensions *names = writing->names;
	u64 origin = names->faults ? names->faults->coverage.first_time : writing->time.least;
	const struct axis *time = &writing->time;

	json__raw(writing->json, "time", "{\"start\":%lld,\"step\":%llu,\"columns\":%llu}",
		  (s64)(axis__round_down(time, time->least) - origin), 1ULL << time->shift,
		  axis__cells(time));
	json__raw(writing->json, "latency",
		  "{\"bottom\":%llu,\"rows\":%llu,\"per_octave\":%u,\"step\":%u}",
		  writing->latency.least, axis__cells(&writing->latency), ROWS_PER_OCTAVE,
		  1U << writing->detail->latency_shift);
}

void page_data__put(struct json *json, struct dimensions *names, size_t level)
{
	static const char *const keys[] = {
		[PROCESSES] = "process", [CGROUPS] = "cgroup", [MAPPINGS] = "mapping"
	};
	struct writing writing = { json,
				   names,
				   &details[level],
				   find_narrowest(names, details[level].boxes),
				   .time = EMPTY_AXIS,
				   .latency = EMPTY_AXIS,
				   .boxes = OUT_MEMORY };

	numbering__init(&writing.function_numbers);
	numbering__init(&writing.box_numbers);
	table__init(&writing.group_numbers, sizeof(struct group), sizeof(u32));
	axis__cover(&writing.time, names->cube->time, writing.detail->columns);
	gather_cells(&writing);

	json__number(json, "narrowest", writing.narrowest);
	put_axes(&writing);
	put_functions(&writing);
	json__open(json, "members", '{');
	for (int i = 0; i < TABLE_DIMENSIONS; i++)
		put_dimension(&writing, keys[i], &names->tables[i]);
	if (names->faults)
		put_outcomes(json, names->faults);
	json__close(json, '}');
	put_cells(&writing);

	vec__exit(&writing.functions);
	table__exit(&writing.function_numbers);
	table__exit(&writing.box_numbers);
	table__exit(&writing.group_numbers);
	out__exit(&writing.boxes);
	vec__exit(&writing.groups);
	vec__exit(&writing.cells);
}
