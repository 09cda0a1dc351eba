// SPDX-License-Identifier: GPL-2.0-only
/*
 * libipt follows the program through an Intel PT trace, one instruction at a time. It needs its bytes in
 * one piece, so it gets a window at a time, which runs from one PSB packet through the header of a later one.
 */
#include "auxtrace/decoder.h"
#include "auxtrace/libipt.h"
#include "base/text.h"

#if HAVE_IPT

#define FIRST_WINDOW (64 * KIB)
#define LARGEST_WINDOW (128 * MIB)

/* A TSC packet has only the low bits of the counter. */
#define TSC_BITS 56

struct intel_pt {
	struct decoder_context *context;
	struct libipt ipt;
	struct pt_config config;

	VEC(u8) window;
	size_t cut; /* where the next window starts, or 0 if this is the segment's last */
	bool has_more; /* the queue may have more of the segment */
	struct pt_insn_decoder *decoder; /* NULL between windows */
	int status;
	u64 reference;

	u64 tsc, time;
	bool is_tracing; /* a branch has begun the trace, and none has ended it */
	struct trace_step
		branch; /* the last instruction, if it may have branched; its @from is 0 if not */
	bool refuses_code;
	struct cursor code; /* the last that was asked for */
	u64 code_address;

	/* A cycle of direct branches needs no trace, so these look for one. */
	u64 loop_ip, loop_offset, direct_branches;
};

static int read_code(u8 *bytes, size_t size, const struct pt_asid *asid __maybe_unused, uint64_t ip,
		     void *context)
{
	struct intel_pt *pt = context;
	u64 skipped = ip - pt->code_address;

	if (unlikely(skipped >= pt->code.left)) {
		pt->code = pt->context->code_at(pt->context, -1, ip);
		pt->code_address = ip;
		skipped = 0;
	}
	size = pt->refuses_code ? 0 : min_u64(size, pt->code.left - skipped);
	if (unlikely(!size))
		return -pte_nomap;
	memcpy(bytes, (const u8 *)pt->code.at + skipped, size);
	return (int)size;
}

/* Returns the end of the header that starts with the PSB at @start, or 0 if the window lacks it. */
static size_t header_end(struct intel_pt *pt, size_t start)
{
	struct pt_packet_decoder *decoder;
	struct pt_packet packet = {};
	uint64_t end = 0;
	int result;

	pt->config.begin = pt->window.items + start;
	pt->config.end = pt->window.items + min_u64(pt->window.count, start + 4 * KIB);
	decoder = pt->ipt.pt_pkt_alloc_decoder(&pt->config);
	result = decoder ? pt->ipt.pt_pkt_sync_set(decoder, 0) : -1;
	while (result >= 0 && packet.type != ppt_psbend)
		result = pt->ipt.pt_pkt_next(decoder, &packet, sizeof(packet));
	if (result >= 0)
		pt->ipt.pt_pkt_get_offset(decoder, &end);
	pt->ipt.pt_pkt_free_decoder(decoder);
	return end ? start + end : 0;
}

/* Chooses one of the last two PSBs for the cut, and returns where the window must end; or 0. */
static size_t choose_cut(struct intel_pt *pt)
{
	const u8 *start = pt->window.items, *end = start + pt->window.count;
	size_t found[2] = {}, stop = 0;

	for (const u8 *at = start; (at = memmem(at, end - at, PSB, PSB_SIZE)); at += PSB_SIZE) {
		found[1] = found[0];
		found[0] = at - start;
	}
	for (size_t i = 0; i < ARRAY_SIZE(found) && found[i] && !stop; i++) {
		stop = header_end(pt, found[i]);
		pt->cut = stop ? found[i] : 0;
	}
	return stop;
}

static void fill_window(struct intel_pt *pt, size_t size)
{
	size_t wanted = excess(size, pt->window.count), got;

	vec__reserve(&pt->window, size);
	got = trace_queue__read(pt->context->queue, pt->window.items + pt->window.count, wanted);
	pt->window.count += got;
	pt->has_more = got == wanted;
}

static bool open_window(struct intel_pt *pt)
{
	size_t end = 0;

	pt->window.count = pt->cut ? pt->window.count - pt->cut : 0;
	if (pt->window.count)
		memmove(pt->window.items, pt->window.items + pt->cut, pt->window.count);
	pt->cut = 0;
	for (size_t size = FIRST_WINDOW; !end && pt->has_more && size <= LARGEST_WINDOW;
	     size *= 2) {
		fill_window(pt, size);
		end = pt->has_more ? choose_cut(pt) : 0;
	}
	if (!pt->window.count)
		return false;
	pt->config.begin = pt->window.items;
	pt->config.end = pt->window.items + (end ?: pt->window.count);
	pt->decoder = pt->ipt.pt_insn_alloc_decoder(&pt->config);
	if (!pt->decoder)
		out_of_memory();
	pt->ipt.pt_image_set_callback(pt->ipt.pt_insn_get_image(pt->decoder), read_code, pt);
	pt->status = pt->ipt.pt_insn_sync_forward(pt->decoder);
	return true;
}

static void close_window(struct intel_pt *pt)
{
	pt->ipt.pt_insn_free_decoder(pt->decoder);
	pt->decoder = NULL;
}

static u64 offset_of(const struct intel_pt *pt)
{
	uint64_t offset = 0;

	pt->ipt.pt_insn_get_offset(pt->decoder, &offset);
	return offset;
}

static void add_step(const struct intel_pt *pt, struct trace_steps *steps, struct trace_step step)
{
	step.tid = step.cpu = -1;
	step.time = pt->time;
	vec__push(steps, step);
}

/* Returns true if the time has moved on. It never goes back. */
static bool take_time(struct intel_pt *pt, struct trace_steps *steps, u64 tsc)
{
	const u64 period = 1ULL << TSC_BITS;
	u64 time;

	if (likely(tsc == pt->tsc) || !tsc || !pt->context->setup->has_times)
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

/* The next instruction is at @ip, which says where the last one went. */
static void arrive(struct intel_pt *pt, struct trace_steps *steps, u64 ip)
{
	if (unlikely(!pt->is_tracing))
		add_step(pt, steps,
			 (struct trace_step){ STEP_BRANCH, BRANCH_TRACE_BEGIN, .to = ip });
	pt->branch.to = ip;
	if (pt->branch.from &&
	    (pt->branch.kind != BRANCH_CONDITIONAL || ip != pt->branch.from + pt->branch.size))
		add_step(pt, steps, pt->branch);
	pt->branch.from = 0;
	pt->is_tracing = true;
}

static void add_gap(struct intel_pt *pt, struct trace_steps *steps, enum gap_reason reason, u64 ip)
{
	add_step(pt, steps, (struct trace_step){ STEP_GAP, reason, .from = ip });
	pt->is_tracing = false;
	pt->branch.from = 0;
	pt->direct_branches = 0;
}

/* libipt tells where it has got to only with an instruction, so this asks for one that cannot be read. */
static void find_target(struct intel_pt *pt)
{
	struct pt_insn insn = {};

	if (!pt->branch.from)
		return;
	pt->refuses_code = true;
	if (pt->ipt.pt_insn_next(pt->decoder, &insn, sizeof(insn)) == -pte_nomap)
		pt->branch.to = insn.ip;
	pt->refuses_code = false;
}

static void interrupt(struct intel_pt *pt, struct trace_steps *steps, u64 from, u64 to,
		      bool ends_trace)
{
	arrive(pt, steps, from);
	add_step(pt, steps,
		 (struct trace_step){ STEP_BRANCH, BRANCH_INTERRUPT, ends_trace, .from = from,
				      .to = to });
	pt->is_tracing = !ends_trace;
}

static void end_trace(struct intel_pt *pt, struct trace_steps *steps, u64 to)
{
	pt->branch.to = to;
	pt->branch.ends_trace = true;
	if (pt->branch.from)
		add_step(pt, steps, pt->branch);
	pt->branch.from = 0;
	pt->is_tracing = false;
}

/* Returns true if the time has moved on. */
static bool take_event(struct intel_pt *pt, struct trace_steps *steps)
{
	struct pt_event event = {};
	bool is_later;

	pt->branch.to = 0;
	find_target(pt);
	pt->status = pt->ipt.pt_insn_event(pt->decoder, &event, sizeof(event));
	pt->direct_branches = 0;
	if (pt->status < 0)
		return false;
	if (event.type == ptev_overflow && pt->branch.from && pt->branch.to)
		arrive(pt, steps, pt->branch.to);
	is_later = event.has_tsc && take_time(pt, steps, event.tsc);
	if (event.type == ptev_enabled)
		arrive(pt, steps, event.variant.enabled.ip);
	else if (event.type == ptev_disabled)
		end_trace(pt, steps, event.ip_suppressed ? 0 : event.variant.disabled.ip);
	else if (event.type == ptev_async_disabled)
		interrupt(pt, steps, event.variant.async_disabled.at,
			  event.ip_suppressed ? 0 : event.variant.async_disabled.ip, true);
	else if (event.type == ptev_async_branch)
		interrupt(pt, steps, event.variant.async_branch.from,
			  event.ip_suppressed ? 0 : event.variant.async_branch.to, false);
	else if (event.type == ptev_overflow)
		add_gap(pt, steps, GAP_OVERFLOW,
			event.ip_suppressed ? 0 : event.variant.overflow.ip);
	else if (event.status_update && pt->cut && offset_of(pt) > pt->cut)
		close_window(pt);
	return is_later;
}

static enum branch_kind kind_of(const struct pt_insn *insn)
{
	switch (insn->iclass) {
	case ptic_cond_jump:
		return BRANCH_CONDITIONAL;
	case ptic_call:
		return BRANCH_CALL;
	case ptic_return:
		return BRANCH_RETURN;
	case ptic_far_return:
		return BRANCH_FROM_KERNEL;
	case ptic_far_call:
		return branch_kind__of_x86(cursor__over(insn->raw, insn->size)) ?: BRANCH_CALL;
	default:
		return BRANCH_JUMP;
	}
}

/* This is Brent's way to find a cycle: it comes back to the mark that was set at a power of two. */
static bool loops_for_ever(struct intel_pt *pt, const struct pt_insn *insn)
{
	if (insn->iclass != ptic_call && insn->iclass != ptic_jump) {
		pt->direct_branches = 0;
		return false;
	}
	if (pt->direct_branches++ && insn->ip == pt->loop_ip && offset_of(pt) == pt->loop_offset)
		return true;
	if (!(pt->direct_branches & (pt->direct_branches - 1))) {
		pt->loop_ip = insn->ip;
		pt->loop_offset = offset_of(pt);
	}
	return false;
}

static void skip_to_next_psb(struct intel_pt *pt, struct trace_steps *steps, enum gap_reason reason,
			     u64 ip)
{
	u64 before = offset_of(pt);

	add_gap(pt, steps, reason, ip);
	pt->status = pt->ipt.pt_insn_sync_forward(pt->decoder);
	if (pt->status < 0 && offset_of(pt) == before)
		pt->status = -pte_eos;
}

static void take_error(struct intel_pt *pt, struct trace_steps *steps, u64 ip)
{
	int error = -pt->status;

	if (error == pte_eos)
		close_window(pt);
	else if (error == pte_nomap)
		skip_to_next_psb(pt, steps, GAP_NO_CODE, ip);
	else if (error == pte_bad_opc || error == pte_bad_packet || error == pte_bad_context)
		skip_to_next_psb(pt, steps, GAP_BAD_PACKET, ip);
	else
		skip_to_next_psb(pt, steps, GAP_MISMATCH, ip);
}

static void take_instruction(struct intel_pt *pt, struct trace_steps *steps)
{
	struct pt_insn insn;

	insn.ip = 0;
	pt->status = pt->ipt.pt_insn_next(pt->decoder, &insn, sizeof(insn));
	if (likely(insn.ip) && (pt->branch.from || !pt->is_tracing))
		arrive(pt, steps, insn.ip);
	if (unlikely(pt->status < 0)) {
		take_error(pt, steps, insn.ip);
		return;
	}
	if (pt->context->wants_instructions)
		add_step(pt, steps,
			 (struct trace_step){ STEP_INSTRUCTIONS, .size = insn.size, .from = insn.ip,
					      .to = insn.ip + insn.size });
	if (insn.iclass == ptic_other || insn.iclass == ptic_ptwrite)
		return;
	pt->branch = (struct trace_step){ STEP_BRANCH, kind_of(&insn), .size = insn.size,
					  .from = insn.ip };
	if (unlikely(loops_for_ever(pt, &insn)))
		skip_to_next_psb(pt, steps, GAP_ENDLESS_LOOP, insn.ip);
}

static bool has_moved_on(struct intel_pt *pt, struct trace_steps *steps)
{
	uint64_t tsc = 0;

	/* Only a branch takes anything from the trace. */
	return (pt->branch.from || !pt->is_tracing) &&
	       pt->ipt.pt_insn_time(pt->decoder, &tsc, NULL, NULL) >= 0 &&
	       take_time(pt, steps, tsc);
}

static bool decode(void *state, struct trace_steps *steps)
{
	struct intel_pt *pt = state;

	pt->code = (struct cursor){};
	for (bool is_later = false; !is_later && steps->count < STEP_BATCH;) {
		if (unlikely(!pt->decoder) && ((!pt->cut && !pt->has_more) || !open_window(pt)))
			return false;
		if (unlikely(pt->status < 0))
			take_error(pt, steps, 0);
		else if (unlikely(pt->status & pts_event_pending))
			is_later = take_event(pt, steps);
		else if (has_moved_on(pt, steps))
			is_later = true;
		else
			take_instruction(pt, steps);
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
	pt->is_tracing = false;
	pt->branch.from = 0;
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
