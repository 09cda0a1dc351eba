// SPDX-License-Identifier: GPL-2.0-only
#include "arch/arch.h"

#include <elf.h>
#include <string.h>

#define BITS(first, last) ((2ULL << (last)) - (1ULL << (first)))

/* In DWARF's order: ax dx cx bx si di bp sp, r8 to r15, ip. */
static const u8 x86_64_registers[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 };
static const u8 x86_64_context[] = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 };

static const struct arch x86_64 = {
	.name = "x86_64",
	.sp_register = 7,
	.ip_register = 8,
	.destination_register = 5,
	.unwind_registers = BITS(0, 11) | BITS(16, 23),
	.elf_machine = EM_X86_64,
	.slots = 17,
	.sp_slot = 7,
	.fp_slot = 6,
	.return_slot = 16,
	.return_column = 16,
	.slot_registers = x86_64_registers,
	.frame_chain = CHAIN_RECORD_AT_TOP,
	.signal_return = {
		.code = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", /* mov $15, %rax; syscall */
		.code_size = 9,
		.context_offset = 40,
		.slot_words = x86_64_context,
		.ip_word = 16,
	},
};

static const u8 arm64_address_widths[] = { 48, 52, 47, 42, 39, 36, 0 };

static const struct arch arm64 = {
	.name = "aarch64",
	.sp_register = 31,
	.ip_register = 32,
	.unwind_registers = BITS(0, 32),
	.elf_machine = EM_AARCH64,
	.slots = 32,
	.sp_slot = 31,
	.fp_slot = 29,
	.return_slot = 30,
	.return_column = 30,
	.link_register = 30,
	.address_widths = arm64_address_widths,
	.frame_chain = CHAIN_RECORD_ANYWHERE,
	.signal_return = {
		.code = "\x68\x11\x80\xd2\x01\x00\x00\xd4", /* mov x8, #139; svc #0 */
		.code_size = 8,
		.context_offset = 312,
		.ip_word = 32,
	},
};

/* r0 to r31, and the link register. */
static const u8 ppc64le_context[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
				      11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				      22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 36 };

static const struct arch ppc64le = {
	.name = "ppc64le",
	.sp_register = 1,
	.ip_register = 32,
	.unwind_registers = BITS(0, 38),
	.elf_machine = EM_PPC64,
	.slots = 33,
	.sp_slot = 1,
	.fp_slot = 31,
	.return_slot = 32,
	.return_column = 65,
	.link_register = 36,
	.frame_chain = CHAIN_BACK_LINK,
	.signal_return = {
		.context_offset = 360,
		.slot_words = ppc64le_context,
		.ip_word = 32,
	},
};

const struct arch *arch__find(const char *name)
{
	static const struct {
		const char *name;
		const struct arch *arch;
	} spellings[] = {
		{ "x86_64", &x86_64 },	 { "x86-64", &x86_64 },	      { "amd64", &x86_64 },
		{ "aarch64", &arm64 },	 { "arm64", &arm64 },	      { "ppc64le", &ppc64le },
		{ "ppc64el", &ppc64le }, { "powerpc64le", &ppc64le },
	};

	for (size_t i = 0; name && i < ARRAY_SIZE(spellings); i++) {
		if (!strcmp(name, spellings[i].name))
			return spellings[i].arch;
	}
	return NULL;
}

const struct arch *arch__host(void)
{
#if defined(__x86_64__)
	return &x86_64;
#elif defined(__aarch64__)
	return &arm64;
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
	return &ppc64le;
#else
	return NULL;
#endif
}
