/* SPDX-License-Identifier: GPL-2.0-only */
/* The types of the sort keys' values. */
#ifndef FAULTLINE_AGGREGATE_KEY_VALUES_H
#define FAULTLINE_AGGREGATE_KEY_VALUES_H

#include "aggregate/sort_keys.h"

/* Equal places have one address. */
struct data_place {
	u64 address; /* with a symbol, the link address, which all processes share */
	const char *symbol; /* or NULL */
	u64 offset; /* in the symbol */
	u64 cpumode;
};

extern const struct value_type name_values, line_values, function_values, data_values;
extern const struct value_type branch_binary_values;
extern const struct value_type thread_values, process_values, cpu_values;
extern const struct value_type address_values, size_values, cycles_values;
extern const struct value_type local_weight_values, summed_weight_values;

#endif /* FAULTLINE_AGGREGATE_KEY_VALUES_H */
