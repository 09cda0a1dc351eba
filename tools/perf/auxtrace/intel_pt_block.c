// SPDX-License-Identifier: GPL-2.0-only
/*
 * libipt decodes instructions only while it follows a trace. So this gives it a short one, which starts at
 * the block and takes its branch.
 */
#include <string.h>

#include "auxtrace/libipt.h"
#include "base/memory.h"

#if HAVE_IPT

/* The code is taken to be here, from where no branch of 32 bits can reach 0. */
#define START 0x80000001ULL

/* After the PSB, these are MODE.Exec, a FUP for START, PSBEND, and a TNT that says "taken". */
#define TRACE PSB "\x99\x00\x7d\x01\x00\x00\x80\x00\x00\x02\x23\x06"
#define MODE_OFFSET (PSB_SIZE + 1)

static int read_code(u8 *bytes, size_t size, const struct pt_asid *asid __maybe_unused, uint64_t ip,
		     void *context)
{
	const struct cursor *code = context;

	size = min_u64(size, excess(code->left, ip - START));
	if (!size)
		return -pte_nomap;
	memcpy(bytes, (const u8 *)code->at + (ip - START), size);
	return (int)size;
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
	case ptic_jump:
	case ptic_far_jump:
		return BRANCH_JUMP;
	default:
		return BRANCH_UNKNOWN;
	}
}

/* A branch that needs a TIP fails, since the trace has none. Any other shows its target by going there. */
static void follow_branch(const struct libipt *ipt, struct pt_insn_decoder *decoder, int status,
			  struct cursor *code, struct pt_code_block *block)
{
	struct pt_insn target = {};

	code->left = 0;
	if (status < 0 || block->is_far || block->kind == BRANCH_RETURN)
		return;
	block->is_direct = ipt->pt_insn_next(decoder, &target, sizeof(target)) == -pte_nomap;
	block->distance = (s64)(target.ip - START);
}

struct pt_code_block intel_pt__decode_block(const struct libipt *ipt, struct cursor code,
					    enum pt_exec_mode mode, size_t most)
{
	u8 trace[] = TRACE;
	struct pt_config config = { sizeof(config), trace, trace + sizeof(trace) - 1, .cpu = {} };
	struct pt_code_block block = {};
	struct pt_insn_decoder *decoder;
	struct pt_event event;
	int status;

	trace[MODE_OFFSET] = mode == ptem_32bit ? 2 : mode != ptem_16bit;
	decoder = ipt->pt_insn_alloc_decoder(&config);
	if (!decoder)
		out_of_memory();
	ipt->pt_image_set_callback(ipt->pt_insn_get_image(decoder), read_code, &code);
	status = ipt->pt_insn_sync_forward(decoder);
	while (status >= 0 && status & pts_event_pending)
		status = ipt->pt_insn_event(decoder, &event, sizeof(event));
	while (status >= 0 && most-- && !block.kind) {
		struct pt_insn insn = {};

		status = ipt->pt_insn_next(decoder, &insn, sizeof(insn));
		if (insn.iclass == ptic_error)
			break;
		block.size += insn.size;
		block.last_size = insn.size;
		block.kind = kind_of(&insn);
		block.is_far = insn.iclass == ptic_far_call || insn.iclass == ptic_far_return ||
			       insn.iclass == ptic_far_jump;
	}
	if (block.kind)
		follow_branch(ipt, decoder, status, &code, &block);
	ipt->pt_insn_free_decoder(decoder);
	return block;
}

#endif
