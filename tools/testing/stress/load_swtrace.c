// SPDX-License-Identifier: GPL-2.0-only
/* The branch tracer, whose filters must follow the code that they name. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include "../selftests/swtrace/trace.h"
#include "kernel_variable.h"
#include "load.h"
#include "support.h"
#include "watch.h"

#define REFILTERS 8

typedef void (*function)(void);

/* The page of the file "calls" that has hundred_calls(). */
struct code {
	char *page;
	unsigned long offset;
};

static struct code code__map(unsigned long offset)
{
	int fd = must(open(calls_path(), O_RDONLY));
	struct code code = { .offset = offset % page_size() };

	code.page = (char *)must(mmap(NULL, page_size(), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
				      offset - code.offset));
	close(fd);
	return code;
}

static void code__move(struct code *code)
{
	void *room = (void *)must(
		mmap(NULL, page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	code->page = (char *)must(
		mremap(code->page, page_size(), page_size(), MREMAP_MAYMOVE | MREMAP_FIXED, room));
}

static function code__entry(const struct code *code)
{
	return (function)(code->page + code->offset);
}

static void check_run(struct board *board, struct trace *trace, function entry)
{
	trace_run(trace, entry);
	check_calls(trace, ADDRESS(entry), 1);
	board__add(board, EXACT_TRACES, 1);
}

static void trace_across_mremap(struct board *board, const char *sink)
{
	struct trace *trace = trace_open((struct trace_options){ .sink = sink, .pages = 4 });
	struct code code;

	check(kernel_variable(SWTRACE_KEY));
	trace_filter_calls(trace);
	check_run(board, trace, hundred_calls);

	trace_filter_calls_file(trace);
	board__add(board, ADDRESS_FILTERS, 1);
	code = code__map(calls_offset());
	check_run(board, trace, code__entry(&code));
	code__move(&code);
	check_run(board, trace, code__entry(&code));

	must(munmap(code.page, page_size()));
	trace_close(trace);
}

static void trace_across_exec(struct board *board, const char *sink)
{
	pid_t child = fork_stopped(exec_calls);
	struct trace *trace =
		trace_open((struct trace_options){ .pid = child, .sink = sink, .pages = 4 });

	trace_filter_calls_file(trace);
	trace_enable(trace);
	finish_child(child);
	trace_read(trace);
	check(trace->count);
	check_calls(trace, trace->branches[0].from, 1);
	board__add(board, EXACT_TRACES, 1);
	trace_close(trace);
}

void trace_exactly(struct board *board)
{
	bool was_off = !kernel_variable(SWTRACE_KEY);

	trace_across_mremap(board, one_in(2) ? "aux" : "samples");
	trace_across_exec(board, one_in(2) ? "aux" : "samples");
	board__add(board, OPENS, 2);
	board__add(board, SWTRACE_KEY_FLIPS, was_off && !kernel_variable(SWTRACE_KEY));
}

static void *map_move_and_run(void *offset)
{
	for (;;) {
		struct code code = code__map(*(unsigned long *)offset);

		code__entry (&code)();
		code__move(&code);
		code__entry (&code)();
		must(munmap(code.page, page_size()));
		nap(20);
	}
	return NULL;
}

/* One thread keeps moving the traced code. The other forks children that exec it, and fork. */
static void keep_changing(unsigned long offset)
{
	const char *path = calls_path();
	pthread_t thread;

	check_eq(pthread_create(&thread, NULL, map_move_and_run, &offset), 0);
	for (;;) {
		pid_t child = must(fork());

		if (!child)
			must(execl(path, "calls", "fork", NULL));
		check_eq(status_of(child), 0);
	}
}

/* A limit keeps a task that is stepped from taking all the time. */
static void any_filter(char *filter, size_t size, unsigned long offset)
{
	const char *path = calls_path();

	switch (below(4)) {
	case 0:
		snprintf(filter, size, "limit %u", 1 + below(50));
		break;
	case 1:
		snprintf(filter, size, "filter %#lx/%d@%s limit 300", offset, CALLS_SIZE, path);
		break;
	case 2:
		snprintf(filter, size, "start %#lx@%s, stop %#lx@%s", offset, path,
			 offset + below(CALLS) * CALL_SIZE, path);
		break;
	default:
		snprintf(filter, size, "start %#lx@%s, filter 0x1000/0x7fffffff0000, limit 150",
			 offset, path);
	}
}

static void refilter(struct board *board, const struct watch *watch, const char *filter)
{
	board__add(board, ADDRESS_FILTERS,
		   watch__control(watch, PERF_EVENT_IOC_SET_FILTER, filter));
	watch__drain(watch, board);
	/* A full AUX area has disabled it. */
	watch__control(watch, PERF_EVENT_IOC_ENABLE, NULL);
}

/* Traces @pid and all that it starts. If @doomed, it is killed while it is traced. */
static void follow(struct board *board, pid_t pid, unsigned long offset, bool doomed)
{
	char filter[2 * PATH_MAX + 128];
	struct watch watches[CPUS];

	for (int cpu = 0; cpu < CPUS; cpu++) {
		bool aux = one_in(2);
		struct trace_options options = { .sink = aux ? "aux" : "samples",
						 .kernel = one_in(2),
						 .inherit = true };

		watches[cpu] = watch__open(trace_attr(&options), pid, cpu, aux);
	}
	for (int i = 0; i < REFILTERS; i++) {
		any_filter(filter, sizeof(filter), offset);
		if (doomed && i == REFILTERS - 1)
			must(kill(pid, SIGKILL));
		for (int cpu = 0; cpu < CPUS; cpu++)
			refilter(board, &watches[cpu], filter);
		nap(200);
	}
	for (int cpu = 0; cpu < CPUS; cpu++)
		watch__close(&watches[cpu], board);
}

void refilter_traces(struct board *board)
{
	unsigned long offset = calls_offset();
	pid_t child = fork_anew();

	if (!child)
		keep_changing(offset);
	follow(board, child, offset, one_in(2));

	/* A trap that the tracer left behind would have killed it first. */
	nap(50);
	must(kill(child, SIGKILL));
	check_eq(status_of(child), SIGKILL);

	follow(board, board__any_target(board), offset, false);
}
