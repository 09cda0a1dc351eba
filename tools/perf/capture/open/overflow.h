/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the PMU that counts but never interrupts, as QEMU's for ppc64 does. */
#ifndef FAULTLINE_CAPTURE_OPEN_OVERFLOW_H
#define FAULTLINE_CAPTURE_OPEN_OVERFLOW_H

#include "event/event.h"

/* True only if a hardware event of this kind opens and counts, and yet gives no sample. */
bool overflow__is_missing(const struct perf_event_attr *kind);

#endif /* FAULTLINE_CAPTURE_OPEN_OVERFLOW_H */
