/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The code of a tiny guest, which spins for ever in a known place. Its entry
 * points have Linux's names. It runs at any address, and as far as inner() it
 * does the same in 32-bit mode.
 */

/* Starts a function, and lists it in guest_symbols[]. */
.macro symbol name
\name:
	.pushsection .rodata
.Lname_\name:
	.asciz "\name"
	.popsection
	.pushsection .data
	.quad .Lname_\name, \name - guest_code
	.popsection
.endm

.macro function name
	symbol \name
	push %rbp
	mov %rsp, %rbp
.endm

.macro spin
1:	jmp 1b
.endm

	.data
	.balign 8
	.globl guest_symbols
guest_symbols:

	.text
	.globl guest_code, guest_code_end
guest_code:

symbol start
	call outer
	ud2

function outer
	call inner
	ud2

function inner
	/* The host may now inject an interrupt. */
	out %al, $0x10
	spin

/* Has no frame of its own. */
symbol idle
	spin

/* Its frame lies right on the CPU's. It returns unless %r12 is set. */
function asm_exc_nmi
	call exc_nmi
	pop %rbp
	iretq

function exc_nmi
1:	test %r12, %r12
	jnz 1b
	pop %rbp
	ret

/* Points %rbp at a struct pt_regs, with bit 0 set, as Linux does. */
symbol asm_common_interrupt
	sub $128, %rsp
	mov %rbp, 32(%rsp)
	lea 1(%rsp), %rbp
	call common_interrupt
	ud2

/* Goes on to the softirq unless %r12 is set. */
function common_interrupt
	test %r12, %r12
	jz 1f
	call handle_irq
1:	call irq_exit_rcu
	ud2

function handle_irq
	spin

function irq_exit_rcu
	call handle_softirqs
	ud2

function handle_softirqs
	call net_rx_action
	ud2

function net_rx_action
	spin

symbol _etext
guest_code_end:

	.data
	.quad 0, 0

	.section .note.GNU-stack, "", @progbits
