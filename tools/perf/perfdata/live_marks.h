/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A callchain that was unwound while recording says in its sample's header.misc why it stops short.
 * The kernel uses none of these bits for samples, and perf ignores them.
 */
#ifndef FAULTLINE_PERFDATA_LIVE_MARKS_H
#define FAULTLINE_PERFDATA_LIVE_MARKS_H

#define LIVE_OUT_OF_STACK (1U << 13)
#define LIVE_NO_RULE (1U << 12)

/* Where the kernel's callchains need repair for the link register, this one does not. */
#define LIVE_UNWOUND (1U << 11)

#endif /* FAULTLINE_PERFDATA_LIVE_MARKS_H */
