// SPDX-License-Identifier: GPL-2.0-only
/* Ranges, triggers and the limit, and how they follow the task's mappings. */

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "trace.h"

#define CODE ADDRESS(hundred_calls)
#define CALL(n) (CODE + (n)*CALL_SIZE)
#define LEAF (CODE + CALLS_SIZE)

/* Stepping through this many would take minutes, and outlast the test's alarm in a guest. */
#define FULL_SPEED_ROUNDS 20000000

static void for_both_sinks(void (*test)(const char *sink))
{
	test("aux");
	test("samples");
}

static void in_a_pie(const char *sink)
{
	struct trace *trace = trace_open((struct trace_options){ .sink = sink });

	trace_filter_calls(trace);
	trace_run(trace, hundred_calls);
	check_calls(trace, CODE, 1);
	trace_close(trace);
}

static void range_in_a_pie(void)
{
	for_both_sinks(in_a_pie);
}

static void in_a_late_library(const char *sink)
{
	struct trace *trace = trace_open((struct trace_options){ .sink = sink });
	const char *path = calls_path();
	void (*code)(void);
	void *library;

	trace_filter_calls_file(trace);
	trace_enable(trace);
	library = dlopen(path, RTLD_NOW);
	code = dlsym(library, "hundred_calls");
	hundred_calls();
	code();
	trace_read(trace);
	check_calls(trace, ADDRESS(code), 1);
	trace_close(trace);
	dlclose(library);
}

static void range_in_a_late_library(void)
{
	for_both_sinks(in_a_late_library);
}

static void after_exec(const char *sink)
{
	pid_t child = fork_stopped(exec_calls);
	struct trace *trace = trace_open((struct trace_options){ .pid = child, .sink = sink });

	trace_filter_calls_file(trace);
	trace_enable(trace);
	finish_child(child);
	trace_read(trace);
	check(trace->count);
	check_calls(trace, trace->branches[0].from, 1);
	trace_close(trace);
}

static void range_after_exec(void)
{
	for_both_sinks(after_exec);
}

static void exec_forking_calls(void)
{
	must(execl(calls_path(), "calls", "fork", NULL));
}

/* The grandchild needs its parent's ranges, and the event that was opened has none. */
static void range_after_exec_and_fork(void)
{
	struct trace *trace;

	move_to_cpu(0);
	trace = trace_open((struct trace_options){ .inherit = true });
	trace_filter_calls_file(trace);
	trace_enable(trace);
	finish_child(fork_stopped(exec_forking_calls));
	trace_read(trace);
	check(trace->count);
	check_calls(trace, trace->branches[0].from, 2);
	check(trace->branches[0].tid != trace->branches[CALLS + 1].tid);
}

static void range_that_is_absolute(void)
{
	struct trace *trace = trace_open((struct trace_options){});

	check_eq(trace_filter(trace, "filter %#lx/%d,filter %#lx/1", CALL(3), CALL_SIZE, CALL(7)),
		 0);
	trace_run(trace, hundred_calls);
	check_eq(trace->count, 2);
	check_eq(trace_find(trace, CALL(3), LEAF), 0);
	check_eq(trace_find(trace, CALL(7), LEAF), 1);
}

/* The file's first mapping is not its code. */
static void range_of_a_whole_file(void)
{
	struct trace *trace = trace_open((struct trace_options){});

	check_eq(trace_filter(trace, "filter 0/0x1000000@/proc/self/exe"), 0);
	trace_run(trace, hundred_calls);
	check_eq(trace_count_calls(trace, CODE), CALLS);
}

static char *map_code(int fd, void *address)
{
	return (char *)must(mmap(address, lseek(fd, 0, SEEK_END), PROT_READ | PROT_EXEC,
				 MAP_PRIVATE | (address ? MAP_FIXED : 0), fd, 0));
}

static void range_ends_with_its_mapping(void)
{
	struct trace *trace = trace_open((struct trace_options){});
	int fd = must(open(calls_path(), O_RDONLY)), copy = must(memfd_create("copy", 0));
	unsigned long offset = calls_offset();
	char *base;

	must(sendfile(copy, fd, NULL, 1 << 20));
	trace_filter_calls_file(trace);
	base = map_code(fd, NULL);
	trace_run(trace, (void (*)(void))(base + offset));
	check_calls(trace, ADDRESS(base + offset), 1);

	map_code(copy, base);
	trace_run(trace, (void (*)(void))(base + offset));
	check_eq(trace->count, 0);
}

/* Returns a file of pages of which each has a hundred_calls() at its start. */
static int file_of_calls(size_t pages)
{
	int fd = must(memfd_create("pages", 0));

	must(ftruncate(fd, pages * 4096));
	for (size_t page = 0; page < pages; page++)
		must(pwrite(fd, hundred_calls, CALLS_SIZE + 1, page * 4096));
	return fd;
}

static void check_two_pages(struct trace *trace, char *base)
{
	for (int page = 0; page < 4; page++) {
		trace_run(trace, (void (*)(void))(base + page * 4096));
		check_eq(trace_count_calls(trace, ADDRESS(base + page * 4096)),
			 page == 1 || page == 2 ? CALLS : 0);
	}
}

static void range_survives_mprotect_and_a_second_mapping(void)
{
	struct trace *trace = trace_open((struct trace_options){});
	int fd = file_of_calls(4);
	char *base = map_code(fd, NULL), *second;

	check_eq(trace_filter(trace, "filter 4096/8192@/proc/self/fd/%d", fd), 0);
	check_two_pages(trace, base);
	for (int page = 0; page < 4; page++) {
		must(mprotect(base + page * 4096, 4096, PROT_READ | PROT_WRITE | PROT_EXEC));
		check_two_pages(trace, base);
		must(mprotect(base + page * 4096, 4096, PROT_READ | PROT_EXEC));
	}
	must(mprotect(base + 8192, 4096, PROT_READ | PROT_WRITE | PROT_EXEC));
	check_eq(trace_filter(trace, "filter 4096/8192@/proc/self/fd/%d", fd), 0);
	second = map_code(fd, NULL);
	check_two_pages(trace, base);

	must(munmap(base, 4 * 4096));
	must(mprotect(second, 4 * 4096, PROT_READ | PROT_WRITE | PROT_EXEC));
	check_two_pages(trace, second);
}

static void tracing_takes_no_faults_of_its_own(void)
{
	struct trace *trace = trace_open((struct trace_options){});
	FILE *id = fopen("/sys/kernel/perf_fault/page_fault_exit", "r");
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr),
					.exclude_user = 1 };
	char *base = map_code(file_of_calls(1), NULL), text[16];
	__u64 faults;
	int counter;

	if (geteuid() || !id || !fgets(text, sizeof(text), id))
		skip("needs root and CONFIG_PERF_FAULT_EVENTS");
	attr.config = strtoul(text, NULL, 10);
	counter = must(open_event(&attr, 0, -1));
	must(ioctl(counter, PERF_EVENT_IOC_SET_FILTER, "cause == 0"));
	for (int i = 0; i < 5; i++) {
		must(madvise(base, 4096, MADV_DONTNEED));
		trace_run(trace, (void (*)(void))base);
		check_eq(trace_count_calls(trace, ADDRESS(base)), CALLS);
	}
	must(read(counter, &faults, sizeof(faults)));
	check_eq(faults, 0);
}

static void *map_calls(void *unused)
{
	(void)unused;
	return map_code(must(open(calls_path(), O_RDONLY)), NULL);
}

static void range_mapped_by_another_thread(void)
{
	struct trace *trace = trace_open((struct trace_options){});
	unsigned long offset = calls_offset();
	pthread_t thread;
	void *base;

	trace_filter_calls_file(trace);
	check_eq(pthread_create(&thread, NULL, map_calls, NULL), 0);
	pthread_join(thread, &base);
	trace_run(trace, (void (*)(void))(base + offset));
	check_calls(trace, ADDRESS(base + offset), 1);
}

/* From @at on, the trace has @count branches from call @first on: calls and their returns. */
static void check_stretch(const struct trace *trace, size_t at, int first, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct branch *branch = &trace->branches[at + i];

		check_eq(branch->from, i % 2 ? LEAF : CALL(first + i / 2));
		check_eq(branch->to, i % 2 ? CALL(first + i / 2 + 1) : LEAF);
	}
}

static void spin_and_call_twice(void)
{
	spin(FULL_SPEED_ROUNDS);
	hundred_calls();
	hundred_calls();
}

static void start_and_stop(void)
{
	struct trace *trace = trace_open((struct trace_options){});
	unsigned long offset = file_offset(hundred_calls);

	check_eq(trace_filter(trace, "start %#lx@/proc/self/exe stop %#lx", offset + 10 * CALL_SIZE,
			      CALL(20)),
		 0);
	trace_run(trace, spin_and_call_twice);
	check_eq(trace->count, 40);
	check_stretch(trace, 0, 10, 20);
	check_stretch(trace, 20, 10, 20);
}

static void start_after_exec(void)
{
	pid_t child = fork_stopped(exec_calls);
	struct trace *trace = trace_open((struct trace_options){ .pid = child, .on_exec = true });

	check_eq(
		trace_filter(trace, "start %#lx@%s", calls_offset() + 99 * CALL_SIZE, calls_path()),
		0);
	finish_child(child);
	trace_read(trace);
	check_eq(trace->count, 3);
	check_eq(trace->branches[0].to, trace->branches[0].from + CALL_SIZE + 1);
}

static void stop_alone_is_final(void)
{
	struct trace *trace = trace_open((struct trace_options){});

	check_eq(trace_filter(trace, "filter %#lx/%d stop %#lx", CODE, CALLS_SIZE + 1, CALL(5)), 0);
	trace_run(trace, hundred_calls);
	check_eq(trace->count, 10);
	check_stretch(trace, 0, 0, 10);
	trace_run(trace, spin_and_call_twice);
	check_eq(trace->count, 0);
}

static void triggers_may_be_ranges(void)
{
	struct trace *trace = trace_open((struct trace_options){});

	check_eq(trace_filter(trace, "start %#lx/5 stop %#lx/5", CALL(1) + 1, CALL(4) + 1), 0);
	trace_run(trace, hundred_calls);
	check_eq(trace->count, 6);
	check_stretch(trace, 0, 2, 6);
}

static void stop_overrules_start(void)
{
	struct trace *trace = trace_open((struct trace_options){});

	check_eq(trace_filter(trace, "start %#lx stop %#lx", CODE, CODE), 0);
	trace_run(trace, hundred_calls);
	check_eq(trace->count, 0);
}

static void call_and_spin(void)
{
	hundred_calls();
	spin(FULL_SPEED_ROUNDS);
}

static void ends_after_n_branches(void)
{
	struct trace *trace = trace_open((struct trace_options){});
	__u64 count;

	check_eq(trace_filter(trace, "limit 7, start %#lx", CODE), 0);
	trace_run(trace, call_and_spin);
	check_eq(trace->count, 7);
	check_stretch(trace, 0, 0, 7);

	check_eq(trace_filter(trace, "start %#lx limit 0x10", CALL(50)), 0);
	trace_run(trace, hundred_calls);
	check_eq(trace->count, 16);
	check_stretch(trace, 0, 50, 16);

	must(read(trace->fd, &count, sizeof(count)));
	check_eq(count, 7 + 16);
}

static void trigger_and_limit_follow_a_migration(void)
{
	struct trace *traces[2];

	move_to_cpu(0);
	for (int cpu = 0; cpu < 2; cpu++) {
		traces[cpu] = trace_open((struct trace_options){ .inherit = true, .cpu = cpu });
		check_eq(trace_filter(traces[cpu], "filter %#lx/%d start %#lx limit 150", CODE,
				      CALLS_SIZE, ADDRESS(add_one)),
			 0);
	}
	trace_enable(traces[0]);
	trace_enable(traces[1]);
	add_one(0);
	hundred_calls();
	move_to_cpu(1);
	hundred_calls();
	trace_read(traces[0]);
	trace_read(traces[1]);
	check_calls(traces[0], CODE, 1);
	check_eq(traces[1]->count, 150 - (CALLS + 1));
}

static void rejected_string_changes_nothing(void)
{
	static const char *const invalid[] = {
		"limit",
		"limit 0",
		"limit x",
		"limit 1 limit 2",
		"limit 1 bogus",
		"sink:aux",
		"limit 1 filter",
		"filter limit 1",
		"limit 1 filter 0x1000",
		"start 0xffffffff81000000",
		"filter 0xfffffffffffffff0/0x100",
	};
	struct trace *trace = trace_open((struct trace_options){});
	void (*code)(void);

	trace_filter_calls_file(trace);
	for (size_t i = 0; i < COUNT_OF(invalid); i++) {
		if (trace_filter(trace, "%s", invalid[i]) != EINVAL)
			fail("'%s' did not give EINVAL", invalid[i]);
	}
	check_eq(trace_filter(trace, "limit 1 filter 1/1@/no/such/file"), ENOENT);

	code = dlsym(dlopen(calls_path(), RTLD_NOW), "hundred_calls");
	trace_run(trace, code);
	check_calls(trace, ADDRESS(code), 1);
}

static void number_of_filters_is_enforced(void)
{
	unsigned long most = pmu_number("swtrace", "nr_addr_filters");
	struct trace *trace = trace_open((struct trace_options){});
	char filters[1024] = "limit 1000", *end = strchr(filters, 0);

	for (unsigned long i = 0; i < most; i++)
		end += sprintf(end, ",filter %#lx/1", CALL(i));
	check_eq(trace_filter(trace, "%s", filters), 0);
	check_eq(trace_filter(trace, "%s,filter %#lx/1", filters, CALL(most)), EOPNOTSUPP);
	trace_run(trace, hundred_calls);
	check_eq(trace->count, most);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(range_in_a_pie),
		TEST(range_in_a_late_library),
		TEST(range_after_exec),
		TEST(range_after_exec_and_fork),
		TEST(range_that_is_absolute),
		TEST(range_of_a_whole_file),
		TEST(range_ends_with_its_mapping),
		TEST(range_survives_mprotect_and_a_second_mapping),
		TEST(tracing_takes_no_faults_of_its_own),
		TEST(range_mapped_by_another_thread),
		TEST(start_and_stop),
		TEST(start_after_exec),
		TEST(stop_alone_is_final),
		TEST(triggers_may_be_ranges),
		TEST(stop_overrules_start),
		TEST(ends_after_n_branches),
		TEST(trigger_and_limit_follow_a_migration),
		TEST(rejected_string_changes_nothing),
		TEST(number_of_filters_is_enforced),
	};

	return run_tests(tests, COUNT_OF(tests));
}
