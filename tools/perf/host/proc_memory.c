// SPDX-License-Identifier: GPL-2.0-only
#include "host/proc_memory.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#define FILE_LIMIT (16 << 20)

/* This is the bit of a task's flags that fork sets and exec clears. */
#define FORKED_WITHOUT_EXEC 0x40

#define MOST_CHILDREN 64

static char *read_entry(s32 pid, const char *name)
{
	char *path __autofree = xasprintf("/proc/%d/task/%d/%s", pid, pid, name);

	return file__read(path, FILE_LIMIT, NULL);
}

bool proc_memory__read(s32 pid, struct resident_memory *memory)
{
	char *text __autofree = read_entry(pid, "status");

	memory->anonymous =
		(text__sum_lines(text, "RssAnon:") + text__sum_lines(text, "VmSwap:")) * KIB;
	memory->peak = text__sum_lines(text, "VmHWM:") * KIB;
	return memory->peak;
}

u64 proc_memory__limit_events(s32 pid)
{
	char *cgroups __autofree = read_entry(pid, "cgroup"), *rest = cgroups;

	for (char *line; (line = text__next(&rest, "\n"));) {
		const char *unified = text__after(line, "0::");
		char *path __autofree =
			unified ? xasprintf("/sys/fs/cgroup%s/memory.events", unified) : NULL;
		char *events __autofree = path ? file__read(path, FILE_LIMIT, NULL) : NULL;

		if (events)
			return text__sum_lines(events, "high ") + text__sum_lines(events, "max ");
	}
	return 0;
}

static bool has_not_called_exec(s32 pid)
{
	char *text __autofree = read_entry(pid, "stat");
	const char *fields = text ? strrchr(text, ')') : NULL;
	u32 flags;

	return fields && sscanf(fields, ") %*c %*s %*s %*s %*s %*s %u", &flags) == 1 &&
	       flags & FORKED_WITHOUT_EXEC;
}

bool proc_memory__is_forked(s32 pid)
{
	char *children __autofree = read_entry(pid, "children"), *rest = children, *child;

	for (int i = 0; i < MOST_CHILDREN && (child = text__next(&rest, " ")); i++) {
		if (has_not_called_exec((s32)strtol(child, NULL, 10)))
			return true;
	}
	return has_not_called_exec(pid);
}

int proc_memory__has_userfaultfd(s32 pid)
{
	static const char wanted[] = "anon_inode:[userfaultfd]";
	char *path __autofree = xasprintf("/proc/%d/fd", pid);
	DIR *folder = opendir(path);
	struct dirent *entry;
	int found = -1;

	if (!folder)
		return -1;
	/* A process that is exiting has no descriptors at all, which tells nothing. */
	while (found < 1 && (entry = readdir(folder))) {
		char link[sizeof(wanted)] = {};

		if (readlinkat(dirfd(folder), entry->d_name, link, sizeof(link) - 1) > 0)
			found = !strcmp(link, wanted);
	}
	closedir(folder);
	return found;
}

static bool mounts_memory_device(s32 pid, u32 minor)
{
	static const char *const types[] = { " - tmpfs ", " - ramfs ", " - hugetlbfs ",
					     " - rootfs " };
	char *mounts __autofree = read_entry(pid, "mountinfo"), *rest = mounts;

	for (char *line; (line = text__next(&rest, "\n"));) {
		u32 mounted;

		if (sscanf(line, "%*s %*s 0:%u", &mounted) != 1 || mounted != minor)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
			if (strstr(line, types[i]))
				return true;
		}
	}
	return false;
}

bool proc_memory__is_memory_device(s32 pid, u32 minor)
{
	return mounts_memory_device(getpid(), minor) || mounts_memory_device(pid, minor);
}

u64 proc_memory__machine_shmem(void)
{
	char *text __autofree = file__read("/proc/meminfo", FILE_LIMIT, NULL);

	return text__sum_lines(text, "Shmem:") * KIB;
}
