/* SPDX-License-Identifier: GPL-2.0-only */
/* Records in time order, from a file, a pipe or the running kernel. */
#ifndef FAULTLINE_PERFDATA_SOURCE_H
#define FAULTLINE_PERFDATA_SOURCE_H

#include "event/record.h"
#include "perfdata/recording.h"

struct source {
	/* Its events are known from the start. Facts may come only with the end. */
	struct recording *recording;
	bool live; /* the processes may still be running on this machine */

	/* For a file, these may be set before the first record. */
	bool verbatim; /* merge no callchain, and take no group read apart */
	bool unsorted; /* keep the order in which the records are stored */

	/*
	 * Gives 1 and a record that holds until the next call, 0 at the end, or -1. A live source
	 * gives a FINISHED_ROUND before it waits, which is the time to flush what was printed.
	 */
	int (*next)(struct source *source, struct record *record, struct error *err);
	void (*close)(struct source *source);

	/* A file sets this. Before the first record, it fills in the index of the trace, if there is one. */
	void (*index_trace)(struct source *source);

	/* A live source sets these. Both may be called after a FINISHED_ROUND, and at the end. */
	void (*update_facts)(struct source *source);
	void (*sweep)(struct source *source); /* forgets the threads and binaries that are gone */

	/*
	 * A source that has to follow the processes itself offers them here, so that its reader need
	 * not. Each record has then been applied to @machine, and concerns @thread.
	 */
	struct machine *machine;
	const struct thread *thread;
};

/* For __cleanup(). */
static inline void source__close(struct source **source)
{
	if (*source)
		(*source)->close(*source);
	*source = NULL;
}

#endif /* FAULTLINE_PERFDATA_SOURCE_H */
