// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/trace_metadata.h"

#include "event/put.h"

static void take_conversion(struct time_conversion *time, struct cursor body)
{
	time->shift = cursor__u64(&body);
	time->multiplier = cursor__u64(&body);
	time->zero = cursor__u64(&body);
	time->cycles = cursor__u64(&body);
	time->mask = cursor__u64(&body);
	cursor__u8(&body);
	/* The last byte says whether the counter is short. An old record ends before all of that. */
	if (!cursor__u8(&body))
		time->cycles = time->mask = 0;
}

void trace_metadata__take(struct trace_metadata *metadata, const struct record *record,
			  bool swapped)
{
	struct cursor body = record__body(record);

	body.swapped = swapped;
	if (record->header->type == RECORD_TIME_CONV) {
		if (metadata->format != TRACE_INTEL_PT)
			take_conversion(&metadata->time, body);
		return;
	}
	if (metadata->format)
		return;
	metadata->format = cursor__u32(&body);
	cursor__u32(&body);
	while (body.left >= sizeof(u64))
		vec__push(&metadata->words, cursor__u64(&body));
	if (metadata->format == TRACE_INTEL_PT &&
	    trace_metadata__word(metadata, INFO_HAS_TIME_ZERO))
		metadata->time = (struct time_conversion){
			.shift = metadata->words.items[INFO_TIME_SHIFT],
			.multiplier = metadata->words.items[INFO_TIME_MULTIPLIER],
			.zero = metadata->words.items[INFO_TIME_ZERO]
		};
}

static void put_conversion(struct out *out, const struct time_conversion *time)
{
	const u8 has[sizeof(u64)] = { true, time->mask != 0 };
	size_t start = put__begin_record(out, RECORD_TIME_CONV, 0);

	out__bytes(out, time, sizeof(*time));
	out__bytes(out, has, sizeof(has));
	put__end_record(out, start);
}

void trace_metadata__put(struct out *out, const struct trace_metadata *metadata)
{
	const struct time_conversion *time = &metadata->time;
	const u64 of_time[] = { [INFO_TIME_SHIFT] = time->shift,
				[INFO_TIME_MULTIPLIER] = time->multiplier,
				[INFO_TIME_ZERO] = time->zero,
				[INFO_HAS_TIME_ZERO] = !!time->multiplier };
	size_t start;

	if (time->multiplier && metadata->format != TRACE_BTS)
		put_conversion(out, time);
	start = put__begin_record(out, RECORD_AUXTRACE_INFO, 0);
	put__u32(out, metadata->format);
	put__u32(out, 0);
	for (size_t i = 0; i < metadata->words.count; i++) {
		bool is_of_time =
			metadata->format == TRACE_INTEL_PT && i && i < ARRAY_SIZE(of_time);

		put__u64(out, is_of_time ? of_time[i] : metadata->words.items[i]);
	}
	put__end_record(out, start);
}

u64 time_conversion__to_ns(const struct time_conversion *time, u64 cycles)
{
	if (time->mask)
		cycles = time->cycles + ((cycles - time->cycles) & time->mask);
	return time->zero + (u64)((__uint128_t)cycles * time->multiplier >> time->shift % 64);
}
