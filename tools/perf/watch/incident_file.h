/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * This is the recording of one incident, from its trigger to its line in the log. Once its records are
 * written, a thread of its own copies the binaries and has the file read.
 */
#ifndef FAULTLINE_WATCH_INCIDENT_FILE_H
#define FAULTLINE_WATCH_INCIDENT_FILE_H

#include <pthread.h>

#include "watch/clip.h"
#include "watch/folder.h"
#include "watch/metrics.h"

/* All zeroes is one that is not in use. */
struct incident_file {
	struct clip *clip; /* while records are being added */

	const struct folder *folder;
	struct metrics *metrics;
	char *draft, *reason;
	time_t when;
	struct kept_binaries kept;
	pthread_t thread;
	bool has_thread;
};

/* A failure is logged and counted, and leaves @file->clip NULL. */
void incident_file__begin(struct incident_file *file, struct folder *folder,
			  struct metrics *metrics, struct clip_plan plan, const char *reason);

void incident_file__end(struct incident_file *file, u64 now, const struct open_binaries *binaries);

/* Waits until it has been logged. */
void incident_file__exit(struct incident_file *file);

/* Prints a line of the watch's log. Its arguments stay text. */
__printf(1, 2) void watch_log(const char *format, ...);

#endif /* FAULTLINE_WATCH_INCIDENT_FILE_H */
