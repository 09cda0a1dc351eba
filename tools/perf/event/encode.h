/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Builds records: those that the recorder makes up for what existed before it came, and the input
 * of tests. Each function adds one record to @out, laid out for @stamp->event and carrying the
 * time, id, pid, tid and cpu of @stamp.
 */
#ifndef FAULTLINE_EVENT_ENCODE_H
#define FAULTLINE_EVENT_ENCODE_H

#include "base/out.h"
#include "event/sample.h"

/* MMAP2; with the build ID if it has one. @misc is the cpumode, and MMAP_DATA follows prot. */
void encode__mmap(struct out *out, const struct record *stamp, u16 misc,
		  const struct mmap_record *mmap);
void encode__comm(struct out *out, const struct record *stamp, const struct comm_record *comm);
void encode__cgroup(struct out *out, const struct record *stamp, u64 id, const char *path);

/* @type is PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void encode__task(struct out *out, const struct record *stamp, u32 type, u16 misc,
		  const struct task_record *task);

/* @type is PERF_RECORD_LOST or PERF_RECORD_LOST_SAMPLES. */
void encode__lost(struct out *out, const struct record *stamp, u32 type,
		  const struct lost_record *lost);
void encode__switch(struct out *out, const struct record *stamp,
		    const struct switch_record *change);
void encode__sample(struct out *out, const struct record *stamp, u16 misc,
		    const struct sample *sample);

#endif /* FAULTLINE_EVENT_ENCODE_H */
