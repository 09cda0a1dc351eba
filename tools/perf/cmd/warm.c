// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "binary/identity.h"
#include "binary/mapped.h"
#include "cli/pipeline.h"
#include "faults/reads.h"
#include "perfdata/facts.h"

/* The kernel reads no more than a device's read-ahead window for one hint, and this is the default. */
#define PIECE (128 * KIB)

/* So many bytes are asked for before the first of them are waited for. */
#define QUEUED_BYTES (32 * MIB)

struct warming {
	struct pipeline pipeline;
	struct file_reads reads;
	struct notes *notes;
	VEC(struct file_range) queued;
	u64 bytes, ranges, files; /* that have been read */
	bool has_failed;
};

static void warming__exit(struct warming *warming)
{
	vec__exit(&warming->queued);
	file_reads__exit(&warming->reads);
	pipeline__close(&warming->pipeline);
}

/* A build ID settles it even for a copy. Installing or linking a packaged file changes only its ctime. */
static bool has_changed(const struct read_file *file, int fd, const struct stat *status,
			const struct recording *recording)
{
	struct build_id id = file->binary ? binary__recorded_id(file->binary) : (struct build_id){};
	u64 date = recording->modified_ns ?: U64_MAX;

	if (id.size) {
		struct image *image = image__map_quietly(fd);
		bool is_same = image && build_id__equal(&image->id, &id);

		image__delete(image);
		return !is_same;
	}
	recording__fact(recording, FACT_END_DATE, &date);
	return (file->inode && file->inode != status->st_ino) ||
	       clock__ns(mapped__is_packaged(file->path, status) ? status->st_mtim :
								   status->st_ctim) > date;
}

static int wait_for_queued(struct warming *warming, int fd)
{
	char *buffer __autofree = xcalloc(1, PIECE);
	size_t count = warming->queued.count;

	warming->queued.count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct file_range *piece = &warming->queued.items[i];
		ssize_t size = pread(fd, buffer, piece->end - piece->start, (off_t)piece->start);

		if (size < 0)
			return -1;
		warming->bytes += size;
		notes__progress(warming->notes, "Reading: %s of %s",
				units__size(warming->bytes).text,
				units__size(warming->reads.bytes).text);
	}
	return 0;
}

/* The hints let the device work on many pieces at once, and the reads wait until those are there. */
static int read_ranges(struct warming *warming, const struct read_file *file, int fd, u64 size)
{
	u64 queued_bytes = 0;

	vec__for_each(&file->ranges, range) {
		for (u64 at = range->start, end = min_u64(range->end, size); at < end;
		     at += PIECE) {
			u64 length = min_u64(end - at, PIECE);

			posix_fadvise(fd, (off_t)at, (off_t)length, POSIX_FADV_WILLNEED);
			vec__push(&warming->queued, { at, at + length });
			queued_bytes = (warming->queued.count > 1 ? queued_bytes : 0) + length;
			if (queued_bytes >= QUEUED_BYTES && wait_for_queued(warming, fd))
				return -1;
		}
	}
	return wait_for_queued(warming, fd);
}

static void warm_file(struct warming *warming, const struct read_file *file)
{
	int fd __autoclose = file__open_regular(file->path);
	struct stat status;

	if (fd < 0 || fstat(fd, &status)) {
		notes__add(warming->notes, "%s is skipped: %s.", file->path,
			   errno == EINVAL ? "it is not a regular file" : strerror(errno));
		return;
	}
	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	if (has_changed(file, fd, &status, warming->pipeline.source->recording)) {
		notes__add(warming->notes, "%s is skipped: it has changed since the recording.",
			   file->path);
	} else if (read_ranges(warming, file, fd, status.st_size)) {
		notes__add(warming->notes, "cannot read %s: %s.", file->path, strerror(errno));
		warming->has_failed = true;
	} else {
		warming->files++;
		warming->ranges += file->ranges.count;
	}
}

static int warm(struct warming *warming, const struct filter_options *filter,
		struct invocation *run)
{
	struct aggregator_options options = FLAT_AGGREGATION("overhead");
	struct pipeline *pipeline = &warming->pipeline;
	u64 start;

	options.filter = *filter;
	options.drop_filtered = true;
	if (pipeline__open_file(pipeline, run) || pipeline__add_meter(pipeline, false, &run->err) ||
	    pipeline__aggregate(pipeline, &options, NULL, run) ||
	    file_reads__collect(&warming->reads, pipeline->aggregator, &run->err))
		return -1;
	file_reads__note(&warming->reads, pipeline->aggregator, pipeline->meter, &run->notes);
	start = clock__now(CLOCK_MONOTONIC);
	vec__for_each(&warming->reads.files, file)
		warm_file(warming, file);
	out__format(&run->out, "Read %s in %s ranges from %s of %s files, in %s.\n",
		    units__size(warming->bytes).text, units__count(warming->ranges).text,
		    units__count(warming->files).text,
		    units__count(warming->reads.files.count).text,
		    units__time(clock__now(CLOCK_MONOTONIC) - start).text);
	return warming->has_failed ? STATUS_ERROR : STATUS_OK;
}

static int run_warm(struct invocation *run)
{
	struct warming warming __cleanup(warming__exit) = { .pipeline.resolving.binaries.unopened =
								    true,
							    .notes = &run->notes };
	struct filter_options filter = {};
	const struct option options[] = {
		OPT_STRING('i', "input", &warming.pipeline.file, "FILE",
			   "a recording of `faults -o` (default: perf.data)"),
		OPT_COMMS(&filter),
		OPT_STRING(0, "pid", &filter.pids, "PID,...", "only these processes"),
		OPT_TIMES(&filter),
		OPT_END(),
	};

	return options__parse_all(run, options) ?: warm(&warming, &filter, run);
}

const struct command warm_command = {
	.name = "warm",
	.summary = "Read into memory the parts of files that a recorded run had to wait for",
	.usage = "[-i FILE] [OPTIONS]",
	.examples = "  faultline faults -o cold.data -- ./server --check\n"
		    "  faultline warm -i cold.data && ./server\n",
	.run = run_warm,
};
