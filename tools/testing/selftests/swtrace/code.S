/* SPDX-License-Identifier: GPL-2.0-only */
/* The instructions that stepping could upset. See code.h. */

#include <asm/unistd.h>

#define TF		0x100
#define RSEQ_SIG	0x53053053

.macro	label name
	.globl	\name
\name:
.endm

	.text
label	pushed_flags
	pushf
	pop	%rax
	ret

label	reloaded_flags
	pushf
	popf
	pushf
	pop	%rax
	ret

label	syscall_flags
	mov	$__NR_getpid, %eax
label	syscall_flags_syscall
	syscall
	mov	%r11, %rax
	ret

label	step_self
	pushf
	orl	$TF, (%rsp)
	popf
	jmp	1f
	nop
1:	pushf
	andl	$~TF, (%rsp)
	popf
	int3
	ret

label	fill_bytes
	mov	%rsi, %rcx
	mov	$1, %al
	rep stosb
label	fill_bytes_ret
	ret

label	reload_ss
	mov	%ss, %eax
label	reload_ss_mov
	mov	%eax, %ss
	pushf
	pop	%rax
	ret

label	spin
	dec	%rdi
	jnz	spin
	ret

label	add_one
	lea	1(%rdi), %rax
label	add_one_ret
	ret

label	restartable_spin
	xor	%eax, %eax
1:	inc	%eax
	mov	%rsi, %rcx
	lea	section(%rip), %rdx
	mov	%rdx, (%rdi)
label	restartable_start
	dec	%rcx
	jnz	restartable_start
	mov	%eax, -8(%rsp)
label	restartable_commit
	ret
	.long	RSEQ_SIG
2:	jmp	1b

	.data
	.balign	32
section:
	.long	0, 0
	.quad	restartable_start, restartable_commit - restartable_start, 2b

	.section .note.GNU-stack, "", @progbits
