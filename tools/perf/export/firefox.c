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

struct column_table {
	const char *names[MOST_COLUMNS];
	VEC(s64) cells; /* row by row */
	struct table numbers;
};

/* Each thread has tables of its own. */
struct thread_tables {
	struct profile *profile;
	struct libraries *libraries;
	struct column_table stacks, frames, functions, resources;
	struct table string_numbers;
	VEC(const char *) strings;
};

struct libraries {
	struct table numbers;
	VEC(struct binary *) list;
};

static void add_row(struct column_table *table, s64 first, s64 second, s64 third)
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
	const struct named_function *function = &tables->profile->functions.items[call->function];
	const char *file;
	u32 line = profile__line(tables->profile, call, &file), number, index;

	if (numbering__get(&tables->functions.numbers, call->function, (size_t)file, &number)) {
		s64 name = string_index(tables, function->name);
		s64 resource = resource_index(tables, function->binary);

		add_row(&tables->functions, name, resource, string_index(tables, file));
	}
	if (numbering__get(&tables->frames.numbers, number, line, &index))
		add_row(&tables->frames, number, category_of(function), line ? (s64)line : NONE);
	return index;
}

static u32 stack_index(struct thread_tables *tables, const struct profile_sum *sum)
{
	s64 prefix = NONE;

	profile__walk(tables->profile, sum);
	vec__for_each(&tables->profile->calls, call) {
		u32 frame = frame_index(tables, call), index;

		if (numbering__get(&tables->stacks.numbers, prefix, frame, &index))
			add_row(&tables->stacks, frame, prefix,
				category_of(&tables->profile->functions.items[call->function]));
		prefix = index;
	}
	return prefix;
}

/* @constants are the columns that have one value throughout: a name and its JSON, by turns. */
static void print_table(struct json *json, const char *key, const struct column_table *table,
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
	const struct column_table empty = {};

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
	const struct profile *profile = tables->profile;
	bool is_time = profile__value_is_time(profile);

	json__open(json, "samples", '{');
	json__open(json, "stack", '[');
	for (const struct moment *at = span.first; at < span.end; at++) {
		if (!stack_of_sum[at->sum])
			stack_of_sum[at->sum] =
				stack_index(tables, &profile->sums.items[at->sum]) + 1;
		json__number(json, NULL, stack_of_sum[at->sum] - 1);
	}
	json__close(json, ']');
	json__open(json, "time", '[');
	for (const struct moment *at = span.first; at < span.end; at++)
		print_milliseconds(json, NULL, at->time - profile->first_time);
	json__close(json, ']');
	json__open(json, "weight", '[');
	for (const struct moment *at = span.first; at < span.end; at++) {
		if (is_time)
			print_milliseconds(json, NULL, at->period);
		else
			json__number(json, NULL, profile->by_count ? 1 : at->period);
	}
	json__close(json, ']');
	json__text(json, "weightType", is_time ? "tracing-ms" : "samples");
	json__number(json, "length", span.end - span.first);
	json__close(json, '}');
}

static void print_identity(struct json *json, const struct profile_sum *sum)
{
	json__text(json, "name", sum->comm);
	if (sum->pid == sum->tid)
		json__text(json, "processName", sum->comm);
	json__raw(json, "isMainThread", sum->pid == sum->tid ? "true" : "false");
	json__raw(json, "pid", "\"%d\"", sum->pid);
	json__raw(json, "tid", "%d", sum->tid);
	json__text(json, "processType", "default");
	json__number(json, "processStartupTime", 0);
	json__text(json, "processShutdownTime", NULL);
	json__number(json, "registerTime", 0);
	json__text(json, "unregisterTime", NULL);
	json__raw(json, "pausedRanges", "[]");
}

static const struct profile_sum *sum_of(const struct profile *profile, const struct moment *moment)
{
	return &profile->sums.items[moment->sum];
}

static void print_thread(struct json *json, struct profile *profile, struct libraries *libraries,
			 struct span span, u32 *stack_of_sum)
{
	struct thread_tables tables = {
		.profile = profile,
		.libraries = libraries,
		.stacks.names = { "frame", "prefix", "category" },
		.frames.names = { "func", "category", "line" },
		.functions.names = { "name", "resource", "fileName" },
		.resources.names = { "lib", "name" },
	};
	struct column_table *all[] = { &tables.stacks, &tables.frames, &tables.functions,
				       &tables.resources };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		numbering__init(&all[i]->numbers);
	numbering__init(&tables.string_numbers);

	json__open(json, NULL, '{');
	print_identity(json, sum_of(profile, span.end - 1));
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

static int compare_threads(const struct profile *profile, const struct moment *a,
			   const struct moment *b)
{
	const struct profile_sum *first = sum_of(profile, a), *second = sum_of(profile, b);

	return compare_u64(first->pid, second->pid) ?: compare_u64(first->tid, second->tid);
}

static int compare_moments(const void *left, const void *right, void *profile)
{
	const struct moment *a = left, *b = right;

	return compare_threads(profile, a, b) ?: compare_u64(a->time, b->time);
}

static void print_threads(struct json *json, struct profile *profile, struct libraries *libraries)
{
	u32 *stack_of_sum __autofree = xcalloc(profile->sums.count, sizeof(*stack_of_sum));
	struct moment *moments = profile->moments;

	if (profile->moment_count)
		qsort_r(moments, profile->moment_count, sizeof(*moments), compare_moments, profile);
	json__open(json, "threads", '[');
	for (size_t first = 0, end = 0; first < profile->moment_count; first = end) {
		while (end < profile->moment_count &&
		       !compare_threads(profile, &moments[first], &moments[end]))
			end++;
		print_thread(json, profile, libraries,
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

static void print_meta(struct json *json, struct profile *profile)
{
	static const char *const categories[][2] = {
		[CATEGORY_OTHER] = { "Other", "grey" },
		[CATEGORY_USER] = { "User", "yellow" },
		[CATEGORY_KERNEL] = { "Kernel", "orange" },
	};
	u64 amount = profile__period_is_time(profile) ? profile->total.period :
							profile->last_time - profile->first_time;

	json__open(json, "meta", '{');
	json__number(json, "version", GECKO_VERSION);
	json__number(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json__text(json, "product", profile__full_title(profile));
	json__text(json, "importedFrom", "faultline");
	print_milliseconds(json, "interval", amount / (profile->total.samples ?: 1) ?: 1);
	print_milliseconds(json, "startTime", profile__start_date(profile));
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

void export__firefox(struct out *out, struct profile *profile)
{
	struct json json = { .out = out };
	struct libraries libraries = {};

	numbering__init(&libraries.numbers);
	json__open(&json, NULL, '{');
	print_meta(&json, profile);
	print_threads(&json, profile, &libraries);
	json__open(&json, "libs", '[');
	vec__for_each(&libraries.list, binary)
		print_library(&json, *binary, profile->recording->arch);
	json__close(&json, ']');
	json__raw(&json, "pages", "[]");
	json__close(&json, '}');
	out__char(out, '\n');
	table__exit(&libraries.numbers);
	vec__exit(&libraries.list);
}
