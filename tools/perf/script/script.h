/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints samples byte for byte as `perf script` does. */
#ifndef FAULTLINE_SCRIPT_SCRIPT_H
#define FAULTLINE_SCRIPT_SCRIPT_H

#include "aggregate/filter.h"
#include "base/out.h"
#include "script/fields.h"

/* The records other than samples that are printed too. */
struct shown_records {
	bool tasks, mmaps, switches, namespaces, cgroups, lost, rounds, bpf, text_pokes;
};

struct script_options {
	struct script_fields fields;
	struct shown_records show;
	bool hide_call_graphs, inlines, full_paths;
	bool call_trace;
	bool nanoseconds;
	bool relative_time; /* times count from the first line */
	bool delta_time; /* times count from the line before */
};

/* Prints the remaining records that @filter accepts. @resolver must be reading @source. */
int script__print(struct out *out, struct resolver *resolver, struct source *source,
		  struct filter *filter, const struct script_options *options, struct error *err);

#endif /* FAULTLINE_SCRIPT_SCRIPT_H */
