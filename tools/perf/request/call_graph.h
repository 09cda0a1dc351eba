/* SPDX-License-Identifier: GPL-2.0-only */
/* How samples get their call stacks. */
#ifndef FAULTLINE_REQUEST_CALL_GRAPH_H
#define FAULTLINE_REQUEST_CALL_GRAPH_H

#include "base/error.h"
#include "event/sample.h"

enum call_graph_mode {
	CALL_GRAPH_UNSET,
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_LIVE, /* opened as DWARF is; the capture must be told to unwind */
};

struct call_graph {
	enum call_graph_mode mode;
	u32 stack_size; /* the bytes that DWARF copies; 0 for the default */
	u16 max_depth; /* 0 for the kernel's limit */
};

static inline bool call_graph__is_on(const struct call_graph *graph)
{
	return graph->mode != CALL_GRAPH_UNSET && graph->mode != CALL_GRAPH_NONE;
}

/* "fp[,DEPTH]", "dwarf[,BYTES]", "live[,BYTES]" or "no". */
int call_graph__parse(struct call_graph *graph, const char *text, struct error *err);
int call_graph__parse_stack_size(struct call_graph *graph, const char *text, struct error *err);
int call_graph__parse_depth(struct call_graph *graph, const char *text, struct error *err);

int call_graph__apply(const struct call_graph *graph, struct perf_event_attr *attr,
		      struct error *err);

#endif /* FAULTLINE_REQUEST_CALL_GRAPH_H */
