// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define TEST_SECONDS 120
#define REASON_SIZE 256

static unsigned int tests_run, tests_failed;

/* Shared with the test's process. NULL outside the runner. */
static char *skip_reason;

long check_call(long result, const char *text, const char *file, int line)
{
	if (result >= 0)
		return result;
	fprintf(stderr, "# %s:%d: %s: %s\n", file, line, text, strerror(errno));
	exit(KSFT_FAIL);
}

void check_between(unsigned long long value, unsigned long long low, unsigned long long high,
		   const char *text, const char *file, int line)
{
	if (value >= low && value <= high)
		return;
	fprintf(stderr, "# %s:%d: %s is %llu (%#llx), not %llu", file, line, text, value, value,
		low);
	if (high != low)
		fprintf(stderr, " to %llu", high);
	fputc('\n', stderr);
	exit(KSFT_FAIL);
}

void skip(const char *reason)
{
	if (skip_reason)
		snprintf(skip_reason, REASON_SIZE, "%s", reason);
	else
		fprintf(stderr, "%s: %s\n", program_invocation_short_name, reason);
	exit(KSFT_SKIP);
}

void plan_tests(size_t count)
{
	skip_reason =
		mmap(NULL, REASON_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	check(skip_reason != MAP_FAILED);
	setlinebuf(stdout);
	printf("TAP version 13\n1..%zu\n", count);
}

void run_test(const char *name, void (*run)(void))
{
	pid_t child = must(fork());
	int status;

	if (!child) {
		alarm(TEST_SECONDS);
		run();
		exit(0);
	}
	must(waitpid(child, &status, 0));
	tests_run++;

	if (!status) {
		printf("ok %u %s\n", tests_run, name);
	} else if (WIFEXITED(status) && WEXITSTATUS(status) == KSFT_SKIP) {
		printf("ok %u %s # SKIP %s\n", tests_run, name, skip_reason);
	} else {
		if (WIFSIGNALED(status))
			printf("# killed: %s\n", strsignal(WTERMSIG(status)));
		printf("not ok %u %s\n", tests_run, name);
		tests_failed++;
	}
}

int finish_tests(void)
{
	return tests_failed ? KSFT_FAIL : 0;
}

int run_tests(const struct test *tests, size_t count)
{
	plan_tests(count);
	for (size_t i = 0; i < count; i++)
		run_test(tests[i].name, tests[i].run);
	return finish_tests();
}
