// SPDX-License-Identifier: GPL-2.0-only
/* uneven MODE N: programs whose faults come in ways that can mislead a profiler. */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define PAGE 4096L
#define MIB (1L << 20)
#define DISTINCT __attribute__((noinline, used))
#define LIVE_MAPPINGS 100

#ifndef TABLE_MIB
#define TABLE_MIB 1
#endif

/* The test evicts this from the page cache. */
static const char table[TABLE_MIB * MIB] __attribute__((aligned(PAGE))) = { 1 };

static char *map(long pages)
{
	char *memory = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise(memory, pages * PAGE, MADV_NOHUGEPAGE);
	return memory;
}

static DISTINCT void touch(long pages)
{
	volatile char *memory = map(pages);

	for (long i = 0; i < pages; i++)
		memory[i * PAGE] = 1;
	munmap((char *)memory, pages * PAGE);
}

/* These two have frames of one size, so that only a stack tells their faults apart. */
static DISTINCT void in_bursts(void)
{
	touch(2400);
	usleep(5000);
}

static DISTINCT void in_drops(void)
{
	touch(8);
	usleep(500);
}

static void take_turns(long rounds)
{
	for (long round = 0; round < rounds; round++) {
		in_bursts();
		for (int i = 0; i < 100; i++)
			in_drops();
	}
}

static void map_often(long count)
{
	char *memory[LIVE_MAPPINGS] = {};
	long pages[LIVE_MAPPINGS] = {};

	for (long i = 0; i < count; i++) {
		long at = i * 37 % LIVE_MAPPINGS;

		munmap(memory[at], pages[at] * PAGE);
		pages[at] = 16 + i * 7919 % 16;
		memory[at] = map(pages[at]);
		memory[at][0] = 1;
	}
}

static void await(const char *name)
{
	char go;

	printf("%s=1\n", name);
	fflush(stdout);
	if (read(STDIN_FILENO, &go, 1) < 0)
		err(1, "read");
}

/* The file's record comes after more than any ring can hold. It is then used until input ends. */
static void map_file_last(long count)
{
	volatile char *file;
	char *memory = map(1);

	await("ready");
	for (long i = 0; i < count; i++)
		mprotect(memory, PAGE, PROT_READ | (i % 2 ? PROT_WRITE : 0));
	file = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open("/etc/passwd", O_RDONLY), 0);
	await("mapped");
	while (!poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 5)) {
		(void)*file;
		madvise((char *)file, PAGE, MADV_DONTNEED);
	}
}

static void read_table(void)
{
	struct rusage before, after;

	madvise((void *)table, sizeof(table), MADV_RANDOM);
	await("ready");
	getrusage(RUSAGE_SELF, &before);
	for (size_t at = 0; at < sizeof(table); at += MIB / 4)
		(void)((const volatile char *)table)[at];
	getrusage(RUSAGE_SELF, &after);
	printf("major=%ld\n", after.ru_majflt - before.ru_majflt);
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (argc > 1 && !strcmp(argv[1], "turns"))
		take_turns(count);
	else if (argc > 1 && !strcmp(argv[1], "drops"))
		while (count--) {
			in_drops();
			usleep(5000);
		}
	else if (argc > 1 && !strcmp(argv[1], "mappings"))
		map_often(count);
	else if (argc > 1 && !strcmp(argv[1], "file-last"))
		map_file_last(count);
	else
		read_table();
	return 0;
}
