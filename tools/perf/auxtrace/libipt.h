/* SPDX-License-Identifier: GPL-2.0-only */
/* This is what the decoder of Intel PT and the printer of its packets share. */
#ifndef FAULTLINE_AUXTRACE_LIBIPT_H
#define FAULTLINE_AUXTRACE_LIBIPT_H

#include "base/library.h"
#include "base/out.h"

#if HAVE_IPT

#include <intel-pt.h>

/* clang-format off */
#define IPT_SYMBOLS(X) \
	X(pt_cpu_errata) X(pt_image_set_callback) \
	X(pt_insn_alloc_decoder) X(pt_insn_free_decoder) X(pt_insn_get_image) X(pt_insn_get_offset) \
	X(pt_insn_sync_forward) X(pt_insn_next) X(pt_insn_event) X(pt_insn_time) \
	X(pt_pkt_alloc_decoder) X(pt_pkt_free_decoder) X(pt_pkt_sync_set) X(pt_pkt_get_offset) X(pt_pkt_next)
/* clang-format on */

struct libipt {
	IPT_SYMBOLS(LIBRARY_POINTER)
};

/* Decoding can start only at this packet. */
#define PSB "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
#define PSB_SIZE 16

/* Prints each packet from @config->begin to @config->end. */
void intel_pt__print_packets(struct out *out, const struct libipt *ipt,
			     const struct pt_config *config);

#endif

#endif /* FAULTLINE_AUXTRACE_LIBIPT_H */
