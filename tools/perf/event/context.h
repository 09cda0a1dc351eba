/* SPDX-License-Identifier: GPL-2.0-only */
/* What code can run in, and the markers that say so in a callchain. */
#ifndef FAULTLINE_EVENT_CONTEXT_H
#define FAULTLINE_EVENT_CONTEXT_H

#include "event/event.h"

/* A guest's contexts follow the host's in the same order. */
enum context {
	CONTEXT_UNKNOWN,
	CONTEXT_HYPERVISOR,
	CONTEXT_USER,
	CONTEXT_KERNEL,
	CONTEXT_SOFTIRQ,
	CONTEXT_HARDIRQ,
	CONTEXT_NMI,
	CONTEXT_GUEST_USER,
	CONTEXT_GUEST_KERNEL,
	CONTEXT_GUEST_SOFTIRQ,
	CONTEXT_GUEST_HARDIRQ,
	CONTEXT_GUEST_NMI,
	CONTEXT_COUNT,
};

/* The kernel series marks interrupt contexts with 256 values from here. */
#define CONTEXT_MARKERS 0x8765432112345000ULL
#define CONTEXT_MARKER_COUNT 256

/* The attr flag that asks for them. A file does not keep it. */
#define ATTR_CALLCHAIN_CONTEXTS (1ULL << 63)

static inline bool callchain__is_marker(u64 word)
{
	return word >= PERF_CONTEXT_MAX || word - CONTEXT_MARKERS < CONTEXT_MARKER_COUNT;
}

/* CONTEXT_UNKNOWN for a marker that we do not know. */
enum context context__of_marker(u64 marker);

/* The context of code in that mode which interrupts nothing. */
enum context context__of_cpumode(u32 cpumode);
u32 context__cpumode(enum context context);

bool context__is_interrupt(enum context context);

/* As the marker is called, such as "GUEST_NMI", and the same in brackets. */
const char *context__name(enum context context);
const char *context__label(enum context context);

/* Gives a bit for each name in a list with commas. */
int context__parse_list(const char *text, u32 *set, struct error *err);

#endif /* FAULTLINE_EVENT_CONTEXT_H */
