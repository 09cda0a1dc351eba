// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tracepoints as tracefs shows them: IDs, formats, text and pairing.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "event.h"
#include "scenario.h"

#define FAULTS 8
#define INSTANCE TRACEFS "/instances/perf_fault_test"
#define MAX_NESTING 4

static char *read_file(const char *path)
{
	FILE *file = fopen(path, "r");
	char *text = NULL;
	size_t size = 0;

	if (!file)
		fail("cannot open %s: %s", path, strerror(errno));
	must(getdelim(&text, &size, '\0', file));
	fclose(file);
	return text;
}

static void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0)
		fail("cannot open %s: %s", path, strerror(errno));
	must(write(fd, text, strlen(text)));
	close(fd);
}

static size_t occurrences(const char *text, const char *part)
{
	size_t count = 0;

	for (text = strstr(text, part); text; text = strstr(text + 1, part))
		count++;
	return count;
}

static void check_field(const char *format, const char *name, size_t offset, size_t size)
{
	char wanted[128];

	snprintf(wanted, sizeof(wanted), " %s;\toffset:%zu;\tsize:%zu;", name, offset, size);
	if (!strstr(format, wanted))
		fail("the format lacks '%s'", wanted);
}

#define FIELD(type, name) \
	check_field(format, #name, offsetof(type, name), sizeof(((type *)0)->name))
#define COMMON(name)                                                                   \
	check_field(format, "common_" #name, offsetof(struct perf_fault_common, name), \
		    sizeof(((struct perf_fault_common *)0)->name))

/* Checks what all three have, and returns the format. */
static char *check_format(const char *name, size_t own_fields)
{
	char path[128], *format;

	require_root();
	check_eq(fault_attr(name, 0).config, tracefs_attr(name, 0).config);
	snprintf(path, sizeof(path), TRACEFS "/events/exceptions/%s/format", name);
	format = read_file(path);

	COMMON(type);
	COMMON(flags);
	COMMON(preempt_count);
	COMMON(pid);
	check_eq(occurrences(format, "\tfield:"), 4 + own_fields);
	/* Tools cannot evaluate the name of an enumerator. */
	check_eq(occurrences(format, "PERF_FAULT_"), 0);
	return format;
}

static void entry_format_equals_the_header(void)
{
	char *format = check_format("page_fault_entry", 3);

	FIELD(struct perf_fault_entry_record, address);
	FIELD(struct perf_fault_entry_record, ip);
	FIELD(struct perf_fault_entry_record, access);
	free(format);
}

static void check_exit_format(const char *name)
{
	char *format = check_format(name, 22);

	FIELD(struct perf_fault_exit_record, address);
	FIELD(struct perf_fault_exit_record, ip);
	FIELD(struct perf_fault_exit_record, access);
	FIELD(struct perf_fault_exit_record, retries);
	FIELD(struct perf_fault_exit_record, duration);
	FIELD(struct perf_fault_exit_record, cause);
	FIELD(struct perf_fault_exit_record, result);
	FIELD(struct perf_fault_exit_record, pages);
	FIELD(struct perf_fault_exit_record, flags);
	FIELD(struct perf_fault_exit_record, preempted_ns);
	FIELD(struct perf_fault_exit_record, io_ns);
	FIELD(struct perf_fault_exit_record, lock_ns);
	FIELD(struct perf_fault_exit_record, userfault_ns);
	FIELD(struct perf_fault_exit_record, reclaim_ns);
	FIELD(struct perf_fault_exit_record, compaction_ns);
	FIELD(struct perf_fault_exit_record, writeback_ns);
	FIELD(struct perf_fault_exit_record, blocked_ns);
	FIELD(struct perf_fault_exit_record, throttled_ns);
	FIELD(struct perf_fault_exit_record, asleep_ns);
	FIELD(struct perf_fault_exit_record, cgroup);
	FIELD(struct perf_fault_exit_record, limiting_cgroup);
	FIELD(struct perf_fault_exit_record, holder);
	free(format);
}

static void exit_formats_equal_the_header(void)
{
	check_exit_format("page_fault_exit");
	check_exit_format("page_fault_time");
}

static void remove_instance(void)
{
	rmdir(INSTANCE);
}

/* Trace this thread through faults with every kind of ending, and return the text. */
static char *trace_faults(const char *const *events, size_t count)
{
	static const char *const names[] = { "first-touch", "refused",	   "sigbus",
					     "interrupted", "kernel-read", "kernel-efault" };
	char text[128];

	require_root();
	settle_task();
	remove_instance();
	must(mkdir(INSTANCE, 0700));
	atexit(remove_instance);

	write_file(INSTANCE "/tracing_on", "0");
	snprintf(text, sizeof(text), "%d", gettid());
	write_file(INSTANCE "/set_event_pid", text);
	for (size_t i = 0; i < count; i++) {
		snprintf(text, sizeof(text), INSTANCE "/events/exceptions/%s/enable", events[i]);
		write_file(text, "1");
	}

	write_file(INSTANCE "/tracing_on", "1");
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const struct scenario *scenario = scenario__find(names[i]);
		struct arena arena = scenario__prepare(scenario, FAULTS);

		scenario__run(scenario, &arena);
	}
	write_file(INSTANCE "/tracing_on", "0");
	return read_file(INSTANCE "/trace");
}

/* The fields of @line if it is a record of @event, else NULL. */
static const char *fields_of(const char *line, const char *event)
{
	char label[64];
	const char *found;

	snprintf(label, sizeof(label), ": %s: ", event);
	found = strstr(line, label);
	return found ? found + strlen(label) : NULL;
}

/* Every exit repeats the fields of the innermost open entry. Returns the number of pairs. */
static size_t count_pairs(const char *trace, const char *entry_name, const char *exit_name)
{
	char *copy = strdup(trace), *rest = copy;
	const char *open[MAX_NESTING];
	size_t depth = 0, pairs = 0;

	check(copy);
	for (char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
		const char *entry = fields_of(line, entry_name);
		const char *ended = fields_of(line, exit_name);

		if (entry) {
			check(depth < MAX_NESTING);
			open[depth++] = entry;
		} else if (ended) {
			check(depth > 0);
			entry = open[--depth];
			if (strncmp(ended, entry, strlen(entry)) != 0)
				fail("'%s' does not end '%s'", ended, entry);
			pairs++;
		}
	}
	check_eq(depth, 0);
	free(copy);
	return pairs;
}

static void every_entry_has_its_exit(void)
{
	static const char *const events[] = { "page_fault_entry", "page_fault_exit",
					      "page_fault_time" };
	char *trace = trace_faults(events, COUNT_OF(events));

	check(count_pairs(trace, events[0], events[1]) >= 6UL * FAULTS);
	check(count_pairs(trace, events[0], events[2]) >= 6UL * FAULTS);
	free(trace);
}

static void text_names_cause_and_result(void)
{
	static const char *const events[] = { "page_fault_exit" };
	char *trace = trace_faults(events, COUNT_OF(events));

	check_eq(occurrences(trace, "cause=refused result=sigsegv retries=0\n"), FAULTS);
	check_eq(occurrences(trace, "cause=refused result=sigbus retries=0\n"), FAULTS);
	check_eq(occurrences(trace, "cause=refused result=fixup retries=0\n"), FAULTS);
	check_eq(occurrences(trace, "cause=userfault result=interrupted retries=1\n"), FAULTS);
	check(occurrences(trace, "cause=first-touch result=minor") >= 2UL * FAULTS);
	check(occurrences(trace, "access=kernel-write duration=") >= 2UL * FAULTS);
	free(trace);
}

static void x86_exits_pair_with_x86_entries(void)
{
#ifdef __x86_64__
	static const char *const events[] = { "page_fault_user", "page_fault_user_exit",
					      "page_fault_kernel", "page_fault_kernel_exit" };
	char *trace = trace_faults(events, COUNT_OF(events));

	check(count_pairs(trace, events[0], events[1]) >= 4UL * FAULTS);
	check(count_pairs(trace, events[2], events[3]) >= 2UL * FAULTS);
	free(trace);
#else
	skip("is for x86 only");
#endif
}

int main(void)
{
	static const struct test tests[] = {
		TEST(entry_format_equals_the_header),  TEST(exit_formats_equal_the_header),
		TEST(every_entry_has_its_exit),	       TEST(text_names_cause_and_result),
		TEST(x86_exits_pair_with_x86_entries),
	};

	return run_tests(tests, COUNT_OF(tests));
}
