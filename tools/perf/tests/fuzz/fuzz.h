/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each NAME_target.c takes any bytes, and aborts on a wrong answer. It runs in a folder that
 * seeds.py has filled. engine.c drives the targets from libFuzzer, and replay.c from files.
 */
#ifndef FAULTLINE_TESTS_FUZZ_FUZZ_H
#define FAULTLINE_TESTS_FUZZ_FUZZ_H

#include "base/cursor.h"
#include "base/error.h"
#include "base/memory.h"

/* What stands for "/" in that folder. */
#define FUZZ_ROOT "root"

typedef void fuzz_target(struct cursor input);

fuzz_target fuzz__event_syntax, fuzz__expression, fuzz__filters, fuzz__jitdump, fuzz__perf_data,
	fuzz__perf_map, fuzz__tracepoint;

/* The one that an argument --target=NAME names. It also keeps the user's caches out of reach. */
fuzz_target *fuzz__start(char *const *arguments);

/* From here on, the process can open only what is in its folder, start no program, and make no socket. */
void fuzz__enter_jail(void);

/* Steps over the bytes up to a NUL, or to the end, and gives a copy to be freed. */
char *fuzz__take_text(struct cursor *input);

void fuzz__write_file(const char *path, struct cursor bytes);

/* A failure must say why, and have an exit status for it. */
void fuzz__check_result(int result, const struct error *err);

/* Not assert(), which a build can turn off. */
#define fuzz__require(condition) \
	((condition) ? (void)0 : fuzz__fail(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void fuzz__fail(const char *file, int line, const char *what);

#endif /* FAULTLINE_TESTS_FUZZ_FUZZ_H */
