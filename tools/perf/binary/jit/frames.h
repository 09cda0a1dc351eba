/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives the unwind rules in a jitdump to libdw, which reads them only from an ELF file. */
#ifndef FAULTLINE_BINARY_JIT_FRAMES_H
#define FAULTLINE_BINARY_JIT_FRAMES_H

#include "binary/jit/code.h"

struct jit_tables {
	struct table by_frames;
};

void jit_tables__init(struct jit_tables *tables);
void jit_tables__exit(struct jit_tables *tables);

/* Returns the row for @offset in @code, to be freed, or NULL. @machine is an EM_ number. */
Dwarf_Frame *jit_tables__frame(struct jit_tables *tables, const struct jit_code *code, u64 offset,
			       u16 machine);

#endif /* FAULTLINE_BINARY_JIT_FRAMES_H */
