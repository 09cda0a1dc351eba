// SPDX-License-Identifier: GPL-2.0-only
#include "binary/disassembly.h"

#include <elf.h>

#include "base/library.h"
#include "base/memory.h"
#include "base/text.h"

#if HAVE_CAPSTONE

#include <capstone/capstone.h>

#define CAPSTONE_SYMBOLS(X) \
	X(cs_open) X(cs_close) X(cs_option) X(cs_malloc) X(cs_free) X(cs_disasm_iter)

#define MNEMONIC_WIDTH 7

struct machine_code {
	u16 machine;
	cs_arch arch;
	cs_mode mode;
	const char *branches[4]; /* what the mnemonics of direct branches start with */
};

static const struct machine_code machines[] = {
	{ EM_X86_64, CS_ARCH_X86, CS_MODE_64, { "j", "call" } },
	{ EM_386, CS_ARCH_X86, CS_MODE_32, { "j", "call" } },
	{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, { "b", "cb", "tb" } },
	{ EM_PPC64, CS_ARCH_PPC, CS_MODE_64, { "b" } },
};

struct disassembler {
	struct {
		CAPSTONE_SYMBOLS(LIBRARY_POINTER)
	} call;
	const struct machine_code *kind;
	csh handle;
	cs_insn *decoded;
};

struct disassembler *disassembler__new(u16 machine, struct error *err)
{
	struct disassembler self = { .kind = machines };

	while (self.kind < machines + ARRAY_SIZE(machines) && self.kind->machine != machine)
		self.kind++;
	if (library__load(LIBRARY_CAPSTONE, LIBRARY_NAMES(CAPSTONE_SYMBOLS), &self.call, err))
		return NULL;
	if (self.kind == machines + ARRAY_SIZE(machines) ||
	    self.call.cs_open(self.kind->arch, self.kind->mode, &self.handle) != CS_ERR_OK) {
		error__fill(err, STATUS_ERROR, 0, "its code is not for x86, arm64 or ppc64le.");
		return NULL;
	}
	if (self.kind->arch == CS_ARCH_X86)
		self.call.cs_option(self.handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	self.decoded = self.call.cs_malloc(self.handle);
	if (!self.decoded)
		out_of_memory();
	return memcpy(xmalloc(sizeof(self)), &self, sizeof(self));
}

void disassembler__delete(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	disassembler->call.cs_free(disassembler->decoded, 1);
	disassembler->call.cs_close(&disassembler->handle);
	free(disassembler);
}

/*
 * Capstone lacks some vector instructions that the C library uses. Those with a VEX or EVEX prefix are all
 * laid out alike, so the next instruction can still be found. This returns 0 for any other.
 */
static size_t vector_size(struct cursor code)
{
	size_t whole = code.left;
	u8 prefix = cursor__u8(&code), map = cursor__u8(&code), opcode, operands, base;

	if (prefix != 0xc4 && prefix != 0xc5 && prefix != 0x62)
		return 0;
	map = prefix == 0xc5 ? 1 : map & 7;
	cursor__take(&code, prefix == 0x62 ? 2 : prefix == 0xc4);
	opcode = cursor__u8(&code);
	operands = cursor__u8(&code);
	base = operands < 0xc0 && operands % 8 == 4 ? cursor__u8(&code) % 8 : operands % 8;
	if (operands >> 6 == 1)
		cursor__take(&code, 1);
	else if (operands >> 6 == 2 || (operands >> 6 == 0 && base == 5))
		cursor__take(&code, 4);
	if (map == 3 || (map == 1 && ((opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
				      (opcode >= 0xc4 && opcode <= 0xc6))))
		cursor__take(&code, 1);
	return code.overrun ? 0 : whole - code.left;
}

static struct instruction print_unknown(const struct disassembler *disassembler, struct out *out,
					struct cursor code)
{
	size_t size =
		disassembler->kind->arch == CS_ARCH_X86 ? vector_size(code) : min_u64(code.left, 4);

	out__string(out, "(unknown)");
	for (size_t i = 0; i < size; i++)
		out__format(out, " %02x", cursor__u8(&code));
	return (struct instruction){ size, 0 };
}

/* The target is the last operand, and a bare number. */
static u64 target_of(const struct machine_code *kind, const cs_insn *decoded)
{
	const char *last = strrchr(decoded->op_str, ' '), *const *start = kind->branches;
	char *end;
	u64 target;

	while (*start && !text__after(decoded->mnemonic, *start))
		start++;
	last = last ? last + 1 : decoded->op_str;
	last = text__after(last + (*last == '#'), "0x");
	if (!*start || !last || text__after(decoded->mnemonic, "bf") ||
	    text__after(decoded->mnemonic, "bic"))
		return 0;
	target = strtoull(last, &end, 16);
	return *end ? 0 : target;
}

struct instruction disassembler__print(struct disassembler *disassembler, struct out *out,
				       struct cursor code, u64 address)
{
	const cs_insn *decoded = disassembler->decoded;
	const u8 *bytes = code.at;
	size_t left = code.left;
	uint64_t next = address;

	if (!disassembler->call.cs_disasm_iter(disassembler->handle, &bytes, &left, &next,
					       disassembler->decoded))
		return print_unknown(disassembler, out, code);
	if (*decoded->op_str)
		out__format(out, "%-*s %s", MNEMONIC_WIDTH, decoded->mnemonic, decoded->op_str);
	else
		out__string(out, decoded->mnemonic);
	return (struct instruction){ decoded->size, target_of(disassembler->kind, decoded) };
}

#else

struct disassembler *disassembler__new(u16 machine __maybe_unused, struct error *err)
{
	library__load(LIBRARY_CAPSTONE, NULL, NULL, err);
	return NULL;
}

void disassembler__delete(struct disassembler *disassembler __maybe_unused)
{
}

struct instruction disassembler__print(struct disassembler *disassembler __maybe_unused,
				       struct out *out __maybe_unused,
				       struct cursor code __maybe_unused,
				       u64 address __maybe_unused)
{
	return (struct instruction){};
}

#endif
