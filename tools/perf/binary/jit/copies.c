// SPDX-License-Identifier: GPL-2.0-only
#include "binary/jit/copies.h"

#include <stdio.h>

#include "base/file.h"
#include "base/limits.h"
#include "binary/mapped.h"

#define LONGEST_LINE 4096

void jit_copies__init(struct jit_copies *copies, struct notes *notes)
{
	copies->notes = notes;
	table__init(&copies->origins, sizeof(u64), sizeof(struct jit_origin));
}

void jit_copies__exit(struct jit_copies *copies)
{
	struct jit_origin *origin;

	table__for_each(&copies->origins, origin)
		jit_origin__exit(origin);
	table__exit(&copies->origins);
}

void jit_copies__add(struct jit_copies *copies, const struct mmap_record *mmap, u32 cpumode)
{
	enum mapped_kind kind = mapped__kind(mmap, cpumode);
	struct jit_origin *origin;
	bool is_new;

	if (kind != MAPPED_ANONYMOUS && kind != MAPPED_JITDUMP &&
	    (kind != MAPPED_FILE || !mapped__may_be_jit(mmap)))
		return;
	origin = table__get(&copies->origins, &(u64){ mmap->pid }, &is_new);
	if (is_new)
		jit_origin__init(origin, mmap->pid);
	if (kind == MAPPED_JITDUMP)
		jit_origin__add_dump(origin, mmap);
}

static void set_fact(struct recording *recording, char *name, u64 value)
{
	recording__set_fact(recording, name, value);
	free(name);
}

/* A process that is still running may be in the middle of a line. */
static u64 whole_lines(int fd, u64 size)
{
	char tail[LONGEST_LINE];
	u64 start = excess(size, sizeof(tail));
	ssize_t got = pread(fd, tail, size - start, start);
	const char *end = got > 0 ? memrchr(tail, '\n', got) : NULL;

	return end ? start + (end - tail) + 1 : size;
}

void jit_copies__keep(const struct jit_copies *copies, const struct jit_origin *origin,
		      struct recording *recording, keep_jit_file_t *keep, void *context)
{
	char *process __autofree = xasprintf("/proc/%d/exe", origin->pid);
	struct stat status;
	int map __autoclose =
		keep ? jit_origin__open_map(origin, false, copies->notes, &status) : -1;

	if (map >= 0 && status.st_size) {
		keep(context, map,
		     access(process, F_OK) ? (u64)status.st_size : whole_lines(map, status.st_size),
		     jit_file__fingerprint(&status));
		set_fact(recording, xasprintf(FACT_JIT_MAP, origin->pid),
			 jit_file__fingerprint(&status));
	}
	if (origin->dump < 0 || fstat(origin->dump, &status))
		return;
	if (origin->clock_offset)
		set_fact(recording, xasprintf(FACT_JIT_CLOCK, origin->pid), origin->clock_offset);
	if (!keep || !status.st_size || (u64)status.st_size > JIT_FILE_MAX)
		return;
	keep(context, origin->dump, status.st_size, jit_file__fingerprint(&status));
	set_fact(recording, xasprintf(FACT_JIT_DUMP, origin->pid), jit_file__fingerprint(&status));
}

void jit_copies__sweep(struct jit_copies *copies,
		       bool (*is_done)(void *context, const struct jit_origin *origin),
		       void *context)
{
	struct table old = copies->origins;
	struct jit_origin *origin;

	table__init(&copies->origins, sizeof(u64), sizeof(*origin));
	table__for_each(&old, origin) {
		if (is_done(context, origin))
			jit_origin__exit(origin);
		else
			*(struct jit_origin *)table__get(&copies->origins, &(u64){ origin->pid },
							 NULL) = *origin;
	}
	table__exit(&old);
}
