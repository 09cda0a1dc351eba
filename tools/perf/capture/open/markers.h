/* SPDX-License-Identifier: GPL-2.0-only */
/* The marker events of attach.h, and what they have shown about new threads. */
#ifndef FAULTLINE_CAPTURE_OPEN_MARKERS_H
#define FAULTLINE_CAPTURE_OPEN_MARKERS_H

#include "host/id_list.h"

enum marker_side {
	MARKER_BEFORE,
	MARKER_AFTER
};

enum heritage {
	HERITAGE_NONE, /* or the thread has not run yet */
	HERITAGE_PART,
	HERITAGE_ALL,
};

struct markers *markers__new(const struct id_list *cpus);
void markers__delete(struct markers *markers);

void markers__place(struct markers *markers, s32 tid, enum marker_side side);

/* Takes away a thread's markers, and the copies that others have inherited. */
void markers__remove(struct markers *markers, s32 tid);

/* What @tid has inherited, and from the events of which thread. */
enum heritage markers__heritage(struct markers *markers, s32 tid, s32 *ancestor);

/* False once a marker could not be opened or a record was lost. */
bool markers__are_reliable(const struct markers *markers);

#endif /* FAULTLINE_CAPTURE_OPEN_MARKERS_H */
