/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs hundred_calls(). With an argument, a child does so first. */

#include <asm/unistd.h>

	.text
	.globl	calls_start
calls_start:
	cmpq	$1, (%rsp)
	je	1f
	mov	$__NR_fork, %eax
	syscall
	test	%eax, %eax
	jz	1f
	mov	%eax, %edi
	xor	%esi, %esi
	xor	%edx, %edx
	xor	%r10d, %r10d
	mov	$__NR_wait4, %eax
	syscall
1:	call	hundred_calls
	xor	%edi, %edi
	mov	$__NR_exit, %eax
	syscall

	.section .note.GNU-stack, "", @progbits
