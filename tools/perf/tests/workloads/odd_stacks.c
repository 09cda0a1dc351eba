// SPDX-License-Identifier: GPL-2.0-only
/*
 * odd_stacks MODE: takes its faults in leaf() or bare_leaf(), where stacks and names are hard to get.
 *
 *   fiber    on a stack from makecontext()
 *   bare     in x86-64 assembly that has no unwind table, called from code without a frame pointer
 *   moved    after leaf() has been copied to anonymous memory at the same address
 *   waiting  the same, but it then waits for a line of input
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "touch.h"

#define OWN_PAGE __attribute__((section("movable"), aligned(PAGE), noinline))

void bare_leaf(char *pages);

__asm__(".pushsection .text\n"
	".type bare_leaf, @function\n"
	"bare_leaf:\n"
	"	mov $8, %ecx\n"
	"1:	movb $1, (%rdi)\n"
	"	add $4096, %rdi\n"
	"	loop 1b\n"
	"	ret\n"
	".size bare_leaf, . - bare_leaf\n"
	".popsection");

static OWN_PAGE void leaf(char *pages)
{
	TOUCH(pages);
}

/* This keeps other code out of leaf()'s page. */
static OWN_PAGE __attribute__((used)) void padding(void)
{
}

static FRAME void task(void)
{
	leaf(fresh_pages());
	STAY();
}

static FRAME void run_fiber(void)
{
	static char stack[64 * 1024];
	static ucontext_t home, fiber;

	memset(stack, 1, sizeof(stack));
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) / 2 };
	fiber.uc_link = &home;
	makecontext(&fiber, task, 0);
	swapcontext(&home, &fiber);
}

static void move_leaf(void)
{
	char copy[PAGE], *code = (char *)leaf;

	memcpy(copy, code, PAGE);
	if (mmap(code, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) != code)
		exit(1);
	memcpy(code, copy, PAGE);
	mprotect(code, PAGE, PROT_READ | PROT_EXEC);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "fiber")) {
		run_fiber();
	} else if (!strcmp(mode, "bare")) {
		bare_leaf(fresh_pages());
	} else {
		move_leaf();
		if (!strcmp(mode, "waiting") &&
		    (puts("ready") < 0 || fflush(stdout) || getchar() != '\n'))
			return 1;
		task();
	}
	STAY();
	return 0;
}
