// SPDX-License-Identifier: GPL-2.0-only
/* deep DEPTH FRAME_BYTES FAULTS [PAUSE_US]: takes faults slowly, under that many frames. */
#include <alloca.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096L
#define DISTINCT __attribute__((noinline, used))

static long pause_us = 3000;

static DISTINCT void touch(volatile char *page)
{
	*page = 1;
}

static DISTINCT void descend(long depth, long frame_bytes, long faults)
{
	char *frame = memset(alloca(frame_bytes), 1, frame_bytes), *memory;

	__asm__ volatile("" : : "r"(frame) : "memory");
	if (depth > 1) {
		descend(depth - 1, frame_bytes, faults);
		return;
	}
	memory = mmap(NULL, faults * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		      0);
	madvise(memory, faults * PAGE, MADV_NOHUGEPAGE);
	for (long i = 0; i < faults; i++) {
		usleep(pause_us);
		touch(memory + i * PAGE);
	}
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;
	if (argc > 4)
		pause_us = strtol(argv[4], NULL, 10);
	descend(strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10));
	return 0;
}
