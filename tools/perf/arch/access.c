// SPDX-License-Identifier: GPL-2.0-only
#include "arch/access.h"

#include <elf.h>

#define X86_LONGEST_INSTRUCTION 15

/* The opcode maps, and the prefixes that select among an opcode's forms, as VEX numbers them. */
enum {
	MAP_PLAIN,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A
};
enum {
	FORM_PLAIN,
	FORM_66,
	FORM_F3,
	FORM_F2
};

struct x86_instruction {
	u8 map, form, opcode;
	u8 extension; /* the register field of the ModRM byte */
	bool has_memory_operand;
	bool is_vector; /* it has a VEX or EVEX prefix */
};

static enum access write_if(bool writes)
{
	return writes ? ACCESS_WRITE : ACCESS_READ;
}

/* Returns the first byte that is not a legacy or REX prefix. */
static u8 skip_x86_prefixes(struct cursor *code, struct x86_instruction *decoded)
{
	static const u8 others[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0 };
	u8 byte = cursor__u8(code);

	for (int i = 1; i < X86_LONGEST_INSTRUCTION; i++, byte = cursor__u8(code)) {
		if (byte == 0xf2 || byte == 0xf3)
			decoded->form = byte == 0xf2 ? FORM_F2 : FORM_F3;
		else if ((byte & 0xf0) != 0x40 && !memchr(others, byte, sizeof(others)))
			break;
	}
	return byte;
}

static struct x86_instruction decode_x86(struct cursor code)
{
	struct x86_instruction decoded = {};
	u8 byte = skip_x86_prefixes(&code, &decoded), modrm;

	decoded.is_vector = byte == 0xc4 || byte == 0xc5 || byte == 0x62;
	if (decoded.is_vector) {
		decoded.map = byte == 0xc5 ? MAP_0F : cursor__u8(&code) & 7;
		decoded.form = cursor__u8(&code) & 3;
		cursor__take(&code, byte == 0x62);
		byte = cursor__u8(&code);
	} else if (byte == 0x0f) {
		byte = cursor__u8(&code);
		decoded.map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
		byte = decoded.map == MAP_0F ? byte : cursor__u8(&code);
	}
	decoded.opcode = byte;
	modrm = cursor__u8(&code);
	decoded.extension = modrm >> 3 & 7;
	decoded.has_memory_operand = modrm >> 6 != 3;
	return decoded;
}

/* clang-format off */
static enum access of_x86_plain(struct x86_instruction decoded)
{
	switch (decoded.opcode) {
	case 0x00 ... 0x37: /* Arithmetic has a bit for its direction. */
		return write_if(!(decoded.opcode & 2));
	case 0x80 ... 0x83:
		return write_if(decoded.extension != 7);
	case 0xf6 ... 0xf7:
		return write_if(decoded.extension == 2 || decoded.extension == 3);
	case 0xff:
		/* A call or push of a memory operand reads that, and writes the stack. */
		if (decoded.extension >= 2 && decoded.extension != 4 && decoded.has_memory_operand)
			return ACCESS_UNKNOWN;
		return write_if(decoded.extension != 4);
	case 0xa4 ... 0xa5:
		return ACCESS_COPY;
	case 0x50 ... 0x57: case 0x68: case 0x6a: case 0x9c: case 0xe8: /* pushes and calls */
	case 0x86 ... 0x89: case 0xa2 ... 0xa3: case 0xaa ... 0xab: case 0xc6 ... 0xc7: /* moves */
	case 0xc0 ... 0xc1: case 0xd0 ... 0xd3: case 0xfe: /* shifts and increments */
		return ACCESS_WRITE;
	case 0x58 ... 0x5f: case 0xc2 ... 0xc3: case 0xc9: /* pops and returns */
	case 0x63: case 0x8a ... 0x8b: case 0xa0 ... 0xa1: case 0xac ... 0xad: /* moves */
	case 0x38 ... 0x3b: case 0x84 ... 0x85: case 0xa6 ... 0xa7: case 0xae ... 0xaf: /* tests */
	case 0x69: case 0x6b: /* multiplications */
		return ACCESS_READ;
	default:
		return ACCESS_UNKNOWN;
	}
}

static bool x86_0f_writes(struct x86_instruction decoded)
{
	switch (decoded.opcode) {
	case 0x11: case 0x13: case 0x17: case 0x29: case 0x2b: case 0x7f: /* vector stores */
	case 0xc3: case 0xd6: case 0xe7: case 0xf7:
	case 0xa4 ... 0xa5: case 0xab ... 0xad: case 0xb3: case 0xbb: /* shifts and bit changes */
	case 0xb0 ... 0xb1: case 0xc0 ... 0xc1: /* cmpxchg and xadd */
	case 0x91 ... 0x9f: /* setcc, and the store of a mask register */
		return true;
	case 0x90:
		return !decoded.is_vector;
	case 0x7e:
		return decoded.form != FORM_F3;
	case 0xba:
		return decoded.extension != 4;
	case 0xae: /* fxsave, stmxcsr, xsave and xsaveopt */
		return 0x59 >> decoded.extension & 1;
	case 0xc7: /* cmpxchg16b, xsavec and xsaves */
		return 0x32 >> decoded.extension & 1;
	default:
		return false;
	}
}

static bool x86_0f38_writes(struct x86_instruction decoded)
{
	switch (decoded.opcode) {
	case 0x2e ... 0x2f: case 0x8e: case 0x63: case 0x8a ... 0x8b: /* masked and packed stores */
	case 0xa0 ... 0xa3: case 0xe0 ... 0xef: case 0xf9: /* scatters, cmpxadd and movdiri */
		return true;
	case 0x10 ... 0x15: case 0x20 ... 0x25: case 0x30 ... 0x35: /* narrowing stores */
		return decoded.form == FORM_F3;
	case 0xf1: /* movbe */
		return decoded.form != FORM_F2;
	default:
		return false;
	}
}

/* clang-format on */

static enum access of_x86(struct x86_instruction decoded)
{
	static const u8 extractions[] = { 0x14, 0x15, 0x16, 0x17, 0x19, 0x1b, 0x1d, 0x39, 0x3b };

	switch (decoded.map) {
	case MAP_PLAIN:
		return decoded.is_vector ? ACCESS_UNKNOWN : of_x86_plain(decoded);
	case MAP_0F:
		return write_if(x86_0f_writes(decoded));
	case MAP_0F38:
		return write_if(x86_0f38_writes(decoded));
	case MAP_0F3A:
		return write_if(memchr(extractions, decoded.opcode, sizeof(extractions)));
	default:
		return ACCESS_UNKNOWN;
	}
}

/* An instruction is of the first form whose value it has in the bits of the mask. */
struct form {
	u32 mask, value;
	enum access access;
};

static const struct form arm64_forms[] = {
	{ 0xffffffe0, 0xd50b7420, ACCESS_WRITE }, /* dc zva */
	{ 0x3f20fc00, 0x3820c000, ACCESS_READ }, /* ldapr */
	{ 0x3f200c00, 0x38200000, ACCESS_WRITE }, /* the atomic operations */
	{ 0x3fa00000, 0x08a00000, ACCESS_WRITE }, /* cas */
	{ 0xbfa00000, 0x08200000, ACCESS_WRITE }, /* casp */
	{ 0x3f200400, 0x38200400, ACCESS_READ }, /* ldraa */
	{ 0x3cc00000, 0x38800000, ACCESS_READ }, /* loads that extend a sign to 64 bits */
	{ 0x3b000000, 0x18000000, ACCESS_READ }, /* loads of literals */
	{ 0x3b000000, 0x19000000, ACCESS_UNKNOWN }, /* the copy and set instructions, and others */
	{ 0x0a400000, 0x08400000, ACCESS_READ }, /* all other loads */
	{ 0x0a400000, 0x08000000, ACCESS_WRITE }, /* all other stores */
	{ 0xfe000000, 0xe4000000, ACCESS_WRITE }, /* SVE stores */
	{ 0x9e000000, 0x84000000, ACCESS_READ }, /* SVE loads */
	{},
};

static const struct form ppc64_forms[] = {
	{ 0xd0000000, 0x80000000, ACCESS_READ }, /* lwz, lbz, lhz, lha and their updates */
	{ 0xfc000000, 0xb8000000, ACCESS_READ }, /* lmw */
	{ 0xd0000000, 0x90000000, ACCESS_WRITE }, /* stw, stb, sth, stmw and their updates */
	{ 0xf0000000, 0xc0000000, ACCESS_READ }, /* lfs and lfd */
	{ 0xf0000000, 0xd0000000, ACCESS_WRITE }, /* stfs and stfd */
	{ 0xf0000000, 0xe0000000, ACCESS_READ }, /* lq, lxsd, ld and lwa */
	{ 0xfc000007, 0xf4000001, ACCESS_READ }, /* lxv */
	{ 0xf0000000, 0xf0000000, ACCESS_WRITE }, /* stxv, stxsd, std and stq */
	{ 0xfc000100, 0x7c000000, ACCESS_READ }, /* The indexed forms have a bit for storing. */
	{ 0xfc000100, 0x7c000100, ACCESS_WRITE }, {},
};

static enum access of_form(const struct form *form, u32 instruction)
{
	while ((instruction & form->mask) != form->value)
		form++;
	return form->access;
}

enum access access__of(u16 elf_machine, struct cursor code)
{
	if (!code.left)
		return ACCESS_UNKNOWN;
	switch (elf_machine) {
	case EM_X86_64:
		return of_x86(decode_x86(code));
	case EM_AARCH64:
		return of_form(arm64_forms, cursor__u32(&code));
	case EM_PPC64:
		return of_form(ppc64_forms, cursor__u32(&code));
	default:
		return ACCESS_UNKNOWN;
	}
}
