/* SPDX-License-Identifier: GPL-2.0-only */
/* This turns machine code of any of our architectures into text, with Capstone. */
#ifndef FAULTLINE_BINARY_DISASSEMBLY_H
#define FAULTLINE_BINARY_DISASSEMBLY_H

#include "base/cursor.h"
#include "base/error.h"
#include "base/out.h"

/* @machine is an ELF file's e_machine. */
struct disassembler *disassembler__new(u16 machine, struct error *err);
void disassembler__delete(struct disassembler *disassembler);

struct instruction {
	size_t size; /* 0 if not even that is known */
	u64 target; /* of a direct branch, or 0 */
};

/* Prints the instruction that @code starts with, which is at @address. */
struct instruction disassembler__print(struct disassembler *disassembler, struct out *out,
				       struct cursor code, u64 address);

#endif /* FAULTLINE_BINARY_DISASSEMBLY_H */
