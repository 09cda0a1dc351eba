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

static void print_functions(struct json_stream *json, struct named_stacks *stacks)
{
	struct function_sums rows = {};

	vec__for_each(&stacks->sums->list, sum)
		add_calls(&rows, stacks, sum);
	vec__sort(&rows, compare_sums);
	json_stream__open(json, "functions", '[');
	vec__for_each(&rows, row) {
		const struct named_function *function = &stacks->functions.items[row->function];

		if (!row->last)
			continue;
		json_stream__open(json, NULL, '{');
		json_stream__text(json, "name", function->name);
		json_stream__text(json, "binary",
				  function->binary ? binary__path(function->binary) : NULL);
		json_stream__number(json, "self", row->self);
		json_stream__number(json, "total", row->total);
		json_stream__number(json, "samples", row->samples);
		json_stream__close(json, '}');
	}
	json_stream__close(json, ']');
	vec__exit(&rows);
}

void export__json_summary(struct json_stream *json, struct named_stacks *stacks)
{
	const struct stack_sums *sums = stacks->sums;

	json_stream__text(json, "title", named_stacks__title(stacks));
	json_stream__text(json, "event", sums->event ? sums->event->name : NULL);
	json_stream__text(json, "unit", stack_sums__value_is_time(sums) ? "nanoseconds" : "count");
	json_stream__number(json, "total", stack_sums__value(sums, sums->total));
	json_stream__number(json, "samples", sums->total.samples);
	json_stream__open(json, "command", '[');
	vec__for_each(&sums->recording->command_line, word)
		json_stream__text(json, NULL, *word);
	json_stream__close(json, ']');
	print_functions(json, stacks);
}

static void print_stack(struct json_stream *json, struct named_stacks *stacks,
			const struct stack_sum *sum)
{
	const struct stack_key *key = &sum->key;

	json_stream__open(json, NULL, '{');
	json_stream__text(json, "comm", key->comm);
	json_stream__raw(json, "pid", "%d", key->pid);
	json_stream__raw(json, "tid", "%d", key->tid);
	if (key->region) {
		json_stream__text(json, "cause", fault_cause__name(key->cause));
		json_stream__text(json, "mapping", named_stacks__region(stacks, key->region));
	}
	json_stream__number(json, "value", stack_sums__value(stacks->sums, sum->weight));
	json_stream__number(json, "samples", sum->weight.samples);
	json_stream__open(json, "frames", '[');
	named_stacks__walk(stacks, sum);
	for (size_t i = stacks->calls.count; i--;)
		json_stream__text(json, NULL,
				  stacks->functions.items[stacks->calls.items[i].function].name);
	json_stream__close(json, ']');
	json_stream__close(json, '}');
}

void export__json(struct out *out, struct named_stacks *stacks)
{
	struct json_stream json = { .out = out };

	json_stream__open(&json, NULL, '{');
	export__json_summary(&json, stacks);
	json_stream__open(&json, "stacks", '[');
	vec__for_each(&stacks->sums->list, sum)
		print_stack(&json, stacks, sum);
	json_stream__close(&json, ']');
	json_stream__close(&json, '}');
	out__char(out, '\n');
}
