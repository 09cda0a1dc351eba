// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/links.h"
#include "base/memory.h"

/* A path for @name in the folder that holds @path. */
static char *beside(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');

	return xasprintf("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

static int cannot_write(const struct destination *destination, int number, struct error *err)
{
	error__fill(err, STATUS_ERROR, number, "cannot write %s", destination->name);
	return error__remedy(err, "Choose another file with -o.");
}

/* Without a path, standard output. */
static int open_stream(struct destination *destination, struct error *err)
{
	char *path __autofree = destination->path;
	struct stat status;

	destination->path = NULL;
	destination->fd =
		path ? links__open(path, O_WRONLY) : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	if (destination->fd < 0 || fstat(destination->fd, &status))
		return cannot_write(destination, errno, err);
	if (path && (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)))
		return error__set(
			err,
			"cannot write %s: it is neither a file nor a pipe.\nChoose another file with -o.",
			destination->name);
	if (isatty(destination->fd))
		return error__set(
			err,
			"cannot write a recording to %s: it is a terminal.\nRedirect it, or choose a file with -o.",
			destination->name);
	return 0;
}

static void remove_draft(struct destination *destination)
{
	if (destination->draft)
		unlink(destination->draft);
	free(destination->draft);
	destination->draft = NULL;
	file__close(&destination->fd);
	destination->fd = -1;
}

int destination__init(struct destination *destination, const char *path, struct error *err)
{
	bool standard = !strcmp(path, "-");
	struct stat status;

	*destination = (struct destination){ .name = xstrdup(standard ? "standard output" : path),
					     .fd = -1 };
	if (standard)
		return open_stream(destination, err);
	destination->path = links__follow(path, err);
	if (!destination->path)
		return -1;
	if (file__is_program(destination->path))
		return error__usage(err, OUTPUT_IS_PROGRAM, path);
	if (stat(path, &status)) {
		if (errno != ENOENT || !*path)
			return cannot_write(destination, errno, err);
	} else if (!S_ISREG(status.st_mode)) {
		return open_stream(destination, err);
	}
	if (destination__create(destination, err))
		return -1;
	remove_draft(destination);
	return 0;
}

void destination__exit(struct destination *destination)
{
	remove_draft(destination);
	free(destination->name);
	free(destination->path);
}

int destination__create(struct destination *destination, struct error *err)
{
	char *draft __autofree = beside(destination->path, ".faultline-XXXXXX");

	destination->fd = mkostemp(draft, O_CLOEXEC);
	if (destination->fd < 0)
		return cannot_write(destination, errno, err);
	destination->draft = xstrdup(draft);
	return 0;
}

int destination__publish(struct destination *destination, struct error *err)
{
	char *old __autofree = xasprintf("%s.old", destination->path);
	struct stat status;

	if (!lstat(destination->path, &status) && status.st_size &&
	    rename(destination->path, old)) {
		error__fill(err, STATUS_ERROR, errno, "cannot move %s to %s", destination->path,
			    old);
		return error__remedy(err, "Remove one of them, or choose another file with -o.");
	}
	if (rename(destination->draft, destination->path))
		return cannot_write(destination, errno, err);
	free(destination->draft);
	destination->draft = NULL;
	return 0;
}

/* Gives 0 or an errno. */
static int write_all(const struct destination *destination, u64 offset, const u8 *bytes,
		     size_t size)
{
	if (!destination->path)
		return file__write_all(destination->fd, bytes, size) ? errno : 0;
	for (size_t done = 0; done < size;) {
		ssize_t written = TEMP_FAILURE_RETRY(
			pwrite(destination->fd, bytes + done, size - done, offset + done));

		if (written < 0)
			return errno;
		done += written;
	}
	return 0;
}

int destination__write(const struct destination *destination, u64 offset, const void *bytes,
		       size_t size, struct error *err)
{
	sigset_t signals, before;
	int failure;

	/* Blocked rather than ignored, which a workload would inherit. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &signals, &before);
	failure = write_all(destination, offset, bytes, size);
	if (failure)
		sigtimedwait(&signals, NULL, &(struct timespec){});
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return failure ? error__system(err, failure, "cannot write %s", destination->name) : 0;
}
