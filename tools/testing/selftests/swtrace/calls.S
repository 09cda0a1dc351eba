/* SPDX-License-Identifier: GPL-2.0-only */
/* The code whose branches the tests know by heart. See code.h. */

	.text
	.globl	hundred_calls
hundred_calls:
	.rept	100
	call	1f
	.endr
	ret
1:	ret

	.section .note.GNU-stack, "", @progbits
