// SPDX-License-Identifier: GPL-2.0-only
/*
 * managed MODE: a tiny JIT for x86-64, whose one function `script` calls leaf(). The modes are:
 *
 *   rules    the function has no frame pointer, and a jitdump has unwind rules for it
 *   crooked  the same, but the rules give a wrong distance to the code, as CPython's have done
 *   memfd    the code is in a memfd that is mapped twice, and a perf map names it
 *   service  the code is anonymous and in a perf map; it runs again for each line of input
 *   silent   nothing names the code
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "touch.h"

#define CODE_SIZE 16

/* Both save %rbp and call their argument. The first clears %rbp, and the second sets it. */
static const uint8_t frameless[CODE_SIZE] = { 0x55, 0x31, 0xed, 0xff, 0xd7, 0x5d, 0xc3 };
static const uint8_t framed[CODE_SIZE] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };

struct record_head {
	uint32_t type, size;
	uint64_t time;
};

static FRAME void leaf(void)
{
	char *pages = fresh_pages();

	TOUCH(pages);
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void write_rules(FILE *dump, int32_t distance)
{
	struct {
		struct record_head head;
		uint64_t size, table_size, mapped_size;
		uint32_t cie_size, cie_id;
		uint8_t cie[16];
		uint32_t fde_size, to_cie;
		int32_t to_code;
		uint32_t code_size;
		uint8_t fde[16];
	} record = {
		{ 4, sizeof(record), now() },
		56,
		0,
		0,
		20,
		0,
		/* The return address is below the CFA, which is %rsp + 8. */
		{ 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1 },
		28,
		28,
		distance,
		CODE_SIZE,
		/* After one byte the CFA is %rsp + 16 and %rbp is saved. After five more it is back. */
		{ 0, 0x41, 0x0e, 16, 0x86, 2, 0x45, 0x0e, 8 },
	};

	fwrite(&record, sizeof(record), 1, dump);
}

static void write_dump(const uint8_t *code, int32_t distance)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, getpid() };
	struct {
		struct record_head head;
		uint32_t pid, tid;
		uint64_t mapping, address, size, index;
		char name[8];
		uint8_t code[CODE_SIZE];
	} load = { { 0, sizeof(load), now() },
		   getpid(),
		   getpid(),
		   (uintptr_t)code,
		   (uintptr_t)code,
		   CODE_SIZE,
		   0,
		   "script",
		   {} };
	char path[32];
	FILE *dump;

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	fwrite(header, sizeof(header), 1, dump);
	write_rules(dump, distance);
	fwrite(&load, sizeof(load), 1, dump);
	fflush(dump);
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		exit(1);
	fclose(dump);
}

static void write_map(const uint8_t *code)
{
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	fprintf(map, "%lx %x script\n", (uintptr_t)code, CODE_SIZE);
	fclose(map);
	puts(path);
	fflush(stdout);
}

static uint8_t *make_code(const uint8_t *bytes, int in_memfd)
{
	int fd = in_memfd ? memfd_create("code", 0) : -1;

	if (!in_memfd)
		return memcpy(mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			      bytes, CODE_SIZE);
	if (ftruncate(fd, 2L * PAGE))
		exit(1);
	memcpy(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, fd, PAGE), bytes, CODE_SIZE);
	return mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, PAGE);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	int is_crooked = !strcmp(mode, "crooked"), has_rules = is_crooked || !strcmp(mode, "rules");
	uint8_t *code = make_code(has_rules ? frameless : framed, !strcmp(mode, "memfd"));
	void (*script)(void (*)(void)) = (void (*)(void (*)(void)))code;

	if (has_rules)
		write_dump(code, is_crooked ? -200 : -(CODE_SIZE + 32));
	else if (strcmp(mode, "silent") != 0)
		write_map(code);
	if (strcmp(mode, "service") != 0)
		script(leaf);
	while (!strcmp(mode, "service") && getchar() == '\n')
		script(leaf);
	STAY();
	return 0;
}
