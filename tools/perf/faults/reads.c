// SPDX-License-Identifier: GPL-2.0-only
#include "faults/reads.h"

#include <sys/mman.h>

#include "base/numbering.h"
#include "base/units.h"
#include "perfdata/facts.h"

/* Whether a touch was waited for is known only once its case can be judged. */
struct touch_key {
	const struct fault_case *fault_case;
	u64 file;
	struct file_range range;
};

static bool was_write(const struct fault *fault)
{
	enum pattern pattern = fault->fault_case->key.pattern;

	return pattern == PATTERN_FILE_COPY || pattern >= PATTERN_DIRTIED;
}

/*
 * A read of a page that is in memory maps its neighbours too. Any of those may then be used without
 * a fault, so they all count as touched.
 */
static struct file_range range_of(const struct fault *fault, u64 page_size)
{
	bool is_alone = fault->result == PERF_FAULT_RESULT_MAJOR || was_write(fault);
	u64 size = is_alone ? page_size : max_u64(FAULT_AROUND, page_size);
	u64 before = fault->address % size;
	const struct mapped_file *file = &fault->file;
	u64 start = max_u64(excess(fault->mapping_offset, before), file->start);

	/* At the start of a mapping, the kernel shifts the window instead of shortening it. */
	return (struct file_range){ start, min_u64(start + size, file->end) };
}

static void add_touch(struct file_reads *reads, const struct fault *fault, u32 file,
		      struct file_range range)
{
	bool added;
	u64 *time = table__get(&reads->touches,
			       &(struct touch_key){ fault->fault_case, file, range }, &added);

	*time = added ? fault->start : min_u64(*time, fault->start);
}

static void add_fault(struct file_reads *reads, const struct fault *fault)
{
	u64 page_size = cases__page_size(fault->fault_case->owner);
	const struct mapped_file *mapped = &fault->file;
	struct read_file *file;
	u32 number;

	if (numbering__get(&reads->file_numbers, (size_t)fault->mapping_name, mapped->inode,
			   &number))
		vec__push(&reads->files,
			  { fault->mapping_name, mapped->inode, .first_time = U64_MAX });
	file = &reads->files.items[number];
	file->binary = file->binary ?: mapped->binary;
	add_touch(reads, fault, number, range_of(fault, page_size));
}

static bool is_read(const struct fault_case *fault_case)
{
	struct verdict verdict = fault_case__judge(fault_case);

	return verdict.cause == PERF_FAULT_CAUSE_FILE_READ ||
	       verdict.finding == FINDING_COLD_READ || verdict.finding == FINDING_THRASHING;
}

/*
 * Whoever loads a binary also calls read() on it, and the pages that this reads ahead look as if they
 * had been in memory. So all that was touched counts in a binary that had to be read at all.
 */
static void choose_touches(struct file_reads *reads)
{
	const u64 *time;

	table__for_each(&reads->touches, time) {
		const struct touch_key *touch = table__key(&reads->touches, time);
		struct read_file *file = &reads->files.items[touch->file];

		if (is_read(touch->fault_case))
			file->first_time = min_u64(file->first_time, *time);
	}
	table__for_each(&reads->touches, time) {
		const struct touch_key *touch = table__key(&reads->touches, time);
		struct read_file *file = &reads->files.items[touch->file];

		if (file->first_time != U64_MAX && touch->range.start < touch->range.end &&
		    (file->binary ||
		     fault_case__judge(touch->fault_case).finding != FINDING_MAP_CACHED))
			vec__push(&file->ranges, touch->range);
	}
}

static int compare_ranges(const void *a, const void *b)
{
	return compare_u64(((const struct file_range *)a)->start,
			   ((const struct file_range *)b)->start);
}

static void merge_ranges(struct read_file *file)
{
	struct file_range *ranges = file->ranges.items;
	size_t kept = 0;

	vec__sort(&file->ranges, compare_ranges);
	vec__for_each(&file->ranges, range) {
		if (kept && range->start <= ranges[kept - 1].end)
			ranges[kept - 1].end = max_u64(ranges[kept - 1].end, range->end);
		else
			ranges[kept++] = *range;
	}
	file->ranges.count = kept;
}

static int compare_files(const void *left, const void *right)
{
	const struct read_file *a = left, *b = right;

	return compare_u64(!a->ranges.count, !b->ranges.count) ?:
		       compare_u64(a->first_time, b->first_time);
}

int file_reads__collect(struct file_reads *reads, struct aggregator *aggregator, struct error *err)
{
	struct observation observation;
	int step;

	*reads = (struct file_reads){};
	numbering__init(&reads->file_numbers);
	table__init(&reads->touches, sizeof(struct touch_key), sizeof(u64));
	while ((step = aggregator__next(aggregator, &observation, err)) > 0) {
		if (step == STREAM_OBSERVATION && observation.fault->region->kind == REGION_FILE &&
		    observation.fault->mapping_name)
			add_fault(reads, observation.fault);
	}
	choose_touches(reads);
	vec__sort(&reads->files, compare_files);
	while (reads->files.count && !vec__last(&reads->files)->ranges.count)
		reads->files.count--;
	vec__for_each(&reads->files, file) {
		merge_ranges(file);
		reads->ranges += file->ranges.count;
		vec__for_each(&file->ranges, range)
			reads->bytes += range->end - range->start;
	}
	return step;
}

void file_reads__exit(struct file_reads *reads)
{
	vec__for_each(&reads->files, file)
		vec__exit(&file->ranges);
	vec__exit(&reads->files);
	table__exit(&reads->file_numbers);
	table__exit(&reads->touches);
}

void file_reads__print(struct out *out, const struct file_reads *reads)
{
	vec__for_each(&reads->files, file) {
		vec__for_each(&file->ranges, range) {
			out__format(out, "%llu %llu ", range->start, range->end - range->start);
			out__text(out, file->path);
			out__char(out, '\n');
		}
	}
}

void file_reads__note(const struct file_reads *reads, const struct aggregator *aggregator,
		      const struct fault_meter *meter, struct notes *notes)
{
	struct fault_coverage coverage = fault_meter__coverage(meter);
	u64 major, bytes;

	aggregator->stream->note_losses(aggregator->stream, notes, false);
	if (!reads->files.count)
		notes__add(
			notes,
			"no fault in this recording waited for a file. Record a run whose files are not in memory.");
	else if (coverage.threshold_ns)
		notes__add(
			notes,
			"the recording lacks its quick faults, so the pages that were read ahead for those are left out. Record without --duration.");
	/* Only a command's own usage says what it read, as against what the machine did. */
	else if (!aggregator->filter_text && !coverage.lost &&
		 recording__fact(coverage.recording, FACT_USAGE_MAJOR, &major) &&
		 recording__fact(coverage.recording, FACT_READ_BYTES, &bytes) &&
		 bytes > reads->bytes)
		notes__add(
			notes,
			"the run read %s from storage, and its faults used %s. The other %s was read ahead and never used, or was for read().",
			units__size(bytes).text, units__size(reads->bytes).text,
			units__size(bytes - reads->bytes).text);
}
