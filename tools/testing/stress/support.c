// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "support.h"

unsigned int below(unsigned int limit)
{
	return random() % limit;
}

bool one_in(unsigned int n)
{
	return !below(n);
}

void nap(unsigned int limit_ms)
{
	usleep(below(limit_ms * 1000));
}

pid_t fork_anew(void)
{
	unsigned int seed = random();
	pid_t child = must(fork());

	if (!child)
		srandom(seed);
	return child;
}

int status_of(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0));
	return status;
}

uint64_t read_field(const char *path, const char *label)
{
	FILE *file = fopen(path, "r");
	char line[256];

	if (!file)
		fail("cannot open %s: %s", path, strerror(errno));
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, label, strlen(label))) {
			fclose(file);
			return strtoull(line + strlen(label), NULL, 10);
		}
	}
	fail("%s has no line for '%s'", path, label);
}

void write_in(const char *folder, const char *file, const char *text)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	write_file(path, text);
}

void touch(const struct arena *arena)
{
	for (size_t i = 0; i < arena->count; i++)
		store(arena__at(arena, i));
}

void take_faults(size_t count)
{
	struct arena arena = { .count = count, .stride = page_size() };

	arena.base = mmap(NULL, arena__size(&arena), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	check(arena.base != MAP_FAILED);
	touch(&arena);
	must(munmap(arena.base, arena__size(&arena)));
}
