// SPDX-License-Identifier: GPL-2.0-only
/* The types of the sort keys' values. */
#include "aggregate/sort_keys.h"

/* Every printer has the same arguments, and few need them all. */
#define PRINTER(name)                                                                     \
	static size_t name(struct out *out, const struct key_store *store __maybe_unused, \
			   union key_value value, struct weight weight __maybe_unused)

static int compare_names(union key_value a, union key_value b)
{
	int unknown = !strcmp(a.text, UNKNOWN_NAME) - !strcmp(b.text, UNKNOWN_NAME);

	return unknown ?: strcmp(a.text, b.text);
}

static int compare_names_back(union key_value a, union key_value b)
{
	return compare_names(b, a);
}

static int compare_rising(union key_value a, union key_value b)
{
	return compare_u64(a.number, b.number);
}

static int compare_falling(union key_value a, union key_value b)
{
	return compare_u64(b.number, a.number);
}

static int compare_functions(union key_value a, union key_value b)
{
	const char *first = a.function->name, *second = b.function->name;
	int order = first && second ? strcmp(first, second) : !first - !second;

	return order ?: compare_u64(a.function->offset, b.function->offset);
}

static int compare_data(union key_value a, union key_value b)
{
	return compare_u64(a.data->address, b.data->address);
}

/* This is for our own text, in which a byte is a character. */
static __printf(2, 3) size_t print_measured(struct out *out, const char *format, ...)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;
	va_list arguments;

	va_start(arguments, format);
	out__vformat(&text, format, arguments);
	va_end(arguments);
	out__bytes(out, text.bytes, text.size);
	return text.size;
}

PRINTER(print_text)
{
	return out__text(out, value.text);
}

static size_t print_place(struct out *out, u32 cpumode, const char *name, u64 address)
{
	static const char levels[PERF_RECORD_MISC_CPUMODE_MASK + 2] = "Hk.HguHH";
	const char level[] = { '[', levels[cpumode], ']', ' ' };

	out__bytes(out, level, sizeof(level));
	if (name)
		return sizeof(level) + out__text(out, name);
	return sizeof(level) + print_measured(out, "%#.16llx", address);
}

PRINTER(print_function)
{
	const struct site_function *function = value.function;
	size_t width =
		store->bare_symbols && function->name ?
			out__text(out, function->name) :
			print_place(out, function->cpumode, function->name, function->offset);

	return width + (function->inlined ? out__text(out, " (inlined)") : 0);
}

PRINTER(print_data)
{
	const struct data_place *place = value.data;
	size_t width = print_place(out, place->cpumode, place->symbol, place->address);

	return width + (place->symbol ? print_measured(out, "+0x%llx", place->offset) : 0);
}

static size_t print_task(struct out *out, const struct table *names, u64 id)
{
	size_t width = print_measured(out, "%7d:", (s32)id);

	return width + out__text(out, *(const char **)table__find(names, &id));
}

PRINTER(print_thread)
{
	return print_task(out, &store->thread_names, value.number);
}

PRINTER(print_process)
{
	return print_task(out, &store->process_names, value.number);
}

PRINTER(print_cpu)
{
	return print_measured(out, "%.3d", (s32)value.number);
}

PRINTER(print_address)
{
	return print_measured(out, "%#llx", value.number);
}

PRINTER(print_size)
{
	const char *unit = "BKMGTPE";
	u64 size = value.number;

	if (!size)
		return out__text(out, "N/A");
	for (; size % 1024 == 0; size /= 1024)
		unit++;
	return print_measured(out, "%llu%c", size, *unit);
}

PRINTER(print_cycles)
{
	return value.number ? (size_t)out__decimal(out, value.number, 0, ' ') : out__text(out, "-");
}

PRINTER(print_local_weight)
{
	return out__decimal(out, value.number, 0, ' ');
}

PRINTER(print_summed_weight)
{
	return out__decimal(out, value.number * weight.samples, 0, ' ');
}

const struct value_type name_values = { compare_names, print_text, false };
const struct value_type branch_binary_values = { compare_names_back, print_text, false };
const struct value_type line_values = { compare_names, print_text, true };
const struct value_type function_values = { compare_functions, print_function, true };
const struct value_type data_values = { compare_data, print_data, true };
const struct value_type thread_values = { compare_rising, print_thread, false };
const struct value_type process_values = { compare_rising, print_process, false };
const struct value_type cpu_values = { compare_rising, print_cpu, false };
const struct value_type address_values = { compare_rising, print_address, false };
const struct value_type size_values = { compare_rising, print_size, false };
const struct value_type cycles_values = { compare_falling, print_cycles, false };
const struct value_type local_weight_values = { compare_falling, print_local_weight, false };
const struct value_type summed_weight_values = { compare_falling, print_summed_weight, false };
