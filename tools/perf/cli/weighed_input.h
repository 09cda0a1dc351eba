/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording that `export` or `diff` reads: as timed faults if it has them, or else as samples. */
#ifndef FAULTLINE_CLI_WEIGHED_INPUT_H
#define FAULTLINE_CLI_WEIGHED_INPUT_H

#include "faults/summary.h"
#include "aggregate/filter.h"
#include "aggregate/stack_sums.h"
#include "cli/command.h"

struct weighed_input {
	struct source *source;
	struct resolver *resolver;
	struct fault_meter *meter; /* NULL if the events cannot time faults */
	struct filter *filter;
	struct fault_summary faults;
	struct stack_sums sums;
};

/* Call weighed_input__close() whether it fails or not. Faults get their stacks only if @stacks. */
int weighed_input__open(struct weighed_input *input, const char *path,
			const struct resolver_options *options, bool stacks,
			struct invocation *run);

/* All zeroes is an input that was never opened. */
void weighed_input__close(struct weighed_input *input);

/* Fills in @input->faults and @input->sums. */
int weighed_input__read_faults(struct weighed_input *input, const struct filter_options *filter,
			       struct invocation *run);

/* Fills in @input->sums, for the event called @name, or for NULL the first that has samples. */
int weighed_input__read_samples(struct weighed_input *input, const struct filter_options *filter,
				const char *name, struct invocation *run);

#endif /* FAULTLINE_CLI_WEIGHED_INPUT_H */
