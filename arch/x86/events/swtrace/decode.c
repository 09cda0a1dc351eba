// SPDX-License-Identifier: GPL-2.0-only
/* Looks at what the current task is about to execute, without faulting anything in. */

#include <linux/mm.h>
#include <linux/rseq.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include <asm/insn.h>
#include <asm/insn-eval.h>

#include "swtrace.h"

#define MODRM_REG_SS 2

/* Interrupts are off, which keeps the page tables from being freed. */
static bool is_readable(unsigned long address)
{
	unsigned int level;
	pte_t *pte;

	if (address >= TASK_SIZE_MAX)
		return false;

	pte = lookup_address_in_pgd(pgd_offset(current->mm, address), address, &level);
	return pte && pte_access_permitted(ptep_get(pte), false);
}

/*
 * Returns the number of bytes that were not copied. A failed copy would be
 * harmless, but is a page fault that the task would not have taken untraced.
 */
static unsigned long peek(void *to, const void __user *from, unsigned long size)
{
	unsigned long address = untagged_addr((unsigned long)from), readable = size;

	lockdep_assert_irqs_disabled();
	if (!is_readable(address))
		return size;
	if (offset_in_page(address) + size > PAGE_SIZE && !is_readable(address + size - 1))
		readable = PAGE_SIZE - offset_in_page(address);

	return size - readable + copy_from_user_nmi(to, from, readable);
}

static enum swtrace_insn_kind classify(struct insn *insn)
{
	int reg = X86_MODRM_REG(insn->modrm.value);

	if (insn->vex_prefix.nbytes)
		return SWTRACE_INSN_PLAIN;

	switch (insn->opcode.bytes[0]) {
	case 0x0f:
		/* syscall, sysenter */
		if (insn->opcode.bytes[1] == 0x05 || insn->opcode.bytes[1] == 0x34)
			return SWTRACE_INSN_ENTER_KERNEL;
		break;
	case 0xcc: /* int3 */
	case 0xcd: /* int */
	case 0xf1: /* int1 */
		return SWTRACE_INSN_ENTER_KERNEL;
	case 0xc2 ... 0xc3: /* ret */
	case 0xca ... 0xcb: /* lret */
	case 0xe8: /* call */
	case 0xe9: /* jmp */
	case 0xeb: /* short jmp */
		return SWTRACE_INSN_JUMP;
	case 0xff: /* indirect call and jmp, near and far */
		if (reg >= 2 && reg <= 5)
			return SWTRACE_INSN_JUMP;
		break;
	case 0x6c ... 0x6f: /* ins, outs */
	case 0xa4 ... 0xa7: /* movs, cmps */
	case 0xaa ... 0xaf: /* stos, lods, scas */
		if (insn_has_rep_prefix(insn))
			return SWTRACE_INSN_REPEAT;
		break;
	case 0x9c: /* pushf */
		return SWTRACE_INSN_STORE_FLAGS;
	case 0x9d: /* popf */
	case 0xcf: /* iret */
		return SWTRACE_INSN_LOAD_FLAGS;
	case 0x8e: /* mov to a segment register */
		if (reg == MODRM_REG_SS)
			return SWTRACE_INSN_HIDE_NEXT;
		break;
	}

	return SWTRACE_INSN_PLAIN;
}

void swtrace_decode(struct swtrace_insn *out, unsigned long ip)
{
	unsigned char bytes[MAX_INSN_SIZE];
	struct insn insn;
	int size;

	size = sizeof(bytes) - peek(bytes, (void __user *)ip, sizeof(bytes));

	out->ip = ip;
	if (!size || insn_decode(&insn, bytes, size, INSN_MODE_64)) {
		out->kind = SWTRACE_INSN_UNREADABLE;
		out->next = ip;
	} else {
		out->kind = classify(&insn);
		out->next = ip + insn.length;
	}
}

/* Whether @insn, after which the task was at @to, is a taken branch. */
bool swtrace_insn_branched(const struct swtrace_insn *insn, unsigned long to)
{
	if (insn->kind == SWTRACE_INSN_REPEAT)
		return false;

	return insn->kind == SWTRACE_INSN_JUMP || to != insn->next;
}

/* Whether @ip is in a restartable sequence. If so, @exits are its commit and its abort. */
bool swtrace_in_rseq(unsigned long ip, unsigned long exits[2])
{
#ifdef CONFIG_RSEQ
	struct rseq __user *area = rseq_user_area(current);
	struct rseq_cs section;
	u64 address;

	if (!area || peek(&address, &area->rseq_cs, sizeof(address)) || !address ||
	    peek(&section, u64_to_user_ptr(address), sizeof(section)))
		return false;

	exits[0] = section.start_ip + section.post_commit_offset;
	exits[1] = section.abort_ip;

	/* A descriptor whose abort handler is inside is invalid, and would trap us for ever. */
	return ip - section.start_ip < section.post_commit_offset && ip != section.abort_ip;
#else
	return false;
#endif
}
