// SPDX-License-Identifier: GPL-2.0-only
#include "export/page.h"

#include "export/export.h"
#include "faults/json.h"
#include "export/flame.h"
#include "base/numbering.h"

/* These keep the page's size apart from the number of faults. */
#define MOST_BOXES 100000
#define MOST_MAPS 1000
#define FINE_MAPS 16
#define COARSENESS 4

/* The assembler looks for the file where the compiler looks for headers. */
#define EMBED(name, file)                                                              \
	__asm__(".pushsection .rodata\n" #name ":\n.incbin \"export/page/" file "\"\n" \
		".byte 0\n.popsection");                                               \
	extern const char name[] __attribute__((visibility("hidden")))

EMBED(page_html, "page.html");
EMBED(page_style, "page.css");
EMBED(page_common, "common.js");
EMBED(page_flame, "flame.js");
EMBED(page_maps, "maps.js");
EMBED(page_main, "page.js");

static int compare_falling(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)b, *(const u64 *)a);
}

/* The least value of the boxes that there is room for. No box is wider than its caller. */
static u64 narrowest_value(const struct flame *flame, const struct profile *profile)
{
	u64 *values __autofree = NULL;

	if (flame->count <= MOST_BOXES)
		return 0;
	values = xcalloc(flame->count, sizeof(*values));
	for (size_t i = 0; i < flame->count; i++)
		values[i] = profile__value(profile, flame->items[i].total);
	qsort(values, flame->count, sizeof(*values), compare_falling);
	return values[MOST_BOXES] + 1;
}

static void print_flame(struct json *json, struct profile *profile)
{
	struct flame flame __cleanup(flame__exit);
	struct table numbers __cleanup(table__exit);
	VEC(const char *) names = {};
	u64 narrowest;

	flame__init(&flame, profile);
	numbering__init(&numbers);
	narrowest = narrowest_value(&flame, profile);
	json__open(json, "flame", '{');
	json__number(json, "narrowest", narrowest);
	json__open(json, "boxes", '[');
	vec__for_each(&flame, box) {
		u64 value = profile__value(profile, box->total);
		u32 name;

		if (box->depth && value < narrowest)
			continue;
		if (numbering__get(&numbers, (size_t)box->name, 0, &name))
			vec__push(&names, box->name);
		json__raw(json, NULL, "[%u,%u,%u,%llu,%llu,%llu]", name, box->kind, box->depth,
			  box->start, value, box->total.samples);
	}
	json__close(json, ']');
	json__open(json, "names", '[');
	vec__for_each(&names, name)
		json__text(json, NULL, *name);
	json__close(json, ']');
	json__close(json, '}');
	vec__exit(&names);
}

/* Times count from @origin. Coordinates on the y axis are strings, since doubles would round them. */
static void print_grid(struct json *json, const char *key, const struct grid *grid, u64 origin)
{
	u64 left = axis__first_cell(&grid->x), bottom = axis__first_cell(&grid->y);
	const struct weight *weight;

	json__open(json, key, '{');
	json__raw(json, "start", "%lld", (s64)((left << grid->x.shift) - origin));
	json__number(json, "step", 1ULL << grid->x.shift);
	json__number(json, "columns", axis__last_cell(&grid->x) - left + 1);
	json__raw(json, "bottom", "\"%llu\"", bottom << grid->y.shift);
	json__raw(json, "rise", "\"%llu\"", 1ULL << grid->y.shift);
	json__number(json, "rows", axis__last_cell(&grid->y) - bottom + 1);
	json__open(json, "cells", '[');
	table__for_each(&grid->cells, weight) {
		const struct grid_cell *cell = table__key(&grid->cells, weight);

		json__raw(json, NULL, "[%llu,%llu,%llu,%llu]", cell->x - left, cell->y - bottom,
			  weight->period, weight->samples);
	}
	json__close(json, ']');
	json__close(json, '}');
}

/* The maps are in the order of the rows by mapping. */
static void print_timeline(struct json *json, struct fault_summary *faults)
{
	json__number(json, "rows_per_octave", ROWS_PER_OCTAVE);
	print_grid(json, "latency", &faults->latencies, faults->coverage.first_time);
	json__open(json, "maps", '[');
	for (size_t i = 0; i < min_u64(faults->by_mapping.list.count, MOST_MAPS); i++) {
		struct grid *grid =
			fault_summary__places(faults, faults->by_mapping.list.items[i].region);

		grid__align(grid, &faults->latencies, i < FINE_MAPS ? 1 : COARSENESS);
		print_grid(json, NULL, grid, faults->coverage.first_time);
	}
	json__close(json, ']');
}

static void print_data(struct out *out, struct profile *profile, struct fault_summary *faults)
{
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	export__json_summary(&json, profile);
	print_flame(&json, profile);
	if (faults) {
		json__raw(&json, "faults", " ");
		fault_json__print(out, faults, 0);
		if (faults->all.count)
			print_timeline(&json, faults);
	}
	json__close(&json, '}');
}

/* JSON has a '<' only inside a string. Without any, no name can end the element or start a tag. */
static void print_inert(struct out *out, const struct out *json)
{
	for (size_t i = 0; i < json->size; i++) {
		if (json->bytes[i] == '<')
			out__string(out, "\\u003c");
		else
			out__char(out, json->bytes[i]);
	}
}

/* Prints the template up to @mark, and gives what follows that. */
static const char *print_until(struct out *out, const char *template, const char *mark)
{
	const char *found = strstr(template, mark);

	out__bytes(out, template, found - template);
	return found + strlen(mark);
}

void page__print(struct out *out, struct profile *profile, struct fault_summary *faults)
{
	struct out data __cleanup(out__exit) = OUT_MEMORY;
	const char *rest;

	print_data(&data, profile, faults);
	rest = print_until(out, page_html, "/* STYLE */");
	out__string(out, page_style);
	rest = print_until(out, rest, "/* DATA */");
	print_inert(out, &data);
	rest = print_until(out, rest, "/* SCRIPT */");
	out__format(out, "%s%s%s%s%s", page_common, page_flame, page_maps, page_main, rest);
}
