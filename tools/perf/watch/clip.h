/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A clip is a part of a watch's run, written as an ordinary recording. It opens with a description of
 * the machine, and has the facts of its own stretch of time.
 */
#ifndef FAULTLINE_WATCH_CLIP_H
#define FAULTLINE_WATCH_CLIP_H

#include "watch/history.h"
#include "watch/open_binaries.h"

struct clip;

struct clip_plan {
	const char *path;
	const struct recording *recording; /* of the watch */
	struct history *history;
	/* If not NULL, the clip starts @now with this machine, and leaves out the history's records. */
	const struct machine *present;
	u64 now;
	u64 most_bytes; /* it drops the records that would make it larger */
	struct notes *notes;
};

struct clip *clip__new(const struct clip_plan *plan, struct error *err);
void clip__delete(struct clip *clip);

void clip__add(struct clip *clip, const struct record *record);

u64 clip__start(const struct clip *clip);

/* Returns true if it takes no more records, because of its size or of an error. */
bool clip__is_full(const struct clip *clip);

/* Completes the file, and lists the binaries that belong with it. */
int clip__finish(struct clip *clip, u64 now, const struct open_binaries *binaries,
		 struct kept_binaries *kept, struct error *err);

#endif /* FAULTLINE_WATCH_CLIP_H */
