// SPDX-License-Identifier: GPL-2.0-only
#include "host/proc_maps.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "host/proc_task.h"

#define MAPS_LIMIT (1 << 30)
#define ESCAPED_NEWLINE "\\012"

static char *read_maps(s32 tid)
{
	char *path __autofree = xasprintf("/proc/%d/maps", tid);

	return file__read(path, MAPS_LIMIT, NULL);
}

/* A main thread that has exited shows no mappings, but the other threads do. */
static s32 living_thread(s32 pid)
{
	struct id_list threads __cleanup(id_list__exit) = {};

	if (proc_task__is_alive(pid))
		return pid;
	proc_task__add_threads(&threads, pid);
	vec__for_each(&threads, tid) {
		if (proc_task__is_alive(*tid))
			return *tid;
	}
	return pid;
}

/* The file escapes a line end but not a backslash, so only the link tells the two apart. */
static void unescape(char *name, s32 tid, const struct mmap_record *mmap)
{
	char *link __autofree = xasprintf("/proc/%d/map_files/%llx-%llx", tid, mmap->start,
					  mmap->start + mmap->length);
	ssize_t length = readlink(link, name, strlen(name));

	if (length > 0) {
		name[length] = '\0';
		return;
	}
	while ((name = strstr(name, ESCAPED_NEWLINE))) {
		const char *rest = name + strlen(ESCAPED_NEWLINE);

		*name++ = '\n';
		memmove(name, rest, strlen(rest) + 1);
	}
}

static bool parse_line(char *line, s32 tid, struct mmap_record *mmap)
{
	char access[5] = "";
	int name_at = 0;
	u64 end;

	if (sscanf(line, "%llx-%llx %4s %llx %x:%x %llu %n", &mmap->start, &end, access,
		   &mmap->offset, &mmap->major, &mmap->minor, &mmap->inode, &name_at) != 7)
		return false;
	mmap->length = end - mmap->start;
	mmap->prot = (access[0] == 'r' ? PROT_READ : 0) | (access[1] == 'w' ? PROT_WRITE : 0) |
		     (access[2] == 'x' ? PROT_EXEC : 0);
	mmap->flags = access[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	if (strstr(line + name_at, ESCAPED_NEWLINE))
		unescape(line + name_at, tid, mmap);
	mmap->name = line[name_at] ? line + name_at : "//anon";
	return true;
}

int proc_maps__read(s32 pid, void (*visit)(void *context, const struct mmap_record *mmap),
		    void *context)
{
	s32 tid = living_thread(pid);
	char *text __autofree = read_maps(tid);

	if (!text)
		return -1;
	for (char *rest = text; rest;) {
		struct mmap_record mmap = { .pid = pid, .tid = pid };

		if (parse_line(strsep(&rest, "\n"), tid, &mmap))
			visit(context, &mmap);
	}
	return 0;
}
