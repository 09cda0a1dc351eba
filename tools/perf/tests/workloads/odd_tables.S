/* SPDX-License-Identifier: GPL-2.0-only */
/* main calls untabled, which has only a frame pointer, then lax and leaf, which faults. */
	.text
	.globl main
	.type main, @function
main:
	.cfi_startproc
	push %rax
	.cfi_def_cfa_offset 16
	call untabled
	pop %rax
	.cfi_def_cfa_offset 8
	xor %eax, %eax
	ret
	.cfi_endproc
	.size main, . - main

	.type untabled, @function
untabled:
	push %rbp
	mov %rsp, %rbp
	sub $64, %rsp
	call lax
	leave
	ret
	.size untabled, . - untabled

/* As in hand-written ciphers: a new register for a CFA that an expression gave. libdw refuses it. */
	.type lax, @function
lax:
	.cfi_startproc
	push %rbx
	.cfi_def_cfa_offset 16
	.cfi_escape 0x0f, 2, 0x77, 16
	nop
	.cfi_def_cfa_register %rsp
	call leaf
	pop %rbx
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size lax, . - lax

	.type leaf, @function
leaf:
	.cfi_startproc
	.irp page, 1, 2, 3, 4, 5, 6, 7, 8
	movb $1, pages + \page * 4096(%rip)
	.endr
	ret
	.cfi_endproc
	.size leaf, . - leaf

	.lcomm pages, 10 * 4096
	.section .note.GNU-stack, "", @progbits
