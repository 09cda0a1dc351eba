/* SPDX-License-Identifier: GPL-2.0-only */
/* Never run: test_foreign_stacks.py lays out the stacks that it would have. Labels mark the places. */
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

	.abiversion 2

FUNCTION(framed)
	.cfi_startproc
	addis 2, 12, .TOC. - framed@ha
	addi 2, 2, .TOC. - framed@l
	.localentry framed, . - framed
at_local_entry:
	mflr 0
	.cfi_register 65, 0
	bcl 20, 31, link_in_r0
link_in_r0:
	std 0, 16(1)
	stdu 1, -48(1)
	.cfi_def_cfa_offset 48
	.cfi_offset 65, 16
	bl leaf
in_framed:
	nop
	bl imported
	nop
	.cfi_endproc
END(framed)

FUNCTION(leaf)
	.cfi_startproc
	nop
in_leaf:
	blr
	.cfi_endproc
END(leaf)

FUNCTION(_start)
	stdu 1, -32(1)
	bl framed
in_start:
	nop
	trap
END(_start)
