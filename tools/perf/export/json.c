// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/cause.h"
#include "export/export.h"

struct function_sum {
	u32 function;
	u64 samples; /* taken in the function itself */
	u64 total; /* a value, with those of its callees */
	u64 self;
	const struct stack_sum *last; /* so that recursion counts once */
};

struct function_sums {
	struct function_sum *items;
	size_t count, capacity;
};

static void add_calls(struct function_sums *rows, struct named_stacks *stacks,
		      const struct stack_sum *sum)
{
	u64 value = stack_sums__value(stacks->sums, sum->weight);

	named_stacks__walk(stacks, sum);
	vec__for_each(&stacks->calls, call) {
		struct function_sum *row;

		while (rows->count <= call->function)
			vec__push(rows, { .function = rows->count });
		row = &rows->items[call->function];
		row->total += row->last == sum ? 0 : value;
		row->last = sum;
		if (call == vec__last(&stacks->calls)) {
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

static void print_functions(struct json *json, struct named_stacks *stacks)
{
	struct function_sums rows = {};

	vec__for_each(&stacks->sums->list, sum)
		add_calls(&rows, stacks, sum);
	vec__sort(&rows, compare_sums);
	json__open(json, "functions", '[');
	vec__for_each(&rows, row) {
		const struct named_function *function = &stacks->functions.items[row->function];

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

void export__json_summary(struct json *json, struct named_stacks *stacks)
{
	const struct stack_sums *sums = stacks->sums;

	json__text(json, "title", named_stacks__title(stacks));
	json__text(json, "event", sums->event ? sums->event->name : NULL);
	json__text(json, "unit", stack_sums__value_is_time(sums) ? "nanoseconds" : "count");
	json__number(json, "total", stack_sums__value(sums, sums->total));
	json__number(json, "samples", sums->total.samples);
	json__open(json, "command", '[');
	vec__for_each(&sums->recording->command_line, word)
		json__text(json, NULL, *word);
	json__close(json, ']');
	print_functions(json, stacks);
}

static void print_stack(struct json *json, struct named_stacks *stacks, const struct stack_sum *sum)
{
	const struct stack_key *key = &sum->key;

	json__open(json, NULL, '{');
	json__text(json, "comm", key->comm);
	json__raw(json, "pid", "%d", key->pid);
	json__raw(json, "tid", "%d", key->tid);
	if (key->region) {
		json__text(json, "cause", fault_cause__name(key->cause));
		json__text(json, "mapping", named_stacks__region(stacks, key->region));
	}
	json__number(json, "value", stack_sums__value(stacks->sums, sum->weight));
	json__number(json, "samples", sum->weight.samples);
	json__open(json, "frames", '[');
	named_stacks__walk(stacks, sum);
	for (size_t i = stacks->calls.count; i--;)
		json__text(json, NULL,
			   stacks->functions.items[stacks->calls.items[i].function].name);
	json__close(json, ']');
	json__close(json, '}');
}

void export__json(struct out *out, struct named_stacks *stacks)
{
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	export__json_summary(&json, stacks);
	json__open(&json, "stacks", '[');
	vec__for_each(&stacks->sums->list, sum)
		print_stack(&json, stacks, sum);
	json__close(&json, ']');
	json__close(&json, '}');
	out__char(out, '\n');
}
