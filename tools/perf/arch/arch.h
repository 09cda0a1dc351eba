/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between architectures, as data. All of them are built on every host. */
#ifndef FAULTLINE_ARCH_ARCH_H
#define FAULTLINE_ARCH_ARCH_H

#include "base/types.h"

/*
 * The unwinder keeps registers in slots: the general registers by their DWARF numbers, and the
 * link register or, where there is none, the return address.
 */
#define ARCH_MAX_SLOTS 33

/* How a function that keeps a frame pointer finds its caller. */
enum frame_chain {
	CHAIN_RECORD_AT_TOP, /* a (frame pointer, return address) pair ends the frame */
	CHAIN_RECORD_ANYWHERE, /* the same pair, which says nothing of the stack pointer */
	CHAIN_BACK_LINK, /* the stack pointer points at the caller's, whose frame has the address */
};

/* The code that a signal handler returns to, for when it has no call-frame information. */
struct signal_return {
	const char *code; /* NULL if it has some wherever its code can be read */
	u32 code_size;
	u32 context_offset; /* from the stack pointer to the saved registers */
	const u8 *slot_words; /* where each slot is among those; NULL if they are in order */
	u32 ip_word;
};

struct arch {
	const char *name; /* as uname gives it */
	u32 sp_register, ip_register; /* PERF_REG_ numbers */
	u32 destination_register; /* where a string copy writes; 0 if there is no such instruction */
	u64 unwind_registers; /* the sample_regs_user that DWARF unwinding asks for */

	u16 elf_machine;
	u8 slots;
	u8 sp_slot, fp_slot, return_slot;
	u8 return_column; /* the DWARF number of return_slot */
	const u8 *slot_registers; /* the PERF_REG_ number of each slot; NULL if they are equal */
	u8 link_register; /* its PERF_REG_ number; 0 where a call pushes the return address */
	/*
	 * Where the bits above an address can hold a signature: the widths that a kernel may give
	 * user addresses, the usual one first. A zero ends the list.
	 */
	const u8 *address_widths;
	enum frame_chain frame_chain;
	struct signal_return signal_return;
};

/* Takes any of the usual spellings. NULL for an architecture that we do not know. */
const struct arch *arch__find(const char *name);

/* The one that the tool was built for, or NULL. */
const struct arch *arch__host(void);

#endif /* FAULTLINE_ARCH_ARCH_H */
