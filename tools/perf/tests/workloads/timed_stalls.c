// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stalls outside faults, by its own clock, and crowds of tasks: timed_stalls SCENARIO COUNT.
 * It prints SCENARIO=NANOSECONDS.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096L
#define BLOCK 1000L
#define DISTINCT __attribute__((noinline, used))

static long read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static long now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

/* This clock runs only while the thread does not, so a slow guest does not advance it. */
static long time_off_cpu(void)
{
	return now() - read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static char *map(long pages, int flags)
{
	char *memory = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static DISTINCT void store(volatile char *memory, long pages)
{
	for (long page = 0; page < pages; page++)
		memory[page * PAGE] = 1;
}

static DISTINCT long populate(long pages)
{
	long start = now();

	map(pages, MAP_POPULATE);
	return now() - start;
}

/* Each page has a page table to itself, and the child gives the CPU back at once. */
static DISTINCT long snapshot(long pages)
{
	char *memory = map(512 * pages, MAP_NORESERVE);
	long ns = 0;

	for (long page = 0; page < pages; page++)
		store(memory + 512 * page * PAGE, 1);
	for (int round = 0; round < 4; round++) {
		long start = now();

		if (!fork()) {
			usleep(100000);
			_exit(0);
		}
		ns += now() - start;
		wait(NULL);
	}
	return ns;
}

/* It goes on until it has been held up for a second, which only throttling does to one store. */
static DISTINCT long outgrow(long pages)
{
	char *memory = map(pages, 0);
	long ns = 0;

	for (long page = 0; page < pages && ns < 1000000000; page++) {
		long start = now(), took;

		store(memory + page * PAGE, 1);
		took = now() - start;
		ns += took > 10000000 ? took : 0;
	}
	/* Otherwise the faults of printing the result could be throttled too. */
	munmap(memory, pages * PAGE);
	return ns;
}

/* It swaps its memory out until its stores have been held up for three seconds in all. */
static DISTINCT long page_out(long pages)
{
	long ns = 0, deadline = now() + 60000000000;

	while (ns < 3000000000 && now() < deadline) {
		char *memory = map(pages, 0);
		long start = time_off_cpu();

		store(memory, pages);
		ns += time_off_cpu() - start;
		madvise(memory, pages * PAGE, MADV_PAGEOUT);
		munmap(memory, pages * PAGE);
	}
	return ns;
}

static long storm(long faults)
{
	char *memory = map(BLOCK, 0);

	for (; faults > 0; faults -= BLOCK) {
		store(memory, BLOCK);
		madvise(memory, BLOCK * PAGE, MADV_DONTNEED);
	}
	return 0;
}

static long trickle(long faults)
{
	for (; faults > 0; faults--) {
		store(map(1, 0), 1);
		usleep(100000);
	}
	return 0;
}

static void *store_once(void *page)
{
	store(page, 1);
	return NULL;
}

static long threads(long count)
{
	char *memory = map(count, 0);
	pthread_t thread;

	for (long i = 0; i < count; i++) {
		if (pthread_create(&thread, NULL, store_once, memory + i * PAGE))
			errx(1, "pthread_create");
		pthread_join(thread, NULL);
	}
	return 0;
}

static long forks(long count)
{
	char *page = map(1, 0);

	for (long i = 0; i < count; i++) {
		if (!fork()) {
			store(page, 1);
			_exit(0);
		}
		wait(NULL);
	}
	return 0;
}

static void *await_and_store(void *memory)
{
	char go;

	if (read(0, &go, 1) == 1)
		store(memory, 3);
	return NULL;
}

/* Each thread stores to three pages once it has read a byte, and a late one stores to another. */
static long pool(long count)
{
	char *memory = map(3 * count, 0);
	pthread_t *list = calloc(count, sizeof(*list));

	for (long i = 0; i < count; i++) {
		if (pthread_create(&list[i], NULL, await_and_store, memory + 3 * i * PAGE))
			errx(1, "pthread_create");
	}
	printf("ready=1\n");
	fflush(stdout);
	for (long i = 0; i < count; i++)
		pthread_join(list[i], NULL);
	free(list);
	return threads(1) + forks(1);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		long (*run)(long count);
	} scenarios[] = {
		{ "populate", populate }, { "snapshot", snapshot }, { "outgrow", outgrow },
		{ "storm", storm },	  { "threads", threads },   { "forks", forks },
		{ "pool", pool },	  { "trickle", trickle },   { "page_out", page_out },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (!strcmp(argv[1], scenarios[i].name)) {
			printf("%s=%ld\n", argv[1], scenarios[i].run(strtol(argv[2], NULL, 10)));
			return 0;
		}
	}
	errx(2, "usage: timed_stalls SCENARIO COUNT");
}
