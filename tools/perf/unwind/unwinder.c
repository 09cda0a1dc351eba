// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/unwinder.h"

#include "binary/binaries.h"
#include "unwind/fallback.h"
#include "unwind/rule.h"

#define CACHE_BITS 13

#define PREFETCH_MAX 4096

struct rule_key {
	struct binary *binary;
	u64 offset;
	u64 is_return;
};

struct cached_rule {
	u64 generation; /* twice that of the space, plus is_return */
	u64 address;
	struct rule *rule;
	struct binary
		*jit; /* if set, the rule depends on what code the address holds at the time */
};

struct unwinder {
	const struct arch *arch;
	struct arena arena;
	struct table rules; /* struct rule_key -> struct rule * */
	struct rule *jit_rule;
	struct fallback *fallback;
	u64 time; /* of the sample */
	u64 last_extent; /* how many bytes of its stack the last walk spanned */
	struct cached_rule cache[1 << CACHE_BITS]; /* direct-mapped, in front of the table */
};

/* @unwinder starts as zeroes. */
static void unwinder__init(struct unwinder *unwinder, const struct arch *arch)
{
	unwinder->arch = arch;
	table__init(&unwinder->rules, sizeof(struct rule_key), sizeof(struct rule *));
	unwinder->jit_rule = arena__alloc(&unwinder->arena, sizeof(struct rule));
	unwinder->jit_rule->kind = RULE_FRAME_POINTER;
	unwinder->jit_rule->is_guess = true;
}

static void unwinder__exit(struct unwinder *unwinder)
{
	fallback__delete(unwinder->fallback);
	table__exit(&unwinder->rules);
	arena__exit(&unwinder->arena);
}

struct unwinder *unwinder__new(const struct arch *arch)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	unwinder__init(unwinder, arch);
	return unwinder;
}

void unwinder__delete(struct unwinder *unwinder)
{
	if (unwinder)
		unwinder__exit(unwinder);
	free(unwinder);
}

void unwinder__forget(struct unwinder *unwinder)
{
	const struct arch *arch = unwinder->arch;

	unwinder__exit(unwinder);
	memset(unwinder, 0, sizeof(*unwinder));
	unwinder__init(unwinder, arch);
}

/* No binary if there is no code at @address. */
static struct rule_key key_for(const struct space *space, u64 address, bool is_return)
{
	const struct mapping *mapping = space__find(space, address - is_return);

	if (!mapping)
		return (struct rule_key){};
	return (struct rule_key){ mapping->binary, address - mapping->start + mapping->offset,
				  is_return };
}

static struct rule *rule_by_place(struct unwinder *unwinder, const struct rule_key *key)
{
	struct rule **rule;

	if (!key->binary)
		return NULL;
	if (binary__is_jit(key->binary))
		return unwinder->jit_rule;
	rule = table__get(&unwinder->rules, key, NULL);
	if (!*rule)
		*rule = rule__build(&unwinder->arena, unwinder->arch, key->binary, key->offset,
				    key->is_return);
	return *rule;
}

static struct rule *dumped_rule(struct unwinder *unwinder, struct binary *jit, u64 address)
{
	struct rule_key key = { jit, binary__jit_offset(jit, address, unwinder->time), false };
	struct rule **rule = table__get(&unwinder->rules, &key, NULL);

	if (!*rule)
		*rule = rule__build_jit(&unwinder->arena, unwinder->arch, jit, key.offset) ?:
				unwinder->jit_rule;
	return *rule;
}

/* NULL if there is no code at @address. */
static inline struct rule *find_rule(struct unwinder *unwinder, const struct space *space,
				     u64 address, bool is_return)
{
	u64 generation = 2 * space__code_generation(space) + is_return;
	u64 hash = (address + (generation << 20)) * 0x9e3779b97f4a7c15ULL;
	struct cached_rule *cached = &unwinder->cache[hash >> (64 - CACHE_BITS)];

	if (unlikely(cached->address != address || cached->generation != generation)) {
		struct rule_key key = key_for(space, address, is_return);

		*cached = (struct cached_rule){ generation, address, rule_by_place(unwinder, &key),
						key.binary && binary__has_jitdump(key.binary) ?
							key.binary :
							NULL };
	}
	return unlikely(cached->jit) ? dumped_rule(unwinder, cached->jit, address - is_return) :
				       cached->rule;
}

/*
 * No recording says how wide addresses are. The right width is one that holds @known, an unsigned
 * address, and that leaves a return address in code.
 */
static inline u64 strip_signature(struct unwinder *unwinder, const struct space *space, u64 address,
				  u64 known)
{
	const u8 *widths = unwinder->arch->address_widths;

	if (!widths)
		return address;
	for (const u8 *width = widths; *width; width++) {
		u64 stripped = address & ((1ULL << *width) - 1);

		if (!(known >> *width) && find_rule(unwinder, space, stripped, true))
			return stripped;
	}
	return address & ((1ULL << widths[0]) - 1);
}

static u32 perf_register(const struct arch *arch, u32 slot)
{
	if (arch->slot_registers)
		return arch->slot_registers[slot];
	return slot == arch->return_slot ? arch->link_register : slot;
}

static void load_state(struct unwind_state *state, const struct sample *sample)
{
	const struct sample_registers *registers = &sample->user_registers;
	const struct arch *arch = state->arch;
	u64 by_number[64], mask = registers->mask;

	for (const u64 *value = registers->values; mask; mask &= mask - 1)
		by_number[__builtin_ctzll(mask)] = *value++;
	for (u32 slot = 0; slot < arch->slots; slot++) {
		if (registers->mask >> perf_register(arch, slot) & 1)
			unwind_state__set(state, slot, by_number[perf_register(arch, slot)]);
	}
	state->stack = cursor__over(sample->user_stack, sample->user_stack_size);
	state->stack_address = state->slots[arch->sp_slot];
}

static bool step(struct unwinder *unwinder, const struct space *space, struct rule *rule,
		 struct unwind_state *state)
{
	if (unlikely(rule->try_fallback)) {
		struct rule_key key = key_for(space, state->ip, state->is_return);
		enum fallback_result result;

		unwinder->fallback = unwinder->fallback ?: fallback__new();
		result = fallback__step(unwinder->fallback, binary__image(key.binary), key.offset,
					state);
		if (result != FALLBACK_NO_TABLE)
			return result == FALLBACK_STEPPED;
		rule->try_fallback = false;
	}
	return rule__apply(rule, state);
}

/*
 * On x86-64, two kinds of frame have neither a table nor a frame pointer, and keep the return address
 * near the top of the stack. One is a leaf in assembly. The other is the stub through which CPython
 * enters each Python function, which takes one word. CPython may describe that in a jitdump, but
 * writes the file too late for a live recording.
 */
static bool step_by_top(struct unwinder *unwinder, const struct space *space,
			const struct rule *rule, struct unwind_state *state, bool callee_in_python)
{
	const struct arch *arch = state->arch;
	bool is_stub = rule == unwinder->jit_rule && callee_in_python;
	u64 sp = state->slots[arch->sp_slot], place = sp + is_stub * sizeof(u64), address;
	const struct rule *caller;

	if (arch->link_register || (!is_stub && !rule->may_be_leaf) ||
	    (is_stub && state->slots[arch->fp_slot] == sp) ||
	    !unwind_state__read(state, place, sizeof(address), &address))
		return false;
	caller = find_rule(unwinder, space, address, true);
	if (!caller || !caller->follows_call || (is_stub && !caller->in_python))
		return false;
	state->ip = address;
	unwind_state__set(state, arch->sp_slot, place + sizeof(u64));
	return true;
}

/* Makes the state that a step left into that of the caller. False if it has got nowhere. */
static bool enter_caller(struct unwind_state *state, const struct rule *rule, u64 callee_sp)
{
	const struct arch *arch = state->arch;
	u64 sp;

	if (!unwind_state__get(state, arch->sp_slot, &sp) ||
	    (sp == callee_sp && state->is_return && rule->ip.kind != RECOVER_FROM_SLOT))
		return false;
	state->is_return = !rule->is_signal;
	if (!arch->link_register)
		unwind_state__set(state, arch->return_slot, state->ip);
	else if (state->is_return)
		state->known &= ~(1ULL << arch->return_slot);
	return true;
}

static enum unwind_end walk(struct unwinder *unwinder, const struct space *space,
			    struct unwind_state *state, struct unwound_frame *frames, size_t room,
			    size_t *count)
{
	struct rule *rule = find_rule(unwinder, space, state->ip, false);
	bool callee_in_python = false;

	while (rule && rule->kind != RULE_OUTERMOST) {
		u64 sp = state->slots[state->arch->sp_slot];
		bool guessed = rule->is_guess;

		if (rule->kind == RULE_NONE)
			return UNWIND_NO_RULE;
		if (!(unlikely(guessed) &&
		      step_by_top(unwinder, space, rule, state, callee_in_python)) &&
		    !step(unwinder, space, rule, state))
			return state->left_stack ? UNWIND_OUT_OF_STACK : UNWIND_NO_RULE;
		if (!enter_caller(state, rule, sp))
			return state->left_stack ? UNWIND_OUT_OF_STACK : UNWIND_NO_RULE;
		state->ip = strip_signature(unwinder, space, state->ip, sp);
		/* Where the entry code has a table like any other, it clears the return address. */
		if (!state->ip)
			return guessed ? UNWIND_NO_RULE : UNWIND_COMPLETE;
		callee_in_python = rule->in_python;
		rule = find_rule(unwinder, space, state->ip, state->is_return);
		if (!rule && guessed)
			return UNWIND_NO_RULE;
		if (*count == room)
			return UNWIND_TOO_DEEP;
		/* No call left this address. Whoever made the stack put it there, as its end. */
		if (unlikely(rule && rule->is_planted && !guessed)) {
			frames[(*count)++] = (struct unwound_frame){ state->ip, false };
			return UNWIND_COMPLETE;
		}
		/* A handler returns to the first instruction of the code that ends it. */
		frames[(*count)++] =
			(struct unwound_frame){ state->ip,
						state->is_return && !(rule && rule->is_signal) };
	}
	return rule ? UNWIND_COMPLETE : UNWIND_NO_RULE;
}

/*
 * A stack that lies in a mapped file is in no cache, and a walk would wait for each frame in turn.
 * The last walk is a good guess at how far this one will go.
 */
static void prefetch_stack(const struct unwinder *unwinder, const struct sample *sample)
{
	u64 size = min_u64(min_u64(unwinder->last_extent, sample->user_stack_size), PREFETCH_MAX);

	for (u64 at = 0; at < size; at += CACHE_LINE_SIZE)
		__builtin_prefetch(sample->user_stack + at);
}

size_t unwinder__walk(struct unwinder *unwinder, const struct space *space,
		      const struct sample *sample, u64 time, struct unwound_frame *frames,
		      size_t room, enum unwind_end *end)
{
	const struct sample_registers *registers = &sample->user_registers;
	struct unwind_state state = { .arch = unwinder->arch };
	size_t count = 1;

	/* A kernel thread has no user stack to lose. */
	*end = !registers->abi ? UNWIND_COMPLETE : room ? UNWIND_NO_RULE : UNWIND_TOO_DEEP;
	if (!state.arch || !room ||
	    !sample_registers__get(registers, state.arch->ip_register, &state.ip))
		return 0;
	frames[0] = (struct unwound_frame){ .address = state.ip };
	unwinder->time = time;
	prefetch_stack(unwinder, sample);
	load_state(&state, sample);
	if (registers->abi == PERF_SAMPLE_REGS_ABI_64 && state.known >> state.arch->sp_slot & 1)
		*end = walk(unwinder, space, &state, frames, room, &count);
	unwinder->last_extent = state.slots[state.arch->sp_slot] - state.stack_address;
	return count;
}

size_t unwinder__repair_chain(struct unwinder *unwinder, const struct space *space,
			      const struct sample *sample, u64 *ips, size_t count)
{
	const struct arch *arch = unwinder->arch;
	const struct rule *rule = arch && arch->link_register && count ?
					  find_rule(unwinder, space, ips[0], false) :
					  NULL;
	bool in_link;
	u64 link;

	/* The outermost frame has a zero for a return address, and ppc64's kernel stores it. */
	if (count > 1 && !ips[count - 1])
		count--;
	if (!rule || rule->kind != RULE_TABLE)
		return count;
	in_link = rule->ip.kind == RECOVER_FROM_SLOT;
	if (arch->frame_chain == CHAIN_BACK_LINK && count > 2 && (!in_link || rule->cfa.offset)) {
		/* A frame whose return address is not saved yet gives a stale third entry. */
		size_t stale = in_link ? 2 : 1;

		memmove(&ips[stale], &ips[stale + 1], (--count - stale) * sizeof(*ips));
	} else if (arch->frame_chain != CHAIN_BACK_LINK && in_link &&
		   sample_registers__get(&sample->user_registers, arch->link_register, &link)) {
		memmove(&ips[2], &ips[1], (count++ - 1) * sizeof(*ips));
		ips[1] = strip_signature(unwinder, space, link, ips[0]);
	}
	return count;
}
