// SPDX-License-Identifier: GPL-2.0-only
/* One store in fill() takes all of its page faults, and its loop of arithmetic takes the time. */
#include <stdlib.h>
#include <sys/mman.h>

#define PAGES 2000L
#define PAGE 4096

void fill(volatile char *memory, long rounds);

__attribute__((noinline)) void fill(volatile char *memory, long rounds)
{
	unsigned long value = 1;

	for (long page = 0; page < PAGES; page++) {
		for (long round = 0; round < rounds; round++)
			value = value * 31 + value / (round + 1);
		memory[page * PAGE] = (char)value; /* the store */
	}
}

int main(int count, char **arguments)
{
	char *memory = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	madvise(memory, PAGES * PAGE, MADV_NOHUGEPAGE);
	fill(memory, strtol(arguments[count - 1], NULL, 10));
	return 0;
}
