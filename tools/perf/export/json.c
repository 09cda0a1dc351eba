// SPDX-License-Identifier: GPL-2.0-only
#include "export/export.h"

struct function_sum {
	u32 function;
	u64 samples; /* taken in the function itself */
	u64 total; /* a value, with those of its callees */
	u64 self;
	const struct profile_sum *last; /* so that recursion counts once */
};

struct function_sums {
	struct function_sum *items;
	size_t count, capacity;
};

static void add_calls(struct function_sums *rows, struct profile *profile,
		      const struct profile_sum *sum)
{
	u64 value = profile__value(profile, sum->weight);

	profile__walk(profile, sum);
	vec__for_each(&profile->calls, call) {
		struct function_sum *row;

		while (rows->count <= call->function)
			vec__push(rows, { .function = rows->count });
		row = &rows->items[call->function];
		row->total += row->last == sum ? 0 : value;
		row->last = sum;
		if (call == vec__last(&profile->calls)) {
			row->samples += sum->weight.samples;
			row->self += value;
		}
	}
}

static int compare_sums(const void *left, const void *right)
{
	const struct function_sum *a = left, *b = right;

	return compare_u64(b->self, a->self)	       ?:
		       compare_u64(b->total, a->total) ?:
							 compare_u64(a->function, b->function);
}

static void print_functions(struct json *json, struct profile *profile)
{
	struct function_sums rows = {};

	vec__for_each(&profile->sums, sum)
		add_calls(&rows, profile, sum);
	vec__sort(&rows, compare_sums);
	json__open(json, "functions", '[');
	vec__for_each(&rows, row) {
		const struct named_function *function = &profile->functions.items[row->function];

		if (!row->last)
			continue;
		json__open(json, NULL, '{');
		json__text(json, "name", function->name);
		json__text(json, "binary",
			   function->binary ? binary__path(function->binary) : NULL);
		json__number(json, "self", row->self);
		json__number(json, "total", row->total);
		json__number(json, "samples", row->samples);
		json__close(json, '}');
	}
	json__close(json, ']');
	vec__exit(&rows);
}

void export__json_summary(struct json *json, struct profile *profile)
{
	json__text(json, "title", profile__title(profile));
	json__text(json, "event", profile->event ? profile->event->name : NULL);
	json__text(json, "unit", profile__value_is_time(profile) ? "nanoseconds" : "count");
	json__number(json, "total", profile__value(profile, profile->total));
	json__number(json, "samples", profile->total.samples);
	json__open(json, "command", '[');
	if (profile->with_command_line) {
		vec__for_each(&profile->recording->command_line, word)
			json__text(json, NULL, *word);
	} else if (profile->sums.count) {
		json__text(json, NULL, profile->sums.items[0].comm);
	}
	json__close(json, ']');
	json__text(json, "filter", profile->filter);
}

static void print_stack(struct json *json, struct profile *profile, const struct profile_sum *sum)
{
	json__open(json, NULL, '{');
	json__text(json, "comm", sum->comm);
	json__raw(json, "pid", "%d", sum->pid);
	json__raw(json, "tid", "%d", sum->tid);
	for (size_t i = 0; i < profile->measure->label_count; i++)
		json__text(json, profile->measure->keys[i].name, sum->labels[i].text);
	json__number(json, "value", profile__value(profile, sum->weight));
	json__number(json, "samples", sum->weight.samples);
	json__open(json, "frames", '[');
	profile__walk(profile, sum);
	for (size_t i = profile->calls.count; i--;)
		json__text(json, NULL,
			   profile->functions.items[profile->calls.items[i].function].name);
	json__close(json, ']');
	json__close(json, '}');
}

void export__json(struct out *out, struct profile *profile)
{
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	export__json_summary(&json, profile);
	print_functions(&json, profile);
	json__open(&json, "stacks", '[');
	vec__for_each(&profile->sums, sum)
		print_stack(&json, profile, sum);
	json__close(&json, ']');
	json__close(&json, '}');
	out__char(out, '\n');
}
