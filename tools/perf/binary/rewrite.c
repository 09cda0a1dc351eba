// SPDX-License-Identifier: GPL-2.0-only
#include "binary/rewrite.h"

#include "base/clock.h"
#include "base/file.h"
#include "binary/mapped.h"

#define LARGEST_SNAPSHOT (8L << 20)
#define LARGEST_QUIET_READ (512L << 20)

/* For file times that an archive has rounded, and for perf's own clock, which only perf can read. */
#define SLACK NSEC_PER_SEC
#define MOST_DRIFT_PPM 500

/* A record of an earlier boot comes out too late, which is still a bound. */
static u64 by_clock(const struct perf_event_attr *attr, u64 time)
{
	u64 own = clock__now(attr->use_clockid ? attr->clockid : CLOCK_MONOTONIC);
	u64 now, slack = attr->use_clockid ? 0 : SLACK + time / 1000000 * MOST_DRIFT_PPM;

	if (time > own)
		return U64_MAX;
	now = clock__now(CLOCK_REALTIME);
	return now - min_u64(now, own - time) + slack;
}

static u64 by_file(const struct recording *recording, u64 time)
{
	u64 end = recording->modified_ns, last = recording->last_sample_time;

	if (!end)
		return U64_MAX;
	return time && last > time && last - time > SLACK ? end - (last - time - SLACK) : end;
}

u64 rewrite__mapped_by(const struct recording *recording, u64 time)
{
	const struct events *events = &recording->events;

	/* What was mapped before the recording began has no time. */
	time = time ?: recording->first_sample_time;
	if (!time || !events->list.count)
		return by_file(recording, time);
	return min_u64(by_file(recording, time), by_clock(&events->list.items[0]->attr, time));
}

static bool stat_inode(const char *path, u32 inode, struct stat *status)
{
	return !stat(path, status) && (u32)status->st_ino == inode;
}

/*
 * `cp -p` sets the time of modification back, so the time of change counts where it can. It also
 * moves when a file is renamed or deleted, or linked into a cache, as packaged files and those with
 * a build ID are.
 */
u64 rewrite__written_at(const struct mmap_record *mmap, int fd, const struct image *image)
{
	struct stat status, at_path;
	u64 time;

	if (fstat(fd, &status))
		return 0;
	time = clock__ns(status.st_ctim);
	if ((image && image->id.size) || mapped__is_packaged(mmap->name, &status) ||
	    !stat_inode(mmap->name, status.st_ino, &at_path))
		time = min_u64(time, clock__ns(status.st_mtim));
	/* A file server's clock may be ahead of ours. */
	return time <= clock__now(CLOCK_REALTIME) ? time : 0;
}

u64 rewrite__stamp(const char *path, u64 inode)
{
	struct stat status;

	if (!inode || !stat_inode(path, inode, &status))
		return 0;
	return clock__ns(status.st_mtim) + status.st_size;
}

struct image *rewrite__snapshot(const struct mmap_record *mmap, int fd)
{
	struct image *image;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return NULL;
	if (status.st_size <= LARGEST_SNAPSHOT && !mapped__is_packaged(mmap->name, &status))
		return image__read(fd);
	image = image__map_quietly(fd);
	/* The fingerprint of a file without a build ID takes all of its bytes. */
	if (!image || image->id.size || status.st_size > LARGEST_QUIET_READ || file__is_cached(fd))
		return image;
	image__delete(image);
	return image__read(fd);
}
