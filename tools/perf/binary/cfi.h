/* What the unwinder needs of a binary. */
#ifndef FAULTLINE_BINARY_CFI_H
#define FAULTLINE_BINARY_CFI_H

#include "binary/binary.h"
#include "binary/go_table.h"

/* The file that was mapped. NULL if there is none, or it is missing or has changed. */
struct image *binary__image(struct binary *binary);

/*
 * The row for a link address, from .eh_frame or .debug_frame, to be freed. The expressions that it
 * leads to live as long as the binary.
 */
Dwarf_Frame *binary__frame(struct binary *binary, u64 address);

/* The same for a place in JIT code, if its jitdump has rules. @machine is an EM_ number. */
Dwarf_Frame *binary__jit_frame(struct binary *binary, u64 place, u16 machine);
bool binary__has_jitdump(const struct binary *binary);

/* Describes the frame at a link address in a Go program. Returns false if that is not known. */
bool binary__go_frame(struct binary *binary, u64 address, struct go_frame *frame);

/* True in the first code of a program or of the dynamic linker, if that has no such row. */
bool binary__is_entry_code(struct binary *binary, u64 offset);

/* True inside a PLT. */
bool binary__is_stub(struct binary *binary, u64 offset);

#endif /* FAULTLINE_BINARY_CFI_H */
