/* SPDX-License-Identifier: GPL-2.0-only */
/* One record of the perf ABI, and the records other than samples taken apart. */
#ifndef FAULTLINE_EVENT_RECORD_H
#define FAULTLINE_EVENT_RECORD_H

#include "base/cursor.h"
#include "event/build_id.h"
#include "event/event.h"

/* The type that perf writes when it has emptied every ring once. */
#define PERF_RECORD_FINISHED_ROUND 68

/* The types that not every Linux header has: later kernels', and from 64 up, perf's own. */
enum {
	RECORD_AUX_HARDWARE_ID = 21,
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_FIRST_USER_TYPE = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_AUXTRACE_ERROR = 72,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_TYPE_COUNT,
};

/* A view of bytes that the source owns, in the host's byte order and aligned to 8 bytes. */
struct record {
	const struct perf_event_header *header;
	const struct event *event; /* NULL if the record names none */
	u64 offset; /* in the file */
	/*
	 * The same record in a mapping of the file, or NULL. If it is set, the bytes at @header may
	 * lack the contents of a sample's user stack, and sample__decode() finds them here.
	 */
	const u8 *mapped;

	/* From the sample, or from the sample_id at the end of any other record. */
	u64 time; /* 0 if absent */
	u64 id; /* 0 if absent */
	s32 pid, tid, cpu; /* -1 if absent */

	/* Only in a sample that stands for one counter of another's PERF_SAMPLE_READ. */
	const struct event *sampler; /* the event whose layout the bytes have */
	u64 counted; /* since that counter's last sample */
};

/* MMAP and MMAP2. What MMAP lacks is zero, except that prot follows its misc bits. */
struct mmap_record {
	s32 pid, tid;
	u64 start, length, offset;
	u32 major, minor;
	u64 inode, generation;
	struct build_id build_id;
	u32 prot, flags;
	const char *name;
};

struct comm_record {
	s32 pid, tid;
	bool exec;
	const char *name;
};

/* FORK and EXIT. */
struct task_record {
	s32 pid, ppid, tid, ptid;
	u64 time;
};

/* LOST and LOST_SAMPLES. */
struct lost_record {
	u64 id;
	u64 count;
};

/* SWITCH and SWITCH_CPU_WIDE. The thread that comes or goes is the record's own. */
struct switch_record {
	bool out, preempted;
	s32 other_pid, other_tid; /* -1 unless CPU-wide */
};

/* Fills @record for the @header->size bytes at @header. False if they are malformed. */
bool record__identify(struct record *record, const struct perf_event_header *header,
		      const struct events *events);

/* Each takes a record of its type, and gives false if that is malformed. */
bool record__mmap(const struct record *record, struct mmap_record *mmap);
bool record__comm(const struct record *record, struct comm_record *comm);
bool record__task(const struct record *record, struct task_record *task);
bool record__lost(const struct record *record, struct lost_record *lost);
bool record__switch(const struct record *record, struct switch_record *change);

/* The bytes between the header and the sample_id. */
struct cursor record__body(const struct record *record);

/* As perf prints it, without "PERF_RECORD_". NULL for a type that we do not know. */
const char *record__type_name(u32 type);

static inline u32 record__cpumode(const struct record *record)
{
	return record->header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* The host's or a guest's. */
static inline bool cpumode__is_kernel(u32 cpumode)
{
	return cpumode == PERF_RECORD_MISC_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_KERNEL;
}

#endif /* FAULTLINE_EVENT_RECORD_H */
