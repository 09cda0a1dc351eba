// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs the same code at one address as "first" and then, twice as often, as "second". It tells of
 * them in jit-PID.dump, and prints its pid and the address.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "touch.h"

/* push %rbp; mov %rsp, %rbp; movb $1, (%rdi); pop %rbp; ret */
static const char code[] = "\x55\x48\x89\xe5\xc6\x07\x01\x5d\xc3";

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static FILE *open_dump(void)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, getpid() };
	char path[32];
	FILE *dump;

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	fwrite(header, sizeof(header), 1, dump);
	/* This is how a profiler learns of the file. */
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		_exit(1);
	return dump;
}

static void announce(FILE *dump, const char name[8], uint64_t address, uint64_t line)
{
	uint64_t lines[] = { 2 | 56ULL << 32, now(), address, 1, address, line };
	uint64_t load[] = {
		(64 + sizeof(code)) << 32, now(), 0, address, address, sizeof(code), line
	};

	fwrite(lines, sizeof(lines), 1, dump);
	fwrite("game.js", 8, 1, dump);
	fwrite(load, sizeof(load), 1, dump);
	fwrite(name, 8, 1, dump);
	fwrite(code, sizeof(code), 1, dump);
	fflush(dump);
}

static FRAME void run(void (*function)(char *))
{
	char *pages = fresh_pages();

	for (int i = 0; i < TOUCHES; i++)
		function(pages + i * PAGE);
}

int main(void)
{
	void *place = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	FILE *dump = open_dump();

	memcpy(place, code, sizeof(code));
	announce(dump, (char[8]){ "first" }, (uintptr_t)place, 10);
	run(place);
	announce(dump, (char[8]){ "second" }, (uintptr_t)place, 20);
	run(place);
	run(place);
	printf("%d %p\n", getpid(), place);
	return 0;
}
