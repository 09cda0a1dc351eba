// SPDX-License-Identifier: GPL-2.0-only
#include "binary/mapped.h"

#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/salvage.h"

#define DELETED " (deleted)"

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !text__after(text, *prefixes))
		prefixes++;
	return *prefixes;
}

static bool is_jitdump(const char *path)
{
	const char *pid = text__after(strrchr(path, '/'), "/jit-");

	return pid && *pid >= '0' && *pid <= '9' && text__ends_with(pid, ".dump");
}

enum mapped_kind mapped__kind(const struct mmap_record *mmap, u32 cpumode)
{
	static const char *const anonymous[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "[heap]", "[stack", "[anon", NULL,
	};
	const char *name = mmap->name;

	if (cpumode__is_kernel(cpumode)) {
		if (text__after(name, "[kernel.kallsyms") || text__after(name, "[guest.kernel"))
			return MAPPED_KERNEL;
		return *name == '/' || *name == '[' ? MAPPED_MODULE : MAPPED_OTHER;
	}
	if (!*name || starts_with_any(name, anonymous))
		return MAPPED_ANONYMOUS;
	/* A 32-bit process has another vdso than the one that we can see. */
	if (!strcmp(name, VDSO_NAME))
		return mmap->start > U32_MAX ? MAPPED_VDSO : MAPPED_OTHER;
	if (*name == '[')
		return MAPPED_OTHER;
	return *name == '/' && is_jitdump(name) ? MAPPED_JITDUMP : MAPPED_FILE;
}

struct mapped_key mapped__key(const struct mmap_record *mmap, const char *interned_name)
{
	struct mapped_key key = { .name = interned_name };

	if (mmap->build_id.size) {
		key.fingerprint = build_id__fingerprint(&mmap->build_id);
	} else {
		key.device = (u64)mmap->major << 32 | mmap->minor;
		key.inode = mmap->inode;
		key.generation = mmap->generation;
	}
	return key;
}

bool mapped__is_inode(const struct mmap_record *mmap, int fd)
{
	struct stat status;
	long generation = 0;

	if (!mmap->inode)
		return true;
	if (fstat(fd, &status))
		return false;
	/* An overlay shows another device than the record names, and may add high bits. */
	if ((u32)status.st_ino != (u32)mmap->inode)
		return false;
	/*
	 * A new file often gets the number of one that was just deleted. `perf inject --jit` writes a
	 * generation of 1 without asking the file system.
	 */
	return mmap->generation <= 1 || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	       (u32)generation == (u32)mmap->generation;
}

static bool is_the_file(const struct mmap_record *mmap, int fd)
{
	struct image *image;
	bool same;

	if (!mmap->build_id.size)
		return mapped__is_inode(mmap, fd);
	image = image__map_quietly(fd);
	same = image && build_id__equal(&image->id, &mmap->build_id);
	image__delete(image);
	return same;
}

/* Frees @path. */
static int open_if_mapped(const struct mmap_record *mmap, char *path)
{
	int fd = file__open_regular(path);

	free(path);
	if (fd < 0 || is_the_file(mmap, fd))
		return fd;
	close(fd);
	return -1;
}

/* The program can be reached without privilege even when it has no name any more. */
static int open_program(const struct mmap_record *mmap)
{
	char *link __autofree = xasprintf("/proc/%d/exe", mmap->pid);
	char *path __autofree = mapped__path(mmap);
	char target[PATH_MAX] = "";
	const char *rest;

	if (readlink(link, target, sizeof(target) - 1) < 0)
		return -1;
	rest = text__after(target, path);
	if (!mmap->build_id.size && !(rest && (!*rest || !strcmp(rest, DELETED)))) {
		struct stat status;

		/* It may have been renamed. */
		if (stat(link, &status) || status.st_ino != mmap->inode)
			return -1;
	}
	return open_if_mapped(mmap, xstrdup(link));
}

int mapped__open(const struct mmap_record *mmap)
{
	int fd = open_program(mmap);

	if (fd < 0)
		fd = open_if_mapped(mmap, xasprintf("/proc/%d/map_files/%llx-%llx", mmap->pid,
						    mmap->start, mmap->start + mmap->length));
	if (fd < 0)
		fd = open_if_mapped(mmap, xasprintf("/proc/%d/root%s", mmap->pid, mmap->name));
	if (fd < 0)
		fd = open_if_mapped(mmap, xstrdup(mmap->name));
	return fd < 0 && text__ends_with(mmap->name, DELETED) ? salvage__open(mmap) : fd;
}

bool mapped__is_packaged(const char *path, const struct stat *status)
{
	static const char *const folders[] = {
		"/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/", NULL
	};

	return !status->st_uid && starts_with_any(path, folders) &&
	       !text__after(path, "/usr/local/") && !text__after(path, "/usr/src/");
}

char *mapped__path(const struct mmap_record *mmap)
{
	size_t length = strlen(mmap->name);

	return xstrndup(mmap->name,
			length - (text__ends_with(mmap->name, DELETED) ? strlen(DELETED) : 0));
}

void mapped__fact_name(const struct mmap_record *mmap, enum fact_scope scope, u64 time, char *name)
{
	int length = snprintf(name, FACT_NAME_SIZE, "binary %x:%x %llu.%llu", mmap->major,
			      mmap->minor, mmap->inode, mmap->generation);

	if (scope == FOR_MAPPING)
		snprintf(name + length, FACT_NAME_SIZE - length, " @%llu", time);
	else if (scope == FOR_PROCESS)
		snprintf(name + length, FACT_NAME_SIZE - length, " %d", mmap->pid);
}

bool mapped__may_be_jit(const struct mmap_record *mmap)
{
	return mmap->flags & MAP_SHARED || text__after(mmap->name, "/memfd:") ||
	       text__after(mmap->name, "/dev/shm/");
}
