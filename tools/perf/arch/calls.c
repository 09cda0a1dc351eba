// SPDX-License-Identifier: GPL-2.0-only
#include "arch/calls.h"

#include <elf.h>

#define X86_DIRECT_CALL_SIZE 5

/* Returns the size of an instruction that has one opcode byte and these ModRM and SIB bytes. */
static size_t x86_size(u8 modrm, u8 sib)
{
	u8 mode = modrm >> 6, base = modrm & 7;
	bool has_sib = mode != 3 && base == 4;

	if (mode == 2 || (mode == 0 && (has_sib ? sib & 7 : base) == 5))
		return 2 + has_sib + sizeof(u32);
	return 2 + has_sib + (mode == 1);
}

static bool x86_ends_with_call(struct cursor code)
{
	while (code.left) {
		struct cursor next = code;
		u8 opcode = cursor__u8(&next), modrm = cursor__u8(&next), sib = cursor__u8(&next);

		if (opcode == 0xe8 && code.left == X86_DIRECT_CALL_SIZE)
			return true;
		if (opcode == 0xff && (modrm >> 3 & 6) == 2 && code.left == x86_size(modrm, sib))
			return true;
		cursor__u8(&code);
	}
	return false;
}

static bool is_call(const struct arch *arch, u32 word)
{
	/* arm64 has BL, and BLR with or without a signature. ppc64 sets a bit in any branch. */
	if (arch->elf_machine == EM_AARCH64)
		return word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000;
	return word & 1 && (word >> 26 == 16 || word >> 26 == 18 || word >> 26 == 19);
}

static bool makes_frame(const struct arch *arch, u32 word)
{
	/* These are SUB SP and the STP and STR that move SP first; and ppc64's STDU through r1. */
	if (arch->elf_machine == EM_AARCH64)
		return (word & 0xff8003ff) == 0xd10003ff || (word & 0x3bc003e0) == 0x298003e0 ||
		       (word & 0x3b600fe0) == 0x38000fe0;
	return (word & 0xffff0003) == 0xf8210001;
}

bool arch__ends_with_call(const struct arch *arch, struct cursor code)
{
	if (!arch->link_register)
		return x86_ends_with_call(code);
	cursor__take(&code, excess(code.left, sizeof(u32)));
	return is_call(arch, cursor__u32(&code));
}

static bool skip_code(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return code->left >= size && !memcmp(code->at, bytes, size) && cursor__take(code, size);
}

bool arch__may_be_leaf(const struct arch *arch, struct cursor function)
{
	if (!arch->link_register) {
		skip_code(&function, "\xf3\x0f\x1e\xfa"); /* endbr64 */
		return !skip_code(&function, "\x55"); /* push %rbp */
	}
	while (function.left) {
		u32 word = cursor__u32(&function);

		if (is_call(arch, word) || makes_frame(arch, word))
			return false;
	}
	return true;
}
