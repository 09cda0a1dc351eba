// SPDX-License-Identifier: GPL-2.0-only
#include "base/links.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/memory.h"

#define LINKS_MAX 40

struct link {
	uid_t owner;
	bool in_proc; /* the kernel made it, and its text may not be a path */
	char target[PATH_MAX];
};

static bool read_link(const char *path, struct link *link)
{
	int fd __autoclose = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct statfs system;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || !S_ISLNK(status.st_mode))
		return false;
	*link = (struct link){ status.st_uid,
			       !fstatfs(fd, &system) && system.f_type == PROC_SUPER_MAGIC, "" };
	return readlinkat(fd, "", link->target, sizeof(link->target) - 1) > 0;
}

static bool must_follow(const char *path, bool is_folder, struct link *link)
{
	if ((is_folder && geteuid()) || !read_link(path, link))
		return false;
	return !link->in_proc || (!is_folder && file__is_same(path, link->target));
}

char *links__follow(const char *given, struct error *err)
{
	char *path __autofree = xstrdup(given);
	int done = 0, hops = 0;

	while (path[done]) {
		int start = done + strspn(path + done, "/");
		int end = start + strcspn(path + start, "/");
		char *head __autofree = xstrndup(path, end);
		struct link link;
		char *next;

		done = end;
		if (start == end || !must_follow(head, path[end], &link))
			continue;
		if (link.owner && link.owner != geteuid()) {
			error__fill(err, STATUS_ERROR, 0,
				    "cannot write %s: %s is another user's symbolic link.\n"
				    "Remove it, or give the path that it leads to.",
				    given, head);
			return NULL;
		}
		if (++hops > LINKS_MAX) {
			error__fill(err, STATUS_ERROR, ELOOP, "cannot write %s", given);
			return NULL;
		}
		done = *link.target == '/' ? 0 : start;
		next = xasprintf("%.*s%s%s", done, path, link.target, path + end);
		free(path);
		path = next;
	}
	return xstrdup(path);
}

int links__open(const char *followed, int flags)
{
	struct link link;

	if (!read_link(followed, &link) || !link.in_proc)
		flags |= O_NOFOLLOW;
	return open(followed, flags | O_CLOEXEC | O_NOCTTY, 0666);
}
