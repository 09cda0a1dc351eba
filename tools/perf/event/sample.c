// SPDX-License-Identifier: GPL-2.0-only
#include "event/sample.h"

#define RARE_FIELDS                                                                 \
	(PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION | \
	 PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |       \
	 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)

static inline u64 word_if(struct cursor *cursor, u64 present)
{
	return present ? cursor__u64(cursor) : 0;
}

static void decode_read(struct sample *sample, struct cursor *cursor, u64 format)
{
	struct cursor ahead = *cursor;
	u64 counters = format & PERF_FORMAT_GROUP ? cursor__u64(&ahead) : 1;

	sample->read_words =
		read_format__head_words(format) +
		min_u64(counters, RECORD_SIZE_MAX) * read_format__counter_words(format);
	sample->read = cursor__take_array(cursor, sample->read_words, sizeof(u64));
}

bool sample__counter(const struct sample *sample, u64 read_format, u64 index,
		     struct sample_counter *counter)
{
	struct cursor cursor = cursor__over(sample->read, sample->read_words * sizeof(u64));

	cursor__take_array(&cursor, read_format__head_words(read_format), sizeof(u64));
	cursor__take_array(&cursor, index, read_format__counter_words(read_format) * sizeof(u64));
	counter->value = cursor__u64(&cursor);
	if (!(read_format & PERF_FORMAT_GROUP))
		cursor__take_array(&cursor, __builtin_popcountll(read_format & READ_FORMAT_TIMES),
				   sizeof(u64));
	counter->id = word_if(&cursor, read_format & PERF_FORMAT_ID);
	return !cursor.overrun;
}

static void decode_raw(struct sample *sample, struct cursor *cursor, u64 type)
{
	sample->raw_size = cursor__u32(cursor);
	sample->raw = cursor__take(cursor, sample->raw_size);

	/* The kernel pads it, and the arrays that may follow rely on that. */
	if (sample->raw_size % sizeof(u64) != sizeof(u32) &&
	    type & (PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
		    PERF_SAMPLE_REGS_INTR))
		cursor__fail(cursor);
}

static void decode_branches(struct sample *sample, struct cursor *cursor, u64 branch_type)
{
	sample->branch_count = cursor__u64(cursor);
	word_if(cursor, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	sample->branches =
		cursor__take_array(cursor, sample->branch_count, sizeof(*sample->branches));
	if (branch_type & BRANCH_COUNTERS)
		cursor__take_array(cursor, sample->branch_count, sizeof(u64));
}

static void decode_registers(struct sample_registers *registers, struct cursor *cursor, u64 mask)
{
	registers->abi = cursor__u64(cursor);
	if (!registers->abi)
		return;
	registers->mask = mask;
	registers->values = cursor__take_array(cursor, __builtin_popcountll(mask), sizeof(u64));
}

static void decode_stack(struct sample *sample, struct cursor *cursor, const struct record *record)
{
	u64 room = cursor__u64(cursor);

	if (!room)
		return;
	sample->user_stack = cursor__take(cursor, room);
	sample->user_stack_size = cursor__u64(cursor);
	if (sample->user_stack_size > room || room % sizeof(u64))
		cursor__fail(cursor);
	if (record->mapped && !cursor->overrun)
		sample->user_stack =
			record->mapped + (sample->user_stack - (const u8 *)record->header);
}

static void decode_rare_fields(struct sample *sample, struct cursor *cursor,
			       const struct perf_event_attr *attr)
{
	u64 type = attr->sample_type;

	sample->weight = word_if(cursor, type & PERF_SAMPLE_WEIGHT_TYPE);
	if (type & PERF_SAMPLE_WEIGHT_STRUCT) {
		sample->weight_rest = sample->weight >> 32;
		sample->weight &= U32_MAX;
	}
	sample->data_source = word_if(cursor, type & PERF_SAMPLE_DATA_SRC);
	sample->transaction = word_if(cursor, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		decode_registers(&sample->interrupt_registers, cursor, attr->sample_regs_intr);
	sample->physical_address = word_if(cursor, type & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = word_if(cursor, type & PERF_SAMPLE_CGROUP);
	sample->data_page_size = word_if(cursor, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = word_if(cursor, type & PERF_SAMPLE_CODE_PAGE_SIZE);
}

static inline bool decode(struct sample *sample, const struct record *record, bool swapped)
{
	static const struct sample empty;
	const struct event *event = record->sampler ?: record->event;
	struct cursor cursor =
		cursor__over(record->header + 1, record->header->size - sizeof(*record->header));
	u64 type;

	*sample = empty;
	cursor.swapped = swapped;
	if (!event)
		return false;
	type = event->attr.sample_type;
	word_if(&cursor, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(&cursor, type & PERF_SAMPLE_IP);
	word_if(&cursor, type & PERF_SAMPLE_TID);
	word_if(&cursor, type & PERF_SAMPLE_TIME);
	sample->address = word_if(&cursor, type & PERF_SAMPLE_ADDR);
	word_if(&cursor, type & PERF_SAMPLE_ID);
	sample->stream_id = word_if(&cursor, type & PERF_SAMPLE_STREAM_ID);
	word_if(&cursor, type & PERF_SAMPLE_CPU);
	sample->period =
		type & PERF_SAMPLE_PERIOD ? cursor__u64(&cursor) : event->attr.sample_period;
	if (record->sampler)
		sample->period = record->counted;

	if (type & PERF_SAMPLE_READ)
		decode_read(sample, &cursor, event->attr.read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		sample->callchain_length = cursor__u64(&cursor);
		sample->callchain =
			cursor__take_array(&cursor, sample->callchain_length, sizeof(u64));
	}
	if (type & PERF_SAMPLE_RAW)
		decode_raw(sample, &cursor, type);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		decode_branches(sample, &cursor, event->attr.branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		decode_registers(&sample->user_registers, &cursor, event->attr.sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		decode_stack(sample, &cursor, record);
	if (type & RARE_FIELDS)
		decode_rare_fields(sample, &cursor, &event->attr);
	return !cursor.overrun;
}

bool sample__decode(struct sample *sample, const struct record *record)
{
	return decode(sample, record, false);
}

bool sample__decode_swapped(struct sample *sample, const struct record *record)
{
	return decode(sample, record, true);
}
