// SPDX-License-Identifier: GPL-2.0-only
#include "host/cgroups.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"

static char *find_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *path = NULL;

	for (const struct mntent *entry; mounts && !path && (entry = getmntent(mounts));)
		path = strcmp(entry->mnt_type, "cgroup2") ? NULL : xstrdup(entry->mnt_dir);
	if (mounts)
		endmntent(mounts);
	return path;
}

int cgroups__open(const char *name, struct error *err)
{
	char *root __autofree = find_mount(), *typed __autofree = text__trimmed(name);
	char *path __autofree = NULL;
	int fd;

	if (!root)
		return error__set(err,
				  "cannot watch the cgroup %s: no cgroup2 file system is mounted.",
				  typed);
	path = xasprintf("%s/%s", root, text__after(typed, root) ?: typed);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? error__system(err, errno, "cannot open the cgroup %s in %s", typed, root) :
			fd;
}

void cgroups__visit(void (*visit)(void *context, u64 id, const char *path), void *context)
{
	char *root __autofree = find_mount();
	FTS *walk = root ? fts_open((char *[]){ root, NULL },
				    FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL) :
			   NULL;
	struct stat status;

	for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_D && !stat(entry->fts_path, &status))
			visit(context, status.st_ino,
			      entry->fts_level ? entry->fts_path + strlen(root) : "/");
	}
	if (walk)
		fts_close(walk);
}
