/* SPDX-License-Identifier: GPL-2.0-only */
/* Asks the kernel to mark interrupts and guests in callchains. */
#ifndef FAULTLINE_CAPTURE_OPEN_CONTEXT_MARKERS_H
#define FAULTLINE_CAPTURE_OPEN_CONTEXT_MARKERS_H

#include "base/notes.h"
#include "perfdata/recording.h"

/* False too for a user who may open no event. */
bool context_markers__are_present(void);

/* For every event with a callchain, if the kernel can. The recording says whether it could. */
void context_markers__request(struct recording *recording, struct notes *notes);

#endif /* FAULTLINE_CAPTURE_OPEN_CONTEXT_MARKERS_H */
