// SPDX-License-Identifier: GPL-2.0-only
#include "host/program.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

/* The errno that an exec would give, as far as that can be told without one. */
static int obstacle(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return errno;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	return access(path, X_OK) ? errno : 0;
}

int program__explain(const char *path, int number, struct error *err)
{
	error__fill(err, number == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, number,
		    "cannot run '%s'", path);
	if (number == ENOENT && !access(path, F_OK))
		return error__remedy(
			err,
			"The file is there, but its interpreter is not. Check its #! line, or its ELF loader.");
	if (number == EACCES && !access(path, F_OK))
		return error__remedy(
			err,
			"It needs execute permission (chmod +x), on a file system that allows it.");
	return error__remedy(err, "Check the path of the command.");
}

static char *search_path(const char *name, struct error *err)
{
	char *folders __autofree = xstrdup(getenv("PATH") ?: "/bin:/usr/bin");
	char *denied __autofree = NULL;

	for (char *rest = folders; rest;) {
		const char *folder = strsep(&rest, ":");
		char *path = xasprintf("%s/%s", *folder ? folder : ".", name);
		int number = obstacle(path);

		if (!number)
			return path;
		if (number == EACCES && !denied && !access(path, F_OK))
			denied = path;
		else
			free(path);
	}
	if (denied) {
		program__explain(denied, EACCES, err);
		return NULL;
	}
	error__fill(err, STATUS_NOT_FOUND, 0, "cannot run '%s': command not found in PATH.", name);
	if (!obstacle(name))
		error__add_line(err, "For the one in this folder, write ./%s.", name);
	else if (strchr(name, ' '))
		error__add_line(err, "Give its arguments as separate words, or use sh -c '...'.");
	else
		error__add_line(err, "Check its spelling, install it, or give its path.");
	return NULL;
}

char *program__find(const char *name, struct error *err)
{
	int number;

	if (!strchr(name, '/'))
		return search_path(name, err);
	number = obstacle(name);
	if (!number)
		return xstrdup(name);
	program__explain(name, number, err);
	return NULL;
}
