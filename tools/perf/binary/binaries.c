// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "binary/demangle.h"
#include "binary/host.h"
#include "binary/internal.h"
#include "binary/jit/jit.h"
#include "binary/rewrite.h"

struct known_binary {
	struct binary *binary;
	s32 last_pid; /* the last process that a live file was sought through */
};

struct binaries *binaries__new(const struct recording *recording,
			       const struct binaries_options *options, bool live,
			       struct notes *notes)
{
	struct binaries *binaries = xcalloc(1, sizeof(*binaries));

	binaries->recording = recording;
	binaries->options = *options;
	binaries->live = live;
	binaries->notes = notes;
	table__init(&binaries->by_key, sizeof(struct mapped_key), sizeof(struct known_binary));
	table__init(&binaries->runtimes, sizeof(u64), sizeof(const struct runtime *));
	if (live)
		file__survive_truncation();
	if (options->symfs && access(options->symfs, X_OK))
		notes__add(notes, "cannot enter --symfs %s: %m.", options->symfs);
	return binaries;
}

void binaries__delete(struct binaries *binaries)
{
	if (!binaries)
		return;
	vec__for_each(&binaries->all, binary)
		binary__delete(*binary);
	vec__exit(&binaries->all);
	kallsyms__delete(binaries->kallsyms);
	kallsyms__delete(binaries->guest_kallsyms);
	table__exit(&binaries->by_key);
	table__exit(&binaries->runtimes);
	debuginfod__delete(binaries->debuginfod);
	names__exit(&binaries->names);
	free(binaries);
}

static struct binary *add(struct binaries *binaries, enum mapped_kind kind, const char *path,
			  const struct mmap_record *mmap)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));

	binary->owner = binaries;
	binary->kind = kind;
	binary->path = names__intern(&binaries->names, path);
	binary->name = file__name(binary->path);
	binary->mmap = *mmap;
	binary->mmap.name = names__intern(&binaries->names, mmap->name);
	vec__push(&binaries->all, binary);
	return binary;
}

struct binary *binaries__kernel(struct binaries *binaries)
{
	if (!binaries->kernel)
		binaries->kernel = add(binaries, MAPPED_KERNEL, KERNEL_NAME,
				       &(struct mmap_record){ .name = KERNEL_NAME });
	return binaries->kernel;
}

static struct binary *kernel_for(struct binaries *binaries, const struct mmap_record *mmap)
{
	struct binary *kernel = binaries__kernel(binaries);

	kernel->mmap = *mmap;
	kernel->mmap.name = names__intern(&binaries->names, mmap->name);
	return kernel;
}

static struct binary *jit_for(struct binaries *binaries, const struct mmap_record *mmap)
{
	struct mapped_key key = { .inode = (u32)mmap->pid };
	struct known_binary *known = table__get(&binaries->by_key, &key, NULL);

	if (!known->binary) {
		const char *path = names__format(&binaries->names, "/tmp/perf-%d.map", mmap->pid);

		known->binary = add(binaries, MAPPED_ANONYMOUS, path, mmap);
		known->binary->name = names__format(&binaries->names, "[JIT] tid %d", mmap->pid);
		known->binary->jit = jit__new(binaries, mmap->pid);
		known->binary->runtime = hints__runtime_of(binaries, mmap->pid);
	}
	return known->binary;
}

/* Now, since the process may be the only way to the file, and may soon be gone. */
static void open_live(struct binary *binary, const struct mmap_record *mmap)
{
	int fd __autoclose = mapped__open(mmap);
	struct stat status;

	binary->image = rewrite__snapshot(mmap, fd);
	binary->written_at = rewrite__written_at(mmap, fd, binary->image);
	if (!binary->image || !binary->image->mapped || fstat(fd, &status) ||
	    mapped__is_packaged(mmap->name, &status))
		return;
	binary->open_inode = status.st_ino;
	binary->open_stamp = rewrite__stamp(mmap->name, status.st_ino);
}

static bool recorded_fingerprint(const struct binaries *binaries, const struct mmap_record *mmap,
				 u64 time, u64 *fingerprint)
{
	char name[FACT_NAME_SIZE];

	if (mmap->build_id.size || !binaries->recording->facts.count)
		return false;
	for (enum fact_scope scope = FOR_MAPPING; scope <= FOR_FILE; scope++) {
		mapped__fact_name(mmap, scope, time, name);
		if (recording__fact(binaries->recording, name, fingerprint))
			return true;
	}
	return false;
}

static struct known_binary *know_file(struct binaries *binaries, const struct mmap_record *mmap,
				      u64 time, u64 fingerprint)
{
	struct mapped_key key = mapped__key(mmap, names__intern(&binaries->names, mmap->name));
	u64 stamp = binaries->live && !fingerprint ? rewrite__stamp(mmap->name, mmap->inode) : 0;
	struct known_binary *known;

	fingerprint = fingerprint ?: key.fingerprint;
	/* /proc/PID/maps gives no generation, and that must not make one file two. */
	if (fingerprint)
		key = (struct mapped_key){ .name = key.name, .fingerprint = fingerprint };
	known = table__get(&binaries->by_key, &key, NULL);
	if (!known->binary || (stamp && stamp != known->binary->stamp)) {
		*known = (struct known_binary){ add(binaries, MAPPED_FILE, mmap->name, mmap), 0 };
		known->binary->has_fingerprint = fingerprint;
		known->binary->fingerprint = fingerprint;
		known->binary->mapping_time = time;
		known->binary->stamp = stamp;
	}
	return known;
}

static struct binary *recorded_file_for(struct binaries *binaries, const struct mmap_record *mmap,
					u64 time)
{
	u64 fingerprint = 0;
	bool recorded = recorded_fingerprint(binaries, mmap, time, &fingerprint);
	struct binary *binary = know_file(binaries, mmap, time, fingerprint)->binary;

	binary->has_fingerprint |= recorded;
	return binary;
}

static struct binary *live_file_for(struct binaries *binaries, const struct mmap_record *mmap,
				    u64 time)
{
	struct known_binary *known = know_file(binaries, mmap, time, 0);
	struct binary *binary = known->binary;

	if (!binary->image && !binary->tried && known->last_pid != mmap->pid) {
		known->last_pid = mmap->pid;
		open_live(binary, mmap);
	}
	if (!mmap->build_id.size &&
	    binary->written_at > rewrite__mapped_by(binaries->recording, time))
		return know_file(binaries, mmap, time, FINGERPRINT_GONE)->binary;
	return binary;
}

static struct binary *file_for(struct binaries *binaries, const struct mmap_record *mmap, u64 time)
{
	struct binary *binary =
		(binaries->live ? live_file_for : recorded_file_for)(binaries, mmap, time);

	hints__see_mapping(binaries, mmap);
	/* Only an ELF file has any of these. */
	if (!mapped__may_be_jit(mmap) || binary->image || binary->fingerprint ||
	    binary__recorded_id(binary).size)
		return binary;
	return jit_for(binaries, mmap);
}

static struct binary *named_for(struct binaries *binaries, const struct mmap_record *mmap,
				enum mapped_kind kind, bool guest)
{
	const char *path = kind == MAPPED_KERNEL ? GUEST_KERNEL_NAME : mmap->name;
	struct mapped_key key = {
		.name = names__intern(&binaries->names, path),
		.device = U64_MAX - kind,
		.inode = kind == MAPPED_MODULE ? mmap->start : 0,
	};
	struct known_binary *known = table__get(&binaries->by_key, &key, NULL);

	if (known->binary)
		return known->binary;
	known->binary = add(binaries, kind, path, mmap);
	known->binary->guest = guest;
	if (kind == MAPPED_MODULE && strstr(known->binary->name, ".ko")) {
		char *module __autofree = module_name(path);

		known->binary->name = names__format(&binaries->names, "[%s]", module);
	}
	return known->binary;
}

struct binary *binaries__for_mapping(struct binaries *binaries, const struct mmap_record *mmap,
				     u32 cpumode, u64 time)
{
	enum mapped_kind kind = mapped__kind(mmap, cpumode);
	bool guest = cpumode == PERF_RECORD_MISC_GUEST_KERNEL;

	if (kind == MAPPED_FILE)
		return file_for(binaries, mmap, time);
	if (kind == MAPPED_ANONYMOUS)
		return jit_for(binaries, mmap);
	if (kind == MAPPED_KERNEL && !guest)
		return kernel_for(binaries, mmap);
	if (kind == MAPPED_JITDUMP)
		jit__set_dump(jit_for(binaries, mmap)->jit, mmap);
	return named_for(binaries, mmap, kind, guest);
}

const char *binary__plain_name(struct binary *binary, const char *raw_name)
{
	char *plain __autofree = binary->owner->options.mangled ? NULL : demangle(raw_name);

	/* A live file may yet be rewritten under the names that are on a screen. */
	if (plain || binary->open_stamp)
		return names__intern(&binary->names, plain ?: raw_name);
	return raw_name;
}

void binary__keep(struct binary *binary)
{
	binary->kept = true;
	/* The code that a jitdump file describes may not be mapped yet. */
	if (binary->kind == MAPPED_JITDUMP)
		jit_for(binary->owner, &binary->mmap)->kept = true;
}

static void sweep_keys(struct binaries *binaries, struct names *names)
{
	struct table old = binaries->by_key;
	struct known_binary *known;

	table__init(&binaries->by_key, sizeof(struct mapped_key), sizeof(*known));
	table__for_each(&old, known) {
		struct mapped_key key = *(const struct mapped_key *)table__key(&old, known);

		if (!known->binary->kept)
			continue;
		key.name = key.name ? names__intern(names, key.name) : NULL;
		*(struct known_binary *)table__get(&binaries->by_key, &key, NULL) = *known;
	}
	table__exit(&old);
}

void binaries__sweep(struct binaries *binaries)
{
	struct names names = {};
	size_t count = 0;

	if (binaries->kernel)
		binary__keep(binaries->kernel);
	sweep_keys(binaries, &names);
	table__exit(&binaries->runtimes);
	for (size_t i = 0; i < binaries->all.count; i++) {
		struct binary *binary = binaries->all.items[i];

		if (!binary->kept) {
			binary__delete(binary);
			continue;
		}
		binary->kept = false;
		binary->path = names__intern(&names, binary->path);
		binary->name = names__intern(&names, binary->name);
		binary->mmap.name = names__intern(&names, binary->mmap.name);
		binaries->all.items[count++] = binary;
	}
	binaries->all.count = count;
	names__exit(&binaries->names);
	binaries->names = names;
}
