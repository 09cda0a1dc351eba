// SPDX-License-Identifier: GPL-2.0-only
#include "binary/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/out.h"

#define COPY_CHUNK (1UL << 30)
#define QUIET_CHUNK (4 * MIB)

char *build_id__path(const struct build_id *id)
{
	struct out path = OUT_MEMORY;

	for (size_t i = 0; i < min_u64(id->size, BUILD_ID_MAX); i++) {
		out__hex(&path, id->bytes[i], 2, '0');
		if (!i)
			out__char(&path, '/');
	}
	return out__terminate(&path);
}

/* Calls @visit for each folder on the way to @path, until one fails. */
static int for_each_parent(const char *path, int (*visit)(const char *folder))
{
	char *copy __autofree = xstrdup(path);

	for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (visit(copy))
			return -1;
		*slash = '/';
	}
	return 0;
}

static int check_owner(const char *path)
{
	struct stat status;

	if (!lstat(path, &status) && status.st_uid)
		return -1;
	return !stat(path, &status) && status.st_uid ? -1 : 0;
}

static char *if_trusted(char *path)
{
	if (geteuid() || (!for_each_parent(path, check_owner) && !check_owner(path)))
		return path;
	free(path);
	return NULL;
}

static const char *folder_in(const char *variable)
{
	const char *path = getenv(variable);

	return path && *path == '/' ? path : NULL;
}

char *cache__folder(void)
{
	const char *cache = folder_in("XDG_CACHE_HOME"), *home = folder_in("HOME");

	if (cache)
		return if_trusted(xasprintf("%s/faultline/build-id", cache));
	return home ? if_trusted(xasprintf("%s/.cache/faultline/build-id", home)) : NULL;
}

char *cache__entry(const char *folder, const struct build_id *id, u64 fingerprint)
{
	char *name __autofree =
		id->size ? build_id__path(id) : xasprintf("none/%016llx", fingerprint);

	return if_trusted(xasprintf("%s/%s", folder, name));
}

char *cache__flat_name(const struct build_id *id, u64 fingerprint)
{
	struct out name = OUT_MEMORY;

	for (size_t i = 0; i < min_u64(id->size, BUILD_ID_MAX); i++)
		out__hex(&name, id->bytes[i], 2, '0');
	if (!id->size)
		out__format(&name, "none-%016llx", fingerprint);
	return out__terminate(&name);
}

char *cache__perf_entry(const struct build_id *id, const char *name)
{
	const char *home = folder_in("HOME");
	char *spelled __autofree = build_id__path(id);

	if (!home || !id->size)
		return NULL;
	return if_trusted(xasprintf("%s/.debug/.build-id/%s/%s", home, spelled, name));
}

static int make_folder(const char *path)
{
	return mkdir(path, 0700) && errno != EEXIST ? -1 : 0;
}

int cache__link(const char *entry, int fd)
{
	char *source __autofree = xasprintf("/proc/self/fd/%d", fd);

	if (for_each_parent(entry, make_folder))
		return -1;
	return linkat(AT_FDCWD, source, AT_FDCWD, entry, AT_SYMLINK_FOLLOW);
}

/* A program that is being watched must find its file as cold as it would have without us. */
static ssize_t copy_quietly(int to, int from, off_t *offset)
{
	u8 *bytes __autofree = xmalloc(QUIET_CHUNK);
	ssize_t got = file__read_quietly(from, bytes, QUIET_CHUNK, *offset);

	*offset += got;
	return got > 0 && file__write_all(to, bytes, got) ? -1 : got;
}

static int copy_file(int to, int from)
{
	bool is_cached = file__is_cached(from);
	struct stat before, after;
	off_t offset = 0;
	ssize_t done = 0;

	if (fstat(from, &before))
		return -1;
	/* Some file systems can share the blocks instead. */
	if (ioctl(to, FICLONE, from)) {
		do
			done = is_cached ? sendfile(to, from, &offset, COPY_CHUNK) :
					   copy_quietly(to, from, &offset);
		while (done > 0);
	}
	if (done || fstat(from, &after))
		return -1;
	/* Half of each of two files would pass for the first, by its build ID. */
	errno = ETXTBSY;
	return clock__ns(before.st_mtim) == clock__ns(after.st_mtim) ? 0 : -1;
}

/* From @source, or from @bytes if that is negative. */
static int store(const char *entry, int source, const void *bytes, size_t size)
{
	char *draft __autofree = xasprintf("%s.XXXXXX", entry);
	int fd __autoclose = for_each_parent(entry, make_folder) ? -1 : mkostemp(draft, O_CLOEXEC);
	int number;

	if (fd < 0)
		return -1;
	if (!(source < 0 ? file__write_all(fd, bytes, size) : copy_file(fd, source)) &&
	    !rename(draft, entry))
		return 0;
	number = errno;
	unlink(draft);
	errno = number;
	return -1;
}

int cache__copy(const char *entry, int fd)
{
	return store(entry, fd, NULL, 0);
}

int cache__write(const char *entry, const void *bytes, size_t size)
{
	return store(entry, -1, bytes, size);
}

int cache__copy_start(const char *entry, int fd, size_t size)
{
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	int result, number;

	if (bytes == MAP_FAILED)
		return -1;
	result = cache__write(entry, bytes, size);
	number = errno;
	munmap(bytes, size);
	errno = number;
	return result;
}
