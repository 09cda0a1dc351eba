/* SPDX-License-Identifier: GPL-2.0-only */
/* Never run: it would leave nothing in a trace, however long it went on. */
	.globl _start
_start:
	jmp _start

	.section .note.GNU-stack, "", @progbits
