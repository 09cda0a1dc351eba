// SPDX-License-Identifier: GPL-2.0-only
/*
 * The powerpc side of the page-fault tracepoints.
 */
#include <linux/perf_fault.h>
#include <linux/uaccess.h>

#include <asm/hw_breakpoint.h>
#include <asm/ppc-opcode.h>
#include <asm/sstep.h>

#include "fault_trace.h"

#define X_FORM_OPCODE 0xfc0007fe

/* An instruction that cannot be read passes for a load. */
static bool instruction_stores(struct pt_regs *regs)
{
	int type = UNKNOWN, size;
	unsigned long ea;
	ppc_inst_t instr;

	wp_get_instr_detail(regs, &instr, &type, &size, &ea);
	if (type == CACHEOP)
		return !((ppc_inst_val(instr) ^ PPC_RAW_DCBZL(R0, R0)) & X_FORM_OPCODE);
	return OP_IS_STORE(type);
}

static unsigned int interrupt_access(struct pt_regs *regs)
{
	switch (TRAP(regs)) {
	case INTERRUPT_INST_SEGMENT:
		return PERF_FAULT_ACCESS_EXEC;
	case INTERRUPT_DATA_SEGMENT:
		/* This interrupt leaves DSISR undefined. */
		return instruction_stores(regs) ? PERF_FAULT_ACCESS_WRITE : 0;
	default:
		return storage_interrupt_access(regs);
	}
}

void fault_trace_begin(struct perf_fault *fault, struct pt_regs *regs)
{
	perf_fault_begin(fault, regs, regs->dar, interrupt_access(regs));
}
