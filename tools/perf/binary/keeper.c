// SPDX-License-Identifier: GPL-2.0-only
#include "binary/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "base/file.h"
#include "binary/cache.h"
#include "binary/host.h"
#include "binary/mapped.h"

/* A larger file is copied by a thread, so that the caller can go on emptying its rings. */
#define LARGEST_QUICK_COPY (4L << 20)
#define LARGEST_COPY (2LL << 30)
#define MOST_COPIERS 16

struct copy {
	struct notes *notes;
	char *entry;
	int fd;
	pthread_t thread;
};

struct kept {
	u64 stamp;
	u64 fingerprint; /* 0 while the file is out of reach */
	s32 last_pid; /* the last process that it was sought through */
	bool rewritten;
};

struct keeper {
	struct recording *recording;
	struct notes *notes;
	char *folder; /* NULL to write nothing */
	struct names names;
	struct table kept; /* by struct mapped_key */
	struct copy copies[MOST_COPIERS]; /* a ring; those with an entry have a thread */
	size_t next_copy;
};

struct keeper *keeper__new(struct recording *recording, bool use_cache, struct notes *notes)
{
	struct keeper *keeper = xcalloc(1, sizeof(*keeper));

	keeper->recording = recording;
	keeper->notes = notes;
	keeper->folder = use_cache ? cache__folder() : NULL;
	if (use_cache && !keeper->folder)
		notes__add(notes,
			   "binaries are not cached: the home folder is unset or another user's.\n"
			   "Set XDG_CACHE_HOME to keep their names for when they change.");
	table__init(&keeper->kept, sizeof(struct mapped_key), sizeof(struct kept));
	recording__set_fact(recording, BOOT_FACT, host__boot());
	return keeper;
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

void keeper__delete(struct keeper *keeper)
{
	if (!keeper)
		return;
	for (size_t i = 0; i < MOST_COPIERS; i++)
		finish_copy(&keeper->copies[i]);
	table__exit(&keeper->kept);
	names__exit(&keeper->names);
	free(keeper->folder);
	free(keeper);
}

static void check_stored(struct notes *notes, int result)
{
	if (result)
		notes__add(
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

static bool start_copy(struct keeper *keeper, const char *entry, int fd)
{
	struct copy *copy = &keeper->copies[keeper->next_copy++ % MOST_COPIERS];
	sigset_t all, old;

	finish_copy(copy);
	*copy = (struct copy){ keeper->notes, xstrdup(entry), fcntl(fd, F_DUPFD_CLOEXEC, 0), 0 };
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

static void store_file(struct keeper *keeper, const char *path, const struct image *image,
		       u64 fingerprint, int fd)
{
	char *entry __autofree = cache__entry(keeper->folder, &image->id, fingerprint);
	struct stat status;

	if (is_cached(entry, image) || fstat(fd, &status))
		return;
	/* A link would keep a set-ID program usable after its package has been fixed. */
	if (mapped__is_packaged(path, &status) && !(status.st_mode & (S_ISUID | S_ISGID)) &&
	    !cache__link(entry, fd))
		return;
	if (status.st_size > LARGEST_COPY)
		notes__add(keeper->notes, "%s is too large to cache. Keep it to see its names.",
			   path);
	else if (status.st_size <= LARGEST_QUICK_COPY || !start_copy(keeper, entry, fd))
		check_stored(keeper->notes, cache__copy(entry, fd));
}

static void list_binary(struct keeper *keeper, const char *name, const struct build_id *id,
			u32 cpumode)
{
	if (id->size)
		recording__add_binary(keeper->recording, name, id, cpumode);
}

/* Gives the file's fingerprint, or 0. */
static u64 keep_file(struct keeper *keeper, const struct mmap_record *mmap, u32 cpumode)
{
	int fd __autoclose = mapped__open(mmap);
	struct image *image = fd < 0 ? NULL : image__map(fd);
	u64 fingerprint = image ? image__fingerprint(image) : 0;

	list_binary(keeper, mmap->name, image ? &image->id : &mmap->build_id, cpumode);
	if (image && keeper->folder)
		store_file(keeper, mmap->name, image, fingerprint, fd);
	image__delete(image);
	return fingerprint;
}

static void add_file(struct keeper *keeper, struct kept *kept, const struct mmap_record *mmap,
		     u32 cpumode)
{
	u64 stamp = mapped__stamp(mmap), before = kept->fingerprint;
	char fact[FACT_NAME_SIZE];

	if ((!before && mmap->pid != kept->last_pid) || (stamp && stamp != kept->stamp)) {
		kept->last_pid = mmap->pid;
		kept->stamp = stamp;
		kept->fingerprint = keep_file(keeper, mmap, cpumode);
		kept->rewritten |= before && before != kept->fingerprint;
	} else if (!kept->rewritten) {
		return;
	}
	if (mmap->build_id.size || !mmap->inode)
		return;
	mapped__fact_name(mmap, kept->rewritten, fact);
	recording__set_fact(keeper->recording, fact, kept->fingerprint);
}

static void add_vdso(struct keeper *keeper, u32 cpumode)
{
	struct image *image = image__own_vdso();
	char *entry __autofree = NULL;

	if (!image)
		return;
	list_binary(keeper, VDSO_NAME, &image->id, cpumode);
	if (keeper->folder && image->id.size) {
		entry = cache__entry(keeper->folder, &image->id, 0);
		if (!is_cached(entry, image))
			check_stored(keeper->notes, cache__write(entry, image->bytes, image->size));
	}
	image__delete(image);
}

static void add_kernel(struct keeper *keeper, const char *module_path, u32 cpumode)
{
	char *module __autofree = module_path ? module_name(module_path) : NULL;
	struct build_id id = host__build_id(module);

	list_binary(keeper, module_path ?: KERNEL_NAME, &id, cpumode);
}

void keeper__add(struct keeper *keeper, const struct mmap_record *mmap, u32 cpumode)
{
	enum mapped_kind kind = mapped__kind(mmap, cpumode);
	struct mapped_key key = mapped__key(mmap, names__intern(&keeper->names, mmap->name));
	bool added;
	struct kept *kept = table__get(&keeper->kept, &key, &added);

	if (kind == MAPPED_FILE)
		add_file(keeper, kept, mmap, cpumode);
	else if (added && kind == MAPPED_VDSO)
		add_vdso(keeper, cpumode);
	else if (added && cpumode == PERF_RECORD_MISC_KERNEL && kind != MAPPED_OTHER)
		add_kernel(keeper, kind == MAPPED_MODULE ? mmap->name : NULL, cpumode);
}
