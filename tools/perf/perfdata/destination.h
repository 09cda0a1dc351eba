/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a recording goes: a file that takes the place of an older one, or a stream. */
#ifndef FAULTLINE_PERFDATA_DESTINATION_H
#define FAULTLINE_PERFDATA_DESTINATION_H

#include "base/error.h"

struct destination {
	char *name; /* for messages */
	char *path; /* of the file, with symbolic links followed; NULL for a stream */
	char *draft; /* the name that the file has until it is published */
	int fd;
};

/* Opens a stream, or checks that a file can be made. Call destination__exit() after a failure too. */
int destination__init(struct destination *destination, const char *path, struct error *err);

/* Removes a file that was never published. */
void destination__exit(struct destination *destination);

/* Makes the file under a name of its own, and later gives it the one that was asked for. */
int destination__create(struct destination *destination, struct error *err);
int destination__publish(struct destination *destination, struct error *err);

/* A stream ignores @offset. A closed pipe or a size limit gives an error, and no signal. */
int destination__write(const struct destination *destination, u64 offset, const void *bytes,
		       size_t size, struct error *err);

#endif /* FAULTLINE_PERFDATA_DESTINATION_H */
