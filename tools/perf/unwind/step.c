// SPDX-License-Identifier: GPL-2.0-only
/* Applies rules. */
#include "unwind/expression.h"
#include "unwind/rule.h"

/* A frame pointer further than this from the stack pointer is taken for some other value. */
#define LARGEST_FRAME (8ULL << 20)
#define BACK_LINK_RETURN_OFFSET 16

static bool read_word(struct unwind_state *state, u64 address, u64 *value)
{
	return unwind_state__read(state, address, sizeof(*value), value);
}

static inline bool recover(const struct recovery *recovery, struct unwind_state *state, u64 cfa,
			   u64 *value)
{
	switch (recovery->kind) {
	case RECOVER_AT_CFA:
		return read_word(state, cfa + recovery->offset, value);
	case RECOVER_FROM_CFA:
		*value = cfa + recovery->offset;
		return true;
	case RECOVER_FROM_SLOT:
		if (!unwind_state__get(state, recovery->source, value))
			return false;
		*value += recovery->offset;
		return true;
	default:
		return expression__evaluate(recovery->ops, recovery->op_count, state, cfa, value) &&
		       (recovery->kind == RECOVER_FROM_EXPRESSION ||
			read_word(state, *value, value));
	}
}

/* The frame pointer points at where the old one was saved, which gives the CFA a second way. */
static bool find_cfa(const struct rule *rule, struct unwind_state *state, u64 *cfa)
{
	const struct arch *arch = state->arch;

	if (likely(!state->sp_is_guess) || rule->cfa.source != arch->sp_slot)
		return recover(&rule->cfa, state, 0, cfa);
	for (const struct recovery *saved = rule->saved; saved < rule->saved + rule->saved_count;
	     saved++) {
		if (saved->slot == arch->fp_slot && saved->kind == RECOVER_AT_CFA &&
		    unwind_state__get(state, arch->fp_slot, cfa)) {
			*cfa -= saved->offset;
			return true;
		}
	}
	return false;
}

/*
 * Tables leave a register "saved" after the epilogue has restored it. Its place is then below the
 * stack pointer, where nothing was copied.
 */
static bool was_restored(const struct recovery *saved, const struct unwind_state *state, u64 cfa)
{
	return saved->kind == RECOVER_AT_CFA && !state->is_return &&
	       cfa + saved->offset < state->stack_address;
}

static inline u64 word_at(const u8 *bytes)
{
	u64 word;

	memcpy(&word, bytes, sizeof(word));
	return le64toh(word);
}

/*
 * Does what follow_table() does for a frame whose save area lies wholly in the copy of the stack,
 * with one check of bounds. Returns false, and changes nothing, for any other frame.
 */
static inline bool follow_save_area(const struct rule *rule, struct unwind_state *state)
{
	struct cursor stack = state->stack;
	u64 cfa, known = state->known;
	const u8 *area;

	if (!rule->save_area || state->sp_is_guess ||
	    !unwind_state__get(state, rule->cfa.source, &cfa))
		return false;
	cfa += rule->cfa.offset;
	if (cfa < state->stack_address)
		return false;
	cursor__take(&stack, cfa - rule->save_area - state->stack_address);
	area = cursor__take(&stack, rule->save_area);
	if (!area)
		return false;
	area += rule->save_area;
	state->slots[state->arch->sp_slot] = cfa;
	for (const struct recovery *saved = rule->saved, *end = saved + rule->saved_count;
	     saved < end; saved++) {
		state->slots[saved->slot] = word_at(area + saved->offset);
		known |= 1ULL << saved->slot;
	}
	state->known = known | 1ULL << state->arch->sp_slot;
	state->ip = word_at(area + rule->ip.offset);
	return true;
}

static bool follow_table(const struct rule *rule, struct unwind_state *state)
{
	u64 values[ARCH_MAX_SLOTS], found = 0, lost = 0, cfa, ip;

	if (!find_cfa(rule, state, &cfa))
		return false;
	if (state->arch->link_register && was_restored(&rule->ip, state, cfa) ?
		    !unwind_state__get(state, state->arch->return_slot, &ip) :
		    !recover(&rule->ip, state, cfa, &ip))
		return false;
	/* Every recovery sees the registers of the callee. */
	for (u32 i = 0; i < rule->saved_count; i++) {
		const struct recovery *saved = &rule->saved[i];

		if (was_restored(saved, state, cfa))
			continue;
		if (recover(saved, state, cfa, &values[i]))
			found |= 1ULL << i;
		else
			lost |= 1ULL << saved->slot;
	}
	unwind_state__set(state, state->arch->sp_slot, cfa);
	for (u32 i = 0; i < rule->saved_count; i++) {
		if (found >> i & 1)
			unwind_state__set(state, rule->saved[i].slot, values[i]);
	}
	state->known &= ~lost;
	state->sp_is_guess = false;
	state->ip = ip;
	return true;
}

static bool follow_signal(struct unwind_state *state)
{
	const struct arch *arch = state->arch;
	const struct signal_return *signal = &arch->signal_return;
	u64 context = state->slots[arch->sp_slot] + signal->context_offset;

	if (state->sp_is_guess ||
	    !read_word(state, context + signal->ip_word * sizeof(u64), &state->ip))
		return false;
	state->known = 0;
	for (u32 slot = 0; slot < arch->slots; slot++) {
		u64 word = signal->slot_words ? signal->slot_words[slot] : slot, value;

		if (read_word(state, context + word * sizeof(u64), &value))
			unwind_state__set(state, slot, value);
	}
	return true;
}

static bool is_above(u64 pointer, u64 sp)
{
	return pointer - sp < LARGEST_FRAME && pointer % sizeof(u64) == 0;
}

static bool follow_frame_pointer(struct unwind_state *state)
{
	const struct arch *arch = state->arch;
	u64 sp = state->slots[arch->sp_slot], fp, next;

	if (arch->frame_chain == CHAIN_BACK_LINK) {
		if (!read_word(state, sp, &next) || !is_above(next, sp + sizeof(u64)) ||
		    !read_word(state, next + BACK_LINK_RETURN_OFFSET, &state->ip))
			return false;
		unwind_state__set(state, arch->sp_slot, next);
		return true;
	}
	if (!unwind_state__get(state, arch->fp_slot, &fp) || !is_above(fp, sp) ||
	    !read_word(state, fp, &next) || !read_word(state, fp + sizeof(u64), &state->ip))
		return false;
	unwind_state__set(state, arch->fp_slot, next);
	unwind_state__set(state, arch->sp_slot, fp + 2 * sizeof(u64));
	state->sp_is_guess = arch->frame_chain == CHAIN_RECORD_ANYWHERE;
	return true;
}

bool rule__apply(const struct rule *rule, struct unwind_state *state)
{
	switch (rule->kind) {
	case RULE_TABLE:
		return follow_save_area(rule, state) || follow_table(rule, state);
	case RULE_SIGNAL_RETURN:
		return follow_signal(state);
	case RULE_FRAME_POINTER:
		return follow_frame_pointer(state);
	default:
		return false;
	}
}
