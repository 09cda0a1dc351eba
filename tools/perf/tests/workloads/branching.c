// SPDX-License-Identifier: GPL-2.0-only
/*
 * Code whose branches are known. It is built without optimisation, in three ways: with -DBARE as a
 * program without libc, whose few instructions are quick to step through; as a library; and as a
 * program that loads that library.
 */
#include <dlfcn.h>
#include <sys/syscall.h>

#define TEN(call) call, call, call, call, call, call, call, call, call, call

void parse_field(void);
void parse_row(void);
void run(char **stack);

void parse_field(void)
{
}

/* A hundred calls and a return. */
void parse_row(void)
{
	TEN((TEN(parse_field())));
}

#ifdef BARE
static long call_kernel(long number, long first, long second)
{
	long result;

	asm volatile("xor %%edx, %%edx; xor %%r10d, %%r10d; syscall"
		     : "=a"(result)
		     : "a"(number), "D"(first), "S"(second)
		     : "rcx", "rdx", "r10", "r11", "memory");
	return result;
}

static void inner(void)
{
	call_kernel(SYS_getpid, 0, 0);
}

static void outer(void)
{
	parse_field();
	inner();
}

static void finish(void)
{
	call_kernel(SYS_exit, 0, 0);
}

/* The first argument is a program to become, or "fork", or "long". */
void run(char **stack)
{
	const char *argument = stack[2] ?: "";

	if (*argument == '/')
		call_kernel(SYS_execve, (long)argument, (long)&stack[2]);
	if (*argument == 'f' && call_kernel(SYS_fork, 0, 0))
		call_kernel(SYS_wait4, -1, 0);
	for (int rows = *argument == 'l' ? 100 : 1; rows; rows--)
		parse_row();
	outer();
	finish();
}

asm(".globl _start; _start: mov %rsp, %rdi; call run");
#else
int main(int count, char **arguments)
{
	void (*loaded)(void) = dlsym(dlopen(arguments[count - 1], RTLD_NOW), "parse_row");

	parse_row();
	loaded();
	return 0;
}
#endif
