// SPDX-License-Identifier: GPL-2.0-only
#include "auxtrace/auxtrace.h"

#include "auxtrace/decoder.h"
#include "base/units.h"
#include "binary/cfi.h"
#include "binary/image.h"
#include "perfdata/branch_trace.h"

/* A lane is a queue with its decoder, and the steps that have been decoded but not yet given. */
struct lane {
	struct decoder_context context;
	struct auxtrace *owner;
	void *state; /* the decoder's, or NULL before the first segment and after the last */
	struct trace_span segment;
	bool in_segment, has_ended;
	struct trace_steps steps;
	size_t given;
	u64 time; /* nothing more comes from it before this */
	u64 instructions, next_sample_time; /* since the last sample of them, and when one is due */
};

struct running_thread {
	s32 pid, tid;
};

struct auxtrace {
	struct recording *recording;
	struct machine *machine;
	struct notes *notes;
	struct itrace_options options;
	const struct trace_decoder *decoder;
	struct trace_setup setup;
	const struct event *branches, *instructions; /* either may be NULL */

	struct trace_queues queues;
	struct lane *lanes;
	struct lane *current; /* it is the earliest until it passes @rival_time; or NULL */
	u64 rival_time;
	size_t chunks_taken;
	struct table running; /* from a CPU to a struct running_thread */
	struct table blocks;
	bool has_told_of_loss;

	struct perf_event_header header;
	struct traced traced;
	u64 gaps[GAP_REASONS];
};

const char *gap_reason__text(enum gap_reason reason)
{
	static const char *const texts[GAP_REASONS] = {
		[GAP_BAD_PACKET] = "a packet is damaged",
		[GAP_NO_CODE] = "the code is not available",
		[GAP_MISMATCH] = "the trace does not match the code",
		[GAP_OVERFLOW] = "the tracer overflowed",
		[GAP_LOST] = "trace data was lost",
		[GAP_ENDLESS_LOOP] = "the code loops for ever",
	};

	return texts[reason];
}

/* Without times, the thread is the one that the kernel named at the end of the segment. */
static struct running_thread thread_of(const struct lane *lane, s32 tid)
{
	const struct auxtrace *auxtrace = lane->owner;
	const struct running_thread *running = NULL;

	if (tid >= 0)
		return (struct running_thread){ -1, tid };
	if (auxtrace->setup.has_times && lane->context.queue->cpu >= 0)
		running = table__find(&auxtrace->running, &(u64){ lane->context.queue->cpu });
	return running ? *running : (struct running_thread){ lane->segment.pid, lane->segment.tid };
}

static struct thread *find_thread(const struct lane *lane, s32 tid)
{
	struct running_thread running = thread_of(lane, tid);

	return threads__get(lane->owner->machine->threads, running.pid, running.tid);
}

/* The kernel patches its own code as it runs, so no file has that. */
static struct cursor code_at(struct decoder_context *context, s32 tid, u64 address)
{
	const struct thread *thread = find_thread(container_of(context, struct lane, context), tid);
	const struct mapping *mapping = space__find(thread__space_at(thread, address), address);
	const struct image *image = NULL;
	struct cursor code;

	if (mapping && mapping->binary && !binary__is_absolute(mapping->binary))
		image = binary__image(mapping->binary);
	if (!image)
		return (struct cursor){};
	code = image__at(image, address - mapping->start + mapping->offset);
	code.left = min_u64(code.left, mapping->end - address);
	return code;
}

static void finish_lane(struct lane *lane)
{
	if (lane->state)
		lane->owner->decoder->destroy(lane->state);
	lane->state = NULL;
	vec__exit(&lane->steps);
	lane->given = 0;
}

/* The chunks of branches form one queue, in which each is a segment with a thread and a CPU of its own. */
static const struct trace_span *take_next_chunk(struct auxtrace *auxtrace,
						struct trace_queue *queue)
{
	struct trace_index *index = &auxtrace->recording->file.trace;
	const struct trace_chunk *chunk;

	if (auxtrace->chunks_taken) {
		free(index->chunks.items[auxtrace->chunks_taken - 1].bytes);
		index->chunks.items[auxtrace->chunks_taken - 1].bytes = NULL;
	}
	if (auxtrace->chunks_taken == index->chunks.count) {
		auxtrace->chunks_taken = index->chunks.count = 0;
		return NULL;
	}
	chunk = &index->chunks.items[auxtrace->chunks_taken++];
	queue->spans.count = 0;
	queue->is_open = false;
	queue->cpu = chunk->cpu;
	vec__push(&queue->spans, { .size = chunk->size,
				   .bytes = chunk->bytes,
				   .due = chunk->reference,
				   .pid = chunk->pid,
				   .tid = chunk->tid });
	return trace_queue__open_next(queue);
}

static void open_segment(struct lane *lane)
{
	struct auxtrace *auxtrace = lane->owner;
	const struct trace_decoder *decoder = auxtrace->decoder;
	const struct trace_span *first = decoder->comes_in_order ?
						 take_next_chunk(auxtrace, lane->context.queue) :
						 trace_queue__open_next(lane->context.queue);

	if (first && !lane->state)
		lane->state = decoder->create(&lane->context);
	lane->has_ended = !first || !lane->state;
	if (lane->has_ended) {
		finish_lane(lane);
		return;
	}
	lane->segment = *first;
	lane->in_segment = true;
	if (!auxtrace->setup.has_times)
		lane->time = first->due;
	if (first->follows_loss)
		vec__push(&lane->steps, { STEP_GAP, GAP_LOST, .tid = -1, .cpu = -1 });
	decoder->open_segment(lane->state, first);
}

static void refill(struct lane *lane)
{
	lane->steps.count = lane->given = 0;
	if (lane->in_segment)
		lane->in_segment = lane->owner->decoder->decode(lane->state, &lane->steps);
	else
		open_segment(lane);
}

/* What has no time must be decoded while its thread still has its mappings. */
static bool is_due(const struct lane *lane, const struct record *next)
{
	struct task_record task;

	if (!next || (next->time && lane->time <= next->time))
		return true;
	return next->header->type == PERF_RECORD_EXIT && (lane->time == DUE_LAST || !next->time) &&
	       record__task(next, &task) && task.tid == lane->segment.tid;
}

static struct lane *choose_lane(struct auxtrace *auxtrace, const struct record *next)
{
	struct lane *best = auxtrace->current;

	if (likely(best) && !best->has_ended && best->time <= auxtrace->rival_time &&
	    (is_due(best, next) ||
	     (best->time != DUE_LAST && next->header->type != PERF_RECORD_EXIT)))
		return is_due(best, next) ? best : NULL;
	best = NULL;
	auxtrace->rival_time = U64_MAX;
	for (struct lane *lane = auxtrace->lanes; lane < auxtrace->lanes + auxtrace->queues.count;
	     lane++) {
		if (lane->has_ended)
			continue;
		if (is_due(lane, next) && (!best || lane->time < best->time)) {
			auxtrace->rival_time =
				min_u64(auxtrace->rival_time, best ? best->time : U64_MAX);
			best = lane;
		} else {
			auxtrace->rival_time = min_u64(auxtrace->rival_time, lane->time);
		}
	}
	auxtrace->current = best;
	return best;
}

/* In Thumb code, the top bits of the first half say whether an instruction has a second. */
static u8 thumb_size(struct lane *lane, const struct trace_step *step)
{
	struct cursor code = code_at(&lane->context, step->tid, step->from);

	return cursor__u16(&code) >= 0xe800 ? 4 : 2;
}

/* Takes instructions off the front of @range until one is to be a sample, which goes into @step. */
static bool take_instruction(struct lane *lane, struct trace_step *range, struct trace_step *step)
{
	const struct itrace_options *options = &lane->owner->options;

	while (range->from < range->to) {
		*step = *range;
		step->size = range->size ?: thumb_size(lane, range);
		range->from += min_u64(step->size, range->to - range->from);
		lane->instructions++;
		if (options->period_is_time ? range->time >= lane->next_sample_time :
					      lane->instructions >= options->period) {
			lane->next_sample_time = options->period_is_time ?
							 range->time -
								 range->time % options->period +
								 options->period :
							 0;
			return true;
		}
	}
	return false;
}

/* Returns false if the next step gives nothing, or has only moved the lane's time on. */
static bool take_step(struct lane *lane, struct trace_step *step)
{
	struct auxtrace *auxtrace = lane->owner;
	struct trace_step *first = &lane->steps.items[lane->given];

	if (unlikely(first->time > lane->time)) {
		lane->time = first->time;
		return false;
	}
	if (first->type == STEP_INSTRUCTIONS && take_instruction(lane, first, step))
		return true;
	lane->given++;
	*step = *first;
	if (first->type == STEP_GAP)
		auxtrace->gaps[first->kind]++;
	return first->type == STEP_BRANCH ? !!auxtrace->branches :
					    first->type == STEP_GAP && auxtrace->options.gaps;
}

static void describe_step(struct auxtrace *auxtrace, struct lane *lane, struct record *record,
			  struct sample *sample, const struct thread **thread)
{
	struct trace_step *step = &auxtrace->traced.step;
	bool is_branch = step->type == STEP_BRANCH;

	*thread = find_thread(lane, step->tid);
	auxtrace->header.type = step->type == STEP_GAP ? RECORD_AUXTRACE_ERROR : PERF_RECORD_SAMPLE;
	auxtrace->header.misc = branch_trace__in_kernel(step->from ?: step->to) ?
					PERF_RECORD_MISC_KERNEL :
					PERF_RECORD_MISC_USER;
	*record = (struct record){
		.header = &auxtrace->header,
		.event = step->type == STEP_GAP ? auxtrace->setup.tracer :
			 is_branch		? auxtrace->branches :
						  auxtrace->instructions,
		.time = step->time		       ?:
				lane->time == DUE_LAST ? 0 :
							 lane->time,
		.pid = (*thread)->pid,
		.tid = (*thread)->tid,
		.cpu = step->cpu >= 0 ? step->cpu : lane->context.queue->cpu,
	};
	*sample = (struct sample){ .ip = step->from,
				   .address = is_branch ? step->to : 0,
				   .period = 1 };
	if (step->type != STEP_INSTRUCTIONS)
		return;
	sample->period = lane->instructions;
	lane->instructions = 0;
	cursor__copy((struct cursor[]){ code_at(&lane->context, step->tid, step->from) },
		     auxtrace->traced.code, step->size);
}

/* Returns true if the record says that the tracer had to stop, which is a gap of its own. */
static bool tell_of_loss(struct auxtrace *auxtrace, const struct record *next,
			 struct record *record, const struct thread **thread)
{
	struct cursor body = record__body(next);

	cursor__take(&body, 2 * sizeof(u64));
	auxtrace->has_told_of_loss = !auxtrace->has_told_of_loss && auxtrace->options.gaps &&
				     cursor__u64(&body) & PERF_AUX_FLAG_TRUNCATED;
	if (!auxtrace->has_told_of_loss)
		return false;
	auxtrace->header.type = RECORD_AUXTRACE_ERROR;
	auxtrace->traced.step = (struct trace_step){ STEP_GAP, GAP_LOST, .time = next->time };
	*record = *next;
	record->header = &auxtrace->header;
	*thread = threads__get(auxtrace->machine->threads, next->pid, next->tid);
	return true;
}

static void follow_switch(struct auxtrace *auxtrace, const struct record *record)
{
	struct running_thread running = { record->pid, record->tid };
	u32 type = record->header->type;
	struct switch_record change;
	struct cursor body;

	if (type == PERF_RECORD_ITRACE_START) {
		body = record__body(record);
		running.pid = (s32)cursor__u32(&body);
		running.tid = (s32)cursor__u32(&body);
	} else if ((type != PERF_RECORD_SWITCH && type != PERF_RECORD_SWITCH_CPU_WIDE) ||
		   !record__switch(record, &change) || (change.out && type == PERF_RECORD_SWITCH)) {
		/* The tracer of a thread that leaves its CPU stops a moment after that record. */
		return;
	} else if (change.out) {
		running = (struct running_thread){ change.other_pid, change.other_tid };
	}
	*(struct running_thread *)table__get(&auxtrace->running, &(u64){ record->cpu }, NULL) =
		running;
}

const struct traced *auxtrace__next(struct auxtrace *auxtrace, const struct record *next,
				    struct record *record, struct sample *sample,
				    const struct thread **thread)
{
	struct lane *lane;

	if (auxtrace->decoder->comes_in_order && auxtrace->recording->file.trace.chunks.count)
		auxtrace->lanes->has_ended = false;
	while ((lane = choose_lane(auxtrace, next))) {
		if (lane->given == lane->steps.count) {
			refill(lane);
		} else if (take_step(lane, &auxtrace->traced.step)) {
			describe_step(auxtrace, lane, record, sample, thread);
			return &auxtrace->traced;
		}
	}
	if (next && next->header->type == PERF_RECORD_AUX &&
	    tell_of_loss(auxtrace, next, record, thread))
		return &auxtrace->traced;
	if (next)
		follow_switch(auxtrace, next);
	return NULL;
}

/* Returns NULL, with the reason in @err, if the trace cannot be decoded. */
static const struct trace_decoder *find_decoder(const struct recording *recording,
						struct trace_setup *setup, struct error *err)
{
	static const struct trace_decoder *const decoders[] = { [TRACE_INTEL_PT] =
									&intel_pt_decoder,
								[TRACE_BTS] = &bts_decoder,
								[TRACE_CORESIGHT] =
									&coresight_decoder };
	u32 format = recording->file.trace.metadata.format;
	const struct trace_decoder *decoder =
		format < ARRAY_SIZE(decoders) ? decoders[format] : NULL;

	if (decoder && decoder->library != LIBRARY_COUNT &&
	    library__load(decoder->library, NULL, NULL, err))
		return NULL;
	if (decoder && (decoder->comes_in_order || !recording->file.swapped) &&
	    decoder->recognise(recording, setup))
		return decoder;
	error__fill(err, STATUS_ERROR, 0,
		    "only Intel PT, ETMv4, ETE and Faultline's own branch traces are known.");
	return NULL;
}

static void choose_defaults(struct itrace_options *options, const struct trace_setup *setup)
{
	if (!options->is_given && setup->counts_instructions) {
		options->calls = options->gaps = options->lists;
		options->branches = options->lists || !setup->has_times;
		options->instructions = !options->branches;
		options->period = DEFAULT_INSTRUCTION_PERIOD;
		options->period_is_time = true;
	}
	options->branches |= !options->is_given && !setup->counts_instructions;
	/* As in perf, a nanosecond of a trace without times is one instruction. */
	options->period_is_time &= setup->has_times;
}

static const struct event *add_event(struct auxtrace *auxtrace, u64 config, const char *name)
{
	const struct perf_event_attr *traced = &auxtrace->setup.tracer->attr;
	struct events *events = &auxtrace->recording->events;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = config,
		.sample_period = 1,
		.sample_type = BRANCH_SAMPLE_FIELDS | PERF_SAMPLE_PERIOD |
			       (traced->sample_type & PERF_SAMPLE_CPU),
		.exclude_user = traced->exclude_user,
		.exclude_kernel = traced->exclude_kernel,
		.sample_id_all = 1,
	};
	char *full __autofree = xasprintf("%s%s", name,
					  traced->exclude_kernel ? ":u" :
					  traced->exclude_user	 ? ":k" :
								   "");

	events->synthesized++;
	return events__add(events, &attr, full);
}

static void add_events(struct auxtrace *auxtrace, struct notes *notes)
{
	const struct itrace_options *options = &auxtrace->options;

	if (!auxtrace->setup.counts_instructions) {
		auxtrace->branches = options->branches ? auxtrace->setup.tracer : NULL;
		if (options->instructions)
			notes__add(notes, "a %s trace has only branches, and no instructions.",
				   auxtrace->decoder->name);
		return;
	}
	if (options->branches)
		auxtrace->branches =
			add_event(auxtrace, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches");
	if (options->instructions)
		auxtrace->instructions =
			add_event(auxtrace, PERF_COUNT_HW_INSTRUCTIONS, "instructions");
}

static void add_lanes(struct auxtrace *auxtrace)
{
	const struct trace_decoder *decoder = auxtrace->decoder;
	const struct trace_setup *setup = &auxtrace->setup;
	/* Only CoreSight says where in a snapshot its fragments are. */
	bool is_whole = decoder->times_suffice && (setup->has_times || setup->is_snapshot);

	if (decoder->comes_in_order)
		vec__push(&auxtrace->queues, { .fd = -1 });
	else
		trace_queues__init(
			&auxtrace->queues, auxtrace->recording,
			&(struct queue_plan){ setup->is_snapshot,
					      is_whole ? NULL : decoder->starts_segment });
	auxtrace->lanes = xcalloc(auxtrace->queues.count + 1, sizeof(*auxtrace->lanes));
	for (size_t i = 0; i < auxtrace->queues.count; i++) {
		struct trace_queue *queue = &auxtrace->queues.items[i];

		auxtrace->lanes[i] = (struct lane){
			.context = { auxtrace->recording, setup, queue, auxtrace->instructions,
				     code_at, &auxtrace->blocks },
			.owner = auxtrace,
			.segment = { .pid = -1,
				     .tid = queue->spans.count ? queue->spans.items[0].tid : -1 },
		};
	}
}

struct auxtrace *auxtrace__new(struct source *source, struct machine *machine,
			       struct itrace_options *options, struct notes *notes)
{
	struct recording *recording = source->recording;
	const struct trace_decoder *decoder;
	struct trace_setup setup = {};
	struct auxtrace *auxtrace;
	struct error why;

	if (!source->index_trace || options->is_off)
		return NULL;
	source->index_trace(source);
	if (!recording->file.trace.metadata.format)
		return NULL;
	decoder = find_decoder(recording, &setup, &why);
	if (!decoder) {
		notes__add_error(notes, &why, "the hardware trace in %s is not decoded",
				 recording->file.name);
		return NULL;
	}
	choose_defaults(options, &setup);
	setup.tracer->only_traces = setup.counts_instructions;
	auxtrace = xcalloc(1, sizeof(*auxtrace));
	*auxtrace = (struct auxtrace){ recording,
				       machine,
				       notes,
				       *options,
				       decoder,
				       setup,
				       .header.size = sizeof(auxtrace->header) };
	table__init(&auxtrace->running, sizeof(u64), sizeof(struct running_thread));
	add_events(auxtrace, notes);
	add_lanes(auxtrace);
	return auxtrace;
}

static void note_gaps(const struct auxtrace *auxtrace)
{
	for (int reason = 0; reason < GAP_REASONS; reason++) {
		u64 count = auxtrace->gaps[reason];

		if (count)
			notes__add(
				auxtrace->notes, "the trace has %s gap%s where %s.%s",
				units__count(count).text, count == 1 ? "" : "s",
				gap_reason__text(reason),
				reason == GAP_NO_CODE ?
					" The kernel's and JIT code cannot be decoded, and --symfs finds other binaries." :
					"");
	}
}

void auxtrace__delete(struct auxtrace *auxtrace)
{
	if (!auxtrace)
		return;
	note_gaps(auxtrace);
	for (size_t i = 0; i < auxtrace->queues.count; i++)
		finish_lane(&auxtrace->lanes[i]);
	free(auxtrace->lanes);
	trace_queues__exit(&auxtrace->queues);
	table__exit(&auxtrace->running);
	table__exit(&auxtrace->blocks);
	free(auxtrace);
}

/* The fragments say whether a CoreSight chunk has frames. One sink has them in all or in none. */
void auxtrace__dump(struct out *out, const struct recording *recording, const struct record *record)
{
	const struct trace_index *index = &recording->file.trace;
	struct trace_chunk chunk = trace_chunk__read(record, recording->file.swapped);
	struct trace_span span = { chunk.file_offset, chunk.size,
				   .flags = index->fragments.count ?
						    index->fragments.items[0].flags :
						    0 };
	struct trace_queue queue = { recording->file.fd, chunk.cpu, chunk.tid,
				     .spans = { &span, 1, 1 } };
	struct trace_setup setup = {};
	struct decoder_context context = { .recording = recording,
					   .setup = &setup,
					   .queue = &queue };
	struct error ignored;
	const struct trace_decoder *decoder = find_decoder(recording, &setup, &ignored);
	void *state = decoder && decoder->dump ? decoder->create(&context) : NULL;

	if (!state)
		return;
	setup.has_times = false;
	decoder->open_segment(state, trace_queue__open_next(&queue));
	decoder->dump(state, out, &chunk);
	decoder->destroy(state);
}
