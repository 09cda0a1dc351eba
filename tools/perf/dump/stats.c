// SPDX-License-Identifier: GPL-2.0-only
#include "dump/stats.h"

/* Types that we do not know count as type 0, which Linux does not use. */
struct type_counts {
	u64 of[RECORD_TYPE_COUNT];
};

static void print_count(struct out *out, const char *name, u64 count, u64 total)
{
	out__format(out, "%16s events: %10llu", name, count);
	if (total)
		out__format(out, "  (%4.1f%%)", 100.0 * count / total);
	out__char(out, '\n');
}

static void print_counts(struct out *out, const struct type_counts *counts, u64 total)
{
	for (u32 type = 0; type < RECORD_TYPE_COUNT; type++) {
		if (counts->of[type])
			print_count(out, record__type_name(type) ?: "UNKNOWN", counts->of[type],
				    total);
	}
}

/* An event's LOST_SAMPLES line counts samples, not records. */
static void count_for_event(struct type_counts *counts, const struct record *record)
{
	struct lost_record lost;

	if (record->header->type == PERF_RECORD_SAMPLE)
		counts->of[PERF_RECORD_SAMPLE]++;
	else if (record->header->type == PERF_RECORD_LOST_SAMPLES && record__lost(record, &lost))
		counts->of[PERF_RECORD_LOST_SAMPLES] += lost.count;
}

int stats__print_after(struct out *out, struct source *source,
		       void (*each)(struct out *, const struct recording *, const struct record *),
		       struct error *err)
{
	const struct events *events = &source->recording->events;
	struct type_counts *by_event __autofree = xcalloc(events->list.count, sizeof(*by_event));
	struct type_counts all = {};
	struct record record;
	u64 total = 0;
	int got;

	source->verbatim = true;
	source->unsorted |= !each;
	while ((got = source->next(source, &record, err)) > 0 && !out->failure) {
		if (each)
			each(out, source->recording, &record);
		all.of[record__type_name(record.header->type) ? record.header->type : 0]++;
		total++;
		if (record.event)
			count_for_event(&by_event[record.event->index], &record);
	}
	if (got < 0)
		return -1;

	out__string(out, "\nAggregated stats:\n");
	print_count(out, "TOTAL", total, 0);
	print_counts(out, &all, total);
	vec__for_each(&events->list, event) {
		const struct type_counts *counts = &by_event[(*event)->index];

		if (!counts->of[PERF_RECORD_SAMPLE] && !counts->of[PERF_RECORD_LOST_SAMPLES])
			continue;
		out__text(out, (*event)->name);
		out__string(out, " stats:\n");
		print_counts(out, counts, 0);
	}
	return 0;
}

int stats__print(struct out *out, struct source *source, struct error *err)
{
	return stats__print_after(out, source, NULL, err);
}
