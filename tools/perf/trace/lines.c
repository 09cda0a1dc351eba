// SPDX-License-Identifier: GPL-2.0-only
#include "trace/lines.h"

#include "faults/diagnosis/verdict.h"

#define COMM_WIDTH 14
#define TIME_WIDTH 10
#define DURATION_WIDTH 6
#define STACK_INDENT 39

/* Rounded to three decimals, in @width columns. */
static size_t print_milliseconds(struct out *out, u64 ns, int width)
{
	u64 us = ns / NSEC_PER_USEC + (ns % NSEC_PER_USEC >= NSEC_PER_USEC / 2);

	width = out__decimal(out, us / 1000, width - 4, ' ');
	out__char(out, '.');
	return width + 1 + out__decimal(out, us % 1000, 3, '0');
}

/* Things are printed at their end, so one that began before the first has a negative time. */
static size_t print_time(struct trace_lines *lines, u64 time)
{
	if (time == TRACE_UNKNOWN) {
		out__format(lines->out, "%*s", TIME_WIDTH, "?");
		return TIME_WIDTH;
	}
	if (!lines->has_begun && !lines->full_time)
		lines->first_time = time;
	lines->has_begun = true;
	if (time >= lines->first_time)
		return print_milliseconds(lines->out, time - lines->first_time, TIME_WIDTH);
	out__format(lines->out, "%*.3f", TIME_WIDTH,
		    -(double)(lines->first_time - time) / NSEC_PER_MSEC);
	return TIME_WIDTH;
}

size_t trace_lines__begin(struct trace_lines *lines, u64 time, u64 duration_ns, const char *comm,
			  s32 tid)
{
	struct out *out = lines->out;
	size_t width = print_time(lines, time) + strlen(" ( ms): ");

	out__string(out, " (");
	if (duration_ns == TRACE_UNKNOWN) {
		out__repeat(out, ' ', DURATION_WIDTH + strlen(" ms"));
		width += DURATION_WIDTH;
	} else {
		width += print_milliseconds(out, duration_ns, DURATION_WIDTH);
		out__string(out, " ms");
	}
	out__string(out, "): ");
	if (!lines->no_comm) {
		width += out__text_bytes(out, comm, strnlen(comm, COMM_WIDTH)) + 1;
		out__char(out, '/');
	}
	if (tid < 0)
		out__char(out, '-');
	width += out__decimal(out, tid < 0 ? -(s64)tid : tid, 0, ' ');
	out__char(out, ' ');
	return width + 1;
}

void trace_lines__stack(struct trace_lines *lines, u32 id)
{
	struct out *out = lines->out;

	while (id != STACK_EMPTY) {
		struct stack stack = resolver__stack(lines->resolver, id);
		struct frame frame = resolver__frame(lines->resolver, stack.frame);
		const char *name = resolver__symbol_name(lines->resolver, stack.frame);

		out__repeat(out, ' ', STACK_INDENT);
		if (name)
			out__text(out, name);
		else
			out__format(out, "[0x%llx]", frame.offset);
		out__string(out, " (");
		out__text(out, frame.binary ? binary__path(frame.binary) : "[unknown]");
		out__string(out, ")\n");
		id = stack.callers;
	}
}

static void print_code(struct out *out, struct resolver *resolver, u32 id)
{
	const struct symbol *symbol = resolver__symbol(resolver, id);
	struct frame frame = resolver__frame(resolver, id);

	if (symbol) {
		out__text(out, binary__symbol_name(frame.binary, symbol));
		out__char(out, '+');
	}
	out__string(out, "0x");
	out__hex(out, frame.offset - (symbol ? symbol->start : 0), 0, ' ');
}

static void print_memory(struct out *out, const struct fault *fault)
{
	bool has_offset = fault->mapping_name && !region__is_anonymous(fault->region);

	if (fault->mapping_name) {
		out__text(out, fault->mapping_name);
		out__char(out, '@');
	}
	out__string(out, "0x");
	out__hex(out, has_offset ? fault->mapping_offset : fault->address, 0, ' ');
	out__string(out, !fault->mapping_name ? " (?" : fault->in_code ? " (x" : " (d");
	out__string(out, fault->in_kernel ? "k)" : ".)");
}

void trace_lines__fault(struct trace_lines *lines, const struct fault *fault)
{
	bool is_major = fault->result == PERF_FAULT_RESULT_MAJOR;
	struct out *out = lines->out;

	trace_lines__begin(lines, fault->start, fault->duration_ns, fault->thread.comm,
			   fault->thread.tid);
	out__string(out, is_major ? "majfault [" : "minfault [");
	print_code(out, lines->resolver, fault->frame);
	out__string(out, "] => ");
	print_memory(out, fault);
	if (!is_major && fault->result != PERF_FAULT_RESULT_MINOR)
		out__format(out, " = %s", fault_result__name(fault->result));
	out__char(out, '\n');
}
