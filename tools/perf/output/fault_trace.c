// SPDX-License-Identifier: GPL-2.0-only
#include "output/fault_trace.h"

#include "analysis/fault_cause.h"

#define COMM_WIDTH 14
#define STACK_INDENT 39

static bool is_full(const struct fault_trace *trace)
{
	return trace->options.max_events && trace->printed >= trace->options.max_events;
}

/* Rounded to three decimals, in @width columns. */
static void print_milliseconds(struct out *out, u64 ns, int width)
{
	u64 us = ns / NSEC_PER_USEC + (ns % NSEC_PER_USEC >= NSEC_PER_USEC / 2);

	out__decimal(out, us / 1000, width - 4, ' ');
	out__char(out, '.');
	out__decimal(out, us % 1000, 3, '0');
}

/* A fault is printed at its end, so one that began before the first has a negative time. */
static void print_time(struct fault_trace *trace, u64 time)
{
	if (!trace->printed && !trace->options.full_time)
		trace->first_time = time;
	if (time >= trace->first_time)
		print_milliseconds(trace->out, time - trace->first_time, 10);
	else
		out__format(trace->out, "%10.3f",
			    -(double)(trace->first_time - time) / NSEC_PER_MSEC);
}

static void print_code(struct out *out, struct profile *profile, u32 id)
{
	const struct symbol *symbol = profile__symbol(profile, id);
	struct frame frame = profile__frame(profile, id);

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

static void print_stack(struct out *out, struct profile *profile, u32 id)
{
	while (id != STACK_EMPTY) {
		struct stack stack = profile__stack(profile, id);
		struct frame frame = profile__frame(profile, stack.frame);
		const char *name = profile__symbol_name(profile, stack.frame);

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

static void print_fault(struct fault_sink *sink, const struct fault *fault)
{
	struct fault_trace *trace = container_of(sink, struct fault_trace, sink);
	const struct fault_trace_options *options = &trace->options;
	bool is_major = fault->result == PERF_FAULT_RESULT_MAJOR;
	bool failed = !is_major && fault->result != PERF_FAULT_RESULT_MINOR;
	struct out *out = trace->out;

	/* A fault that failed is neither major nor minor, and so only one of all. */
	if ((!is_major && !options->minor) || ((is_major || failed) && !options->major) ||
	    is_full(trace) || (options->hidden_pid && fault->pid == options->hidden_pid))
		return;
	print_time(trace, fault->start);
	out__string(out, " (");
	print_milliseconds(out, fault->duration_ns, 6);
	out__string(out, " ms): ");
	if (!options->no_comm) {
		out__text_bytes(out, fault->comm, strnlen(fault->comm, COMM_WIDTH));
		out__char(out, '/');
	}
	out__format(out, "%d %sfault [", fault->tid, is_major ? "maj" : "min");
	print_code(out, trace->profile, fault->frame);
	out__string(out, "] => ");
	print_memory(out, fault);
	if (failed)
		out__format(out, " = %s", fault_result__name(fault->result));
	out__char(out, '\n');
	if (options->stacks)
		print_stack(out, trace->profile, fault->stack.id);
	trace->printed++;
}

static void print_loss(struct fault_sink *sink, u64 records)
{
	struct fault_trace *trace = container_of(sink, struct fault_trace, sink);

	if (!is_full(trace))
		out__format(trace->out, "LOST %llu events!\n", records);
}

static int flush_lines(struct fault_sink *sink, struct error *err)
{
	struct fault_trace *trace = container_of(sink, struct fault_trace, sink);

	return out__flush(trace->out, err) ?: is_full(trace);
}

void fault_trace__init(struct fault_trace *trace, const struct fault_trace_options *options,
		       struct profile *profile, struct out *out)
{
	*trace = (struct fault_trace){
		.sink = { print_fault, print_loss, flush_lines },
		.options = *options,
		.out = out,
		.profile = profile,
	};
}

void fault_trace__note_missing(const struct fault_ledger *ledger, struct notes *notes)
{
	if (ledger->lost)
		notes__add(
			notes,
			"%s%llu faults were lost. Larger buffers (-m, ulimit -l) would keep them.",
			ledger->lost_is_estimate ? "about " : "", ledger->lost);
	if (ledger->unfinished)
		notes__add(notes, "%llu faults are not listed, as only one end of each was seen.",
			   ledger->unfinished);
}
