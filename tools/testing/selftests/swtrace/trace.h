/* SPDX-License-Identifier: GPL-2.0-only */
/* A swtrace event, and what it has recorded. */
#ifndef SWTRACE_TRACE_H
#define SWTRACE_TRACE_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

#include "../perf_common/check.h"
#include "code.h"

#define ADDRESS(code) ((unsigned long)(code))

struct branch {
	__u64 from, to;
	__u32 tid;
	__u16 cpumode; /* of a sample */
};

/* All zeroes traces this thread's user mode into the default sink. */
struct trace_options {
	pid_t pid;
	const char *sink;
	bool kernel;
	bool on_exec;
	bool inherit; /* and bound to @cpu */
	int cpu;
	size_t pages; /* of the ring and of the AUX area */
};

struct trace {
	int fd;
	struct perf_event_mmap_page *control;
	char *aux;

	/* From trace_read(). */
	struct branch *branches;
	size_t count;
	__u64 truncations, lost;
};

/* A number from the PMU's folder in sysfs. */
unsigned long pmu_number(const char *pmu, const char *file);

struct perf_event_attr trace_attr(const struct trace_options *options);
int open_event(struct perf_event_attr *attr, pid_t pid, int cpu);

/* The event is disabled. */
struct trace *trace_open(struct trace_options options);
void trace_close(struct trace *trace);

/* Returns 0 or the errno. */
int trace_filter(struct trace *trace, const char *format, ...);

/* Keeps the branches of the hundred_calls() that is in this program, or in the file "calls". */
void trace_filter_calls(struct trace *trace);
void trace_filter_calls_file(struct trace *trace);

void trace_enable(struct trace *trace);

/* Disables the event, and replaces the branches with those recorded since the last call. */
void trace_read(struct trace *trace);

void trace_run(struct trace *trace, void (*code)(void));

/* The index of the first such branch. It must be there. */
size_t trace_find(const struct trace *trace, __u64 from, __u64 to);

/* The number of branches to the target of the calls of the hundred_calls() at @code. */
size_t trace_count_calls(const struct trace *trace, unsigned long code);

/* Nothing but @runs runs of the hundred_calls() at @code, as a range filter shows them. */
void check_calls(const struct trace *trace, unsigned long code, size_t runs);

/* The path of the file "calls", and the offset of hundred_calls() in it. */
const char *calls_path(void);
unsigned long calls_offset(void);
void exec_calls(void);

/* The offset of some code in its file. */
unsigned long file_offset(const void *code);

void move_to_cpu(int cpu);

/* Returns a child that is stopped, and once continued calls @code and exits. */
pid_t fork_stopped(void (*code)(void));
void finish_child(pid_t child);

#endif /* SWTRACE_TRACE_H */
