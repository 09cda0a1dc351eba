/* SPDX-License-Identifier: GPL-2.0-only */
/* The two ways to lay out a recording, file mode and pipe mode, as the writer sees them. */
#ifndef FAULTLINE_PERFDATA_SINK_H
#define FAULTLINE_PERFDATA_SINK_H

#include "perfdata/destination.h"
#include "perfdata/features.h"

struct sink {
	struct destination *destination;
	const struct recording *recording;
	const struct written_data *data;

	/* Writes what comes before the records. */
	int (*start)(struct sink *sink, struct error *err);

	/* Takes records after which a reader could stop. */
	int (*add)(struct sink *sink, const void *records, size_t size, struct error *err);

	/* Makes all that was added readable, along with what @recording says by now. */
	int (*commit)(struct sink *sink, struct error *err);
	void (*close)(struct sink *sink);
};

/* The caller fills in the first three members. */
struct sink *file_sink__new(void);
struct sink *pipe_sink__new(void);

#endif /* FAULTLINE_PERFDATA_SINK_H */
