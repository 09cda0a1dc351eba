// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/expression.h"

#include <dwarf.h>

#define DEPTH 64
#define MOST_STEPS 1024
#define BRANCH_SIZE 3

struct machine {
	u64 stack[DEPTH];
	size_t depth;
	bool failed;
};

static void push(struct machine *machine, u64 value)
{
	if (machine->depth == DEPTH)
		machine->failed = true;
	else
		machine->stack[machine->depth++] = value;
}

static u64 peek(struct machine *machine, u64 below)
{
	machine->failed |= below >= machine->depth;
	return machine->failed ? 0 : machine->stack[machine->depth - 1 - below];
}

static u64 pop(struct machine *machine)
{
	u64 value = peek(machine, 0);

	machine->depth -= !machine->failed;
	return value;
}

static u64 combine(struct machine *machine, u8 atom, u64 a, u64 b)
{
	switch (atom) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (s64)a >> min_u64(b, 63);
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return (s64)a < (s64)b;
	case DW_OP_le:
		return (s64)a <= (s64)b;
	case DW_OP_gt:
		return (s64)a > (s64)b;
	case DW_OP_ge:
		return (s64)a >= (s64)b;
	case DW_OP_div:
		if (b)
			return b == U64_MAX ? -a : (u64)((s64)a / (s64)b);
		break;
	case DW_OP_mod:
		if (b)
			return a % b;
		break;
	default:
		break;
	}
	machine->failed = true;
	return 0;
}

/* Moves the top entry below the @count - 1 under it. */
static void sink(struct machine *machine, size_t count)
{
	u64 top = peek(machine, 0), *first;

	peek(machine, count - 1);
	if (machine->failed)
		return;
	first = &machine->stack[machine->depth - count];
	memmove(first + 1, first, (count - 1) * sizeof(*first));
	*first = top;
}

static u64 register_value(struct machine *machine, const struct unwind_state *state, u64 column)
{
	u64 value = 0;

	machine->failed |= !unwind_state__get(state, arch__slot(state->arch, column), &value);
	return value;
}

static u64 load(struct machine *machine, struct unwind_state *state, u64 size)
{
	u64 address = pop(machine), value = 0;

	machine->failed = machine->failed || size > sizeof(value) ||
			  !unwind_state__read(state, address, size, &value);
	return value;
}

/* The operations that leave one new value on top. */
static u64 compute(struct machine *machine, const Dwarf_Op *op, struct unwind_state *state, u64 cfa)
{
	u64 top;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return op->number;
	case DW_OP_reg0 ... DW_OP_reg31:
		return register_value(machine, state, op->atom - DW_OP_reg0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return register_value(machine, state, op->atom - DW_OP_breg0) + op->number;
	case DW_OP_bregx:
		return register_value(machine, state, op->number) + op->number2;
	case DW_OP_call_frame_cfa:
		return cfa;
	case DW_OP_deref:
		return load(machine, state, sizeof(u64));
	case DW_OP_deref_size:
		return load(machine, state, op->number);
	case DW_OP_dup:
		return peek(machine, 0);
	case DW_OP_over:
		return peek(machine, 1);
	case DW_OP_pick:
		return peek(machine, op->number);
	case DW_OP_plus_uconst:
		return pop(machine) + op->number;
	case DW_OP_neg:
		return -pop(machine);
	case DW_OP_not:
		return ~pop(machine);
	case DW_OP_abs:
		top = pop(machine);
		return (s64)top < 0 ? -top : top;
	default:
		top = pop(machine);
		return combine(machine, op->atom, pop(machine), top);
	}
}

/* The index that a branch leads to; @count for the end. */
static size_t branch_target(struct machine *machine, const Dwarf_Op *ops, size_t count,
			    const Dwarf_Op *branch)
{
	u64 target = branch->offset + BRANCH_SIZE + (s16)branch->number;

	/* What libdw adds in front has the offset -1. */
	for (size_t i = 0; i < count; i++) {
		if (ops[i].offset == target && ops[i].atom != DW_OP_call_frame_cfa)
			return i;
	}
	machine->failed |= (s64)target <= (s64)ops[count - 1].offset;
	return count;
}

bool expression__evaluate(const Dwarf_Op *ops, size_t count, struct unwind_state *state, u64 cfa,
			  u64 *result)
{
	struct machine machine = {};
	size_t next = 0;

	for (size_t steps = 0; next < count && !machine.failed; steps++) {
		const Dwarf_Op *op = &ops[next++];

		if (steps == MOST_STEPS)
			return false;
		if (op->atom == DW_OP_skip || op->atom == DW_OP_bra) {
			if (op->atom == DW_OP_skip || pop(&machine))
				next = branch_target(&machine, ops, count, op);
		} else if (op->atom == DW_OP_drop) {
			pop(&machine);
		} else if (op->atom == DW_OP_swap || op->atom == DW_OP_rot) {
			sink(&machine, op->atom == DW_OP_swap ? 2 : 3);
		} else if (op->atom != DW_OP_nop && op->atom != DW_OP_stack_value) {
			push(&machine, compute(&machine, op, state, cfa));
		}
	}
	*result = pop(&machine);
	return !machine.failed;
}
