/*
 * The JIT code of one process. What its jitdump describes gets a place of its own for each time
 * that it is loaded. Any other place is an address, which its perf map file may name.
 */
#ifndef FAULTLINE_BINARY_JIT_H
#define FAULTLINE_BINARY_JIT_H

#include "binary/binaries.h"

struct jit *jit__new(struct binaries *binaries, s32 pid);
void jit__delete(struct jit *jit);

void jit__set_dump(struct jit *jit, const char *path);

u64 jit__place(struct jit *jit, u64 address, u64 time);
u64 jit__address(const struct jit *jit, u64 place);
const struct symbol *jit__symbol(struct jit *jit, u64 place);
bool jit__line(const struct jit *jit, u64 place, struct source_line *line);

#endif /* FAULTLINE_BINARY_JIT_H */
