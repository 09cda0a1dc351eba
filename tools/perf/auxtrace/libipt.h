/* SPDX-License-Identifier: GPL-2.0-only */
/* This is what the files that use libipt share. */
#ifndef FAULTLINE_AUXTRACE_LIBIPT_H
#define FAULTLINE_AUXTRACE_LIBIPT_H

#include "arch/branch_kind.h"
#include "base/library.h"
#include "base/out.h"

#if HAVE_IPT

#include <intel-pt.h>

/* clang-format off */
#define IPT_SYMBOLS(X) \
	X(pt_cpu_errata) X(pt_image_set_callback) \
	X(pt_insn_alloc_decoder) X(pt_insn_free_decoder) X(pt_insn_get_image) \
	X(pt_insn_sync_forward) X(pt_insn_next) X(pt_insn_event) \
	X(pt_qry_alloc_decoder) X(pt_qry_free_decoder) X(pt_qry_sync_forward) X(pt_qry_get_offset) \
	X(pt_qry_cond_branch) X(pt_qry_indirect_branch) X(pt_qry_event) X(pt_qry_time) \
	X(pt_pkt_alloc_decoder) X(pt_pkt_free_decoder) X(pt_pkt_sync_set) X(pt_pkt_next)
/* clang-format on */

struct libipt {
	IPT_SYMBOLS(LIBRARY_POINTER)
};

/* Decoding can start only at this packet. */
#define PSB "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
#define PSB_SIZE 16

/* A block is a run of instructions of which only the last can branch. */
struct pt_code_block {
	u16 size; /* 0 if its first instruction is not one */
	u8 last_size;
	u8 kind; /* of the last, an enum branch_kind */
	bool is_direct; /* the code says where the last goes, if it branches */
	bool is_far;
	s64 distance; /* from the start to that place */
};

/* Decodes at most @most instructions from the start of @code. */
struct pt_code_block intel_pt__decode_block(const struct libipt *ipt, struct cursor code,
					    enum pt_exec_mode mode, size_t most);

/* Prints each packet from @config->begin to @config->end. */
void intel_pt__print_packets(struct out *out, const struct libipt *ipt,
			     const struct pt_config *config);

#endif

#endif /* FAULTLINE_AUXTRACE_LIBIPT_H */
