/*
 * The JIT code of one process. What its jitdump describes gets a place of its own for each time
 * that it is loaded. Any other place is an address, which its perf map file may name.
 */
#ifndef FAULTLINE_BINARY_JIT_JIT_H
#define FAULTLINE_BINARY_JIT_JIT_H

#include "binary/binaries.h"
#include "binary/image.h"

struct jit *jit__new(struct binaries *binaries, s32 pid);
void jit__delete(struct jit *jit);

/* @mmap is the process's mapping of its jitdump file. */
void jit__set_dump(struct jit *jit, const struct mmap_record *mmap);
bool jit__has_dump(const struct jit *jit);

u64 jit__place(struct jit *jit, u64 address, u64 time);
u64 jit__address(const struct jit *jit, u64 place);
const struct symbol *jit__symbol(struct jit *jit, u64 place);
bool jit__line(const struct jit *jit, u64 place, struct source_line *line);
/* Returns the row of the jitdump's unwind rules, to be freed, or NULL. */
Dwarf_Frame *jit__frame(struct jit *jit, u64 place, u16 machine);

/* Adds the perf map and the jitdump to an archive. */
void jit__pack(const struct jit *jit, struct archive_writer *writer);

#endif /* FAULTLINE_BINARY_JIT_JIT_H */
