// SPDX-License-Identifier: GPL-2.0-only
/* Takes page faults until it is killed: three in touch_often() for each in touch_seldom(). */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define DISTINCT __attribute__((noinline))
#define PAGES 40
/* A leaf has no frame of its own unless it needs one, which would hide its caller. */
#define KEEP_FRAME() __asm__ volatile("" : : "r"(__builtin_frame_address(0)))

static long page_size;

static DISTINCT void touch_often(volatile char *memory)
{
	KEEP_FRAME();
	for (long i = PAGES / 4; i < PAGES; i++)
		memory[i * page_size] = 1;
}

static DISTINCT void touch_seldom(volatile char *memory)
{
	KEEP_FRAME();
	for (long i = 0; i < PAGES / 4; i++)
		memory[i * page_size] = 1;
}

static DISTINCT void one_round(char *memory)
{
	touch_often(memory);
	touch_seldom(memory);
	madvise(memory, PAGES * page_size, MADV_DONTNEED);
	usleep(2000);
}

int main(void)
{
	char *memory;

	page_size = sysconf(_SC_PAGESIZE);
	memory = mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	if (memory == MAP_FAILED)
		return 1;
	one_round(memory);
	puts("ready");
	fflush(stdout);
	for (;;)
		one_round(memory);
}
