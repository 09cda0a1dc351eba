// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/parts.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "perfdata/features.h"

/* This many records are read from one part before another is chosen. */
#define TURN 256

struct part {
	struct input input;
	struct scanner *scanner;
	u64 newest;
};

struct parts {
	VEC(struct part *) list;
	struct part *current;
	u32 turn_left;
};

bool parts__exist(const struct recording *recording)
{
	struct cursor version;

	return features__find(recording, FEATURE_DIR_FORMAT, &version) && cursor__u64(&version);
}

static char *path_of(const struct recording *recording, size_t index)
{
	const char *main = recording->file.name;

	return xasprintf("%.*s" PART_NAME, (int)(file__name(main) - main), main, index);
}

int parts__open(const struct recording *recording, size_t index, struct archive_member *place)
{
	const struct archive *archive = &recording->file.archive;
	char *path __autofree = path_of(recording, index);
	const struct archive_member *member = archive__find(archive, file__name(path));
	/* Each part is read at a position of its own, which a duplicate would not have. */
	char *again __autofree = xasprintf("/proc/self/fd/%d", archive->fd);
	struct stat status = {};
	int fd;

	errno = ENOENT;
	if (archive->recording_size && !member)
		return -1;
	fd = file__open_regular(member ? again : path);
	if (fd >= 0)
		fstat(fd, &status);
	*place = member ? *member : (struct archive_member){ 0, status.st_size };
	return fd;
}

struct parts *parts__new(const struct input *main, struct error *err)
{
	struct parts *parts = xcalloc(1, sizeof(*parts));
	struct archive_member place;
	char *path __autofree = NULL;
	int fd, number;

	while ((fd = parts__open(main->recording, parts->list.count, &place)) >= 0) {
		struct part *part = xcalloc(1, sizeof(*part));

		part->input = (struct input){
			.fd = fd,
			.name = path_of(main->recording, parts->list.count),
			.start = lseek(fd, place.offset, SEEK_SET),
			.end = place.offset + place.size,
			.recording = main->recording,
			.notes = main->notes,
		};
		part->scanner = scanner__new(&part->input);
		vec__push(&parts->list, part);
	}
	number = errno;
	if (number == ENOENT && parts->list.count)
		return parts;
	path = path_of(main->recording, parts->list.count);
	parts__delete(parts);
	error__system(err, number, "`perf record --threads` made it, but %s cannot be opened",
		      path);
	error__remedy(err, "Keep the whole folder together.");
	return NULL;
}

void parts__delete(struct parts *parts)
{
	if (!parts)
		return;
	vec__for_each(&parts->list, part) {
		scanner__delete((*part)->scanner);
		input__close(&(*part)->input);
		free(*part);
	}
	vec__exit(&parts->list);
	free(parts);
}

static bool choose(struct parts *parts)
{
	parts->current = NULL;
	parts->turn_left = TURN;
	vec__for_each(&parts->list, part) {
		if (!scanner__has_ended((*part)->scanner) &&
		    (!parts->current || (*part)->newest < parts->current->newest))
			parts->current = *part;
	}
	return parts->current;
}

bool parts__next(struct parts *parts, struct scanned *record)
{
	while (!parts->turn_left || !parts->current ||
	       !scanner__next(parts->current->scanner, record)) {
		if (!choose(parts))
			return false;
	}
	parts->turn_left--;
	return true;
}

void parts__note_time(struct parts *parts, u64 time)
{
	if (parts->current && time != U64_MAX)
		parts->current->newest = max_u64(parts->current->newest, time);
}
