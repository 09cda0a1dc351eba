// SPDX-License-Identifier: GPL-2.0-only
/*
 * frames N: page faults at known addresses, in the kinds of frame that a link register makes hard.
 * Each of leaf(), after_call() and in_handler() touches N pages of an area of its own, and each of
 * called_directly() and called_by_pointer() faults once, on its first instruction.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
#define OWN_PAGE __attribute__((section("unmapped"), aligned(65536)))
#define FIRST_AREA 0x10000000000UL
#define AREA_SIZE 0x10000000UL

/* After a call, it keeps that from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

/* A ppc64le function that uses these needs the TOC pointer, and so has two entry points. */
static size_t pages, page_size;
static volatile char *areas[3];

static inline __attribute__((always_inline)) void touch(int area)
{
	for (size_t i = 0; i < pages; i++)
		areas[area][i * page_size] = 1;
}

/* It has no frame: its caller is only in the link register. */
static FRAME void leaf(void)
{
	touch(0);
}

static FRAME void nothing(void)
{
}

/* The link register is stale: it points into this function. */
static FRAME void after_call(void)
{
	nothing();
	touch(1);
}

static FRAME void in_handler(void)
{
	touch(2);
}

static FRAME void handler(int number)
{
	in_handler();
	STAY();
}

static FRAME OWN_PAGE void called_directly(void)
{
	nothing();
	areas[0][0] = 1;
}

static FRAME OWN_PAGE void called_by_pointer(void)
{
	nothing();
	areas[1][0] = 1;
}

/* Keeps whatever follows the section out of those two pages. */
static OWN_PAGE __attribute__((used)) void padding(void)
{
}

/* A call through a pointer takes ppc64le's global entry point, and a direct one the local. */
static FRAME void middle(void (*function)(void))
{
	leaf();
	after_call();
	raise(SIGUSR1);
	called_directly();
	function();
	STAY();
}

static FRAME void outer(void)
{
	middle(called_by_pointer);
	STAY();
}

/* Otherwise, where the stack happens to start would decide who faults on its next page. */
static FRAME void touch_stack(void)
{
	volatile char room[128 * 1024];

	for (size_t i = sizeof(room); i; i -= 4096)
		room[i - 1] = 1;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	pages = strtoul(argv[1], NULL, 10);
	page_size = sysconf(_SC_PAGESIZE);
	for (size_t i = 0; i < 3; i++) {
		areas[i] = mmap((void *)(FIRST_AREA + i * AREA_SIZE), pages * page_size,
				PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
		if (areas[i] == MAP_FAILED)
			return 1;
	}
	touch_stack();
	signal(SIGUSR1, handler);
	outer();
	STAY();
	return 0;
}
