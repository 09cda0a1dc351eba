// SPDX-License-Identifier: GPL-2.0-only
#include "cli/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/links.h"
#include "base/memory.h"

int result_file__open(struct result_file *file, struct error *err)
{
	char *followed __autofree = links__follow(file->path, err);
	int fd;

	if (!followed)
		return -1;
	if (file__is_program(followed))
		return error__usage(err, OUTPUT_IS_PROGRAM, file->path);
	fd = links__open(followed, O_WRONLY | O_CREAT | O_EXCL);
	file->created = fd >= 0;
	if (fd < 0 && errno == EEXIST)
		fd = links__open(followed, O_WRONLY);
	if (fd < 0)
		return error__system(err, errno, "cannot write %s", file->path);
	file->out = OUT_FD(fd);
	file->followed = xstrdup(followed);
	return 0;
}

int result_file__begin(struct result_file *file, struct error *err)
{
	struct stat status;

	file->begun = true;
	if (fstat(file->out.fd, &status) || (S_ISREG(status.st_mode) && ftruncate(file->out.fd, 0)))
		return error__system(err, errno, "cannot write %s", file->path);
	return 0;
}

int result_file__flush(struct result_file *file, struct error *err)
{
	if (out__flush(&file->out, err))
		return error__system(err, err->number, "cannot write %s", file->path);
	return 0;
}

void result_file__close(struct result_file *file)
{
	if (!file->followed)
		return;
	if (file->created && !file->begun)
		unlink(file->followed);
	free(file->followed);
	close(file->out.fd);
	out__exit(&file->out);
}
