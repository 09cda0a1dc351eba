// SPDX-License-Identifier: GPL-2.0-only
#include "request/call_graph.h"

#include <stdint.h>
#include <string.h>

#include "arch/arch.h"
#include "base/memory.h"
#include "base/text.h"

#define DEFAULT_STACK_SIZE 8192
#define LIVE_STACK_SIZE 16384 /* it takes no room in the file */

int call_graph__parse_stack_size(struct call_graph *graph, const char *text, struct error *err)
{
	u64 size;

	if (text__parse_u64(text, &size, err) || !size || size > LARGEST_STACK_COPY)
		return error__usage(err, "'%s' is not a stack size from 1 to %d bytes.", text,
				    LARGEST_STACK_COPY);
	graph->stack_size = align_up(size, sizeof(u64));
	return 0;
}

int call_graph__parse_depth(struct call_graph *graph, const char *text, struct error *err)
{
	u64 depth;

	if (text__parse_u64(text, &depth, err) || !depth || depth > UINT16_MAX)
		return error__usage(err, "'%s' is not a depth from 1 to %d frames.", text,
				    UINT16_MAX);
	graph->max_depth = depth;
	return 0;
}

int call_graph__parse(struct call_graph *graph, const char *text, struct error *err)
{
	char *copy __autofree = xstrdup(text);
	char *size = copy;
	const char *mode = text__trim(strsep(&size, ","));

	if (!strcmp(mode, "fp")) {
		graph->mode = CALL_GRAPH_FP;
		return size ? call_graph__parse_depth(graph, size, err) : 0;
	}
	if (!strcmp(mode, "dwarf") || !strcmp(mode, "live")) {
		graph->mode = mode[0] == 'l' ? CALL_GRAPH_LIVE : CALL_GRAPH_DWARF;
		return size ? call_graph__parse_stack_size(graph, size, err) : 0;
	}
	if (!strcmp(mode, "no") && !size) {
		graph->mode = CALL_GRAPH_NONE;
		return 0;
	}
	if (!strcmp(mode, "lbr"))
		return error__usage(
			err,
			"perf has lbr, but faultline does not support it. Use fp, dwarf or live.");
	return error__usage(err, "'%s' is not fp[,DEPTH], dwarf[,BYTES], live[,BYTES] or no.",
			    text);
}

int call_graph__apply(const struct call_graph *graph, struct perf_event_attr *attr,
		      struct error *err)
{
	u32 usual_size = graph->mode == CALL_GRAPH_LIVE ? LIVE_STACK_SIZE : DEFAULT_STACK_SIZE;
	const struct arch *arch = arch__host();

	if (!call_graph__is_on(graph))
		return 0;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = graph->max_depth;
	if (graph->mode == CALL_GRAPH_FP) {
		/* A leaf function has no frame, and its caller is only in the link register. */
		if (arch && arch->link_register) {
			attr->sample_type |= PERF_SAMPLE_REGS_USER;
			attr->sample_regs_user = 1ULL << arch->link_register;
		}
		return 0;
	}
	if (!arch || !arch->unwind_registers)
		return error__set(
			err,
			"cannot record DWARF stacks on this architecture.\nUse --call-graph fp.");
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = arch->unwind_registers;
	attr->sample_stack_user = graph->stack_size ?: usual_size;
	attr->exclude_callchain_user = 1;
	return 0;
}
