// SPDX-License-Identifier: GPL-2.0-only
/* Runs a target on files, without libFuzzer: replay --target=NAME FILE... */
#include <stdio.h>

#include "base/file.h"
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
	fuzz_target *target = fuzz__start(argv);

	for (int i = 2; i < argc; i++) {
		size_t size;
		char *text __autofree = file__read(argv[i], 64 * MIB, &size);
		u8 *exact __autofree = NULL;

		fuzz__require(text);
		exact = xmemdup(text, size);
		target(cursor__over(exact, size));
		dprintf(STDERR_FILENO, "replayed %s\n", argv[i]);
	}
	return 0;
}
