// SPDX-License-Identifier: GPL-2.0-only
#include "binary/collector.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "base/file.h"
#include "binary/cache.h"
#include "binary/host.h"
#include "binary/jit/copies.h"
#include "binary/mapped.h"
#include "binary/rewrite.h"

/* A larger file is copied by a thread, so that the caller can go on emptying its rings. */
#define LARGEST_QUICK_COPY (4L << 20)
#define LARGEST_COPY (2LL << 30)
#define MOST_COPIERS 16
/* With this many more JIT processes, the files of those that have ended are kept and closed. */
#define JIT_BATCH 64

struct copy {
	struct notes *notes;
	char *entry;
	int fd;
	pthread_t thread;
};

struct kept {
	u64 stamp, written_at;
	u64 fingerprint; /* since then; 0 while the file is out of reach */
	u64 first_mapped_by, first_fingerprint;
	s32 last_pid; /* the last process that it was sought through */
};

struct collector {
	struct recording *recording;
	struct notes *notes;
	char *folder; /* NULL to write nothing */
	struct names names;
	struct table kept; /* by struct mapped_key */
	struct copy copies[MOST_COPIERS]; /* a ring; those with an entry have a thread */
	size_t next_copy;
	struct jit_copies jit;
	size_t jit_survivors; /* of the last sweep */
};

struct collector *collector__new(struct recording *recording, bool use_cache, struct notes *notes)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));

	collector->recording = recording;
	collector->notes = notes;
	collector->folder = use_cache ? cache__folder() : NULL;
	if (use_cache && !collector->folder)
		notes__warn(notes,
			    "binaries are not cached: the home folder is unset or another user's.\n"
			    "Set XDG_CACHE_HOME to keep their names for when they change.");
	file__survive_truncation();
	jit_copies__init(&collector->jit, notes);
	table__init(&collector->kept, sizeof(struct mapped_key), sizeof(struct kept));
	recording__set_fact(recording, BOOT_FACT, host__boot());
	return collector;
}

static void finish_copy(struct copy *copy)
{
	if (!copy->entry)
		return;
	pthread_join(copy->thread, NULL);
	close(copy->fd);
	free(copy->entry);
	copy->entry = NULL;
}

void collector__delete(struct collector *collector)
{
	if (!collector)
		return;
	for (size_t i = 0; i < MOST_COPIERS; i++)
		finish_copy(&collector->copies[i]);
	jit_copies__exit(&collector->jit);
	table__exit(&collector->kept);
	names__exit(&collector->names);
	free(collector->folder);
	free(collector);
}

static void check_stored(struct notes *notes, int result)
{
	if (result)
		notes__warn(
			notes,
			"cannot write to the build-ID cache: %s.\n"
			"Binaries that change will lose their names. XDG_CACHE_HOME moves the cache.",
			strerror(errno));
}

static void *run_copy(void *argument)
{
	struct copy *copy = argument;

	check_stored(copy->notes, cache__copy(copy->entry, copy->fd));
	return NULL;
}

static bool start_copy(struct collector *collector, const char *entry, int fd)
{
	struct copy *copy = &collector->copies[collector->next_copy++ % MOST_COPIERS];
	sigset_t all, old;

	finish_copy(copy);
	*copy = (struct copy){ collector->notes, xstrdup(entry), fcntl(fd, F_DUPFD_CLOEXEC, 0), 0 };
	/* Signals are for the thread that records. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	if (copy->fd < 0 || pthread_create(&copy->thread, NULL, run_copy, copy)) {
		file__close(&copy->fd);
		free(copy->entry);
		copy->entry = NULL;
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return copy->entry;
}

/* A stripped file has the build ID of the whole one, and must not take its place. */
static bool is_cached(const char *entry, const struct image *image)
{
	struct stat status;

	return !stat(entry, &status) && (u64)status.st_size >= image->size;
}

static void store_file(struct collector *collector, const char *path, const struct image *image,
		       u64 fingerprint, int fd)
{
	char *entry __autofree = cache__entry(collector->folder, &image->id, fingerprint);
	struct stat status;

	if (!entry || is_cached(entry, image) || fstat(fd, &status))
		return;
	/* A link would keep a set-ID program usable after its package has been fixed. */
	if (mapped__is_packaged(path, &status) && !(status.st_mode & (S_ISUID | S_ISGID)) &&
	    !cache__link(entry, fd))
		return;
	if (!image->mapped && image->size <= LARGEST_QUICK_COPY)
		check_stored(collector->notes, cache__write(entry, image->bytes, image->size));
	else if (status.st_size > LARGEST_COPY)
		notes__warn(collector->notes, "%s is too large to cache. Keep it to see its names.",
			    path);
	else if (status.st_size <= LARGEST_QUICK_COPY || !start_copy(collector, entry, fd))
		check_stored(collector->notes, cache__copy(entry, fd));
}

static void list_binary(struct collector *collector, const char *name, const struct build_id *id,
			u32 cpumode)
{
	if (id->size)
		recording__add_binary(collector->recording, name, id, cpumode);
}

static void keep_file(struct collector *collector, struct kept *kept,
		      const struct mmap_record *mmap, u32 cpumode)
{
	int fd __autoclose = mapped__open(mmap);
	struct image *image = rewrite__snapshot(mmap, fd);

	kept->fingerprint = image ? image__fingerprint(image) : 0;
	/* Afterwards, so that a write while we read is noticed too. */
	kept->written_at = rewrite__written_at(mmap, fd, image);
	list_binary(collector, mmap->name, image ? &image->id : &mmap->build_id, cpumode);
	if (image && collector->folder)
		store_file(collector, mmap->name, image, kept->fingerprint, fd);
	image__delete(image);
}

/* Mappings come here out of order, and each may be of other contents than we found. */
static void save_fingerprint(struct collector *collector, struct kept *kept,
			     const struct mmap_record *mmap, u64 time)
{
	u64 mapped_by = rewrite__mapped_by(collector->recording, time);
	u64 fingerprint = kept->written_at > mapped_by ? FINGERPRINT_GONE : kept->fingerprint;
	char fact[FACT_NAME_SIZE];

	kept->first_mapped_by = min_u64(kept->first_mapped_by ?: U64_MAX, mapped_by);
	if (!kept->first_fingerprint && kept->written_at <= kept->first_mapped_by)
		kept->first_fingerprint = kept->fingerprint;
	mapped__fact_name(mmap, fingerprint == kept->first_fingerprint ? FOR_FILE : FOR_MAPPING,
			  time, fact);
	recording__set_fact(collector->recording, fact, fingerprint);
}

static void add_file(struct collector *collector, struct kept *kept, const struct mmap_record *mmap,
		     u32 cpumode, u64 time)
{
	u64 stamp = rewrite__stamp(mmap->name, mmap->inode);

	if ((!kept->fingerprint && mmap->pid != kept->last_pid) ||
	    (stamp && stamp != kept->stamp)) {
		kept->last_pid = mmap->pid;
		kept->stamp = stamp;
		keep_file(collector, kept, mmap, cpumode);
	}
	if (!mmap->build_id.size && mmap->inode)
		save_fingerprint(collector, kept, mmap, time);
}

static void add_vdso(struct collector *collector, u32 cpumode)
{
	struct image *image = image__own_vdso();
	char *entry __autofree = NULL;

	if (!image)
		return;
	list_binary(collector, VDSO_NAME, &image->id, cpumode);
	if (collector->folder && image->id.size) {
		entry = cache__entry(collector->folder, &image->id, 0);
		if (entry && !is_cached(entry, image))
			check_stored(collector->notes,
				     cache__write(entry, image->bytes, image->size));
	}
	image__delete(image);
}

static void add_kernel(struct collector *collector, const char *module_path, u32 cpumode)
{
	char *module __autofree = module_path ? module_name(module_path) : NULL;
	struct build_id id = host__build_id(module);

	list_binary(collector, module_path ?: KERNEL_NAME, &id, cpumode);
}

static void store_jit_file(void *context, int fd, u64 size, u64 fingerprint)
{
	struct collector *collector = context;
	char *entry __autofree = cache__entry(collector->folder, &(struct build_id){}, fingerprint);

	if (entry && access(entry, F_OK))
		check_stored(collector->notes, cache__copy_start(entry, fd, size));
}

static bool keep_jit(void *context, const struct jit_origin *origin)
{
	struct collector *collector = context;

	jit_copies__keep(&collector->jit, origin, collector->recording,
			 collector->folder ? store_jit_file : NULL, collector);
	return true;
}

static bool keep_jit_if_ended(void *context, const struct jit_origin *origin)
{
	return kill(origin->pid, 0) && errno == ESRCH && keep_jit(context, origin);
}

static void add_jit(struct collector *collector, const struct mmap_record *mmap, u32 cpumode)
{
	jit_copies__add(&collector->jit, mmap, cpumode);
	if (collector->jit.origins.count < 2 * collector->jit_survivors + JIT_BATCH)
		return;
	jit_copies__sweep(&collector->jit, keep_jit_if_ended, collector);
	collector->jit_survivors = collector->jit.origins.count;
}

void collector__finish(struct collector *collector)
{
	jit_copies__sweep(&collector->jit, keep_jit, collector);
}

void collector__add(struct collector *collector, const struct mmap_record *mmap, u32 cpumode,
		    u64 time)
{
	enum mapped_kind kind = mapped__kind(mmap, cpumode);
	struct mapped_key key = mapped__key(mmap, names__intern(&collector->names, mmap->name));
	bool added;
	struct kept *kept = table__get(&collector->kept, &key, &added);

	add_jit(collector, mmap, cpumode);
	if (kind == MAPPED_FILE)
		add_file(collector, kept, mmap, cpumode, time);
	else if (added && kind == MAPPED_VDSO)
		add_vdso(collector, cpumode);
	else if (added && cpumode == PERF_RECORD_MISC_KERNEL && kind != MAPPED_OTHER)
		add_kernel(collector, kind == MAPPED_MODULE ? mmap->name : NULL, cpumode);
}
