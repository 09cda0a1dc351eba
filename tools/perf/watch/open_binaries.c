// SPDX-License-Identifier: GPL-2.0-only
#include "watch/open_binaries.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "binary/cache.h"
#include "binary/image.h"
#include "binary/mapped.h"
#include "binary/rewrite.h"

struct open_binary {
	struct mmap_record mmap; /* it owns the name */
	int fd;
	u64 modified_ns; /* of the contents that the samples are of */
	u64 needed_at, sampled_at;
};

void open_binaries__init(struct open_binaries *binaries, struct notes *notes)
{
	jit_copies__init(&binaries->jit, notes);
	table__init(&binaries->jit_sampled_at, sizeof(u64), sizeof(u64));
	table__init(&binaries->files, sizeof(struct mapped_key), sizeof(struct open_binary));
}

static void open_binary__exit(struct open_binary *binary)
{
	file__close(&binary->fd);
	free((char *)binary->mmap.name);
}

void open_binaries__exit(struct open_binaries *binaries)
{
	struct open_binary *binary;

	table__for_each(&binaries->files, binary)
		open_binary__exit(binary);
	table__exit(&binaries->files);
	table__exit(&binaries->jit_sampled_at);
	jit_copies__exit(&binaries->jit);
}

/* A file is the same under each of its names. */
static struct mapped_key key_of(const struct mmap_record *mmap)
{
	return mapped__key(mmap, NULL);
}

static u64 modified_ns(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : clock__ns(status.st_mtim);
}

/* A file that was rewritten in place has no names until the samples of its old contents are gone. */
static void take_mapping(struct open_binaries *binaries, const struct record *record)
{
	struct open_binary *binary;
	struct mmap_record mmap;
	struct mapped_key key;
	bool is_new;

	if (!record__mmap(record, &mmap) || !(mmap.prot & PROT_EXEC))
		return;
	jit_copies__add(&binaries->jit, &mmap, record__cpumode(record));
	if (!mmap.inode || mapped__kind(&mmap, record__cpumode(record)) != MAPPED_FILE)
		return;
	key = key_of(&mmap);
	binary = table__get(&binaries->files, &key, &is_new);
	if (is_new) {
		*binary = (struct open_binary){ .mmap = mmap, .fd = -1 };
		binary->mmap.name = xstrdup(mmap.name);
	}
	if (binary->fd < 0)
		binary->fd = mapped__open(&mmap);
	if (!binary->sampled_at || !binary->modified_ns)
		binary->modified_ns = modified_ns(binary->fd);
	binary->needed_at = record->time ?: clock__now(CLOCK_MONOTONIC);
}

static struct open_binary *find(const struct open_binaries *binaries, const struct mapping *mapping)
{
	struct mapped_key key;

	if (!mapping || !mapping->binary || binary__is_jit(mapping->binary))
		return NULL;
	key = key_of(binary__mapping(mapping->binary));
	return table__find(&binaries->files, &key);
}

static void take_address(struct open_binaries *binaries, const struct item *item, u64 address)
{
	const struct mapping *mapping = space__find(item->thread->space, address);
	struct open_binary *binary = find(binaries, mapping);

	if (mapping && mapping->binary && binary__is_jit(mapping->binary))
		*(u64 *)table__get(&binaries->jit_sampled_at,
				   &(u64){ binary__mapping(mapping->binary)->pid }, NULL) =
			item->record.time;
	if (binary)
		binary->needed_at = binary->sampled_at = item->record.time;
}

void open_binaries__take(struct open_binaries *binaries, const struct item *item)
{
	if (item->record.header->type == PERF_RECORD_MMAP2)
		take_mapping(binaries, &item->record);
	if (item->record.header->type != PERF_RECORD_SAMPLE)
		return;
	take_address(binaries, item, item->sample.ip);
	for (u64 i = 0; i < item->sample.callchain_length; i++)
		take_address(binaries, item, item->sample.callchain[i]);
}

struct search {
	struct open_binaries *binaries;
	struct table seen; /* by space */
	u64 time;
};

static void mark_mapped(void *context, const struct thread *thread)
{
	struct search *search = context;

	if ((*(u64 *)table__get(&search->seen, &thread->space, NULL))++)
		return;
	space__for_each(thread->space, mapping) {
		struct open_binary *binary = find(search->binaries, mapping);

		if (binary)
			binary->needed_at = max_u64(binary->needed_at, search->time);
	}
}

static bool was_sampled_since(const struct open_binaries *binaries, const struct jit_origin *origin,
			      u64 time)
{
	const u64 *sampled_at = table__find(&binaries->jit_sampled_at, &(u64){ origin->pid });

	return sampled_at && *sampled_at >= time;
}

static bool is_forgotten(void *context, const struct jit_origin *origin)
{
	struct search *search = context;

	if (was_sampled_since(search->binaries, origin, search->time) || !kill(origin->pid, 0) ||
	    errno != ESRCH)
		return false;
	table__remove(&search->binaries->jit_sampled_at, &(u64){ origin->pid });
	return true;
}

void open_binaries__sweep(struct open_binaries *binaries, const struct machine *machine, u64 time)
{
	struct search search = { .binaries = binaries, .time = time };
	struct open_binary *binary;
	struct table old;

	table__init(&search.seen, sizeof(u64), sizeof(u64));
	threads__visit(machine->threads, mark_mapped, &search);
	table__exit(&search.seen);
	jit_copies__sweep(&binaries->jit, is_forgotten, &search);
	old = binaries->files;
	table__init(&binaries->files, sizeof(struct mapped_key), sizeof(*binary));
	table__for_each(&old, binary) {
		if (binary->sampled_at < time)
			binary->sampled_at = 0;
		if (binary->needed_at < time)
			open_binary__exit(binary);
		else
			*(struct open_binary *)table__get(&binaries->files,
							  table__key(&old, binary), NULL) = *binary;
	}
	table__exit(&old);
}

static void choose(struct kept_binaries *kept, const struct open_binary *binary,
		   struct recording *recording)
{
	bool is_intact = modified_ns(binary->fd) == binary->modified_ns;
	struct image *image = is_intact ? image__map_quietly(binary->fd) : NULL;
	u64 fingerprint = image ? image__fingerprint(image) : FINGERPRINT_GONE;
	char fact[FACT_NAME_SIZE];

	mapped__fact_name(&binary->mmap, FOR_FILE, 0, fact);
	recording__set_fact(recording, fact, fingerprint);
	if (!image)
		return;
	if (image->id.size)
		recording__add_binary(recording, binary->mmap.name, &image->id,
				      PERF_RECORD_MISC_USER);
	vec__push(kept, { cache__flat_name(&image->id, fingerprint),
			  fcntl(binary->fd, F_DUPFD_CLOEXEC, 0), 0 });
	image__delete(image);
}

static void choose_jit_file(void *context, int fd, u64 size, u64 fingerprint)
{
	struct kept_binaries *kept = context;

	vec__push(kept, { cache__flat_name(&(struct build_id){}, fingerprint),
			  fcntl(fd, F_DUPFD_CLOEXEC, 0), size });
}

struct kept_binaries open_binaries__choose(const struct open_binaries *binaries, u64 time,
					   struct recording *recording)
{
	const struct open_binary *binary;
	const struct jit_origin *origin;
	struct kept_binaries kept = {};

	table__for_each(&binaries->files, binary) {
		if (binary->fd >= 0 && binary->sampled_at && binary->sampled_at >= time)
			choose(&kept, binary, recording);
	}
	table__for_each(&binaries->jit.origins, origin) {
		if (was_sampled_since(binaries, origin, time))
			jit_copies__keep(&binaries->jit, origin, recording, choose_jit_file, &kept);
	}
	return kept;
}

void kept_binaries__exit(struct kept_binaries *kept)
{
	vec__for_each(kept, binary) {
		free(binary->name);
		file__close(&binary->fd);
	}
	vec__exit(kept);
}
