/* The registers of one frame, and the copy of the stack that they are recovered from. */
#ifndef FAULTLINE_UNWIND_STATE_H
#define FAULTLINE_UNWIND_STATE_H

#include <endian.h>

#include "arch/arch.h"
#include "base/cursor.h"

struct unwind_state {
	const struct arch *arch;
	u64 ip;
	bool is_return; /* otherwise the frame was interrupted, and all its registers are live */
	bool sp_is_guess; /* it came from a frame pointer, and may be too low */
	u64 slots[ARCH_MAX_SLOTS];
	u64 known; /* a bit for each slot */

	struct cursor stack;
	u64 stack_address;
	bool left_stack; /* a read fell outside the copy */
};

static inline bool unwind_state__get(const struct unwind_state *state, u64 slot, u64 *value)
{
	if (slot >= ARCH_MAX_SLOTS || !(state->known >> slot & 1))
		return false;
	*value = state->slots[slot];
	return true;
}

static inline void unwind_state__set(struct unwind_state *state, u32 slot, u64 value)
{
	state->slots[slot] = value;
	state->known |= 1ULL << slot;
}

/* @size is at most 8. Every architecture that we unwind is little-endian. */
static inline bool unwind_state__read(struct unwind_state *state, u64 address, size_t size,
				      u64 *value)
{
	struct cursor stack = state->stack;
	u64 word = 0;

	cursor__take(&stack, address - state->stack_address);
	cursor__copy(&stack, &word, size);
	*value = le64toh(word);
	state->left_stack |= stack.overrun;
	return !stack.overrun;
}

/* ARCH_MAX_SLOTS for a DWARF register that we do not follow. */
static inline u32 arch__slot(const struct arch *arch, u64 column)
{
	if (column == arch->return_column)
		return arch->return_slot;
	return column < arch->slots && column != arch->return_slot ? column : ARCH_MAX_SLOTS;
}

#endif /* FAULTLINE_UNWIND_STATE_H */
