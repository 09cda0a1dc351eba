// SPDX-License-Identifier: GPL-2.0-only
#include "../perf_common/check.h"
#include "symbols.h"

struct symbol {
	uint64_t address;
	const char *name;
};

/* In the order of their addresses. Those of modules are left out. */
static struct symbol *symbols;
static size_t symbol_count;

void load_kernel_symbols(void)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	size_t room = 0;
	char line[1024];

	check(file);
	while (fgets(line, sizeof(line), file) && !strchr(line, '[')) {
		char *rest;
		uint64_t address = strtoull(line, &rest, 16);

		if (rest[1] != 't' && rest[1] != 'T')
			continue;
		if (symbol_count == room) {
			room = 2 * room + 1024;
			symbols = reallocarray(symbols, room, sizeof(*symbols));
			check(symbols);
		}
		rest += strlen(" T ");
		symbols[symbol_count].address = address;
		symbols[symbol_count++].name = strndup(rest, strcspn(rest, ".\n"));
	}
	fclose(file);
}

const char *kernel_function(uint64_t address)
{
	size_t low = 0, high = symbol_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? symbols[low - 1].name : "";
}

bool has_kernel_function(const char *name)
{
	for (size_t i = 0; i < symbol_count; i++) {
		if (!strcmp(symbols[i].name, name))
			return true;
	}
	return false;
}
