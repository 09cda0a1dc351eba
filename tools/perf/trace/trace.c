// SPDX-License-Identifier: GPL-2.0-only
#include "trace/trace.h"

#include "trace/fault_trace.h"
#include "trace/syscall_summary.h"

#define RESULT_COLUMN 70

struct tracer {
	struct fault_sink fault_sink;
	struct syscall_sink syscall_sink;
	struct tracer_options options;
	struct syscall_meter *meter; /* or NULL */
	struct syscall_text text;
	struct syscall_tally tally;
	struct out call_text;
	s32 latest_tid; /* of the call that began last, or -1 */
	u64 printed, lost;
};

static bool is_full(const struct tracer *tracer)
{
	return tracer->options.max_events && tracer->printed >= tracer->options.max_events;
}

static bool is_hidden(const struct tracer *tracer, s32 pid)
{
	return is_full(tracer) || (tracer->options.hidden_pid && pid == tracer->options.hidden_pid);
}

static bool is_wanted(const struct tracer *tracer, const struct syscall *call)
{
	return !is_hidden(tracer, call->pid) &&
	       syscall_choice__has(tracer->options.syscalls, call->is_32_bit ? -1 : call->number);
}

/* True if only its end shows whether a call is to be printed. */
static bool judges_by_end(const struct tracer *tracer)
{
	return tracer->options.only_failures || tracer->options.threshold_ns;
}

/* Prints a call's line up to its result. */
static void print_call(struct tracer *tracer, const struct syscall *call)
{
	struct trace_lines *lines = &tracer->options.lines;
	struct out *text = &tracer->call_text;
	size_t width = trace_lines__begin(lines, call->has_entry ? call->start : TRACE_UNKNOWN,
					  call->is_timed ? call->duration_ns : TRACE_UNKNOWN,
					  call->comm, call->tid);

	text->size = 0;
	if (call->has_entry && !call->announced) {
		syscall_text__call(&tracer->text, text, call);
	} else {
		out__string(text, " ... [continued]: ");
		syscall_text__name(&tracer->text, text, call->number, call->is_32_bit);
		out__string(text, "())");
	}
	out__bytes(lines->out, text->bytes, text->size);
	out__repeat(lines->out, ' ', RESULT_COLUMN - (long)(width + text->size));
}

/* Prints the first part of the call that a thread has been in since @time, if that is not done. */
static void announce(struct tracer *tracer, s32 tid, u64 time)
{
	struct syscall *call = tracer->meter ? syscall_meter__current(tracer->meter, tid) : NULL;

	if (!call || call->announced || call->start > time || !is_wanted(tracer, call))
		return;
	print_call(tracer, call);
	out__string(tracer->options.lines.out, " ...\n");
	call->announced = true;
}

/* Call it before a line of thread @tid, to keep the lines in the order of time. */
static void make_way(struct tracer *tracer, s32 tid)
{
	if (tracer->latest_tid >= 0 && tracer->latest_tid != tid && !judges_by_end(tracer))
		announce(tracer, tracer->latest_tid, U64_MAX);
	tracer->latest_tid = -1;
}

static void begin_call(struct syscall_sink *sink, struct syscall *call)
{
	struct tracer *tracer = container_of(sink, struct tracer, syscall_sink);

	if (tracer->options.no_lines || !is_wanted(tracer, call))
		return;
	make_way(tracer, call->tid);
	tracer->latest_tid = call->tid;
}

static bool deserves_line(const struct tracer_options *options, const struct syscall *call)
{
	if (options->no_lines)
		return false;
	return call->announced || ((!options->only_failures || syscall__failed(call)) &&
				   call->duration_ns >= options->threshold_ns);
}

static void end_call(struct syscall_sink *sink, const struct syscall *call)
{
	struct tracer *tracer = container_of(sink, struct tracer, syscall_sink);
	struct trace_lines *lines = &tracer->options.lines;

	if (!is_wanted(tracer, call))
		return;
	if (tracer->options.summary)
		syscall_tally__add_call(&tracer->tally, call);
	if (!deserves_line(&tracer->options, call))
		return;
	make_way(tracer, call->tid);
	print_call(tracer, call);
	out__string(lines->out, " = ");
	syscall_text__result(&tracer->text, lines->out, call);
	out__char(lines->out, '\n');
	trace_lines__stack(lines, call->stack);
	tracer->printed++;
}

static void take_fault(struct fault_sink *sink, const struct fault *fault)
{
	struct tracer *tracer = container_of(sink, struct tracer, fault_sink);
	struct tracer_options *options = &tracer->options;
	bool is_major = fault->result == PERF_FAULT_RESULT_MAJOR;
	bool is_minor = fault->result == PERF_FAULT_RESULT_MINOR;

	/* A fault that failed is neither major nor minor, and so only one of all. */
	if ((!is_major && !options->minor) || (!is_minor && !options->major) ||
	    is_hidden(tracer, fault->pid))
		return;
	if (options->summary)
		syscall_tally__add_fault(&tracer->tally, fault->tid, fault->comm, is_major);
	if (options->no_lines)
		return;
	make_way(tracer, fault->tid);
	if (fault->in_kernel)
		announce(tracer, fault->tid, fault->start + fault->duration_ns);
	fault_trace__print(&options->lines, fault);
	if (options->stacks)
		trace_lines__stack(&options->lines, fault->stack.id);
	tracer->printed++;
}

static void take_item(struct fault_sink *sink, const struct item *item)
{
	syscall_meter__take(container_of(sink, struct tracer, fault_sink)->meter, item);
}

static void take_loss(struct fault_sink *sink, u64 records)
{
	struct tracer *tracer = container_of(sink, struct tracer, fault_sink);

	tracer->lost += records;
	if (!is_full(tracer) && !tracer->options.no_lines)
		out__format(tracer->options.lines.out, "LOST %llu events!\n", records);
}

static int flush_lines(struct fault_sink *sink, struct error *err)
{
	struct tracer *tracer = container_of(sink, struct tracer, fault_sink);

	return out__flush(tracer->options.lines.out, err) ?: is_full(tracer);
}

static int run_without_faults(struct tracer *tracer, struct error *err)
{
	struct lost_record lost;
	struct item item;
	int more;

	while ((more = profile__next(tracer->options.lines.profile, &item, err)) > 0) {
		u32 type = item.record.header->type;

		syscall_meter__take(tracer->meter, &item);
		if (type == PERF_RECORD_LOST && record__lost(&item.record, &lost) && lost.count)
			take_loss(&tracer->fault_sink, lost.count);
		if (type != PERF_RECORD_FINISHED_ROUND)
			continue;
		more = flush_lines(&tracer->fault_sink, err);
		if (more)
			break;
	}
	return more < 0 ? -1 : 0;
}

static void note_missing(const struct tracer *tracer, const struct fault_meter *faults,
			 struct notes *notes)
{
	if (faults) {
		struct fault_ledger ledger = fault_meter__ledger(faults);

		fault_trace__note_missing(&ledger, notes);
	}
	if (tracer->meter && tracer->lost)
		notes__add(
			notes,
			"%llu records were lost, so calls are missing. Larger buffers (-m, ulimit -l) or fewer calls (-e) would keep them.",
			tracer->lost);
}

static void tracer__exit(struct tracer *tracer)
{
	syscall_meter__delete(tracer->meter);
	syscall_text__exit(&tracer->text);
	syscall_tally__exit(&tracer->tally);
	out__exit(&tracer->call_text);
}

int tracer__run(const struct tracer_options *options, const struct events *events,
		struct fault_meter *faults, struct notes *notes, struct error *err)
{
	struct tracer tracer __cleanup(tracer__exit) = {
		.fault_sink = { .fault = take_fault, .loss = take_loss, .idle = flush_lines },
		.syscall_sink = { begin_call, end_call },
		.options = *options,
		.call_text = OUT_MEMORY,
		.latest_tid = -1,
	};

	syscall_tally__init(&tracer.tally);
	if (options->syscalls) {
		syscall_text__init(&tracer.text, options->arch);
		tracer.meter = syscall_meter__new(options->lines.profile, events, options->stacks,
						  &tracer.syscall_sink);
		tracer.fault_sink.item = take_item;
	}
	if (faults ? fault_meter__run(faults, &tracer.fault_sink, err) :
		     run_without_faults(&tracer, err))
		return -1;
	if (tracer.meter)
		syscall_meter__finish(tracer.meter);
	if (options->summary) {
		syscall_tally__rank(&tracer.tally);
		syscall_summary__print(options->lines.out, &tracer.tally, &tracer.text,
				       options->errno_summary);
	}
	if (out__flush(options->lines.out, err))
		return -1;
	if (!is_full(&tracer))
		note_missing(&tracer, faults, notes);
	return 0;
}
