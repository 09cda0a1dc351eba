/* SPDX-License-Identifier: GPL-2.0-only */
/* Binary output in the host's byte order, to a buffer in memory: the counterpart of a cursor. */
#ifndef FAULTLINE_EVENT_PUT_H
#define FAULTLINE_EVENT_PUT_H

#include "base/out.h"
#include "event/record.h"

static inline void put__u32(struct out *out, u32 value)
{
	out__bytes(out, &value, sizeof(value));
}

static inline void put__u64(struct out *out, u64 value)
{
	out__bytes(out, &value, sizeof(value));
}

/* A string, its NUL, and more NULs up to a multiple of @step. */
static inline void put__padded(struct out *out, const char *text, size_t step)
{
	size_t length = strlen(text);

	out__bytes(out, text, length);
	out__repeat(out, 0, align_up(length + 1, step) - length);
}

/* Starts a record, and gives what put__end_record() needs. */
static inline size_t put__begin_record(struct out *out, u32 type, u16 misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	out__bytes(out, &header, sizeof(header));
	return out->size - sizeof(header);
}

/* Fills in the size. A record that is too long for that is taken back, and gives false. */
static inline bool put__end_record(struct out *out, size_t start)
{
	u16 size = out->size - start;

	if (out->size - start > RECORD_SIZE_MAX) {
		out->size = start;
		return false;
	}
	memcpy(out->bytes + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
	return true;
}

#endif /* FAULTLINE_EVENT_PUT_H */
