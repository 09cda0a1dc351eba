// SPDX-License-Identifier: GPL-2.0-only
#include "script/script.h"

#include "event/tracing.h"
#include "dump/record_text.h"
#include "dump/sample_text.h"
#include "script/branches.h"
#include "script/details.h"
#include "script/frames.h"
#include "perfdata/branch_trace.h"
#include "perfdata/features.h"

#define COMM_WIDTH 16

/* Text from outside that is printed again and again, escaped once. */
struct escaped {
	const char *text;
	struct out bytes;
};

struct script {
	struct out *out;
	struct resolver *resolver;
	const struct script_options *options;
	u32 fields[EVENT_KINDS];
	struct script_frames frames[EVENT_KINDS];
	struct script_details details;
	VEC(bool) traces_branches; /* by event */
	struct call_depths depths;
	struct clock_reference clock;
	struct escaped comm, event_name;
	size_t name_width;
	u64 time_base; /* 0 before the first line */
	const struct item *item; /* the sample whose tracepoint is being printed */
};

static void print_padded(struct out *out, struct escaped *escaped, const char *text, long width)
{
	if (escaped->text != text) {
		escaped->text = text;
		escaped->bytes.size = 0;
		out__text(&escaped->bytes, text);
	}
	out__repeat(out, ' ', width - (long)escaped->bytes.size);
	out__bytes(out, escaped->bytes.bytes, escaped->bytes.size);
}

static void print_signed(struct out *out, s32 value, int width, char pad)
{
	if (likely(value >= 0))
		out__decimal(out, value, width, pad);
	else
		out__format(out, pad == '0' ? "%0*d" : "%*d", width, value);
}

static void print_thread(struct out *out, const struct record *record, u32 fields)
{
	if (fields & FIELD_PID && fields & FIELD_TID)
		out__format(out, "%5d/%-5d", record->pid, record->tid);
	else
		print_signed(out, fields & FIELD_PID ? record->pid : record->tid, 5, ' ');
	out__char(out, ' ');
}

static void print_time(struct script *script, u64 time)
{
	const struct script_options *options = script->options;
	u64 base = 0;

	if (options->relative_time || options->delta_time) {
		base = script->time_base ?: time;
		script->time_base = options->delta_time ? time : base;
	}
	time__print(script->out, time - base, 5, options->nanoseconds);
	out__string(script->out, ": ");
}

static bool prints_chain(const struct script *script, const struct event *event, u32 fields)
{
	return fields & FIELD_IP && event->attr.sample_type & PERF_SAMPLE_CALLCHAIN &&
	       !script->options->hide_call_graphs;
}

/* Prints what every line starts with: the thread, the CPU and the time. */
static void print_start(struct script *script, const struct record *record, const char *comm,
			u32 fields)
{
	struct out *out = script->out;

	if (fields & FIELD_COMM) {
		print_padded(out, &script->comm, comm,
			     prints_chain(script, record->event, fields) ? 0 : COMM_WIDTH);
		out__char(out, ' ');
	}
	if (fields & (FIELD_PID | FIELD_TID))
		print_thread(out, record, fields);
	if (fields & FIELD_CPU) {
		out__char(out, '[');
		print_signed(out, record->cpu, 3, '0');
		out__string(out, "] ");
	}
	if (fields & FIELD_MISC)
		script_details__print_misc(out, record->header);
	if (fields & FIELD_TOD) {
		time__print_date(out,
				 script->clock.wall_ns + (record->time - script->clock.clock_ns),
				 script->options->nanoseconds);
		out__char(out, ' ');
	}
	if (fields & FIELD_TIME)
		print_time(script, record->time);
}

/* A frame can take several lines. Those of inlined functions start with a tab, as its own does. */
static void print_link_in_context(struct script *script, struct script_frames *frames,
				  const struct chain_link *link)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;
	char *rest, *line;

	script_frames__print_link(frames, &text, link->frame);
	for (rest = out__terminate(&text); (line = strsep(&rest, "\n")) && rest;) {
		out__string(script->out, line);
		if (*line == '\t')
			out__format(script->out, " %s", context__label(link->context));
		out__char(script->out, '\n');
	}
}

static void print_chain(struct script *script, struct script_frames *frames,
			const struct item *item)
{
	struct chain chain = resolver__sample_chain(script->resolver, item);

	out__char(script->out, '\n');
	for (size_t i = 0; i < chain.count; i++) {
		if (frames->fields & FIELD_CONTEXT)
			print_link_in_context(script, frames, &chain.links[i]);
		else
			script_frames__print_link(frames, script->out, chain.links[i].frame);
	}

	/* perf has a frame with this address there too, but without a name. */
	if (chain.truncated)
		out__format(script->out, "\t%llx%s%s\n", U64_MAX,
			    frames->fields & FIELD_SYM ? " [truncated]" : "",
			    frames->fields & FIELD_DSO ? " ([unknown])" : "");
}

static bool is_branch(const struct script *script, const struct item *item)
{
	return script->traces_branches.items[item->record.event->index];
}

/* Every branch counts for the depth, whether or not it is shown. */
static void print_call(struct script *script, const struct item *item, struct filter *filter)
{
	struct script_frames *frames = &script->frames[event__kind(item->record.event)];
	struct branch branch = resolver__sample_branch(script->resolver, item);
	size_t depth = call_depths__follow(&script->depths, item->record.tid, &branch);

	if (!branch__is_in_call_trace(&branch) || !filter__accepts(filter, item))
		return;
	print_start(script, &item->record, item->thread->comm, frames->fields);
	branch__print_call(script->out, frames, item, &branch, depth);
}

static void trace_calls(struct script *script, const struct item *item, struct filter *filter)
{
	const struct perf_event_header *header = item->record.header;

	if (header->type == PERF_RECORD_SAMPLE && is_branch(script, item))
		print_call(script, item, filter);
	else if (header->type == PERF_RECORD_EXIT ||
		 (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC))
		call_depths__forget(&script->depths, item->record.tid);
}

static void print_instruction(struct out *out, const struct traced *traced, u32 fields)
{
	if (fields & FIELD_INSNLEN)
		out__format(out, " ilen: %u", traced->step.size);
	out__string(out, fields & FIELD_INSN ? " insn:" : "");
	for (size_t i = 0; fields & FIELD_INSN && i < traced->step.size; i++) {
		out__char(out, ' ');
		out__hex(out, traced->code[i], 2, '0');
	}
}

static void print_gap(struct out *out, const struct item *item)
{
	const struct record *record = &item->record;
	const struct trace_step *gap = &item->traced->step;

	out__format(
		out,
		" instruction trace error type 1 time %llu.%09llu cpu %d pid %d tid %d ip %#llx code %u: %s\n",
		record->time / NSEC_PER_SEC, record->time % NSEC_PER_SEC, record->cpu, record->pid,
		record->tid, gap->from, gap->kind, gap_reason__text(gap->kind));
}

static void print_sample(struct script *script, const struct item *item)
{
	const struct event *event = item->record.event;
	struct script_frames *frames = &script->frames[event__kind(event)];
	struct out *out = script->out;
	u32 fields = frames->fields;

	if (!fields)
		return;
	print_start(script, &item->record, item->thread->comm, fields);
	if (fields & FIELD_PERIOD) {
		out__decimal(out, item->sample.period, 10, ' ');
		out__char(out, ' ');
	}
	if (fields & FIELD_EVENT) {
		print_padded(out, &script->event_name, event->name, script->name_width);
		out__string(out, ": ");
	}
	if (fields & FIELD_CONTEXT)
		out__format(out, "%s ",
			    context__name(resolver__sample_context(script->resolver, item)));
	if (is_branch(script, item)) {
		struct branch branch = resolver__sample_branch(script->resolver, item);
		const struct field_choice *choice = &script->options->fields.of[event__kind(event)];

		branch__print(out, frames, item, &branch,
			      !choice->replaced && !(choice->removed & FIELD_ADDR));
		return;
	}

	/* Only branches have flags. */
	if (fields & FIELD_FLAGS)
		out__repeat(out, ' ', FLAGS_WIDTH);
	script->item = item;
	if (fields & FIELD_TRACE && event->tracepoint)
		tracepoint__print(event->tracepoint, &item->sample, out);
	script_details__print_access(&script->details, out, item, fields);
	if (item->sample.callchain && prints_chain(script, item->record.sampler ?: event, fields)) {
		print_chain(script, frames, item);
	} else if (fields & FIELD_IP) {
		out__char(out, ' ');
		out__hex(out, item->sample.ip, 16, ' ');
		if (fields & (FIELD_SYM | FIELD_DSO | FIELD_SRCLINE))
			script_frames__print_place(frames, out,
						   resolver__sample_frame(script->resolver, item));
	}
	script_details__print_rest(&script->details, out, item, fields);
	if (item->traced)
		print_instruction(out, item->traced, fields);
	out__char(out, '\n');
}

static bool is_shown(const struct shown_records *show, u32 type)
{
	switch (type) {
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return show->tasks;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return show->mmaps;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return show->switches;
	case PERF_RECORD_NAMESPACES:
		return show->namespaces;
	case PERF_RECORD_CGROUP:
		return show->cgroups;
	case PERF_RECORD_LOST:
		return show->lost;
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_BPF_EVENT:
		return show->bpf;
	case PERF_RECORD_TEXT_POKE:
		return show->text_pokes;
	case PERF_RECORD_FINISHED_ROUND:
		return show->rounds;
	default:
		return false;
	}
}

static void print_other(struct script *script, const struct item *item)
{
	struct record record = item->record;

	if (record.event && !record.event->attr.sample_id_all && item->thread) {
		record.pid = item->thread->pid;
		record.tid = item->thread->tid;
		record.cpu = 0;
	}
	if (record.event)
		print_start(script, &record, item->thread ? item->thread->comm : ":-1",
			    script->fields[event__kind(record.event)]);
	record__print(script->out, &record);
}

/* Names a kernel function for a tracepoint's %ps. */
static char *resolve_function(void *context, unsigned long long *address, char **module)
{
	struct script *script = context;
	u32 frame = resolver__address_frame(script->resolver, script->item, PERF_RECORD_MISC_KERNEL,
					    *address);
	const struct symbol *symbol = resolver__symbol(script->resolver, frame);

	*module = NULL;
	if (!symbol)
		return NULL;
	*address -= resolver__frame(script->resolver, frame).offset - symbol->start;
	return (char *)resolver__symbol_name(script->resolver, frame);
}

static int find_branch_events(struct script *script, const struct recording *recording,
			      struct error *err)
{
	bool any = false;

	vec__for_each(&recording->events.list, event) {
		vec__push(&script->traces_branches, branch_trace__is_event(recording, *event));
		any |= *vec__last(&script->traces_branches);
	}
	if (any || !script->options->call_trace)
		return 0;
	return error__set(
		err,
		"--call-trace: the recording has no branch trace. Record with -e intel_pt//u, cs_etm//u or swtrace//u.");
}

static int script__init(struct script *script, const struct recording *recording, struct error *err)
{
	const struct script_options *options = script->options;

	script->comm.bytes = script->event_name.bytes = OUT_MEMORY;
	call_depths__init(&script->depths, script->resolver);
	if (find_branch_events(script, recording, err) ||
	    script_fields__resolve(&options->fields, recording, !options->hide_call_graphs,
				   script->fields, err))
		return -1;
	for (size_t kind = 0; kind < EVENT_KINDS; kind++) {
		if (script->fields[kind] & (FIELD_INSN | FIELD_INSNLEN) &&
		    !recording->events.synthesized)
			return error__set(
				err,
				"only a hardware trace has instructions. Record with -e intel_pt//u or cs_etm//u.");
		script->frames[kind] = (struct script_frames){
			.resolver = script->resolver,
			.recording = recording,
			.fields = script->fields[kind],
			.inlines = options->inlines,
			.full_paths = options->full_paths,
		};
	}
	script->details = (struct script_details){ script->resolver, recording->arch, 0 };
	features__clock(recording, &script->clock);
	vec__for_each(&recording->events.list, event)
		script->name_width = max_u64(script->name_width, strlen((*event)->name));
	return 0;
}

static void script__exit(struct script *script)
{
	for (size_t kind = 0; kind < EVENT_KINDS; kind++)
		script_frames__exit(&script->frames[kind]);
	vec__exit(&script->traces_branches);
	call_depths__exit(&script->depths);
	out__exit(&script->comm.bytes);
	out__exit(&script->event_name.bytes);
}

int script__print(struct out *out, struct resolver *resolver, struct source *source,
		  struct filter *filter, const struct script_options *options, struct error *err)
{
	struct script script __cleanup(
		script__exit) = { .out = out, .resolver = resolver, .options = options };
	const struct recording *recording = source->recording;
	struct item item;
	int got = 0;

	if (script__init(&script, recording, err))
		return -1;

	/* The ends of rounds mean something only among records in the order of the file. */
	source->unsorted = options->show.rounds;
	tracing__set_resolver(recording->events.tracing, resolve_function, &script);
	while (!out->failure && (got = resolver__next(resolver, &item, err)) > 0) {
		u32 type = item.record.header->type;

		if (options->call_trace)
			trace_calls(&script, &item, filter);
		if (type == PERF_RECORD_SAMPLE) {
			if (!options->call_trace && filter__accepts(filter, &item))
				print_sample(&script, &item);
		} else if (item.traced) {
			print_gap(out, &item);
		} else if (is_shown(&options->show, type)) {
			print_other(&script, &item);
		}

		/* A pipe may be slow to bring more. A failure stays in @out. */
		if (type == PERF_RECORD_FINISHED_ROUND && recording->file.pipe)
			out__flush(out, err);
	}
	tracing__set_resolver(recording->events.tracing, NULL, NULL);
	return got < 0 ? -1 : 0;
}
