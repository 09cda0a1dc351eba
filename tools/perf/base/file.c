// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/memory.h"

/* Direct reads must be aligned, and this is a multiple of what any device asks for. */
#define DIRECT_BLOCK MIB

static int fail_with(int number)
{
	errno = number;
	return -1;
}

int file__open_regular(const char *path)
{
	struct stat status;
	int fd;

	/* Before, since opening a device can have effects; after, since the path can change. */
	if (stat(path, &status))
		return -1;
	if (!S_ISREG(status.st_mode))
		return fail_with(S_ISDIR(status.st_mode) ? EISDIR : EINVAL);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0 || (!fstat(fd, &status) && S_ISREG(status.st_mode)))
		return fd;
	close(fd);
	return fail_with(EINVAL);
}

char *file__read_rest(int fd, size_t limit, size_t *size)
{
	size_t used = 0, capacity = 0;
	char *bytes = NULL;
	ssize_t got;

	do {
		if (used + 1 >= capacity) {
			capacity = max_u64(2 * capacity, 8192);
			bytes = xreallocarray(bytes, capacity, 1);
		}
		got = TEMP_FAILURE_RETRY(read(fd, bytes + used, capacity - used - 1));
		if (got > 0)
			used += got;
		if (used > limit)
			got = fail_with(EFBIG);
	} while (got > 0);

	if (got < 0) {
		free(bytes);
		return NULL;
	}
	bytes[used] = '\0';
	if (size)
		*size = used;
	return bytes;
}

char *file__read(const char *path, size_t limit, size_t *size)
{
	int fd __autoclose = file__open_regular(path);

	return fd < 0 ? NULL : file__read_rest(fd, limit, size);
}

int file__read_number(const char *path, s64 *number)
{
	char *text __autofree = file__read(path, 64, NULL);
	char *end;

	if (!text)
		return -1;
	*number = strtoll(text, &end, 10);
	return end > text && (!*end || *end == '\n') ? 0 : fail_with(EINVAL);
}

bool file__is_same(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

int file__write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const u8 *)bytes + done, size - done));

		if (written < 0)
			return -1;
		done += written;
	}
	return 0;
}

static void supply_zeroes(int number, siginfo_t *info, void *context __maybe_unused)
{
	size_t page = getpagesize();
	u8 *start = (u8 *)info->si_addr - (size_t)info->si_addr % page;

	if (info->si_code == BUS_ADRERR &&
	    mmap(start, page, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1,
		 0) != MAP_FAILED)
		return;
	signal(number, SIG_DFL);
	raise(number);
}

void file__survive_truncation(void)
{
	const struct sigaction action = { .sa_sigaction = supply_zeroes, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, NULL);
}

bool file__is_program(const char *path)
{
	int fd __autoclose = file__open_regular(path);
	char start[4] = {};

	return fd >= 0 && read(fd, start, sizeof(start)) > 0 &&
	       (!memcmp(start, "\177ELF", 4) || !memcmp(start, "#!", 2));
}

static int reopen(int fd, int flags)
{
	char *path __autofree = xasprintf("/proc/self/fd/%d", fd);

	return open(path, flags | O_RDONLY | O_CLOEXEC);
}

ssize_t file__read_quietly(int fd, void *bytes, size_t size, u64 offset)
{
	int direct __autoclose = reopen(fd, O_DIRECT);
	u8 *block __autofree = aligned_alloc(DIRECT_BLOCK, DIRECT_BLOCK);
	size_t done = 0;

	while (done < size) {
		size_t skip = (offset + done) % DIRECT_BLOCK;
		ssize_t got =
			block ? pread(direct, block, DIRECT_BLOCK, (off_t)(offset + done - skip)) :
				-1;
		size_t taken;

		if (got < 0)
			return pread(fd, bytes, size, (off_t)offset);
		taken = min_u64(excess(got, skip), size - done);
		if (!taken)
			break;
		memcpy((u8 *)bytes + done, block + skip, taken);
		done += taken;
	}
	return (ssize_t)done;
}

/* To anyone but its owner, mincore() claims that all of a file is there. */
bool file__is_cached(int fd)
{
	u8 *resident __autofree = NULL;
	struct stat status;
	size_t pages, at = 0;
	void *mapped;

	if (fstat(fd, &status) || (geteuid() && geteuid() != status.st_uid))
		return false;
	mapped = mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, fd, 0);
	if (mapped == MAP_FAILED)
		return false;
	pages = align_up(status.st_size, getpagesize()) / getpagesize();
	resident = xmalloc(pages);
	if (!mincore(mapped, status.st_size, resident)) {
		while (at < pages && resident[at] & 1)
			at++;
	}
	munmap(mapped, status.st_size);
	return at == pages;
}

void file__close_from(int first)
{
	DIR *folder = opendir("/proc/self/fd");

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		long fd = strtol(entry->d_name, NULL, 10);

		if (fd >= first && fd != dirfd(folder))
			close(fd);
	}
	if (folder)
		closedir(folder);
}
