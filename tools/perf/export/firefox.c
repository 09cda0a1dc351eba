// SPDX-License-Identifier: GPL-2.0-only
/*
 * The Firefox Profiler's processed format, which has weights where its Gecko format has none.
 * The profiler upgrades a profile from the version that it names to its own.
 */
#include "binary/identity.h"
#include "export/export.h"
#include "base/numbering.h"

#define PROCESSED_VERSION 48
#define GECKO_VERSION 29
#define RESOURCE_LIBRARY "1"

/* The order is that of the categories in print_meta(). Grey must be among them. */
enum {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL
};

/* A cell without a value, and a function without a resource. */
#define NONE (-2)
#define NO_RESOURCE (-1)

/* A table is an object with one array for each column. */
#define MOST_COLUMNS 3

struct columns {
	const char *names[MOST_COLUMNS];
	VEC(s64) cells; /* row by row */
	struct table numbers;
};

/* Each thread has tables of its own. */
struct thread_tables {
	struct named_stacks *names;
	struct libraries *libraries;
	struct columns stacks, frames, functions, resources;
	struct table string_numbers;
	VEC(const char *) strings;
};

struct libraries {
	struct table numbers;
	VEC(struct binary *) list;
};

static void add_row(struct columns *table, s64 first, s64 second, s64 third)
{
	vec__push(&table->cells, first);
	vec__push(&table->cells, second);
	vec__push(&table->cells, third);
}

static s64 string_index(struct thread_tables *tables, const char *text)
{
	u32 index;

	if (!text)
		return NONE;
	if (numbering__get(&tables->string_numbers, (size_t)text, 0, &index))
		vec__push(&tables->strings, text);
	return index;
}

static s64 resource_index(struct thread_tables *tables, struct binary *binary)
{
	u32 index, library;

	if (!binary)
		return NO_RESOURCE;
	if (numbering__get(&tables->libraries->numbers, (size_t)binary, 0, &library))
		vec__push(&tables->libraries->list, binary);
	if (numbering__get(&tables->resources.numbers, library, 0, &index))
		add_row(&tables->resources, library, string_index(tables, binary__name(binary)), 0);
	return index;
}

static s64 category_of(const struct named_function *function)
{
	if (function->in_kernel)
		return CATEGORY_KERNEL;
	return function->binary ? CATEGORY_USER : CATEGORY_OTHER;
}

static u32 frame_index(struct thread_tables *tables, const struct call *call)
{
	const struct named_function *function = &tables->names->functions.items[call->function];
	const char *file;
	u32 line = named_stacks__line(tables->names, call, &file), number, index;

	if (numbering__get(&tables->functions.numbers, call->function, (size_t)file, &number)) {
		s64 name = string_index(tables, function->name);
		s64 resource = resource_index(tables, function->binary);

		add_row(&tables->functions, name, resource, string_index(tables, file));
	}
	if (numbering__get(&tables->frames.numbers, number, line, &index))
		add_row(&tables->frames, number, category_of(function), line ? (s64)line : NONE);
	return index;
}

static u32 stack_index(struct thread_tables *tables, const struct stack_sum *sum)
{
	s64 prefix = NONE;

	named_stacks__walk(tables->names, sum);
	vec__for_each(&tables->names->calls, call) {
		u32 frame = frame_index(tables, call), index;

		if (numbering__get(&tables->stacks.numbers, prefix, frame, &index))
			add_row(&tables->stacks, frame, prefix,
				category_of(&tables->names->functions.items[call->function]));
		prefix = index;
	}
	return prefix;
}

/* @constants are the columns that have one value throughout: a name and its JSON, by turns. */
static void print_table(struct json *json, const char *key, const struct columns *table,
			const char *const *constants)
{
	size_t rows = table->cells.count / MOST_COLUMNS;

	json__open(json, key, '{');
	for (size_t column = 0; column < MOST_COLUMNS && table->names[column]; column++) {
		json__open(json, table->names[column], '[');
		for (size_t i = column; i < table->cells.count; i += MOST_COLUMNS) {
			if (table->cells.items[i] == NONE)
				json__text(json, NULL, NULL);
			else
				json__raw(json, NULL, "%lld", table->cells.items[i]);
		}
		json__close(json, ']');
	}
	for (; *constants; constants += 2)
		json__repeat(json, constants[0], constants[1], rows);
	json__number(json, "length", rows);
	json__close(json, '}');
}

#define CONSTANTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void print_tables(struct json *json, const struct thread_tables *tables)
{
	const struct columns empty = {};

	/* clang-format off */
	print_table(json, "stackTable", &tables->stacks, CONSTANTS("subcategory", "0"));
	print_table(json, "frameTable", &tables->frames,
		    CONSTANTS("address", "-1", "inlineDepth", "0", "subcategory", "0",
			      "nativeSymbol", "null", "innerWindowID", "null",
			      "implementation", "null", "column", "null"));
	print_table(json, "funcTable", &tables->functions,
		    CONSTANTS("isJS", "false", "relevantForJS", "false", "lineNumber", "null",
			      "columnNumber", "null"));
	print_table(json, "resourceTable", &tables->resources,
		    CONSTANTS("host", "null", "type", RESOURCE_LIBRARY));
	print_table(json, "nativeSymbols", &empty,
		    CONSTANTS("libIndex", "", "address", "", "name", "", "functionSize", ""));
	print_table(json, "markers", &empty,
		    CONSTANTS("data", "", "name", "", "startTime", "", "endTime", "", "phase", "",
			      "category", ""));
	/* clang-format on */
	json__open(json, "stringArray", '[');
	vec__for_each(&tables->strings, text)
		json__text(json, NULL, *text);
	json__close(json, ']');
}

static void print_milliseconds(struct json *json, const char *key, u64 ns)
{
	json__raw(json, key, "%llu.%06llu", ns / NSEC_PER_MSEC, ns % NSEC_PER_MSEC);
}

/* One thread's moments, in time order. */
struct span {
	const struct moment *first, *end;
};

/* @stack_of_sum holds an index plus one, or 0. Each sum belongs to one thread. */
static void print_samples(struct json *json, struct thread_tables *tables, struct span span,
			  u32 *stack_of_sum)
{
	const struct stack_sums *sums = tables->names->sums;
	bool is_time = stack_sums__value_is_time(sums);

	json__open(json, "samples", '{');
	json__open(json, "stack", '[');
	for (const struct moment *at = span.first; at < span.end; at++) {
		if (!stack_of_sum[at->sum])
			stack_of_sum[at->sum] = stack_index(tables, &sums->list.items[at->sum]) + 1;
		json__number(json, NULL, stack_of_sum[at->sum] - 1);
	}
	json__close(json, ']');
	json__open(json, "time", '[');
	for (const struct moment *at = span.first; at < span.end; at++)
		print_milliseconds(json, NULL, at->time - sums->first_time);
	json__close(json, ']');
	json__open(json, "weight", '[');
	for (const struct moment *at = span.first; at < span.end; at++) {
		if (is_time)
			print_milliseconds(json, NULL, at->period);
		else
			json__number(json, NULL, sums->by_count ? 1 : at->period);
	}
	json__close(json, ']');
	json__text(json, "weightType", is_time ? "tracing-ms" : "samples");
	json__number(json, "length", span.end - span.first);
	json__close(json, '}');
}

static void print_identity(struct json *json, const struct stack_key *key)
{
	json__text(json, "name", key->comm);
	if (key->pid == key->tid)
		json__text(json, "processName", key->comm);
	json__raw(json, "isMainThread", key->pid == key->tid ? "true" : "false");
	json__raw(json, "pid", "\"%d\"", key->pid);
	json__raw(json, "tid", "%d", key->tid);
	json__text(json, "processType", "default");
	json__number(json, "processStartupTime", 0);
	json__text(json, "processShutdownTime", NULL);
	json__number(json, "registerTime", 0);
	json__text(json, "unregisterTime", NULL);
	json__raw(json, "pausedRanges", "[]");
}

static const struct stack_key *key_of(const struct stack_sums *sums, const struct moment *moment)
{
	return &sums->list.items[moment->sum].key;
}

static void print_thread(struct json *json, struct named_stacks *names, struct libraries *libraries,
			 struct span span, u32 *stack_of_sum)
{
	struct thread_tables tables = {
		.names = names,
		.libraries = libraries,
		.stacks.names = { "frame", "prefix", "category" },
		.frames.names = { "func", "category", "line" },
		.functions.names = { "name", "resource", "fileName" },
		.resources.names = { "lib", "name" },
	};
	struct columns *all[] = { &tables.stacks, &tables.frames, &tables.functions,
				  &tables.resources };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		numbering__init(&all[i]->numbers);
	numbering__init(&tables.string_numbers);

	json__open(json, NULL, '{');
	print_identity(json, key_of(names->sums, span.end - 1));
	print_samples(json, &tables, span, stack_of_sum);
	print_tables(json, &tables);
	json__close(json, '}');

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		table__exit(&all[i]->numbers);
		vec__exit(&all[i]->cells);
	}
	table__exit(&tables.string_numbers);
	vec__exit(&tables.strings);
}

static int compare_threads(const struct stack_sums *sums, const struct moment *a,
			   const struct moment *b)
{
	const struct stack_key *first = key_of(sums, a), *second = key_of(sums, b);

	return compare_u64(first->pid, second->pid) ?: compare_u64(first->tid, second->tid);
}

static int compare_moments(const void *left, const void *right, void *names)
{
	const struct moment *a = left, *b = right;

	return compare_threads(((struct named_stacks *)names)->sums, a, b) ?:
		       compare_u64(a->time, b->time);
}

static void print_threads(struct json *json, struct named_stacks *names,
			  struct libraries *libraries)
{
	const struct stack_sums *sums = names->sums;
	u32 *stack_of_sum __autofree = xcalloc(sums->list.count, sizeof(*stack_of_sum));
	struct moment *moments = sums->moments.items;

	if (sums->moments.count)
		qsort_r(moments, sums->moments.count, sizeof(*moments), compare_moments, names);
	json__open(json, "threads", '[');
	for (size_t first = 0, end = 0; first < sums->moments.count; first = end) {
		while (end < sums->moments.count &&
		       !compare_threads(sums, &moments[first], &moments[end]))
			end++;
		print_thread(json, names, libraries,
			     (struct span){ &moments[first], &moments[end] }, stack_of_sum);
	}
	json__close(json, ']');
}

/* The first 16 bytes of the build ID, read as a little-endian GUID, and an age of 0. */
static void print_breakpad_id(struct out *out, const struct build_id *id)
{
	static const u8 order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		out__format(out, "%02X", id->bytes[order[i]]);
	out__char(out, '0');
}

static void print_library(struct json *json, struct binary *binary, const char *arch)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;
	struct build_id id = binary__build_id(binary);

	json__open(json, NULL, '{');
	json__text(json, "arch", arch ?: "");
	json__text(json, "name", binary__name(binary));
	json__text(json, "path", binary__path(binary));
	json__text(json, "debugName", binary__name(binary));
	json__text(json, "debugPath", binary__path(binary));
	build_id__print(&text, &id);
	json__text(json, "codeId", id.size ? out__terminate(&text) : NULL);
	text.size = 0;
	print_breakpad_id(&text, &id);
	json__text(json, "breakpadId", out__terminate(&text));
	json__close(json, '}');
}

static void print_meta(struct json *json, struct named_stacks *names)
{
	static const char *const categories[][2] = {
		[CATEGORY_OTHER] = { "Other", "grey" },
		[CATEGORY_USER] = { "User", "yellow" },
		[CATEGORY_KERNEL] = { "Kernel", "orange" },
	};
	const struct stack_sums *sums = names->sums;
	u64 amount = stack_sums__period_is_time(sums) ? sums->total.period :
							sums->last_time - sums->first_time;

	json__open(json, "meta", '{');
	json__number(json, "version", GECKO_VERSION);
	json__number(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json__text(json, "product", named_stacks__title(names));
	json__text(json, "importedFrom", "faultline");
	print_milliseconds(json, "interval", amount / (sums->total.samples ?: 1) ?: 1);
	print_milliseconds(json, "startTime", stack_sums__start_date(sums));
	json__number(json, "processType", 0);
	json__number(json, "stackwalk", 1);
	json__raw(json, "symbolicated", "true");
	json__raw(json, "usesOnlyOneStackType", "true");
	json__raw(json, "markerSchema", "[]");
	json__open(json, "categories", '[');
	for (size_t i = 0; i < ARRAY_SIZE(categories); i++)
		json__raw(json, NULL,
			  "{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			  categories[i][0], categories[i][1]);
	json__close(json, ']');
	json__close(json, '}');
}

void export__firefox(struct out *out, struct named_stacks *stacks)
{
	struct json json = { .out = out };
	struct libraries libraries = {};

	numbering__init(&libraries.numbers);
	json__open(&json, NULL, '{');
	print_meta(&json, stacks);
	print_threads(&json, stacks, &libraries);
	json__open(&json, "libs", '[');
	vec__for_each(&libraries.list, binary)
		print_library(&json, *binary, stacks->sums->recording->arch);
	json__close(&json, ']');
	json__raw(&json, "pages", "[]");
	json__close(&json, '}');
	out__char(out, '\n');
	table__exit(&libraries.numbers);
	vec__exit(&libraries.list);
}
