// SPDX-License-Identifier: GPL-2.0-only
/*
 * Run the tiny guest in each of its contexts in turn, for a profiler to watch,
 * and print its symbols in the form of /proc/kallsyms.
 */
#include "../perf_common/check.h"
#include "guest.h"

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{},
		{ .user = true },
		{ .injection = INJECT_NMI, .stay = true },
		{ .injection = INJECT_INTERRUPT, .stay = true },
		{ .injection = INJECT_INTERRUPT },
	};

	if (argc != 2 || atoi(argv[1]) <= 0) {
		fputs("usage: run_guest MILLISECONDS > KALLSYMS\n", stderr);
		return 2;
	}
	for (const struct guest_symbol *symbol = guest_symbols; symbol->name; symbol++)
		printf("%lx T %s\n", GUEST_KERNEL_BASE + GUEST_CODE + symbol->offset, symbol->name);
	for (size_t i = 0; i < COUNT_OF(scenes); i++) {
		struct guest guest = guest__start(scenes[i]);

		guest__run(&guest, atoi(argv[1]));
	}
	return 0;
}
