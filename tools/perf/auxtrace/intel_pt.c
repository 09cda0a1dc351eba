// SPDX-License-Identifier: GPL-2.0-only
/*
 * This follows a program through an Intel PT trace, a block of instructions at a time. libipt decodes each
 * block once, and its query decoder says where each branch went. That needs its bytes in one piece, so it
 * gets a window at a time, which runs from one PSB packet up to a later one.
 */
#include "auxtrace/decoder.h"
#include "auxtrace/libipt.h"
#include "base/text.h"

#if HAVE_IPT

#define FIRST_WINDOW (64 * KIB)
#define LARGEST_WINDOW (128 * MIB)
#define LONGEST_BLOCK 256

/* A TSC packet has only the low bits of the counter. */
#define TSC_BITS 56

/* The CPU remembers this many calls, and a return to one of them takes a single bit. */
#define CALL_DEPTH 64

struct intel_pt {
	struct decoder_context *context;
	struct libipt ipt;
	struct pt_config config;

	VEC(u8) window;
	size_t cut; /* where the next window starts, or 0 if this is the segment's last */
	bool has_more; /* the queue may have more of the segment */
	struct pt_query_decoder *decoder; /* NULL between windows */
	int status;
	u64 reference, tsc, time;

	u64 ip; /* of the next instruction; or 0 while the tracer is off, or we have lost our place */
	enum pt_exec_mode mode, next_mode;
	struct pt_event event; /* it has been read, and comes after some more instructions */
	bool has_event;
	u64 calls[CALL_DEPTH];
	u32 call_top, call_count;

	struct cursor code; /* the last that was asked for */
	u64 code_address;

	/* A cycle of direct branches needs no trace, so these look for one. */
	u64 loop_ip, blocks_without_trace;
};

static size_t last_psb(const struct intel_pt *pt)
{
	const u8 *start = pt->window.items, *end = start + pt->window.count;
	size_t found = 0;

	for (const u8 *at = start; (at = memmem(at, end - at, PSB, PSB_SIZE)); at += PSB_SIZE)
		found = at - start;
	return found;
}

static void fill_window(struct intel_pt *pt, size_t size)
{
	size_t wanted = excess(size, pt->window.count), got;

	vec__reserve(&pt->window, size);
	got = trace_queue__read(pt->context->queue, pt->window.items + pt->window.count, wanted);
	pt->window.count += got;
	pt->has_more = got == wanted;
}

static void close_window(struct intel_pt *pt)
{
	pt->ipt.pt_qry_free_decoder(pt->decoder);
	pt->decoder = NULL;
}

static u64 offset_of(const struct intel_pt *pt)
{
	uint64_t offset = 0;

	pt->ipt.pt_qry_get_offset(pt->decoder, &offset);
	return offset;
}

static void add_step(const struct intel_pt *pt, struct trace_steps *steps, struct trace_step step)
{
	step.tid = step.cpu = -1;
	step.time = pt->time;
	vec__push(steps, step);
}

/* Nothing more is decoded until the trace gives an address that does not depend on what went before. */
static void add_gap(struct intel_pt *pt, struct trace_steps *steps, enum gap_reason reason, u64 ip)
{
	add_step(pt, steps, (struct trace_step){ STEP_GAP, reason, .from = ip });
	pt->ip = 0;
	pt->call_count = 0;
}

/* The PSB's address counts as an event, at which the program must arrive. */
static void synchronise(struct intel_pt *pt)
{
	u64 before = offset_of(pt);
	uint64_t ip = 0;

	pt->status = pt->ipt.pt_qry_sync_forward(pt->decoder, &ip);
	if (pt->status < 0 && offset_of(pt) == before)
		pt->status = -pte_eos;
	pt->has_event = pt->status >= 0;
	pt->event = (struct pt_event){ .type = ptev_exec_mode,
				       .status_update = true,
				       .ip_suppressed = !!(pt->status & pts_ip_suppressed),
				       .variant.exec_mode.ip = ip };
}

static bool open_window(struct intel_pt *pt)
{
	pt->window.count = pt->cut ? pt->window.count - pt->cut : 0;
	if (pt->window.count)
		memmove(pt->window.items, pt->window.items + pt->cut, pt->window.count);
	pt->cut = 0;
	for (size_t size = FIRST_WINDOW; !pt->cut && pt->has_more && size <= LARGEST_WINDOW;
	     size *= 2) {
		fill_window(pt, size);
		pt->cut = pt->has_more ? last_psb(pt) : 0;
	}
	if (!pt->window.count)
		return false;
	pt->config.begin = pt->window.items;
	pt->config.end = pt->window.items + (pt->cut ?: pt->window.count);
	pt->decoder = pt->ipt.pt_qry_alloc_decoder(&pt->config);
	if (!pt->decoder)
		out_of_memory();
	synchronise(pt);
	return true;
}

static void take_error(struct intel_pt *pt, struct trace_steps *steps)
{
	int error = -pt->status;
	bool is_damaged =
		error == pte_bad_opc || error == pte_bad_packet || error == pte_bad_context;

	if (error == pte_eos) {
		close_window(pt);
		return;
	}
	add_gap(pt, steps, is_damaged ? GAP_BAD_PACKET : GAP_MISMATCH, pt->ip);
	synchronise(pt);
}

/* Returns true if the time has moved on. It never goes back. */
static bool take_time(struct intel_pt *pt, struct trace_steps *steps)
{
	const u64 period = 1ULL << TSC_BITS;
	uint64_t tsc = pt->event.tsc;
	u64 time;

	if (!pt->context->setup->has_times ||
	    (!(pt->has_event && pt->event.has_tsc) &&
	     pt->ipt.pt_qry_time(pt->decoder, &tsc, NULL, NULL) < 0) ||
	    likely(tsc == pt->tsc))
		return false;
	pt->tsc = tsc;
	if (pt->reference > tsc)
		tsc += (pt->reference - tsc + period / 2) / period * period;
	time = time_conversion__to_ns(&pt->context->recording->file.trace.metadata.time, tsc);
	if (time <= pt->time)
		return false;
	pt->time = time;
	add_step(pt, steps, (struct trace_step){ .type = STEP_TIME });
	return true;
}

static void go_to(struct intel_pt *pt, u64 ip)
{
	pt->ip = ip;
	pt->mode = pt->next_mode;
	pt->blocks_without_trace = 0;
}

static void begin_at(struct intel_pt *pt, struct trace_steps *steps, u64 ip)
{
	if (ip)
		add_step(pt, steps,
			 (struct trace_step){ STEP_BRANCH, BRANCH_TRACE_BEGIN, .to = ip });
	go_to(pt, ip);
}

/* Returns where the program goes on after the event, or 0. */
static u64 target_of(const struct pt_event *event)
{
	if (event->ip_suppressed)
		return 0;
	switch (event->type) {
	case ptev_enabled:
		return event->variant.enabled.ip;
	case ptev_disabled:
		return event->variant.disabled.ip;
	case ptev_async_disabled:
		return event->variant.async_disabled.ip;
	case ptev_async_branch:
		return event->variant.async_branch.to;
	case ptev_overflow:
		return event->variant.overflow.ip;
	default:
		return event->variant.exec_mode.ip;
	}
}

/* Returns the address that the program must reach for the event to happen, or 0 if it does at once. */
static u64 place_of(const struct pt_event *event)
{
	if (event->type == ptev_async_disabled)
		return event->variant.async_disabled.at;
	if (event->type == ptev_async_branch)
		return event->variant.async_branch.from;
	if (event->type == ptev_disabled)
		return target_of(event) ?: U64_MAX;
	return event->type == ptev_exec_mode ? target_of(event) : 0;
}

/* Of the others, none changes where the program goes. A new mode holds from the next far branch on. */
static void read_event(struct intel_pt *pt)
{
	const struct pt_event *event = &pt->event;

	pt->status = pt->ipt.pt_qry_event(pt->decoder, &pt->event, sizeof(pt->event));
	if (pt->status < 0)
		return;
	if (event->type == ptev_exec_mode)
		pt->next_mode = event->variant.exec_mode.mode;
	pt->has_event = event->type == ptev_enabled || event->type == ptev_disabled ||
			event->type == ptev_async_disabled || event->type == ptev_async_branch ||
			event->type == ptev_overflow ||
			(event->type == ptev_exec_mode && event->status_update);
}

static void apply_event(struct intel_pt *pt, struct trace_steps *steps)
{
	enum pt_event_type type = pt->event.type;
	u64 target = target_of(&pt->event);
	bool is_off = type == ptev_disabled || type == ptev_async_disabled;

	pt->has_event = false;
	if (type == ptev_overflow)
		add_gap(pt, steps, GAP_OVERFLOW, target);
	else if (pt->ip && (type == ptev_enabled || (type == ptev_exec_mode && !target)))
		add_gap(pt, steps, GAP_LOST, pt->ip);
	else if (pt->ip && type != ptev_exec_mode)
		add_step(pt, steps,
			 (struct trace_step){ STEP_BRANCH,
					      type == ptev_disabled ? BRANCH_TRACE_END :
								      BRANCH_INTERRUPT,
					      is_off, .from = pt->ip, .to = target });
	if (!pt->ip && !is_off)
		begin_at(pt, steps, target);
	else
		go_to(pt, is_off ? 0 : target);
}

/* Without our place, the answers to queries mean nothing. This passes over one. */
static void skip_answer(struct intel_pt *pt)
{
	uint64_t ip;
	int taken;

	pt->status = pt->ipt.pt_qry_cond_branch(pt->decoder, &taken);
	if (pt->status == -pte_bad_query)
		pt->status = pt->ipt.pt_qry_indirect_branch(pt->decoder, &ip);
}

/* The bytes of a binary stay where they are until all has been decoded, so their address is the key. */
static const struct pt_code_block *find_block(struct intel_pt *pt, struct trace_steps *steps)
{
	struct decoder_context *context = pt->context;
	struct pt_code_block *block = NULL;
	struct cursor code;
	bool is_new;

	if (unlikely(pt->ip - pt->code_address >= pt->code.left)) {
		pt->code = context->code_at(context, -1, pt->ip);
		pt->code_address = pt->ip;
	}
	code = pt->code;
	cursor__take(&code, pt->ip - pt->code_address);
	if (likely(code.left)) {
		block = table__get(context->blocks, (u64[]){ (size_t)code.at, pt->mode }, &is_new);
		if (unlikely(is_new))
			*block = intel_pt__decode_block(
				&pt->ipt, code, pt->mode,
				context->wants_instructions ? 1 : LONGEST_BLOCK);
	}
	if (likely(block && block->size && block->size <= code.left))
		return block;
	add_gap(pt, steps, block && !block->size ? GAP_MISMATCH : GAP_NO_CODE, pt->ip);
	return NULL;
}

/* Returns false if the branch was not taken, or the trace has no answer. */
static bool ask_for_target(struct intel_pt *pt, struct trace_steps *steps,
			   const struct pt_code_block *block, u64 *target)
{
	int taken = false;

	pt->blocks_without_trace = 0;
	if (block->is_direct || block->kind == BRANCH_RETURN) {
		pt->status = pt->ipt.pt_qry_cond_branch(pt->decoder, &taken);
		if (block->is_direct)
			return pt->status >= 0 && taken;
		if (pt->status >= 0 && taken && pt->call_count) {
			pt->call_count--;
			*target = pt->calls[--pt->call_top % CALL_DEPTH];
			return true;
		}
		if (pt->status >= 0)
			add_gap(pt, steps, GAP_MISMATCH, pt->ip);
		if (pt->status != -pte_bad_query)
			return false;
		/* The CPU forgets a call when it returns, wherever that goes. */
		pt->call_top -= !!pt->call_count;
		pt->call_count -= !!pt->call_count;
	}
	pt->status = pt->ipt.pt_qry_indirect_branch(pt->decoder, (uint64_t *)target);
	if (pt->status >= 0 && pt->status & pts_ip_suppressed)
		pt->status = -pte_noip;
	pt->mode = pt->next_mode;
	return pt->status >= 0;
}

/* This is Brent's way to find a cycle: it comes back to the mark that was set at a power of two. */
static bool loops_for_ever(struct intel_pt *pt)
{
	if (pt->blocks_without_trace++ && pt->ip == pt->loop_ip)
		return true;
	if (!(pt->blocks_without_trace & (pt->blocks_without_trace - 1)))
		pt->loop_ip = pt->ip;
	return false;
}

static void run_block(struct intel_pt *pt, struct trace_steps *steps,
		      const struct pt_code_block *block)
{
	u64 end = pt->ip + block->size;
	struct trace_step branch = { STEP_BRANCH, block->kind, .size = block->last_size,
				     .from = end - block->last_size,
				     .to = pt->ip + block->distance };
	bool needs_trace = block->kind && (!block->is_direct || block->kind == BRANCH_CONDITIONAL);
	bool is_taken = block->kind;

	if (pt->has_event && pt->event.type == ptev_disabled && block->kind &&
	    (needs_trace || branch.to == target_of(&pt->event))) {
		branch.ends_trace = true;
		branch.to = target_of(&pt->event);
		pt->has_event = false;
	} else if (pt->has_event && needs_trace) {
		add_gap(pt, steps, GAP_MISMATCH, branch.from);
		return;
	} else if (needs_trace) {
		is_taken = ask_for_target(pt, steps, block, &branch.to);
	}
	if (unlikely(pt->status < 0 || !pt->ip))
		return;
	if (pt->context->wants_instructions)
		add_step(pt, steps,
			 (struct trace_step){ STEP_INSTRUCTIONS, .size = block->last_size,
					      .from = branch.from, .to = end });
	if (is_taken)
		add_step(pt, steps, branch);
	/* A call of the next instruction is only a way to read the instruction pointer. */
	if (block->kind == BRANCH_CALL && !block->is_far && branch.to != end &&
	    !branch.ends_trace) {
		pt->calls[pt->call_top++ % CALL_DEPTH] = end;
		pt->call_count += pt->call_count < CALL_DEPTH;
	}
	pt->ip = branch.ends_trace ? 0 : is_taken ? branch.to : end;
}

static void go_on(struct intel_pt *pt, struct trace_steps *steps)
{
	u64 place = pt->has_event ? place_of(&pt->event) : 0;
	const struct pt_code_block *block;

	if (pt->has_event && (!pt->ip || !place || place == pt->ip)) {
		apply_event(pt, steps);
		return;
	}
	block = find_block(pt, steps);
	if (unlikely(!block))
		return;
	if (place - pt->ip <= (u64)block->size - block->last_size)
		pt->ip = place;
	else if (unlikely(loops_for_ever(pt)))
		add_gap(pt, steps, GAP_ENDLESS_LOOP, pt->ip);
	else
		run_block(pt, steps, block);
}

static bool decode(void *state, struct trace_steps *steps)
{
	struct intel_pt *pt = state;

	pt->code = (struct cursor){};
	while (steps->count < STEP_BATCH) {
		if (unlikely(!pt->decoder) && ((!pt->cut && !pt->has_more) || !open_window(pt)))
			return false;
		if (unlikely(pt->status < 0))
			take_error(pt, steps);
		else if (take_time(pt, steps))
			break;
		else if (!pt->has_event && pt->status & pts_event_pending)
			read_event(pt);
		else if (!pt->has_event && pt->status & pts_eos)
			close_window(pt);
		else if (!pt->has_event && !pt->ip)
			skip_answer(pt);
		else
			go_on(pt, steps);
	}
	return true;
}

static void open_segment(void *state, const struct trace_span *first)
{
	struct intel_pt *pt = state;

	close_window(pt);
	pt->cut = 0;
	pt->has_more = true;
	pt->reference = first->reference;
	pt->ip = 0;
	pt->call_count = 0;
}

static void dump(void *state, struct out *out, const struct trace_chunk *chunk)
{
	struct intel_pt *pt = state;

	out__format(out, "\n. ... Intel Processor Trace data: size %llu bytes\n", chunk->size);
	pt->window.count = 0;
	fill_window(pt, min_u64(chunk->size, LARGEST_WINDOW));
	pt->config.begin = pt->window.items;
	pt->config.end = pt->window.items + pt->window.count;
	if (pt->window.count)
		intel_pt__print_packets(out, &pt->ipt, &pt->config);
}

/* libipt works around the errata of the CPU that made the trace. */
static void describe_cpu(struct intel_pt *pt, const char *id)
{
	const char *at = text__after(id ?: "", "GenuineIntel,");
	char *end;

	if (!at)
		return;
	pt->config.cpu.vendor = pcv_intel;
	pt->config.cpu.family = strtoul(at, &end, 10);
	pt->config.cpu.model = strtoul(end + !!*end, &end, 10);
	pt->config.cpu.stepping = strtoul(end + !!*end, NULL, 10);
	pt->ipt.pt_cpu_errata(&pt->config.errata, &pt->config.cpu);
}

static void *create(struct decoder_context *context)
{
	const struct trace_metadata *metadata = &context->recording->file.trace.metadata;
	u64 period_bits = trace_metadata__word(metadata, PT_MTC_PERIOD_BITS);
	struct intel_pt *pt = xcalloc(1, sizeof(*pt));
	struct error ignored;

	if (library__load(LIBRARY_IPT, LIBRARY_NAMES(IPT_SYMBOLS), &pt->ipt, &ignored)) {
		free(pt);
		return NULL;
	}
	pt->context = context;
	pt->mode = pt->next_mode = ptem_64bit;
	if (context->blocks && !context->blocks->slot_words)
		table__init(context->blocks, 2 * sizeof(u64), sizeof(struct pt_code_block));
	pt_config_init(&pt->config);
	describe_cpu(pt, context->recording->cpu_id);
	pt->config.cpuid_0x15_eax = trace_metadata__word(metadata, PT_TSC_CTC_DENOMINATOR);
	pt->config.cpuid_0x15_ebx = trace_metadata__word(metadata, PT_TSC_CTC_NUMERATOR);
	pt->config.nom_freq = trace_metadata__word(metadata, PT_NOMINAL_RATIO);
	if (period_bits)
		pt->config.mtc_freq = ((context->setup->tracer->attr.config & period_bits) >>
				       __builtin_ctzll(period_bits)) %
				      16;
	return pt;
}

static void destroy(void *state)
{
	struct intel_pt *pt = state;

	close_window(pt);
	vec__exit(&pt->window);
	free(pt);
}

static bool recognise(const struct recording *recording, struct trace_setup *setup)
{
	const struct trace_metadata *metadata = &recording->file.trace.metadata;

	setup->tracer =
		recording__event_of_pmu(recording, trace_metadata__word(metadata, INFO_PMU_TYPE));
	if (!setup->tracer)
		return false;
	setup->counts_instructions = true;
	setup->is_snapshot = trace_metadata__word(metadata, PT_SNAPSHOT);
	setup->has_times = metadata->time.multiplier &&
			   setup->tracer->attr.config & trace_metadata__word(metadata, PT_TSC_BIT);
	/* Its times are of no use unless the mappings have some too. */
	vec__for_each(&recording->events.list, event)
		setup->has_times &= !!((*event)->attr.sample_type & PERF_SAMPLE_TIME);
	return true;
}

static bool starts_segment(const u8 *bytes, size_t size)
{
	return size >= PSB_SIZE && !memcmp(bytes, PSB, PSB_SIZE);
}

#endif

const struct trace_decoder intel_pt_decoder = {
	.name = "Intel PT",
	.library = LIBRARY_IPT,
#if HAVE_IPT
	.recognise = recognise,
	.starts_segment = starts_segment,
	.times_suffice = true,
	.create = create,
	.destroy = destroy,
	.open_segment = open_segment,
	.decode = decode,
	.dump = dump,
#endif
};
