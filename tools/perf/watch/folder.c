// SPDX-License-Identifier: GPL-2.0-only
#include "watch/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "binary/cache.h"

/* Other files in the folder are never touched. */
#define RECORDINGS "^faults-[-0-9]+\\.data$"
#define DRAFTS "^\\.(draft-[0-9]+|faultline-.*)$"
#define BINARIES "^(none-)?[0-9a-f]+$"
/* This is what cache__copy() writes to before it renames. */
#define UNFINISHED_BINARIES "^(none-)?[0-9a-f]+\\..{6}$"

struct stored_file {
	int folder_fd;
	char *name;
	u64 size, modified_ns;
};

struct listing {
	struct stored_file *items;
	size_t count, capacity;
};

static void listing__exit(struct listing *listing)
{
	vec__for_each(listing, file)
		free(file->name);
	vec__exit(listing);
}

static void list(struct listing *listing, int fd, const char *pattern)
{
	struct dirent **entries = NULL;
	char *path __autofree = xasprintf("/proc/self/fd/%d", fd);
	struct stat status;
	regex_t wanted;
	int count;

	if (regcomp(&wanted, pattern, REG_EXTENDED | REG_NOSUB))
		out_of_memory();
	count = scandir(path, &entries, NULL, NULL);
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (!regexec(&wanted, name, 0, NULL, 0) &&
		    !fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW) && S_ISREG(status.st_mode))
			vec__push(listing,
				  { fd, xstrdup(name), status.st_size, clock__ns(status.st_mtim) });
		free(entries[i]);
	}
	free(entries);
	regfree(&wanted);
}

static u64 total_size(const struct listing *listing)
{
	u64 size = 0;

	vec__for_each(listing, file)
		size += file->size;
	return size;
}

/* Files are reached through the descriptors, so that nobody can lead root elsewhere with a link. */
static char *path_in(int fd, const char *name)
{
	return xasprintf("/proc/self/fd/%d/%s", fd, name);
}

int folder__open(struct folder *folder, struct error *err)
{
	struct listing leftovers __cleanup(listing__exit) = {};

	folder->fd = folder->binaries_fd = -1;
	if (!mkdir(folder->path, 0700) || errno == EEXIST)
		folder->fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->fd < 0 || faccessat(folder->fd, ".", W_OK, AT_EACCESS))
		return error__system(err, errno, "cannot use the folder %s", folder->path);
	if (flock(folder->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error__set(err, "another watch is using the folder %s.", folder->path);
	if (!mkdirat(folder->fd, BINARIES_BESIDE, 0700) || errno == EEXIST)
		folder->binaries_fd = openat(folder->fd, BINARIES_BESIDE,
					     O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (folder->binaries_fd < 0)
		return error__system(err, errno, "cannot use the folder %s/" BINARIES_BESIDE,
				     folder->path);
	list(&leftovers, folder->fd, DRAFTS);
	list(&leftovers, folder->binaries_fd, UNFINISHED_BINARIES);
	vec__for_each(&leftovers, file)
		unlinkat(file->folder_fd, file->name, 0);
	return 0;
}

void folder__close(struct folder *folder)
{
	file__close(&folder->binaries_fd);
	file__close(&folder->fd);
}

char *folder__new_draft(struct folder *folder)
{
	char *name __autofree = xasprintf(".draft-%llu", ++folder->drafts);

	return path_in(folder->fd, name);
}

static int compare_ages(const void *left, const void *right)
{
	const struct stored_file *a = left, *b = right;

	return compare_u64(a->modified_ns, b->modified_ns);
}

/* A binary is dated just after the last recording that needs it, and so never goes before that. */
static bool make_room_before(const struct folder *folder, u64 bytes, u64 time)
{
	struct listing files __cleanup(listing__exit) = {}, drafts __cleanup(listing__exit) = {};
	u64 size;

	list(&files, folder->fd, RECORDINGS);
	list(&files, folder->binaries_fd, BINARIES);
	list(&drafts, folder->fd, DRAFTS);
	size = total_size(&files) + total_size(&drafts) + bytes;
	vec__sort(&files, compare_ages);
	vec__for_each(&files, file) {
		if (size > folder->most_bytes && file->modified_ns < time &&
		    !unlinkat(file->folder_fd, file->name, 0))
			size -= file->size;
	}
	return size <= folder->most_bytes;
}

bool folder__make_room(const struct folder *folder, u64 bytes)
{
	return make_room_before(folder, bytes, U64_MAX);
}

static int set_date(int fd, const char *name, u64 ns)
{
	const struct timespec time = { (time_t)(ns / NSEC_PER_SEC), (long)(ns % NSEC_PER_SEC) };

	return utimensat(fd, name, (struct timespec[]){ time, time }, AT_SYMLINK_NOFOLLOW);
}

/* One that would not fit even in an empty folder must not empty it first. */
static bool keep_binary(const struct folder *folder, const struct kept_binary *binary, u64 date,
			u64 *room)
{
	char *path __autofree = path_in(folder->binaries_fd, binary->name);
	struct stat status, stored;

	if (fstat(binary->fd, &status) || (u64)status.st_size > *room)
		return false;
	*room -= status.st_size;
	/* A stripped file has the build ID of the whole one, and must not take its place. */
	if ((lstat(path, &stored) || stored.st_size < status.st_size) &&
	    (!make_room_before(folder, status.st_size, date) ||
	     (binary->size ? cache__copy_start(path, binary->fd, binary->size) :
			     cache__copy(path, binary->fd))))
		return false;
	return !set_date(folder->binaries_fd, binary->name, date + NSEC_PER_USEC);
}

static char *free_name(const struct folder *folder, time_t when)
{
	char stamp[32], *name;
	struct tm fields;

	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", gmtime_r(&when, &fields));
	name = xasprintf("faults-%s.data", stamp);
	for (int number = 2; !faccessat(folder->fd, name, F_OK, AT_SYMLINK_NOFOLLOW); number++) {
		free(name);
		name = xasprintf("faults-%s-%d.data", stamp, number);
	}
	return name;
}

char *folder__publish(const struct folder *folder, const char *draft, time_t when,
		      const struct kept_binaries *kept, size_t *missing, struct error *err)
{
	int fd __autoclose = open(draft, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	u64 date = clock__now(CLOCK_REALTIME), room;
	struct stat status;
	char *name;

	if (fd < 0 || fsync(fd) || fstat(fd, &status)) {
		error__system(err, errno, "cannot write in %s", folder->path);
		return NULL;
	}
	room = excess(folder->most_bytes, status.st_size);
	vec__for_each(kept, binary)
		set_date(folder->binaries_fd, binary->name, date + NSEC_PER_USEC);
	*missing = 0;
	vec__for_each(kept, binary)
		*missing += !keep_binary(folder, binary, date, &room);
	folder__make_room(folder, 0);
	set_date(AT_FDCWD, draft, date);
	name = free_name(folder, when);
	if (!renameat(AT_FDCWD, draft, folder->fd, name))
		return name;
	error__system(err, errno, "cannot write %s/%s", folder->path, name);
	free(name);
	return NULL;
}
