// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/swap.h"

#include "event/sample.h"

/* The sizes of the integers that a structure starts with. A '*' repeats the last to the end. */
static const char attr_fields[] = "44888811111111448888448422448*";
static const char *const record_fields[] = {
	[PERF_RECORD_MMAP] = "44888",
	[PERF_RECORD_LOST] = "88",
	[PERF_RECORD_COMM] = "44",
	[PERF_RECORD_EXIT] = "44448",
	[PERF_RECORD_THROTTLE] = "888",
	[PERF_RECORD_UNTHROTTLE] = "888",
	[PERF_RECORD_FORK] = "44448",
	[PERF_RECORD_READ] = "448*",
	[PERF_RECORD_MMAP2] = "44888448844",
	[PERF_RECORD_AUX] = "888",
	[PERF_RECORD_ITRACE_START] = "44",
	[PERF_RECORD_LOST_SAMPLES] = "8",
	[PERF_RECORD_SWITCH_CPU_WIDE] = "44",
	[PERF_RECORD_NAMESPACES] = "448*",
	[PERF_RECORD_KSYMBOL] = "8422",
	[PERF_RECORD_BPF_EVENT] = "224",
	[PERF_RECORD_CGROUP] = "8",
	[PERF_RECORD_TEXT_POKE] = "822",
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = "8",
	[RECORD_CALLCHAIN_DEFERRED] = "8*",
};
static const char mmap_with_build_id_fields[] = "4488811111111111111111111111144";

/* @cursor is over bytes that may be written. */
static void swap_fields(struct cursor cursor, const char *sizes)
{
	while (*sizes) {
		size_t size = *sizes - '0';
		u8 *bytes = (u8 *)cursor__take(&cursor, size);

		if (!bytes)
			return;
		for (size_t low = 0, high = size - 1; low < high; low++, high--) {
			u8 byte = bytes[low];

			bytes[low] = bytes[high];
			bytes[high] = byte;
		}
		if (sizes[1] != '*')
			sizes++;
	}
}

static u8 reverse_bits(u8 byte)
{
	u8 reversed = 0;

	for (int bit = 0; bit < 8; bit++)
		reversed = reversed << 1 | (byte >> bit & 1);
	return reversed;
}

void attr__read(struct perf_event_attr *attr, struct cursor bytes)
{
	u8 *flags = (u8 *)attr + ATTR_FLAGS_OFFSET;

	*attr = (struct perf_event_attr){};
	cursor__copy(&bytes, attr, min_u64(bytes.left, sizeof(*attr)));
	if (!bytes.swapped)
		return;
	swap_fields(cursor__over(attr, sizeof(*attr)), attr_fields);

	/* Bit fields fill each byte from the other end, which also turns round the one wide field. */
	for (size_t i = 0; i < sizeof(u64); i++)
		flags[i] = reverse_bits(flags[i]);
	attr->precise_ip = reverse_bits(attr->precise_ip) >> 6;
}

/* A big-endian machine lays out the bit fields of a branch from the top of the word down. */
static u64 mirror_branch_flags(u64 flags)
{
	static const u8 widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3 };
	u64 mirrored = 0;

	for (size_t i = 0, used = 0; i < ARRAY_SIZE(widths); used += widths[i++])
		mirrored |= (flags << used >> (64 - widths[i])) << used;
	return mirrored;
}

static struct cursor bytes_from(const struct perf_event_header *header, size_t offset)
{
	struct cursor cursor = cursor__over(header, header->size);

	cursor__take(&cursor, offset);
	return cursor;
}

/* Puts right a word of two u32s that was swapped as one u64. */
static void swap_as_pair(struct cursor word)
{
	swap_fields(word, "8");
	swap_fields(word, "44");
}

static void swap_sample(struct perf_event_header *header, const struct event *event)
{
	const struct record record = { .header = header, .event = event };
	struct cursor words = record__body(&record);
	struct sample sample;

	if (!sample__decode_swapped(&sample, &record))
		sample = (struct sample){};
	if (sample.raw) {
		swap_fields(cursor__split(&words, sample.raw - sizeof(u32) - words.at), "8*");
		swap_fields(cursor__split(&words, sizeof(u32) + sample.raw_size), "4");
	}
	swap_fields(words, "8*");
	if (event->in_sample.tid)
		swap_as_pair(bytes_from(header, event->in_sample.tid));
	if (event->in_sample.cpu)
		swap_as_pair(bytes_from(header, event->in_sample.cpu));
	for (u64 i = 0; i < sample.branch_count; i++)
		((struct sample_branch *)sample.branches)[i].flags =
			mirror_branch_flags(sample.branches[i].flags);
}

static void swap_other(struct perf_event_header *header, const struct event *event)
{
	const struct record record = { .header = header, .event = event };
	const struct stamp_layout *trailer = &event->in_trailer;
	const char *fields =
		header->type < ARRAY_SIZE(record_fields) ? record_fields[header->type] : NULL;
	struct cursor body;

	if (header->size < trailer->size)
		return;
	body = record__body(&record);
	if (header->type == PERF_RECORD_MMAP2 && header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		fields = mmap_with_build_id_fields;
	swap_fields(body, fields ?: "");
	swap_fields(bytes_from(header, sizeof(*header) + body.left), "8*");
	if (trailer->tid)
		swap_as_pair(bytes_from(header, header->size - trailer->tid));
	if (trailer->cpu)
		swap_as_pair(bytes_from(header, header->size - trailer->cpu));
}

static const struct event *owner_of(const struct perf_event_header *header,
				    const struct events *events)
{
	const struct event *first = events->list.items[0];
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	u8 place = is_sample ? first->in_sample.id : first->in_trailer.id;
	struct cursor id = bytes_from(header, is_sample ? place : header->size - place);

	id.swapped = true;
	return (place ? events__by_id(events, cursor__u64(&id)) : NULL) ?: first;
}

void record__swap(struct perf_event_header *header, const struct events *events)
{
	swap_fields(cursor__over(header, sizeof(*header)), "422");
	if (header->type >= RECORD_FIRST_USER_TYPE || !events->list.count)
		return;
	if (header->type == PERF_RECORD_SAMPLE)
		swap_sample(header, owner_of(header, events));
	else
		swap_other(header, owner_of(header, events));
}
