// SPDX-License-Identifier: GPL-2.0-only
#include "binary/jit.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/internal.h"
#include "binary/jit_code.h"

/* A place in a jitdump: this bit, the code's index above bit 32, and the offset in the code. */
#define DUMP_PLACE (1ULL << 63)

/* A file that a live process may still be adding to. */
struct jit_file {
	char *path;
	char *inner_path; /* the way there through a live process's own root, or NULL */
	u64 parsed; /* bytes */
	bool tried;
	struct jit_codes codes;
};

struct jit {
	struct binaries *binaries;
	s32 pid;
	struct jit_file map, dump;
	struct jitdump dump_state;
};

/* The pid that a process knows itself by, in its own namespace. */
static s32 inner_pid(s32 pid)
{
	char *path __autofree = xasprintf("/proc/%d/status", pid);
	char *status __autofree = file__read(path, 65536, NULL);
	char *line = status ? strstr(status, "\nNSpid:") : NULL;

	if (!line)
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	return strtol(strrchr(line, '\t') ?: line, NULL, 10);
}

struct jit *jit__new(struct binaries *binaries, s32 pid)
{
	struct jit *jit = xcalloc(1, sizeof(*jit));

	jit->binaries = binaries;
	jit->pid = pid;
	jit_codes__init(&jit->map.codes);
	jit_codes__init(&jit->dump.codes);
	jit->map.path = xasprintf("/tmp/perf-%d.map", pid);
	if (binaries->live)
		jit->map.inner_path =
			xasprintf("/proc/%d/root/tmp/perf-%d.map", pid, inner_pid(pid));
	return jit;
}

static void jit_file__exit(struct jit_file *file)
{
	free(file->path);
	free(file->inner_path);
	jit_codes__exit(&file->codes);
}

void jit__delete(struct jit *jit)
{
	if (!jit)
		return;
	jit_file__exit(&jit->map);
	jit_file__exit(&jit->dump);
	free(jit);
}

void jit__set_dump(struct jit *jit, const char *path)
{
	if (jit->dump.path)
		return;
	jit->dump.path = xstrdup(path);
	if (jit->binaries->live)
		jit->dump.inner_path = xasprintf("/proc/%d/root%s", jit->pid, path);
}

/* These files lie where anyone can write, under names that anyone can guess. */
static int open_trusted(const struct jit *jit, const char *path, struct stat *status)
{
	const char *problem = NULL;
	int fd;

	if (!path || lstat(path, status))
		return -1;
	if (!S_ISREG(status->st_mode)) {
		notes__add(jit->binaries->notes, "%s is not read: it is not a regular file.", path);
		return -1;
	}
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	if (fd < 0 || fstat(fd, status))
		problem = strerror(errno);
	else if (status->st_uid && status->st_uid != geteuid() && !jit->binaries->options.force)
		problem = "it belongs to another user. If you trust it, chown it or use --force";
	else if ((u64)status->st_size > JIT_FILE_MAX)
		problem = "it is larger than 2 GiB";
	if (!problem)
		return fd;
	notes__add(jit->binaries->notes, "%s is not read: %s.", path, problem);
	file__close(&fd);
	return -1;
}

/* What has not been parsed yet and a NUL, to be freed. NULL if there is nothing. */
static char *read_rest(const struct jit *jit, struct jit_file *file, size_t *size)
{
	const char *symfs = jit->binaries->options.symfs;
	char *moved __autofree = NULL;
	int fd __autoclose = -1;
	struct stat status;
	char *bytes;
	ssize_t got;

	if (!file->path || (file->tried && !jit->binaries->live))
		return NULL;
	file->tried = true;
	moved = symfs ? xasprintf("%s/%s", symfs, file->path) : NULL;
	if (moved && !access(moved, F_OK))
		fd = open_trusted(jit, moved, &status);
	else if (file->inner_path && !access(file->inner_path, F_OK))
		fd = open_trusted(jit, file->inner_path, &status);
	else
		fd = open_trusted(jit, file->path, &status);
	if (fd < 0 || (u64)status.st_size <= file->parsed)
		return NULL;
	bytes = xmalloc(status.st_size - file->parsed + 1);
	got = pread(fd, bytes, status.st_size - file->parsed, file->parsed);
	*size = got < 0 ? 0 : got;
	bytes[*size] = '\0';
	return bytes;
}

static void update_map(struct jit *jit)
{
	size_t size;
	char *text __autofree = read_rest(jit, &jit->map, &size);
	struct error why;

	if (!text)
		return;
	if (text__check_encoding(text, size, &why))
		notes__add_error(jit->binaries->notes, &why, "%s is not read in full",
				 jit->map.path);
	/* A live process may be in the middle of a line. */
	while (jit->binaries->live && size && text[size - 1] != '\n')
		text[--size] = '\0';
	jit->map.parsed += size;
	if (perf_map__parse(&jit->map.codes, text))
		notes__add(
			jit->binaries->notes,
			"%s has lines that are not START SIZE NAME, in hexadecimal; they are skipped.",
			jit->map.path);
}

static void update_dump(struct jit *jit)
{
	size_t size, known = jit->dump.codes.all.count;
	char *bytes __autofree = read_rest(jit, &jit->dump, &size);

	if (!bytes)
		return;
	jit->dump.parsed +=
		jitdump__parse(&jit->dump_state, &jit->dump.codes, cursor__over(bytes, size));
	for (size_t i = known; i < jit->dump.codes.all.count; i++)
		jit->dump.codes.all.items[i]->entry.symbol.start = DUMP_PLACE | (u64)i << 32;
	if (jit->dump_state.damaged)
		notes__add(jit->binaries->notes,
			   "%s is damaged at byte %llu; later code has no names.", jit->dump.path,
			   jit->dump.parsed);
	else if (jit->dump.parsed < size && !jit->binaries->live)
		notes__add(jit->binaries->notes,
			   "%s is cut short at byte %llu; later code may have older names.",
			   jit->dump.path, jit->dump.parsed);
}

static bool shares_clock(const struct jit *jit)
{
	const struct events *events = &jit->binaries->recording->events;
	const struct perf_event_attr *attr =
		events->list.count ? &events->list.items[0]->attr : NULL;

	return attr && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC &&
	       !jit->dump_state.counts_cycles;
}

static void note_ambiguity(const struct jit *jit, const char *path, const char *remedy)
{
	notes__add(jit->binaries->notes,
		   "%s gives several names to one address, and the last is shown.\n"
		   "For the name at each sample's time, %s.",
		   path, remedy);
}

static long find_code(const struct jit *jit, const struct jit_file *file, u64 address, u64 time,
		      bool *ambiguous)
{
	long index = jit_codes__find(&file->codes, address, time, ambiguous);

	if (index == JIT_CROWDED)
		notes__add(
			jit->binaries->notes,
			"%s has more than %d pieces of code around one address, which is the limit, so some have no names.",
			file->path, JIT_OVERLAP_MAX);
	return index;
}

u64 jit__place(struct jit *jit, u64 address, u64 time)
{
	const struct jit_codes *codes = &jit->dump.codes;
	bool ambiguous = false, timed;
	long index;

	if (!jit->dump.path)
		return address;
	/* What has been read already tells of every load before that of its last code. */
	if (!codes->all.count || (*vec__last(&codes->all))->time <= time)
		update_dump(jit);
	timed = time && shares_clock(jit);
	index = find_code(jit, &jit->dump, address, timed ? time : U64_MAX,
			  timed ? NULL : &ambiguous);
	if (index < 0)
		return address;
	if (ambiguous)
		note_ambiguity(jit, jit->dump.path, "record with -k mono");
	return codes->all.items[index]->entry.symbol.start + address -
	       codes->all.items[index]->address;
}

static const struct jit_code *dumped_code(const struct jit *jit, u64 place)
{
	u64 index = (place ^ DUMP_PLACE) >> 32;

	return index < jit->dump.codes.all.count ? jit->dump.codes.all.items[index] : NULL;
}

u64 jit__address(const struct jit *jit, u64 place)
{
	const struct jit_code *code = dumped_code(jit, place);

	return code ? code->address + (u32)place : place;
}

const struct symbol *jit__symbol(struct jit *jit, u64 place)
{
	const struct jit_code *code = dumped_code(jit, place);
	bool ambiguous;
	long index;

	if (code)
		return (u32)place < code->entry.symbol.size ? &code->entry.symbol : NULL;
	update_map(jit);
	index = find_code(jit, &jit->map, place, U64_MAX, &ambiguous);
	if (index < 0)
		return NULL;
	if (ambiguous)
		note_ambiguity(jit, jit->map.path, "have it write a jitdump (node --perf-prof)");
	return &jit->map.codes.all.items[index]->entry.symbol;
}

bool jit__line(const struct jit *jit, u64 place, struct source_line *line)
{
	const struct jit_code *code = dumped_code(jit, place);
	const struct jit_line *found = NULL;

	for (size_t i = 0; code && i < code->line_count && code->lines[i].offset <= (u32)place; i++)
		found = &code->lines[i];
	if (found)
		*line = (struct source_line){ .file = found->file, .line = found->line };
	return found;
}
