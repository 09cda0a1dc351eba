/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel reports a loss only once it can write again, so the records of other CPUs run ahead of
 * that report. A blind spell brackets the time in which a CPU's samples may have been lost. Each
 * end of it is a LOST record with a count of 0, which the kernel never writes.
 */
#ifndef FAULTLINE_PERFDATA_BLIND_SPELL_H
#define FAULTLINE_PERFDATA_BLIND_SPELL_H

#include <linux/perf_event.h>

/* In the header's misc, on the record that opens the spell. */
#define BLIND_SPELL_BEGINS (1U << 13)

/* The number of spells that are open after one more end of a spell. */
static inline __u32 blind_spell__count(__u32 open, const struct perf_event_header *header)
{
	return header->misc & BLIND_SPELL_BEGINS ? open + 1 : open - !!open;
}

#endif /* FAULTLINE_PERFDATA_BLIND_SPELL_H */
