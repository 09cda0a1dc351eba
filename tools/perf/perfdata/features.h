/* SPDX-License-Identifier: GPL-2.0-only */
/* Feature sections, and the records that stand for them in pipe mode: to and from a recording. */
#ifndef FAULTLINE_PERFDATA_FEATURES_H
#define FAULTLINE_PERFDATA_FEATURES_H

#include "base/notes.h"
#include "base/out.h"
#include "event/record.h"
#include "perfdata/format.h"
#include "perfdata/recording.h"

/* Takes over @bytes from malloc(). They replace an earlier section with that bit. */
void features__keep(struct recording *recording, u32 bit, void *bytes, size_t size);

/* False if the recording had no such section. */
bool features__find(const struct recording *recording, u32 bit, struct cursor *bytes);

/* One moment on the clock of the samples and on the wall clock, from `perf record -k`. */
struct clock_reference {
	u32 clock;
	u64 wall_ns, clock_ns;
};

bool features__clock(const struct recording *recording, struct clock_reference *reference);

/* Takes apart the sections that were kept, once the events are known. */
void features__apply(struct recording *recording, struct notes *notes);

/* Takes in a record of perf's that describes the recording. False if it is malformed. */
bool features__take_record(struct recording *recording, const struct record *record);

/* The old list of names that PERFFILE and early PERFILE2 files have. */
void features__take_event_types(struct recording *recording, struct cursor bytes);

/* What only the writer knows. */
struct written_data {
	u64 first_sample_time, last_sample_time;
	bool in_pipe; /* the facts go as records instead */
	int compression;
	u32 compression_ratio;
	u32 inflated_max; /* the most that one compressed record gives */
	VEC(u64) chunks; /* where the AUXTRACE records are, from the start of the records */
};

/* Adds one section to @out. False, and nothing added, if the recording has nothing for it. */
bool features__write(struct out *out, u32 bit, const struct recording *recording,
		     const struct written_data *data);

void features__write_attr(struct out *out, const struct event *event);
void features__write_binary(struct out *out, const struct recorded_binary *binary);

/* Writes FEATURE_AUXTRACE for the records from @start to @end in the file. Returns false if they have no chunk. */
bool features__write_chunk_index(struct out *out, const struct written_data *data, u64 start,
				 u64 end);

#endif /* FAULTLINE_PERFDATA_FEATURES_H */
