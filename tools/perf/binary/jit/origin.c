// SPDX-License-Identifier: GPL-2.0-only
#include "binary/jit/origin.h"

#include <errno.h>
#include <fcntl.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/limits.h"
#include "binary/host.h"
#include "binary/mapped.h"

/* Returns the last number on a line of /proc/PID/status, or @otherwise. */
static s64 last_number(const char *status, const char *label, s64 otherwise)
{
	const char *line = status ? strstr(status, label) : NULL;
	const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;

	return tab ? strtoll(tab, NULL, 10) : otherwise;
}

void jit_origin__init(struct jit_origin *origin, s32 pid)
{
	char *path __autofree = xasprintf("/proc/%d/status", pid);
	char *status __autofree = file__read(path, 65536, NULL);
	char *tmp __autofree = xasprintf("/proc/%d/root/tmp", pid);

	*origin = (struct jit_origin){
		.pid = pid,
		/* The last PID is that of the innermost namespace, and the last UID makes files. */
		.inner_pid = last_number(status, "\nNSpid:", pid),
		.owner = last_number(status, "\nUid:", 0),
		.clock_offset = clock__offset(pid, CLOCK_MONOTONIC),
		.tmp = file__is_same(tmp, "/tmp") ? -1 :
						    open(tmp, O_PATH | O_DIRECTORY | O_CLOEXEC),
		.dump = -1,
	};
	/* Our own /tmp may hold the map of another process that has the same inner PID. */
	if (origin->tmp < 0 && access(tmp, F_OK))
		origin->inner_pid = pid;
}

void jit_origin__exit(struct jit_origin *origin)
{
	file__close(&origin->tmp);
	file__close(&origin->dump);
}

void jit_origin__add_dump(struct jit_origin *origin, const struct mmap_record *mmap)
{
	if (origin->dump < 0)
		origin->dump = mapped__open(mmap);
}

/* These files lie where anyone can write, under names that anyone can guess. */
int jit_file__open(int folder, const char *path, const struct jit_trust *trust, struct stat *status)
{
	const char *problem = NULL;
	int fd;

	if (fstatat(folder, path, status, AT_SYMLINK_NOFOLLOW))
		return -1;
	if (!S_ISREG(status->st_mode)) {
		notes__add(trust->notes, "%s is not read: it is not a regular file.", path);
		return -1;
	}
	fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	if (fd < 0 || fstat(fd, status))
		problem = strerror(errno);
	else if (status->st_uid && status->st_uid != geteuid() && status->st_uid != trust->owner &&
		 !trust->anyone)
		problem = "it belongs to another user. If you trust it, chown it or use --force";
	else if ((u64)status->st_size > JIT_FILE_MAX)
		problem = "it is larger than 2 GiB";
	if (!problem)
		return fd;
	notes__add(trust->notes, "%s is not read: %s.", path, problem);
	file__close(&fd);
	return -1;
}

int jit_origin__open_map(const struct jit_origin *origin, bool trust_anyone, struct notes *notes,
			 struct stat *status)
{
	char *path __autofree = xasprintf("/tmp/" PERF_MAP_NAME, origin->inner_pid);

	return jit_file__open(origin->tmp, origin->tmp < 0 ? path : file__name(path),
			      &(struct jit_trust){ origin->owner, trust_anyone, notes }, status);
}

u64 jit_file__fingerprint(const struct stat *status)
{
	const u64 state[] = { host__boot(), status->st_dev, status->st_ino, status->st_size,
			      clock__ns(status->st_mtim) };

	return XXH3_64bits(state, sizeof(state)) ?: 1;
}
