// SPDX-License-Identifier: GPL-2.0-only
/* Makes rules from call-frame information or, where there is none, from a look at the code. */
#include "unwind/rule.h"

#include <dwarf.h>

#include "arch/calls.h"
#include "binary/hints.h"
#include "binary/mapped.h"

struct draft {
	struct arena *arena;
	const struct arch *arch;
	struct recovery cfa, ip, saved[ARCH_MAX_SLOTS];
	u8 saved_count;
};

static bool extend_save_area(u16 *size, const struct recovery *recovery)
{
	if (recovery->kind != RECOVER_AT_CFA || recovery->offset > -(s64)sizeof(u64) ||
	    recovery->offset < -UINT16_MAX)
		return false;
	*size = max_u64(*size, -recovery->offset);
	return true;
}

static u16 measure_save_area(const struct draft *draft)
{
	u16 size = 0;
	bool is_plain = draft->cfa.kind == RECOVER_FROM_SLOT && extend_save_area(&size, &draft->ip);

	for (u32 i = 0; is_plain && i < draft->saved_count; i++)
		is_plain = extend_save_area(&size, &draft->saved[i]);
	return is_plain ? size : 0;
}

static struct rule *finish(const struct draft *draft, enum rule_kind kind, bool is_guess)
{
	size_t saved_size = draft->saved_count * sizeof(struct recovery);
	struct rule *rule = arena__alloc(draft->arena, sizeof(*rule) + saved_size);

	rule->kind = kind;
	rule->is_guess = is_guess;
	rule->is_signal = kind == RULE_SIGNAL_RETURN;
	rule->saved_count = draft->saved_count;
	rule->save_area = measure_save_area(draft);
	rule->cfa = draft->cfa;
	rule->ip = draft->ip;
	memcpy(rule->saved, draft->saved, saved_size);
	return rule;
}

static struct recovery from_slot(u32 slot, s64 offset)
{
	return (struct recovery){ .kind = RECOVER_FROM_SLOT, .source = slot, .offset = offset };
}

/* libdw gives even the plain rules as expressions. @ops may be gone afterwards. */
static struct recovery compile(const struct draft *draft, const Dwarf_Op *ops, size_t count,
			       bool is_value)
{
	if (count > 1 && ops[count - 1].atom == DW_OP_stack_value) {
		is_value = true;
		count--;
	}
	if (count == 1 && ops->atom == DW_OP_regx)
		return from_slot(arch__slot(draft->arch, ops->number), 0);
	if (count == 1 && ops->atom == DW_OP_bregx && is_value)
		return from_slot(arch__slot(draft->arch, ops->number), ops->number2);
	if (ops->atom == DW_OP_call_frame_cfa &&
	    (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst)))
		return (struct recovery){ .kind = is_value ? RECOVER_FROM_CFA : RECOVER_AT_CFA,
					  .offset = count == 2 ? ops[1].number : 0 };
	return (struct recovery){
		.kind = is_value ? RECOVER_FROM_EXPRESSION : RECOVER_AT_EXPRESSION,
		.op_count = count,
		.ops = memcpy(arena__alloc(draft->arena, count * sizeof(*ops)), ops,
			      count * sizeof(*ops)),
	};
}

/*
 * An undefined register counts as unchanged: libdw cannot tell it from one that the table does not
 * mention, and takes some of those that a callee must preserve for such.
 */
static void add_saved(struct draft *draft, Dwarf_Frame *frame, u32 slot, int column)
{
	Dwarf_Op room[3], *ops;
	struct recovery recovery;
	size_t count;

	if (dwarf_frame_register(frame, column, room, &ops, &count) || !count)
		return;
	recovery = compile(draft, ops, count, false);
	recovery.slot = slot;
	if (slot != draft->arch->sp_slot || recovery.kind != RECOVER_FROM_CFA || recovery.offset)
		draft->saved[draft->saved_count++] = recovery;
}

static struct rule *from_frame(struct draft *draft, Dwarf_Frame *frame)
{
	const struct arch *arch = draft->arch;
	bool is_signal = false;
	int ip_column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	Dwarf_Op room[3], *ops;
	struct rule *rule;
	size_t count;

	if (ip_column < 0 || dwarf_frame_register(frame, ip_column, room, &ops, &count))
		return NULL;
	if (!count && ops)
		return finish(draft, RULE_OUTERMOST, false);
	draft->ip = count ? compile(draft, ops, count, false) :
			    from_slot(arch__slot(arch, ip_column), 0);
	if (dwarf_frame_cfa(frame, &ops, &count) || !count)
		return NULL;
	draft->cfa = compile(draft, ops, count, true);

	for (u32 slot = 0; slot < arch->slots; slot++) {
		int column = slot == arch->return_slot ? arch->return_column : slot;

		if (column != ip_column)
			add_saved(draft, frame, slot, column);
	}
	rule = finish(draft, RULE_TABLE, false);
	rule->is_signal = is_signal;
	return rule;
}

static bool code_is(const struct image *image, u64 offset, const char *code, size_t size)
{
	struct cursor rest = image__at(image, offset);
	const void *bytes = cursor__take(&rest, size);

	return bytes && !memcmp(bytes, code, size);
}

/* How many words an interrupted function has pushed, if it has set up no frame; or else -1. */
static int words_pushed(const struct arch *arch, struct binary *binary, const struct image *image,
			u64 offset)
{
	static const struct {
		const char *code;
		int words;
	} x86_64_edges[] = {
		{ "\xf3\x0f\x1e\xfa", 0 }, /* endbr64 */
		{ "\x55\x48\x89\xe5", 0 }, /* push %rbp; mov %rsp, %rbp */
		{ "\x48\x89\xe5", 1 }, /* mov %rsp, %rbp */
		{ "\x48\x83\xec\x08\x48\x83\xc4\x08\xc3", 0 }, /* _fini */
		{ "\x48\x83\xec\x08\x48\x8b\x05", 0 }, /* _init */
		{ "\xc3", 0 }, /* ret */
		{ "\xc2", 0 }, /* ret $n */
	};
	const struct symbol *symbol = binary__symbol(binary, offset);
	bool x86 = arch->elf_machine == EM_X86_64;

	/* A lazy stub pushes its number before it jumps. */
	if (binary__is_stub(binary, offset))
		return x86 && code_is(image, offset, "\xe9", 1);
	for (size_t i = 0; x86 && i < ARRAY_SIZE(x86_64_edges); i++) {
		if (code_is(image, offset, x86_64_edges[i].code, strlen(x86_64_edges[i].code)))
			return x86_64_edges[i].words;
	}
	return symbol && symbol->start == offset ? 0 : -1;
}

static struct rule *without_frame(struct draft *draft, int words)
{
	const struct arch *arch = draft->arch;

	if (arch->link_register) {
		draft->cfa = from_slot(arch->sp_slot, 0);
		draft->ip = from_slot(arch->return_slot, 0);
	} else {
		draft->cfa = from_slot(arch->sp_slot, (words + 1) * sizeof(u64));
		draft->ip =
			(struct recovery){ .kind = RECOVER_AT_CFA, .offset = -(s64)sizeof(u64) };
	}
	return finish(draft, RULE_TABLE, true);
}

static struct rule *from_go_frame(struct draft *draft, struct go_frame frame)
{
	const struct arch *arch = draft->arch;
	s64 size = frame.size + (arch->link_register ? 0 : sizeof(u64));

	if (frame.is_outermost)
		return finish(draft, RULE_OUTERMOST, false);
	draft->cfa = from_slot(arch->sp_slot, size);
	/* Go saves a link register at the bottom of the frame. */
	draft->ip = !size ? from_slot(arch->return_slot, 0) :
			    (struct recovery){ .kind = RECOVER_AT_CFA,
					       .offset = arch->link_register ? -size :
									       -(s64)sizeof(u64) };
	return finish(draft, RULE_TABLE, false);
}

static struct cursor code_between(const struct image *image, u64 start, u64 end)
{
	struct cursor rest = image__at(image, start);

	return cursor__split(&rest, end - start);
}

/* For an interrupted function that has no table. */
static struct rule *guess(struct draft *draft, struct binary *binary, const struct image *image,
			  u64 offset)
{
	const struct arch *arch = draft->arch;
	const struct symbol *symbol = binary__symbol(binary, offset);
	int words = words_pushed(arch, binary, image, offset);
	bool may_be_leaf =
		symbol && arch__may_be_leaf(arch, code_between(image, symbol->start,
							       symbol->start + symbol->size));
	struct rule *rule;

	if (words >= 0 || (may_be_leaf && arch->link_register))
		return without_frame(draft, words < 0 ? 0 : words);
	rule = finish(draft, RULE_FRAME_POINTER, true);
	rule->may_be_leaf = may_be_leaf;
	return rule;
}

static struct rule *build(struct arena *arena, const struct arch *arch, struct binary *binary,
			  u64 offset, bool is_return)
{
	const struct signal_return *signal = &arch->signal_return;
	struct draft draft = { .arena = arena, .arch = arch };
	const struct image *image = binary__image(binary);
	Dwarf_Frame *frame __autofree = NULL;
	struct rule *rule;
	struct go_frame go_frame;
	u64 address;

	/* Another machine's vdso may be missing. Only a signal handler returns to it from outside. */
	if (!image && is_return && arch->link_register && !strcmp(binary__name(binary), VDSO_NAME))
		return finish(&draft, RULE_SIGNAL_RETURN, false);
	if (!image || image->header.e_machine != arch->elf_machine ||
	    !image__address(image, offset - is_return, &address))
		return finish(&draft, RULE_NONE, true);
	if (signal->code && code_is(image, offset, signal->code, signal->code_size))
		return finish(&draft, RULE_SIGNAL_RETURN, false);
	frame = binary__frame(binary, address);
	rule = frame ? from_frame(&draft, frame) : NULL;
	if (rule)
		return rule;
	if (binary__go_frame(binary, address, &go_frame))
		return from_go_frame(&draft, go_frame);
	if (binary__is_entry_code(binary, offset - is_return))
		return finish(&draft, RULE_OUTERMOST, true);
	rule = is_return ? finish(&draft, RULE_FRAME_POINTER, true) :
			   guess(&draft, binary, image, offset);
	rule->try_fallback = arch == arch__host();
	return rule;
}

struct rule *rule__build(struct arena *arena, const struct arch *arch, struct binary *binary,
			 u64 offset, bool is_return)
{
	struct rule *rule = build(arena, arch, binary, offset, is_return);
	struct cursor before;

	rule->in_python = binary__is_python(binary);
	if (!is_return || rule->kind == RULE_NONE || rule->is_signal)
		return rule;
	before = code_between(binary__image(binary), excess(offset, LONGEST_CALL), offset);
	rule->follows_call = arch__ends_with_call(arch, before);
	/* Zeroes mean that this copy of the file lacks the code. */
	rule->is_planted = !rule->follows_call && cursor__u64(&before);
	return rule;
}

struct rule *rule__build_jit(struct arena *arena, const struct arch *arch, struct binary *binary,
			     u64 place)
{
	Dwarf_Frame *frame __autofree = binary__jit_frame(binary, place, arch->elf_machine);

	return frame ? from_frame(&(struct draft){ .arena = arena, .arch = arch }, frame) : NULL;
}
