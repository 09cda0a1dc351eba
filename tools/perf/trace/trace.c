// SPDX-License-Identifier: GPL-2.0-only
#include "trace/trace.h"

#include "trace/syscall_summary.h"

#define RESULT_COLUMN 70

struct trace_printer {
	struct syscall_sink syscall_sink;
	struct trace_printer_options options;
	struct syscall_meter *meter; /* or NULL */
	struct syscall_text text;
	struct syscall_sums sums;
	struct out call_text;
	s32 latest_tid; /* of the call that began last, or -1 */
	u64 printed, lost;
};

static bool is_full(const struct trace_printer *printer)
{
	return printer->options.max_events && printer->printed >= printer->options.max_events;
}

static bool is_hidden(const struct trace_printer *printer, s32 pid)
{
	return is_full(printer) ||
	       (printer->options.hidden_pid && pid == printer->options.hidden_pid);
}

static bool is_wanted(const struct trace_printer *printer, const struct syscall *call)
{
	return !is_hidden(printer, call->pid) &&
	       syscall_choice__has(printer->options.syscalls, call->is_32_bit ? -1 : call->number);
}

/* True if only its end shows whether a call is to be printed. */
static bool judges_by_end(const struct trace_printer *printer)
{
	return printer->options.only_failures || printer->options.threshold_ns;
}

/* Prints a call's line up to its result. */
static void print_call(struct trace_printer *printer, const struct syscall *call)
{
	struct trace_lines *lines = &printer->options.lines;
	struct out *text = &printer->call_text;
	size_t width = trace_lines__begin(lines, call->has_entry ? call->start : TRACE_UNKNOWN,
					  call->is_timed ? call->duration_ns : TRACE_UNKNOWN,
					  call->comm, call->tid);

	text->size = 0;
	if (call->has_entry && !call->announced) {
		syscall_text__call(&printer->text, text, call);
	} else {
		out__string(text, " ... [continued]: ");
		syscall_text__name(&printer->text, text, call->number, call->is_32_bit);
		out__string(text, "())");
	}
	out__bytes(lines->out, text->bytes, text->size);
	out__repeat(lines->out, ' ', RESULT_COLUMN - (long)(width + text->size));
}

/* Prints the first part of the call that a thread has been in since @time, if that is not done. */
static void announce(struct trace_printer *printer, s32 tid, u64 time)
{
	struct syscall *call = printer->meter ? syscall_meter__current(printer->meter, tid) : NULL;

	if (!call || call->announced || call->start > time || !is_wanted(printer, call))
		return;
	print_call(printer, call);
	out__string(printer->options.lines.out, " ...\n");
	call->announced = true;
}

/* Call it before a line of thread @tid, to keep the lines in the order of time. */
static void make_way(struct trace_printer *printer, s32 tid)
{
	if (printer->latest_tid >= 0 && printer->latest_tid != tid && !judges_by_end(printer))
		announce(printer, printer->latest_tid, U64_MAX);
	printer->latest_tid = -1;
}

static void begin_call(struct syscall_sink *sink, struct syscall *call)
{
	struct trace_printer *printer = container_of(sink, struct trace_printer, syscall_sink);

	if (printer->options.no_lines || !is_wanted(printer, call))
		return;
	make_way(printer, call->tid);
	printer->latest_tid = call->tid;
}

static bool deserves_line(const struct trace_printer_options *options, const struct syscall *call)
{
	if (options->no_lines)
		return false;
	return call->announced || ((!options->only_failures || syscall__failed(call)) &&
				   call->duration_ns >= options->threshold_ns);
}

static void end_call(struct syscall_sink *sink, const struct syscall *call)
{
	struct trace_printer *printer = container_of(sink, struct trace_printer, syscall_sink);
	struct trace_lines *lines = &printer->options.lines;

	if (!is_wanted(printer, call))
		return;
	if (printer->options.summary)
		syscall_sums__add_call(&printer->sums, call);
	if (!deserves_line(&printer->options, call))
		return;
	make_way(printer, call->tid);
	print_call(printer, call);
	out__string(lines->out, " = ");
	syscall_text__result(&printer->text, lines->out, call);
	out__char(lines->out, '\n');
	trace_lines__stack(lines, call->stack);
	printer->printed++;
}

static void take_fault(struct trace_printer *printer, const struct fault *fault)
{
	struct trace_printer_options *options = &printer->options;
	bool is_major = fault->result == PERF_FAULT_RESULT_MAJOR;
	bool is_minor = fault->result == PERF_FAULT_RESULT_MINOR;

	/* A fault that failed is neither major nor minor, and so only one of all. */
	if ((!is_major && !options->minor) || (!is_minor && !options->major) ||
	    is_hidden(printer, fault->thread.pid))
		return;
	if (options->summary)
		syscall_sums__add_fault(&printer->sums, fault->thread.tid, fault->thread.comm,
					is_major);
	if (options->no_lines)
		return;
	make_way(printer, fault->thread.tid);
	if (fault->in_kernel)
		announce(printer, fault->thread.tid, fault->start + fault->duration_ns);
	trace_lines__fault(&options->lines, fault);
	if (options->stacks)
		trace_lines__stack(&options->lines, fault->stack.id);
	printer->printed++;
}

static void take_loss(struct trace_printer *printer, u64 records)
{
	printer->lost += records;
	if (records && !is_full(printer) && !printer->options.no_lines)
		out__format(printer->options.lines.out, "LOST %llu events!\n", records);
}

static void take_faults(struct trace_printer *printer, struct fault_meter *faults)
{
	const struct fault *fault;

	while ((fault = fault_meter__next(faults)))
		take_fault(printer, fault);
}

static void take_item(struct trace_printer *printer, struct fault_meter *faults,
		      const struct item *item)
{
	struct lost_record lost;

	/* The fault meter knows which losses are only of stacks. */
	if (faults) {
		take_loss(printer, fault_meter__take(faults, item));
		take_faults(printer, faults);
	} else if (item->record.header->type == PERF_RECORD_LOST &&
		   record__lost(&item->record, &lost)) {
		take_loss(printer, lost.count);
	}
	if (printer->meter)
		syscall_meter__take(printer->meter, item);
}

static int take_all(struct trace_printer *printer, struct fault_meter *faults, struct error *err)
{
	const struct trace_lines *lines = &printer->options.lines;
	struct item item;
	int more;

	while ((more = resolver__next(lines->resolver, &item, err)) > 0) {
		take_item(printer, faults, &item);
		if (item.record.header->type != PERF_RECORD_FINISHED_ROUND)
			continue;
		more = out__flush(lines->out, err) ?: is_full(printer);
		if (more)
			break;
	}
	if (faults) {
		fault_meter__finish(faults);
		take_faults(printer, faults);
	}
	return more < 0 ? -1 : 0;
}

static void note_missing(const struct trace_printer *printer, const struct fault_meter *faults,
			 struct notes *notes)
{
	struct fault_coverage coverage =
		faults ? fault_meter__coverage(faults) : (struct fault_coverage){};

	if (coverage.lost)
		notes__add(
			notes,
			"%s%llu faults were lost. Larger buffers (-m, ulimit -l) would keep them.",
			coverage.lost_is_estimate ? "about " : "", coverage.lost);
	if (coverage.unfinished)
		notes__add(notes, "%llu faults are not listed, as only one end of each was seen.",
			   coverage.unfinished);
	if (printer->meter && printer->lost)
		notes__add(
			notes,
			"%llu records were lost, so calls are missing. Larger buffers (-m, ulimit -l) or fewer calls (-e) would keep them.",
			printer->lost);
}

static void trace_printer__exit(struct trace_printer *printer)
{
	syscall_meter__delete(printer->meter);
	syscall_text__exit(&printer->text);
	syscall_sums__exit(&printer->sums);
	out__exit(&printer->call_text);
}

int trace_printer__run(const struct trace_printer_options *options, const struct events *events,
		       struct fault_meter *faults, struct notes *notes, struct error *err)
{
	struct trace_printer printer __cleanup(trace_printer__exit) = {
		.syscall_sink = { begin_call, end_call },
		.options = *options,
		.call_text = OUT_MEMORY,
		.latest_tid = -1,
	};

	syscall_sums__init(&printer.sums);
	if (options->syscalls) {
		syscall_text__init(&printer.text, options->arch);
		printer.meter = syscall_meter__new(options->lines.resolver, events, options->stacks,
						   &printer.syscall_sink);
	}
	if (take_all(&printer, faults, err))
		return -1;
	if (printer.meter)
		syscall_meter__finish(printer.meter);
	if (options->summary) {
		syscall_sums__rank(&printer.sums);
		syscall_summary__print(options->lines.out, &printer.sums, &printer.text,
				       options->errno_summary);
	}
	if (out__flush(options->lines.out, err))
		return -1;
	if (!is_full(&printer))
		note_missing(&printer, faults, notes);
	return 0;
}
