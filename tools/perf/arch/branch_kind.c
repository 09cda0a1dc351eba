// SPDX-License-Identifier: GPL-2.0-only
#include "arch/branch_kind.h"

#define X86_LONGEST_INSTRUCTION 15

static bool is_x86_prefix(u8 byte)
{
	static const u8 legacy[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3 };

	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

/* Those of opcode 0xff, by the register field of their ModRM byte. */
static enum branch_kind of_x86_indirect(u8 modrm)
{
	static const enum branch_kind kinds[8] = {
		[2] = BRANCH_CALL, [3] = BRANCH_CALL, [4] = BRANCH_JUMP, [5] = BRANCH_JUMP
	};

	return kinds[modrm >> 3 & 7];
}

enum branch_kind branch_kind__of_x86(struct cursor code)
{
	u8 opcode = cursor__u8(&code), next;

	for (int i = 1; i < X86_LONGEST_INSTRUCTION && is_x86_prefix(opcode); i++)
		opcode = cursor__u8(&code);
	next = cursor__u8(&code);
	switch (opcode) {
	case 0xe8:
		return BRANCH_CALL;
	case 0xc2 ... 0xc3:
	case 0xca ... 0xcb:
		return BRANCH_RETURN;
	case 0xe9:
	case 0xeb:
		return BRANCH_JUMP;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return BRANCH_CONDITIONAL;
	case 0xff:
		return of_x86_indirect(next);
	case 0x0f:
		if (next == 0x05)
			return BRANCH_SYSCALL;
		return (next & 0xf0) == 0x80 ? BRANCH_CONDITIONAL : BRANCH_UNKNOWN;
	default:
		return BRANCH_UNKNOWN;
	}
}
