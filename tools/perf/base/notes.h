/* SPDX-License-Identifier: GPL-2.0-only */
/* Things that the user should know and that do not stop the command. Each is said once. */
#ifndef FAULTLINE_BASE_NOTES_H
#define FAULTLINE_BASE_NOTES_H

#include <pthread.h>
#include <stdio.h>

#include "base/names.h"

struct notes {
	FILE *stream; /* NULL to say nothing */
	bool quiet; /* say only what is damaged */
	bool damaged; /* the command must end with STATUS_DAMAGED */
	struct names said;
	pthread_mutex_t lock;
};

void notes__init(struct notes *notes, FILE *stream);
void notes__exit(struct notes *notes);

/* Both may be called from any thread. */
__printf(2, 3) void notes__add(struct notes *notes, const char *format, ...);
__printf(2, 3) void notes__damage(struct notes *notes, const char *format, ...);

/* Writes "faultline: MESSAGE" with no control character but line ends. */
void notes__print(FILE *stream, const char *message);

#endif /* FAULTLINE_BASE_NOTES_H */
