// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "perfdata/features.h"
#include "perfdata/swap.h"

/* A file in file mode, while its sections are read. */
struct sections {
	struct input *input;
	u64 file_size;
	u64 budget; /* what is left of FEATURES_SIZE_MAX */
	u64 ids; /* that the events have so far, with repeats */
};

static bool lies_in_file(const struct sections *file, struct section section)
{
	return section.offset <= file->file_size &&
	       section.size <= file->file_size - section.offset;
}

static bool is_too_large(const struct sections *file, struct section section)
{
	return section.size > min_u64(file->budget, FEATURE_SIZE_MAX);
}

/* The section's bytes, to be freed, and a cursor over them. NULL if they cannot be had. */
static void *load(struct sections *file, struct section section, struct cursor *cursor)
{
	void *bytes;

	*cursor = (struct cursor){ .overrun = true };
	if (!lies_in_file(file, section) || is_too_large(file, section))
		return NULL;
	file->budget -= section.size;
	bytes = xmalloc(section.size + 1);
	if (pread(file->input->fd, bytes, section.size, section.offset) != (ssize_t)section.size) {
		free(bytes);
		return NULL;
	}
	*cursor = cursor__over(bytes, section.size);
	cursor->swapped = file->input->recording->file.swapped;
	return bytes;
}

static struct section take_section(struct cursor *cursor)
{
	u64 offset = cursor__u64(cursor);

	return (struct section){ offset, cursor__u64(cursor) };
}

/* The set is an array of the writer's longs, whose size only the host name's bit gives away. */
static struct feature_set take_feature_set(struct cursor *cursor)
{
	struct feature_set wide, narrow;

	for (size_t i = 0; i < ARRAY_SIZE(wide.words); i++) {
		wide.words[i] = cursor__u64(cursor);
		narrow.words[i] = wide.words[i] << 32 | wide.words[i] >> 32;
	}
	if (cursor->swapped && !feature_set__has(&wide, FEATURE_HOSTNAME) &&
	    feature_set__has(&narrow, FEATURE_HOSTNAME))
		return narrow;
	return wide;
}

static u64 table_size(const struct feature_set *features)
{
	u64 count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(features->words); i++)
		count += __builtin_popcountll(features->words[i]);
	return count * sizeof(struct section);
}

/* Keeps each section that is whole and within the limits. False if one is not whole. */
static bool read_features(struct sections *file, u64 table_offset,
			  const struct feature_set *features)
{
	struct cursor table, unused;
	void *table_bytes __autofree =
		load(file, (struct section){ table_offset, table_size(features) }, &table);
	bool whole = table_bytes;

	for (u32 bit = 0; table_bytes && bit < FEATURE_BITS; bit++) {
		struct section section;
		void *bytes;

		if (!feature_set__has(features, bit))
			continue;
		section = take_section(&table);
		if (lies_in_file(file, section) && is_too_large(file, section)) {
			notes__damage(
				file->input->notes,
				"feature section %u of %s is ignored: the limit is %llu MiB for one, and %llu MiB for all.",
				bit, file->input->name, FEATURE_SIZE_MAX / MIB,
				FEATURES_SIZE_MAX / MIB);
			continue;
		}
		bytes = load(file, section, &unused);
		if (bytes)
			features__keep(file->input->recording, bit, bytes, section.size);
		else
			whole = false;
	}
	return whole;
}

static void read_spare_features(struct sections *file)
{
	const struct section place = { sizeof(struct file_header), sizeof(struct spare_features) };
	struct cursor spare;
	void *bytes __autofree = load(file, place, &spare);
	u64 magic = cursor__u64(&spare);
	u64 table = cursor__u64(&spare);
	struct feature_set features = take_feature_set(&spare);

	if (bytes && magic == SPARE_MAGIC)
		read_features(file, table, &features);
}

/* perf writes the size of the data last. A file with no records has its features there. */
static bool is_unfinished(struct sections *file, const struct file_header *header)
{
	struct cursor first;
	void *bytes __autofree =
		load(file, (struct section){ header->data.offset, sizeof(u64) }, &first);

	if (header->data.size)
		return false;
	if (!bytes)
		return table_size(&header->features);
	return cursor__u64(&first) != header->data.offset + table_size(&header->features);
}

static void read_all_features(struct sections *file, const struct file_header *header)
{
	struct input *input = file->input;

	if (is_unfinished(file, header)) {
		input->end = U64_MAX;
		notes__damage(
			input->notes,
			"%s was never finished: its recorder was probably killed. Reading the records that it holds, without event names, build IDs or tracepoint formats.",
			input->name);
		return;
	}
	if (table_size(&header->features) && read_features(file, input->end, &header->features))
		return;

	/* The spare ones are older, so any others that are whole go on top of them. */
	read_spare_features(file);
	if (!read_features(file, input->end, &header->features) && input->end <= file->file_size)
		notes__damage(
			input->notes,
			"%s is cut short or damaged in the feature sections, between offsets %llu and %llu. The samples are whole, but names and build IDs may be missing.",
			input->name, input->end, file->file_size);
}

static int read_event(struct sections *file, struct cursor entry, struct error *err)
{
	struct events *events = &file->input->recording->events;
	struct perf_event_attr attr;
	struct section place;
	struct event *event;
	struct cursor ids;
	void *bytes __autofree = NULL;

	attr__read(&attr, cursor__split(&entry, entry.left - sizeof(place)));
	place = take_section(&entry);
	event = events__add(events, &attr, NULL);
	if (!place.size)
		return 0;
	file->ids += place.size / sizeof(u64);
	if (file->ids > EVENT_IDS_MAX)
		return error__set(err, "its events have more than %lu IDs, which is the limit.",
				  EVENT_IDS_MAX);
	bytes = load(file, place, &ids);
	if (!bytes)
		return error__set(err,
				  "it is cut short or damaged in its event IDs, at offset %llu.",
				  place.offset);
	while (ids.left >= sizeof(u64))
		events__add_id(events, event, cursor__u64(&ids));
	return 0;
}

int input__refuse_events(struct error *err)
{
	return error__set(err, "it has more than %d events, which is the limit.", EVENTS_MAX);
}

static int read_events(struct sections *file, const struct file_header *header, struct error *err)
{
	void *bytes __autofree = NULL;
	struct cursor attrs;

	if (header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section) ||
	    header->attr_size > ATTR_SIZE_MAX)
		return error__set(err,
				  "its header is damaged: no event description takes %llu bytes.",
				  header->attr_size);
	if (header->attrs.size / header->attr_size > EVENTS_MAX)
		return input__refuse_events(err);
	bytes = load(file, header->attrs, &attrs);
	if (!bytes)
		return error__set(
			err, "it is cut short or damaged in its list of events, at offset %llu.",
			header->attrs.offset);
	while (attrs.left >= header->attr_size) {
		if (read_event(file, cursor__split(&attrs, header->attr_size), err))
			return -1;
	}
	return 0;
}

static int read_header(struct sections *file, struct file_header *header, struct error *err)
{
	struct cursor cursor;
	void *bytes __autofree =
		load(file, (struct section){ 0, min_u64(header->size, sizeof(*header)) }, &cursor);

	cursor__take(&cursor, PIPE_HEADER_SIZE);
	header->attr_size = cursor__u64(&cursor);
	header->attrs = take_section(&cursor);
	header->data = take_section(&cursor);
	header->event_types = take_section(&cursor);
	if (!bytes || cursor.overrun)
		return error__set(err, "it is cut short or damaged in its header.");

	/* The oldest files end the header here, which reads as no features. */
	header->features = take_feature_set(&cursor);
	if (header->data.offset > U64_MAX / 4 || header->data.size > U64_MAX / 4 ||
	    header->data.offset < header->size)
		return error__set(err,
				  "its header is damaged: the records cannot be where it says.");
	return 0;
}

static int open_file_mode(struct input *input, u64 header_size, struct error *err)
{
	u64 archived = input->recording->file.archive.recording_size;
	u64 whole_size = lseek(input->fd, 0, SEEK_END);
	struct sections file = { input, archived ?: whole_size, FEATURES_SIZE_MAX, 0 };
	struct file_header header = { .size = header_size };
	void *bytes __autofree = NULL;
	struct cursor names;

	if (read_header(&file, &header, err) || read_events(&file, &header, err))
		return -1;
	input->start = input->recording->file.data_offset = header.data.offset;
	input->recording->file.data_size = header.data.size;
	input->end = header.data.offset + header.data.size;
	input->cut_at = input->end > file.file_size ? file.file_size : 0;
	read_all_features(&file, &header);
	input->whole_size = input->end <= file.file_size ? whole_size : 0;
	if (archived)
		input->end = min_u64(input->end, archived);
	bytes = load(&file, header.event_types, &names);
	if (bytes)
		features__take_event_types(input->recording, names);
	if (lseek(input->fd, min_u64(input->start, file.file_size), SEEK_SET) < 0)
		return error__system(err, errno, "cannot seek to its records");
	return 0;
}

/* File mode has its features at the end, so one that comes through a pipe is saved first. */
const char *input__spool_folder(void)
{
	return secure_getenv("TMPDIR") ?: "/tmp";
}

int input__spool(struct input *input, u64 offset, const u8 *start, size_t size)
{
	int copy __autoclose = open(input__spool_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	u8 bytes[64 * 1024];
	ssize_t got;

	if (copy < 0 || lseek(copy, (off_t)offset, SEEK_SET) < 0 ||
	    file__write_all(copy, start, size))
		return -1;
	while ((got = TEMP_FAILURE_RETRY(read(input->fd, bytes, sizeof(bytes)))) > 0) {
		if (file__write_all(copy, bytes, got))
			return -1;
	}
	if (got || lseek(copy, (off_t)(offset + size), SEEK_SET) < 0)
		return -1;
	return dup3(copy, input->fd, O_CLOEXEC) < 0 ? -1 : 0;
}

static int spool(struct input *input, const u8 *start, struct error *err)
{
	if (!input__spool(input, 0, start, PIPE_HEADER_SIZE))
		return 0;
	return error__system(err, errno, "it is not in pipe mode, and copying it to %s failed",
			     input__spool_folder());
}

static ssize_t read_fully(int fd, u8 *bytes, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, bytes + done, size - done));

		if (got <= 0)
			return got ?: (ssize_t)done;
		done += got;
	}
	return done;
}

static int read_start(struct input *input, struct error *err)
{
	struct recorded_file *file = &input->recording->file;
	u8 start[PIPE_HEADER_SIZE] = {};
	struct cursor cursor = cursor__over(start, sizeof(start));
	ssize_t got = read_fully(input->fd, start, sizeof(start));
	u64 magic = cursor__u64(&cursor);
	u64 size = cursor__u64(&cursor);

	if (got < 0)
		return error__system(err, errno, "reading failed");
	if (!got)
		return error__set(err, "it is empty.");
	file->version = magic == FILE_MAGIC || magic == bswap_64(FILE_MAGIC);
	if (!file->version && memcmp(start, OLD_FILE_MAGIC, sizeof(magic)) != 0)
		return error__set(
			err,
			"it is not a perf.data file.\n`faultline record` and `perf record` write those.");
	if (got < PIPE_HEADER_SIZE)
		return error__set(err, "it is cut short in its header.");

	/* The old magic is the same in both orders, but no header takes gigabytes. */
	file->swapped = file->version ? magic != FILE_MAGIC : size > U32_MAX;
	size = file->swapped ? bswap_64(size) : size;
	file->pipe = size == PIPE_HEADER_SIZE;
	if (!file->pipe && lseek(input->fd, 0, SEEK_CUR) != PIPE_HEADER_SIZE &&
	    spool(input, start, err))
		return -1;
	file->fd = input->fd;
	if (archive__read(&file->archive, input->fd, err))
		return -1;
	if (!file->pipe)
		return open_file_mode(input, size, err);
	input->end = file->archive.recording_size ?: U64_MAX;
	return 0;
}

static const char *default_path(void)
{
	struct stat status;

	return !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode) ? "-" : "perf.data";
}

/* perf makes a folder for --threads and for --kcore. */
static int enter_folder(struct input *input, struct stat *status)
{
	char *path = xasprintf("%s/data", input->name);
	int fd = file__open_regular(path);

	if (fd < 0) {
		free(path);
		return -1;
	}
	close(input->fd);
	free(input->name);
	input->fd = fd;
	input->recording->file.name = input->name = path;
	return fstat(fd, status);
}

int input__open(struct input *input, const char *path, struct recording *recording,
		struct notes *notes, struct error *err)
{
	const char *chosen = path ?: default_path();
	bool standard = !strcmp(chosen, "-");
	struct stat status;

	*input = (struct input){
		.name = xstrdup(standard ? "standard input" : chosen),
		.start = PIPE_HEADER_SIZE,
		.end = U64_MAX,
		.recording = recording,
		.notes = notes,
	};
	recording->file.name = input->name;
	input->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			       open(chosen, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (input->fd < 0 || fstat(input->fd, &status)) {
		error__fill(err, STATUS_ERROR, errno, "cannot open %s", input->name);
		return path ? -1 :
			      error__remedy(
				      err,
				      "Make one with `faultline record`, or name a file with -i.");
	}
	if (S_ISDIR(status.st_mode) && enter_folder(input, &status))
		return error__set(
			err,
			"cannot read %s: it is a folder, and has no file called data as those of `perf record --threads` do.",
			input->name);
	if (S_ISREG(status.st_mode))
		recording->modified_ns = clock__ns(status.st_mtim);
	if (isatty(input->fd))
		return error__set(
			err,
			"cannot read %s: it is a terminal.\nName a file with -i, or pipe a recording in.",
			input->name);
	return read_start(input, err) ? error__context(err, "cannot read %s", input->name) : 0;
}

bool input__has_changed(const struct input *input)
{
	u64 modified_ns = input->recording->modified_ns;
	struct stat status;

	return input->whole_size && modified_ns && !fstat(input->fd, &status) &&
	       ((u64)status.st_size != input->whole_size ||
		clock__ns(status.st_mtim) != modified_ns);
}

void input__close(struct input *input)
{
	file__close(&input->fd);
	free(input->name);
}
