// SPDX-License-Identifier: GPL-2.0-only
/* Drops the page of getppid's PLT stub, so that each call faults on the stub's first instruction. */
#include <stdint.h>
#include <unistd.h>

#include "touch.h"

/* Alone on its page. */
static FRAME __attribute__((aligned(PAGE))) void caller(void)
{
	uintptr_t stub;

	__asm__("lea getppid@PLT(%%rip), %0" : "=r"(stub));
	for (int i = 0; i < TOUCHES; i++) {
		long result = 28; /* madvise, with no stub of its own to bring the page back */

		__asm__ volatile("syscall"
				 : "+a"(result)
				 : "D"(stub & -PAGE), "S"(PAGE), "d"(MADV_DONTNEED)
				 : "rcx", "r11", "memory");
		getppid();
	}
}

__attribute__((aligned(PAGE))) int main(void)
{
	caller();
	return 0;
}
