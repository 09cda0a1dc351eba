/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stands between standard output and the terminal. It takes the line of progress away before the
 * first output, and starts a pager when the output outgrows the screen.
 */
#ifndef FAULTLINE_TERM_PAGER_H
#define FAULTLINE_TERM_PAGER_H

#include <sys/types.h>

#include "base/notes.h"
#include "base/out.h"

struct pager {
	bool off; /* may be set until the first output */

	struct out_watcher watcher;
	struct out *out;
	struct notes *notes;
	u64 rows, column; /* how far the output has reached on the screen */

	const char *command;
	pid_t pid; /* 0 unless it has been started */
	FILE *notes_stream; /* the real stream, while the notes are held back */
	char *held_notes;
	size_t held_size;
};

/* @pager must not move. */
void pager__init(struct pager *pager, struct out *out, struct notes *notes);
/* Call this after the last flush. It waits for the user to leave the pager. */
int pager__finish(struct pager *pager, struct error *err);

#endif /* FAULTLINE_TERM_PAGER_H */
