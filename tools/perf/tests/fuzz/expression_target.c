// SPDX-License-Identifier: GPL-2.0-only
/*
 * A byte for the architecture, a word for the registers that are known, and then operations as
 * libdw hands them over: each an atom, a byte with the sizes of its two operands, and those.
 */
#include "base/vec.h"
#include "tests/fuzz/fuzz.h"
#include "unwind/expression.h"

#define STACK_ADDRESS 0x7000
#define ENCODED_SIZE 3 /* of every operation, as far as branches are concerned */

static u64 take_operand(struct cursor *input, u8 size)
{
	if (size == 3)
		return cursor__u64(input);
	if (size == 2)
		return (s16)cursor__u16(input);
	return size ? cursor__u8(input) : 0;
}

static struct unwind_state take_state(struct cursor *input)
{
	static const char *const arches[] = { "x86_64", "aarch64", "ppc64le" };
	struct unwind_state state = { .stack = *input, .stack_address = STACK_ADDRESS };

	state.arch = arch__find(arches[cursor__u8(input) % ARRAY_SIZE(arches)]);
	state.known = cursor__u64(input);
	for (size_t slot = 0; slot < ARCH_MAX_SLOTS; slot++)
		state.slots[slot] = STACK_ADDRESS + slot * sizeof(u64);
	return state;
}

void fuzz__expression(struct cursor input)
{
	struct unwind_state state = take_state(&input), before = state;
	Dwarf_Op *exact __autofree = NULL;
	VEC(Dwarf_Op) ops = {};
	u64 result;

	while (input.left) {
		Dwarf_Op op = { .atom = cursor__u8(&input), .offset = ops.count * ENCODED_SIZE };
		u8 sizes = cursor__u8(&input);

		op.number = take_operand(&input, sizes & 3);
		op.number2 = take_operand(&input, sizes >> 2 & 3);
		vec__push(&ops, op);
	}
	exact = xmemdup(ops.items, ops.count * sizeof(*exact));
	expression__evaluate(exact, ops.count, &state, STACK_ADDRESS, &result);
	fuzz__require(state.known == before.known &&
		      !memcmp(state.slots, before.slots, sizeof(state.slots)));
	vec__exit(&ops);
}
