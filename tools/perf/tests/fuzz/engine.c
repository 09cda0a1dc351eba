// SPDX-License-Identifier: GPL-2.0-only
/* What libFuzzer calls. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);
void __sanitizer_symbolize_pc(void *address, const char *format, char *text, size_t size);

static fuzz_target *target;

int LLVMFuzzerInitialize(int *argc __maybe_unused, char ***argv)
{
	char name[64];

	target = fuzz__start(*argv);
	/* Reports get their names from llvm-symbolizer, which could not be started later. */
	__sanitizer_symbolize_pc(__builtin_return_address(0), "%f", name, sizeof(name));
	fuzz__enter_jail();
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	target(cursor__over(bytes, size));
	return 0;
}
