/* SPDX-License-Identifier: GPL-2.0-only */
/* Never run: test_foreign_stacks.py lays out the stacks that it would have. Labels mark the places. */
#define FUNCTION(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

FUNCTION(_start)
	.cfi_startproc
	.cfi_undefined x30
	bl signer
in_start:
	brk 0
	.cfi_endproc
END(_start)

FUNCTION(signer)
	.cfi_startproc
	hint 25 /* paciasp */
	.cfi_negate_ra_state
	stp x29, x30, [sp, -48]!
	.cfi_def_cfa_offset 48
	.cfi_offset x29, -48
	.cfi_offset x30, -40
	mov x29, sp
	bl untabled
in_signer:
	brk 0
	.cfi_endproc
END(signer)

FUNCTION(untabled)
	stp x29, x30, [sp, -64]!
	mov x29, sp
	bl framed
in_untabled:
	brk 0
END(untabled)

FUNCTION(framed)
	.cfi_startproc
	stp x29, x30, [sp, -32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
	mov x29, sp
	bl leaf
in_framed:
	bl imported
	.cfi_endproc
END(framed)

FUNCTION(leaf)
	.cfi_startproc
	nop
in_leaf:
	ret
	.cfi_endproc
END(leaf)

FUNCTION(sigreturn)
	mov x8, 139
	svc 0
END(sigreturn)
