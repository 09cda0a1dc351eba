// SPDX-License-Identifier: GPL-2.0-only
#include "binary/jit/jit.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/internal.h"
#include "binary/jit/frames.h"
#include "binary/jit/origin.h"

/* A place in a jitdump: this bit, the code's index above bit 32, and the offset in the code. */
#define DUMP_PLACE (1ULL << 63)

/* A file that a live process may still be adding to. */
struct jit_file {
	char *path;
	char *fact; /* it leads to the recorder's copy, and is also the name in an archive */
	u64 parsed; /* bytes */
	bool tried;
	struct jit_codes codes;
};

struct jit {
	struct binaries *binaries;
	struct jit_file map, dump;
	struct jitdump dump_state;
	struct jit_tables tables;
	struct jit_origin origin; /* of a live process */
	s64 clock_offset;
	u64 dump_read_at; /* the time of the last look at a live jitdump */
};

struct jit *jit__new(struct binaries *binaries, s32 pid)
{
	struct jit *jit = xcalloc(1, sizeof(*jit));
	char *clock_fact __autofree = xasprintf(FACT_JIT_CLOCK, pid);
	u64 offset;

	jit->binaries = binaries;
	jit_codes__init(&jit->map.codes);
	jit_codes__init(&jit->dump.codes);
	jit_tables__init(&jit->tables);
	jit->map.path = xasprintf("/tmp/" PERF_MAP_NAME, pid);
	jit->map.fact = xasprintf(FACT_JIT_MAP, pid);
	jit->dump.fact = xasprintf(FACT_JIT_DUMP, pid);
	if (binaries->live) {
		jit_origin__init(&jit->origin, pid);
		jit->clock_offset = jit->origin.clock_offset;
	} else if (recording__fact(binaries->recording, clock_fact, &offset)) {
		jit->clock_offset = offset;
	}
	return jit;
}

static void jit_file__exit(struct jit_file *file)
{
	free(file->path);
	free(file->fact);
	jit_codes__exit(&file->codes);
}

void jit__delete(struct jit *jit)
{
	if (!jit)
		return;
	if (jit->binaries->live)
		jit_origin__exit(&jit->origin);
	jit_tables__exit(&jit->tables);
	jit_file__exit(&jit->map);
	jit_file__exit(&jit->dump);
	free(jit);
}

void jit__set_dump(struct jit *jit, const struct mmap_record *mmap)
{
	if (jit->dump.path)
		return;
	jit->dump.path = xstrdup(mmap->name);
	if (jit->binaries->live)
		jit_origin__add_dump(&jit->origin, mmap);
}

static int open_copy(const struct jit *jit, const struct jit_file *file, struct stat *status)
{
	u64 fingerprint;
	int fd = recording__fact(jit->binaries->recording, file->fact, &fingerprint) ?
			 binaries__open_copy(jit->binaries, fingerprint) :
			 -1;

	if (fd < 0 || (!fstat(fd, status) && (u64)status->st_size <= JIT_FILE_MAX))
		return fd;
	close(fd);
	return -1;
}

static int open_file(const struct jit *jit, const struct jit_file *file, struct stat *status)
{
	const struct binaries *binaries = jit->binaries;
	const struct jit_trust trust = { 0, binaries->options.force, binaries->notes };
	const char *symfs = binaries->options.symfs;
	char *moved __autofree = symfs ? xasprintf("%s/%s", symfs, file->path) : NULL;
	int fd;

	if (moved && !access(moved, F_OK))
		return jit_file__open(AT_FDCWD, moved, &trust, status);
	if (binaries->live && file == &jit->map)
		return jit_origin__open_map(&jit->origin, trust.anyone, trust.notes, status);
	if (binaries->live && !fstat(jit->origin.dump, status) &&
	    (u64)status->st_size <= JIT_FILE_MAX)
		return fcntl(jit->origin.dump, F_DUPFD_CLOEXEC, 0);
	fd = binaries->live ? -1 : open_copy(jit, file, status);
	return fd >= 0 ? fd : jit_file__open(AT_FDCWD, file->path, &trust, status);
}

/* Returns the file from @offset on and a NUL, to be freed. It is NULL if there is nothing. */
static char *read_from(const struct jit *jit, const struct jit_file *file, u64 offset, size_t *size)
{
	char *bytes = archive__load(&jit->binaries->recording->file.archive, file->fact,
				    JIT_FILE_MAX, size);
	struct stat status;
	int fd __autoclose = bytes ? -1 : open_file(jit, file, &status);
	ssize_t got;

	if (fd < 0 || (u64)status.st_size <= offset)
		return bytes;
	bytes = xmalloc(status.st_size - offset + 1);
	got = pread(fd, bytes, status.st_size - offset, offset);
	*size = got < 0 ? 0 : got;
	bytes[*size] = '\0';
	return bytes;
}

/* The same for what has not been parsed yet. */
static char *read_rest(const struct jit *jit, struct jit_file *file, size_t *size)
{
	if (!file->path || (file->tried && !jit->binaries->live))
		return NULL;
	file->tried = true;
	return read_from(jit, file, file->parsed, size);
}

void jit__pack(const struct jit *jit, struct archive_writer *writer)
{
	const struct jit_file *files[] = { &jit->map, &jit->dump };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		size_t size;
		char *bytes __autofree = files[i]->path ? read_from(jit, files[i], 0, &size) : NULL;

		if (bytes)
			archive_writer__add(writer, files[i]->fact, bytes, size);
	}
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
	if (!jit->dump.tried || (jit->binaries->live && time >= jit->dump_read_at)) {
		jit->dump_read_at = clock__now(CLOCK_MONOTONIC);
		update_dump(jit);
	}
	timed = time && shares_clock(jit);
	index = find_code(jit, &jit->dump, address, timed ? time + jit->clock_offset : U64_MAX,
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

/* Python and V8 buffer their jitdumps, so a live process may tell of its code long after it ran. */
static const struct symbol *find_late_code(struct jit *jit, u64 address)
{
	bool ambiguous;
	long index;

	update_dump(jit);
	index = find_code(jit, &jit->dump, address, U64_MAX, &ambiguous);
	return index < 0 || ambiguous ? NULL : &jit->dump.codes.all.items[index]->entry.symbol;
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
		return jit->binaries->live ? find_late_code(jit, place) : NULL;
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

bool jit__has_dump(const struct jit *jit)
{
	return jit->dump.path;
}

Dwarf_Frame *jit__frame(struct jit *jit, u64 place, u16 machine)
{
	const struct jit_code *code = dumped_code(jit, place);

	return code && code->frames ? jit_tables__frame(&jit->tables, code, (u32)place, machine) :
				      NULL;
}
