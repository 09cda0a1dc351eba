// SPDX-License-Identifier: GPL-2.0-only
#include "faults/reads.h"

#include "base/numbering.h"
#include "base/units.h"
#include "perfdata/facts.h"

/* Whether a touch was waited for is known only once its case can be judged. */
struct touch_key {
	const struct fault_case *fault_case;
	u64 file;
	struct file_range window;
	u64 page; /* the offset of the one that faulted */
	u64 mapping_end;
	u32 is_major;
	u32 is_at_start; /* of its page */
};

/* A file is read page by page if more than one major fault in so many is in the window of another. */
#define REPEATED_PART 8

/* A folio that reaches beyond a window has one of these sizes. */
#define SMALLEST_LARGE_FOLIO (2 * FAULT_AROUND)
#define LARGEST_FOLIO (2 * MIB)

/* Most faults in a binary are at random. One that goes through a table enters a page within this many bytes. */
#define START_OF_PAGE 64

static bool was_write(const struct fault *fault)
{
	enum pattern pattern = fault->fault_case->key.pattern;

	return pattern == PATTERN_FILE_COPY || pattern >= PATTERN_DIRTIED;
}

/*
 * A read also maps the neighbours of its page that are in memory. Any of those may then be used without
 * a fault, so they all count as touched.
 */
static struct file_range window_of(const struct fault *fault, u64 page_size)
{
	u64 size = was_write(fault) ? page_size : max_u64(FAULT_AROUND, page_size);
	u64 start =
		max_u64(excess(fault->mapping_offset, fault->address % size), fault->file.start);

	/* At the start of a mapping, the kernel shifts the window instead of shortening it. */
	return (struct file_range){ start, min_u64(start + size, fault->file.end) };
}

static void add_fault(struct file_reads *reads, const struct fault *fault)
{
	struct touch_key touch = { fault->fault_case, .mapping_end = fault->file.end,
				   .is_major = fault->result == PERF_FAULT_RESULT_MAJOR };
	struct read_file *file;
	u32 number;
	bool added;
	u64 *time;

	if (numbering__get(&reads->file_numbers, (size_t)fault->mapping_name, fault->file.inode,
			   &number))
		vec__push(&reads->files, { fault->mapping_name, fault->file.inode,
					   .first_repeat = U64_MAX, .first_time = U64_MAX });
	file = &reads->files.items[number];
	file->binary = file->binary ?: fault->file.binary;
	reads->page_size = cases__page_size(fault->fault_case->owner);
	touch.file = number;
	touch.is_at_start = fault->address % reads->page_size < START_OF_PAGE;
	touch.window = window_of(fault, reads->page_size);
	touch.page = fault->mapping_offset - fault->mapping_offset % reads->page_size;
	time = table__get(&reads->touches, &touch, &added);
	*time = added ? fault->start : min_u64(*time, fault->start);
}

/* Only first reads count, since under thrashing any window has many major faults. */
static void count_major_faults(struct file_reads *reads)
{
	struct table first_times __cleanup(table__exit);
	const u64 *time;

	table__init(&first_times, sizeof(struct pair), sizeof(u64));
	table__for_each(&reads->touches, time) {
		const struct touch_key *touch = table__key(&reads->touches, time);
		struct read_file *file = &reads->files.items[touch->file];
		bool added;
		u64 *first;

		if (!touch->is_major || touch->fault_case->key.pattern == PATTERN_REREAD)
			continue;
		file->major++;
		first = table__get(&first_times, &(struct pair){ touch->file, touch->window.start },
				   &added);
		if (added) {
			file->window_bytes += excess(touch->window.end, touch->window.start);
			*first = *time;
			continue;
		}
		file->repeated++;
		file->first_repeat = min_u64(file->first_repeat, max_u64(*first, *time));
		*first = min_u64(*first, *time);
	}
}

/*
 * A major fault reads its neighbours too, except under MADV_RANDOM and once the kernel has found that
 * to be of no use. Neither leaves a record. It shows in how little was read, or in neighbours that have
 * major faults of their own. A binary gets its neighbours anyway, since its next run will differ a little.
 */
static bool was_read_alone(const struct read_file *file, u64 time,
			   const struct recording *recording)
{
	u64 bytes;

	if (file->binary)
		return false;
	if (recording__fact(recording, FACT_READ_BYTES, &bytes) && bytes &&
	    bytes < file->window_bytes / 2)
		return true;
	return file->repeated > file->major / REPEATED_PART && time >= file->first_repeat;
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
static void choose_touches(struct file_reads *reads, const struct recording *recording)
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

		if (file->first_time == U64_MAX || touch->window.start >= touch->window.end ||
		    (!file->binary &&
		     fault_case__judge(touch->fault_case).finding == FINDING_MAP_CACHED))
			continue;
		if (touch->is_major && was_read_alone(file, *time, recording))
			vec__push(&file->used,
				  { .range = { touch->page, touch->page + reads->page_size } });
		else if (file->binary && !touch->is_at_start)
			vec__push(&file->used, { .range = touch->window });
		else
			vec__push(&file->used, { touch->window, touch->page, touch->mapping_end });
	}
}

static int compare_uses(const void *left, const void *right)
{
	const struct file_use *a = left, *b = right;

	return compare_u64(a->range.start, b->range.start) ?: compare_u64(a->page, b->page);
}

/*
 * For a program that goes through a file in order, Linux reads ahead in ever larger folios, and a fault
 * may map all of one. A fault at the start of an aligned block, right after a run of used pages, is taken
 * for that. Its block then counts as used, and so do the gaps as far as read-ahead will have got.
 */
static void merge_uses(struct read_file *file)
{
	u64 read_ahead_end = 0;

	vec__sort(&file->used, compare_uses);
	vec__for_each(&file->used, use) {
		struct file_range *run = file->ranges.count ? vec__last(&file->ranges) : NULL;
		u64 length, folio;

		if (!run || use->range.start > max_u64(run->end, read_ahead_end)) {
			vec__push(&file->ranges, use->range);
			continue;
		}
		length = min_u64(excess(use->page, run->start), LARGEST_FOLIO);
		folio = min_u64(use->page & -use->page, length);
		run->end = max_u64(run->end, use->range.end);
		if (folio < SMALLEST_LARGE_FOLIO)
			continue;
		run->end = max_u64(run->end, min_u64(use->page + folio, use->mapping_end));
		read_ahead_end = use->page + 2 * length;
	}
	vec__exit(&file->used);
}

static int compare_files(const void *left, const void *right)
{
	const struct read_file *a = left, *b = right;

	return compare_u64(!a->used.count, !b->used.count) ?:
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
	count_major_faults(reads);
	choose_touches(reads, aggregator->stream->recording);
	vec__sort(&reads->files, compare_files);
	while (reads->files.count && !vec__last(&reads->files)->used.count)
		reads->files.count--;
	vec__for_each(&reads->files, file) {
		merge_uses(file);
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
		 bytes > reads->bytes + reads->bytes / 10)
		notes__add(
			notes,
			"the run read %s from storage, and its faults used %s. The other %s was read ahead and never used, or was for read().",
			units__size(bytes).text, units__size(reads->bytes).text,
			units__size(bytes - reads->bytes).text);
}
