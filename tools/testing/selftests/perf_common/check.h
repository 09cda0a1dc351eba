/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Assertions, and a TAP runner that gives each test a process of its own, so
 * that a test need not undo its mappings, signal handlers or credentials.
 */
#ifndef PERF_COMMON_CHECK_H
#define PERF_COMMON_CHECK_H

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KSFT_FAIL 1
#define KSFT_SKIP 4

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

#define fail(format, ...)                                                             \
	(fprintf(stderr, "# %s:%d: " format "\n", __FILE__, __LINE__, ##__VA_ARGS__), \
	 exit(KSFT_FAIL))

#define check(condition) ((condition) ? (void)0 : fail("not true: %s", #condition))

/* For a call that returns a negative value and sets errno when it fails. */
#define must(call) check_call((long)(call), #call, __FILE__, __LINE__)

#define check_eq(value, wanted) check_range(value, wanted, wanted)
#define check_range(value, low, high) check_between(value, low, high, #value, __FILE__, __LINE__)

long check_call(long result, const char *text, const char *file, int line);
void check_between(unsigned long long value, unsigned long long low, unsigned long long high,
		   const char *text, const char *file, int line);

/* The machine lacks something that the test needs. */
_Noreturn void skip(const char *reason);

struct test {
	const char *name;
	void (*run)(void);
};

#define TEST(function)              \
	{                           \
#function, function \
	}

void plan_tests(size_t count);
void run_test(const char *name, void (*run)(void));
int finish_tests(void);

/* All three steps, for a fixed list. Returns main()'s result. */
int run_tests(const struct test *tests, size_t count);

#endif /* PERF_COMMON_CHECK_H */
