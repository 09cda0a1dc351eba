/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The folder of a watch's recordings, and of the binaries that they need. A recording gets its name only
 * once it is whole. The oldest files go when the folder would grow past its limit.
 */
#ifndef FAULTLINE_WATCH_FOLDER_H
#define FAULTLINE_WATCH_FOLDER_H

#include <time.h>

#include "watch/open_binaries.h"

struct folder {
	const char *path;
	u64 most_bytes;
	int fd, binaries_fd;
	u64 drafts; /* how many have been begun */
};

/* Makes the folder if need be, and locks it against other watches. It needs folder__close() anyway. */
int folder__open(struct folder *folder, struct error *err);
void folder__close(struct folder *folder);

/* Returns the path to write the next recording to, to be freed. */
char *folder__new_draft(struct folder *folder);

/* Deletes the oldest files until all that are left, drafts included, leave room for @bytes. */
bool folder__make_room(const struct folder *folder, u64 bytes);

/*
 * Copies the binaries and gives the draft its name, which says when the incident was. The result is
 * that name, to be freed. @missing is set to the number of binaries that could not be kept.
 */
char *folder__publish(const struct folder *folder, const char *draft, time_t when,
		      const struct kept_binaries *kept, size_t *missing, struct error *err);

#endif /* FAULTLINE_WATCH_FOLDER_H */
