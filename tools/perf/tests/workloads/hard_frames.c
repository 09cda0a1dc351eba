// SPDX-License-Identifier: GPL-2.0-only
/* Faults in the kind of frame that the argument names. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "touch.h"

#define ALTERNATE_SIZE 16384

static FRAME void leaf(void)
{
	char *pages = fresh_pages();

	TOUCH(pages);
}

static void handler(int number UNUSED)
{
	leaf();
	_exit(0);
}

/* The trap is its first instruction, so one byte earlier is another function. */
static FRAME void interrupted(void)
{
	__builtin_trap();
}

static FRAME void trap(char *alternate)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = alternate ? SA_ONSTACK : 0 };
	void (*volatile call)(void) = interrupted;

	if (alternate)
		sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = ALTERNATE_SIZE }, NULL);
	sigaction(SIGILL, &action, NULL);
	call();
	STAY();
}

/* The handler's stack lies just below the frames that it interrupts, so one copy holds both. */
static FRAME void near_alternate(void)
{
	char *below = (char *)__builtin_frame_address(0) - ALTERNATE_SIZE - 1024;

	for (int i = 0; i < ALTERNATE_SIZE; i += 512)
		((volatile char *)below)[i] = 0;
	trap(below);
	STAY();
}

static FRAME void large(void)
{
	char room[20 * 1024];

	memset(room, 1, sizeof(room));
	__asm__ volatile("" : : "r"(room) : "memory");
	leaf();
	STAY();
}

/* gcc describes a frame that it realigns and also grows by DWARF expressions. */
static FRAME void realigned(int size, int b, int c, int d, int e, int f, int on_stack)
{
	char aligned[64] __attribute__((aligned(64)));

	__asm__ volatile(""
			 :
			 : "r"(aligned), "r"(__builtin_alloca(size + b + c + d + e + f + on_stack))
			 : "memory");
	leaf();
	STAY();
}

static FRAME void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf();
	STAY();
}

static FRAME void in_vdso(void)
{
	char *pages = fresh_pages();

	for (int i = 0; i < TOUCHES; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, (struct timespec *)(pages + i * PAGE));
}

static void *thread(void *argument UNUSED)
{
	leaf();
	return NULL;
}

static FRAME __attribute__((noreturn)) void never_returns(void)
{
	leaf();
	_exit(0);
}

/* Its return address lies past its end. */
static FRAME void ends_with_call(void)
{
	never_returns();
}

int main(int argc, char **argv)
{
	void (*volatile realign)(int, int, int, int, int, int, int) = realigned;
	static char far_stack[ALTERNATE_SIZE];
	const char *kind = argv[1];
	pthread_t other;

	if (!strcmp(kind, "signal"))
		trap(NULL);
	else if (!strcmp(kind, "far-altstack"))
		trap(far_stack);
	else if (!strcmp(kind, "near-altstack"))
		near_alternate();
	else if (!strcmp(kind, "large"))
		large();
	else if (!strcmp(kind, "realigned"))
		realign(argc, 0, 0, 0, 0, 0, argc);
	else if (!strcmp(kind, "deep"))
		recurse(200);
	else if (!strcmp(kind, "vdso"))
		in_vdso();
	else if (!strcmp(kind, "noreturn"))
		ends_with_call();
	else if (!pthread_create(&other, NULL, thread, NULL))
		pthread_join(other, NULL);
	return 0;
}
