/* SPDX-License-Identifier: GPL-2.0-only */
/* What to give up, and in which order, when the kernel or a PMU refuses an event. */
#ifndef FAULTLINE_CAPTURE_OPEN_FALLBACKS_H
#define FAULTLINE_CAPTURE_OPEN_FALLBACKS_H

#include "request/request.h"

/*
 * Opens an event's first descriptor as descriptor__open() does, but settles for less where it must.
 * The attr is left as it was opened.
 */
int fallbacks__open(struct event_request *request, s32 tid, s32 cpu, int group);

#endif /* FAULTLINE_CAPTURE_OPEN_FALLBACKS_H */
