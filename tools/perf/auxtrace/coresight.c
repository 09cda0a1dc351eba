// SPDX-License-Identifier: GPL-2.0-only
/*
 * OpenCSD decodes ETMv4 and ETE. It pushes ranges of instructions to a callback, which turns them into
 * steps. A sink's buffer is either one CPU's bytes as they are, or frames that mix those of several CPUs.
 */
#include "auxtrace/decoder.h"

#if HAVE_OPENCSD

#include <opencsd/c_api/opencsd_c_api.h>

#define TRACE_IDS 128
#define BUFFER_SIZE (16 * KIB)

/* This flag of a fragment says that it has no frames. */
#define FRAGMENT_IS_RAW 0x100

/* The value of ts_source for timestamps of the counter that perf's clock is made from. */
#define VIRTUAL_COUNTER 1

/* The exception that a system call raises. */
#define EXCEPTION_CALL 2

/* clang-format off */
#define OPENCSD_SYMBOLS(X) \
	X(ocsd_create_dcd_tree) X(ocsd_destroy_dcd_tree) X(ocsd_dt_create_decoder) X(ocsd_dt_process_data) \
	X(ocsd_dt_set_gen_elem_outfn) X(ocsd_dt_add_callback_trcid_mem_acc) X(ocsd_dt_attach_packet_callback) X(ocsd_pkt_str)
/* clang-format on */

/* This is one CPU's trace unit. */
struct unit {
	struct coresight *owner;
	s32 cpu;
	u8 id;
	u64 sink; /* 0 if unknown */
	bool is_ete, has_times;
	u64 registers[ETE_REGISTERS];

	s32 tid;
	u64 time;
	struct trace_step last; /* the last instruction; its @from is 0 outside the trace */
	bool has_branched;
};

struct units {
	struct unit *items;
	size_t count, capacity;
};

struct coresight {
	struct decoder_context *context;
	struct {
		OPENCSD_SYMBOLS(LIBRARY_POINTER)
	} csd;
	struct units units;
	struct unit *by_id[TRACE_IDS], *only; /* the latter for bytes without frames */
	dcd_tree_handle_t tree; /* or NULL */
	bool is_raw;

	u8 buffer[BUFFER_SIZE];
	size_t used, size;
	u32 index; /* of the next byte in the segment */
	ocsd_datapath_resp_t response;
	bool has_ended;

	struct trace_steps *steps;
	bool seeks_time; /* the segment is being read only for its first timestamp */
	u64 first_time;
	struct out *dump;
};

static void read_units(struct units *units, const struct trace_index *index)
{
	const struct trace_metadata *metadata = &index->metadata;
	bool has_counts = trace_metadata__word(metadata, ETM_VERSION);

	for (size_t at = ETM_WORDS; at + 2 < metadata->words.count;) {
		u64 magic = metadata->words.items[at++];
		struct unit unit = { .cpu = (s32)metadata->words.items[at++],
				     .is_ete = magic == ETM_MAGIC_ETE };
		u64 known = unit.is_ete ? ETE_REGISTERS : ETM_V4_REGISTERS;
		u64 count = has_counts		  ? metadata->words.items[at++] :
			    magic == ETM_MAGIC_V3 ? ETM_V3_REGISTERS :
						    known;

		count = min_u64(count, metadata->words.count - at);
		memcpy(unit.registers, metadata->words.items + at,
		       min_u64(count, known) * sizeof(u64));
		unit.id = unit.registers[ETM_TRACEIDR] % TRACE_IDS;
		unit.has_times = count > known &&
				 metadata->words.items[at + known] == VIRTUAL_COUNTER &&
				 unit.registers[ETM_CONFIGR] & ETM_CONFIGR_TIMESTAMPS &&
				 metadata->time.multiplier;
		if (count >= known && (unit.is_ete || magic == ETM_MAGIC_V4))
			vec__push(units, unit);
		at += count;
	}
}

/* Since Linux 6.3 the driver chooses the IDs, and since 6.12 they are unique only within a sink. */
static void apply_hardware_ids(struct units *units, const struct trace_index *index)
{
	vec__for_each(&index->hardware_ids, given) {
		vec__for_each(units, unit) {
			if (unit->cpu != given->cpu)
				continue;
			unit->id = given->value % TRACE_IDS;
			unit->sink = (u32)(given->value >> 8);
		}
	}
}

static struct unit *unit_of(const struct coresight *etm, u8 id)
{
	return etm->is_raw ? etm->only : etm->by_id[id % TRACE_IDS];
}

static uint32_t read_code(const void *context, const ocsd_vaddr_t address,
			  const ocsd_mem_space_acc_t space __maybe_unused, const uint8_t id,
			  const uint32_t size, uint8_t *bytes)
{
	const struct coresight *etm = context;
	const struct unit *unit = unit_of(etm, id);
	struct cursor code = {};

	if (unit && !etm->seeks_time)
		code = etm->context->code_at(etm->context, unit->tid, address);
	if (code.left)
		memcpy(bytes, code.at, min_u64(size, code.left));
	return min_u64(size, code.left);
}

static void add_step(const struct unit *unit, struct trace_step step)
{
	step.tid = unit->tid;
	step.cpu = unit->cpu;
	step.time = unit->time;
	vec__push(unit->owner->steps, step);
}

/* The trace stops, and goes on at @to if that is known. */
static void end_trace(struct unit *unit, u64 to)
{
	unit->last.to = to;
	unit->last.ends_trace = true;
	if (unit->last.from)
		add_step(unit, unit->last);
	unit->last.from = 0;
}

static void add_gap(struct unit *unit, enum gap_reason reason, u64 address)
{
	end_trace(unit, unit->has_branched ? address : 0);
	add_step(unit, (struct trace_step){ STEP_GAP, reason, .from = address });
}

static enum branch_kind kind_of(const ocsd_generic_trace_elem *range)
{
	if (range->last_i_type != OCSD_INSTR_BR && range->last_i_type != OCSD_INSTR_BR_INDIRECT)
		return BRANCH_UNKNOWN;
	if (range->last_i_subtype == OCSD_S_INSTR_BR_LINK)
		return BRANCH_CALL;
	if (range->last_i_subtype == OCSD_S_INSTR_V8_ERET)
		return BRANCH_FROM_KERNEL;
	if (range->last_i_subtype != OCSD_S_INSTR_NONE)
		return BRANCH_RETURN;
	return range->last_instr_cond ? BRANCH_CONDITIONAL : BRANCH_JUMP;
}

static void take_range(struct unit *unit, const ocsd_generic_trace_elem *range)
{
	enum branch_kind kind = kind_of(range);

	unit->last.to = range->st_addr;
	if (!unit->last.from)
		add_step(unit, (struct trace_step){ STEP_BRANCH, BRANCH_TRACE_BEGIN,
						    .to = range->st_addr });
	else if (unit->has_branched)
		add_step(unit, unit->last);
	if (unit->owner->context->wants_instructions)
		add_step(unit, (struct trace_step){ STEP_INSTRUCTIONS,
						    .size = range->isa == ocsd_isa_thumb2 ? 0 : 4,
						    .from = range->st_addr, .to = range->en_addr });
	unit->last = (struct trace_step){ STEP_BRANCH, kind, .size = range->last_instr_sz,
					  .from = range->en_addr - range->last_instr_sz };
	unit->has_branched = kind && range->last_instr_exec;
}

/* If the exception came at the target of a branch, that branch had been taken. */
static void take_exception(struct unit *unit, const ocsd_generic_trace_elem *exception)
{
	if (unit->last.from && unit->has_branched && exception->excep_ret_addr) {
		unit->last.to = exception->en_addr;
		add_step(unit, unit->last);
		unit->last = (struct trace_step){ STEP_BRANCH, .from = exception->en_addr };
	}
	unit->last.kind =
		exception->exception_number == EXCEPTION_CALL ? BRANCH_SYSCALL : BRANCH_INTERRUPT;
	unit->has_branched = true;
}

/* A kernel at EL2 keeps the thread's ID in the register that is traced as a VMID. */
static void take_context(struct unit *unit, const ocsd_pe_context *context)
{
	bool is_in_vmid = unit->registers[ETM_CONFIGR] & ETM_CONFIGR_PID_IN_VMID;
	s32 tid = (s32)(is_in_vmid ? context->vmid : context->context_id);

	if (!(is_in_vmid ? context->vmid_valid : context->ctxt_id_valid) || tid == unit->tid)
		return;
	end_trace(unit, 0);
	unit->tid = tid;
}

static ocsd_datapath_resp_t take_timestamp(struct coresight *etm, struct unit *unit, u64 cycles)
{
	if (!etm->context->setup->has_times || !cycles)
		return OCSD_RESP_CONT;
	unit->time =
		time_conversion__to_ns(&etm->context->recording->file.trace.metadata.time, cycles);
	if (etm->seeks_time && !etm->first_time)
		etm->first_time = unit->time;
	add_step(unit, (struct trace_step){ .type = STEP_TIME });
	return OCSD_RESP_WAIT;
}

static ocsd_datapath_resp_t take_element(const void *context,
					 const ocsd_trc_index_t index __maybe_unused,
					 const uint8_t id, const ocsd_generic_trace_elem *element)
{
	struct coresight *etm = (struct coresight *)context;
	struct unit *unit = unit_of(etm, id);

	if (!unit || !etm->steps)
		return OCSD_RESP_CONT;
	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
		take_range(unit, element);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		take_exception(unit, element);
		break;
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		take_context(unit, &element->context);
		break;
	case OCSD_GEN_TRC_ELEM_TIMESTAMP:
		return take_timestamp(etm, unit, element->timestamp);
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		add_gap(unit, GAP_NO_CODE, element->st_addr);
		break;
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		if (element->unsync_eot_info == UNSYNC_OVERFLOW ||
		    element->unsync_eot_info == UNSYNC_BAD_PACKET)
			add_gap(unit,
				element->unsync_eot_info == UNSYNC_OVERFLOW ? GAP_OVERFLOW :
									      GAP_BAD_PACKET,
				0);
		end_trace(unit, 0);
		break;
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		if (element->trace_on_reason == TRACE_ON_OVERFLOW && unit->last.from)
			add_gap(unit, GAP_OVERFLOW, 0);
		end_trace(unit, 0);
		break;
	case OCSD_GEN_TRC_ELEM_EO_TRACE:
	case OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN:
	case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
		end_trace(unit, 0);
		break;
	default:
		break;
	}
	return etm->steps->count < STEP_BATCH ? OCSD_RESP_CONT : OCSD_RESP_WAIT;
}

static ocsd_datapath_resp_t print_packet(const void *context, const ocsd_datapath_op_t operation,
					 const ocsd_trc_index_t index, const void *packet)
{
	const struct unit *unit = context;
	char text[1024];

	if (operation == OCSD_OP_DATA &&
	    unit->owner->csd.ocsd_pkt_str(unit->is_ete ? OCSD_PROTOCOL_ETE : OCSD_PROTOCOL_ETMV4I,
					  packet, text, sizeof(text)) == OCSD_OK)
		out__format(unit->owner->dump, "\tIdx:%u; ID:%x;\t%s\n", index,
			    unit->owner->is_raw ? 0 : unit->id, text);
	return OCSD_RESP_CONT;
}

static void add_decoder(struct coresight *etm, struct unit *unit)
{
	const u64 *registers = unit->registers;
	/* From ETMv4.4 on, the minor version in TRCIDR1, a program may have authenticated branches. */
	const ocsd_etmv4_cfg v4 = {
		.reg_idr0 = registers[ETM_IDR0],
		.reg_idr1 = registers[ETM_IDR1],
		.reg_idr2 = registers[ETM_IDR2],
		.reg_idr8 = registers[ETM_IDR8],
		.reg_configr = registers[ETM_CONFIGR],
		.reg_traceidr = unit->id,
		.arch_ver = (registers[ETM_IDR1] >> 4 & 15) >= 4 ? ARCH_AA64 : ARCH_V8,
		.core_prof = profile_CortexA,
	};
	const ocsd_ete_cfg ete = {
		.reg_idr0 = v4.reg_idr0,
		.reg_idr1 = v4.reg_idr1,
		.reg_idr2 = v4.reg_idr2,
		.reg_idr8 = v4.reg_idr8,
		.reg_devarch = registers[ETE_DEVARCH],
		.reg_configr = v4.reg_configr,
		.reg_traceidr = unit->id,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	unsigned char id;

	if (etm->csd.ocsd_dt_create_decoder(
		    etm->tree, unit->is_ete ? OCSD_BUILTIN_DCD_ETE : OCSD_BUILTIN_DCD_ETMV4I,
		    etm->dump ? OCSD_CREATE_FLG_PACKET_PROC : OCSD_CREATE_FLG_FULL_DECODER,
		    unit->is_ete ? (const void *)&ete : &v4, &id) != OCSD_OK)
		return;
	etm->by_id[unit->id] = unit;
	if (etm->dump)
		etm->csd.ocsd_dt_attach_packet_callback(etm->tree, id, OCSD_C_API_CB_PKT_SINK,
							(void *)print_packet, unit);
}

static void drop_tree(struct coresight *etm)
{
	if (etm->tree)
		etm->csd.ocsd_destroy_dcd_tree(etm->tree);
	etm->tree = NULL;
	memset(etm->by_id, 0, sizeof(etm->by_id));
}

/* A queue may hold the trace of every CPU that has the same sink as its own. */
static void make_tree(struct coresight *etm)
{
	drop_tree(etm);
	etm->tree = etm->csd.ocsd_create_dcd_tree(
		etm->is_raw ? OCSD_TRC_SRC_SINGLE : OCSD_TRC_SRC_FRAME_FORMATTED,
		OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC);
	if (!etm->tree)
		out_of_memory();
	add_decoder(etm, etm->only);
	vec__for_each(&etm->units, unit) {
		if (!etm->is_raw && !etm->by_id[unit->id] &&
		    (unit->sink == etm->only->sink || etm->context->queue->cpu < 0))
			add_decoder(etm, unit);
	}
	if (etm->dump)
		return;
	etm->csd.ocsd_dt_set_gen_elem_outfn(etm->tree, take_element, etm);
	etm->csd.ocsd_dt_add_callback_trcid_mem_acc(etm->tree, 0, U64_MAX, OCSD_MEM_SPACE_ANY,
						    read_code, etm);
}

static ocsd_datapath_resp_t order(struct coresight *etm, ocsd_datapath_op_t operation)
{
	return etm->csd.ocsd_dt_process_data(etm->tree, operation, 0, 0, NULL, NULL);
}

static void restart(struct coresight *etm)
{
	etm->steps = NULL;
	order(etm, OCSD_OP_RESET);
	trace_queue__rewind_segment(etm->context->queue);
	etm->used = etm->size = etm->index = 0;
	etm->response = OCSD_RESP_CONT;
	etm->has_ended = false;
	vec__for_each(&etm->units, unit) {
		unit->tid = -1;
		unit->time = etm->first_time;
		unit->last.from = 0;
	}
}

/* After an error, the decoders look for the next point at which they can start. */
static void recover(struct coresight *etm, u32 taken)
{
	vec__for_each(&etm->units, unit) {
		if (etm->steps)
			end_trace(unit, 0);
	}
	if (etm->steps)
		add_gap(etm->only, GAP_BAD_PACKET, 0);
	order(etm, OCSD_OP_RESET);
	etm->response = OCSD_RESP_CONT;
	if (!taken)
		etm->used =
			min_u64(etm->size, etm->used + (etm->is_raw ? 1 : CORESIGHT_FRAME_SIZE));
}

/* Returns false once the segment has ended. */
static bool feed(struct coresight *etm)
{
	uint32_t taken = 0;

	if (OCSD_DATA_RESP_IS_WAIT(etm->response)) {
		etm->response = order(etm, OCSD_OP_FLUSH);
		taken = 1;
	} else if (etm->used < etm->size) {
		etm->response = etm->csd.ocsd_dt_process_data(etm->tree, OCSD_OP_DATA, etm->index,
							      etm->size - etm->used,
							      etm->buffer + etm->used, &taken);
		etm->used += taken;
		etm->index += taken;
		if (!taken && OCSD_DATA_RESP_IS_CONT(etm->response))
			etm->used = etm->size;
	} else if (etm->has_ended) {
		return false;
	} else {
		etm->used = 0;
		etm->size =
			trace_queue__read(etm->context->queue, etm->buffer, sizeof(etm->buffer));
		etm->size -= etm->is_raw ? 0 : etm->size % CORESIGHT_FRAME_SIZE;
		etm->has_ended = !etm->size;
		if (etm->has_ended)
			etm->response = order(etm, OCSD_OP_EOT);
	}
	if (OCSD_DATA_RESP_IS_FATAL(etm->response))
		recover(etm, taken);
	return true;
}

/* The instructions before a segment's first timestamp are given that time. */
static void seek_first_time(struct coresight *etm)
{
	struct trace_steps ignored = {};

	etm->seeks_time = true;
	for (etm->steps = &ignored; !etm->first_time && feed(etm);)
		ignored.count = 0;
	etm->seeks_time = false;
	vec__exit(&ignored);
	etm->steps = NULL;
	/* A decoder that is waiting would keep some of its elements through a reset. */
	while (OCSD_DATA_RESP_IS_WAIT(etm->response))
		etm->response = order(etm, OCSD_OP_FLUSH);
	restart(etm);
}

static void open_segment(void *state, const struct trace_span *first)
{
	struct coresight *etm = state;
	bool is_raw = first->flags & FRAGMENT_IS_RAW;

	if (!etm->tree || is_raw != etm->is_raw) {
		etm->is_raw = is_raw;
		make_tree(etm);
	}
	etm->first_time = 0;
	restart(etm);
	if (etm->context->setup->has_times)
		seek_first_time(etm);
}

static bool decode(void *state, struct trace_steps *steps)
{
	struct coresight *etm = state;
	bool goes_on;

	etm->steps = steps;
	if (etm->first_time) {
		vec__push(steps, { STEP_TIME, .time = etm->first_time });
		etm->first_time = 0;
		return true;
	}
	goes_on = feed(etm);
	vec__for_each(&etm->units, unit) {
		if (!goes_on)
			end_trace(unit, 0);
	}
	return goes_on;
}

static void dump(void *state, struct out *out, const struct trace_chunk *chunk)
{
	struct coresight *etm = state;

	out__format(out, "\n. ... CoreSight %s Trace data: size %#llx bytes\n",
		    etm->only->is_ete ? "ETE" : "ETMV4I", chunk->size);
	etm->dump = out;
	make_tree(etm);
	restart(etm);
	etm->index = chunk->offset;
	while (feed(etm) && !out->failure)
		;
}

static void destroy(void *state)
{
	struct coresight *etm = state;

	drop_tree(etm);
	vec__exit(&etm->units);
	free(etm);
}

static void *create(struct decoder_context *context)
{
	struct coresight *etm = xcalloc(1, sizeof(*etm));
	struct error ignored;

	etm->context = context;
	read_units(&etm->units, &context->recording->file.trace);
	apply_hardware_ids(&etm->units, &context->recording->file.trace);
	vec__for_each(&etm->units, unit) {
		unit->owner = etm;
		if (!etm->only || unit->cpu == context->queue->cpu)
			etm->only = unit;
	}
	if (etm->only &&
	    !library__load(LIBRARY_OPENCSD, LIBRARY_NAMES(OPENCSD_SYMBOLS), &etm->csd, &ignored))
		return etm;
	destroy(etm);
	return NULL;
}

static bool recognise(const struct recording *recording, struct trace_setup *setup)
{
	const struct trace_metadata *metadata = &recording->file.trace.metadata;
	struct units units = {};
	bool has_units;

	read_units(&units, &recording->file.trace);
	has_units = units.count;
	setup->tracer = recording__event_of_pmu(
		recording, trace_metadata__word(metadata, ETM_TYPE_AND_CPUS) >> 32);
	setup->counts_instructions = true;
	setup->is_snapshot = trace_metadata__word(metadata, ETM_SNAPSHOT);
	setup->has_times = true;
	vec__for_each(&units, unit)
		setup->has_times &= unit->has_times;
	vec__exit(&units);
	return setup->tracer && has_units;
}

/* A trace unit starts anew each time that it is switched on. */
static bool starts_segment(const u8 *bytes __maybe_unused, size_t size __maybe_unused)
{
	return true;
}

#endif

const struct trace_decoder coresight_decoder = {
	.name = "CoreSight",
	.library = LIBRARY_OPENCSD,
#if HAVE_OPENCSD
	.recognise = recognise,
	.starts_segment = starts_segment,
	.create = create,
	.destroy = destroy,
	.open_segment = open_segment,
	.decode = decode,
	.dump = dump,
#endif
};
