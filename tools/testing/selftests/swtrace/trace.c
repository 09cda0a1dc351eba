// SPDX-License-Identifier: GPL-2.0-only
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trace.h"

#define PAGE 4096UL
#define DEFAULT_PAGES 128

unsigned long pmu_number(const char *pmu, const char *file)
{
	char path[PATH_MAX], text[32];
	FILE *stream;

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/%s", pmu, file);
	stream = fopen(path, "r");
	if (!stream)
		fail("cannot open %s: %s", path, strerror(errno));
	check(fgets(text, sizeof(text), stream));
	fclose(stream);
	return strtoul(text, NULL, 0);
}

struct perf_event_attr trace_attr(const struct trace_options *options)
{
	struct perf_event_attr attr = {
		.type = pmu_number("swtrace", "type"),
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR,
		.sample_id_all = 1,
		.disabled = 1,
		.exclude_kernel = !options->kernel,
		.enable_on_exec = options->on_exec,
		.inherit = options->inherit,
	};
	char file[64];

	if (options->sink) {
		snprintf(file, sizeof(file), "sinks/%s", options->sink);
		attr.config2 = pmu_number("swtrace", file);
	}
	return attr;
}

int open_event(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	return syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void *map(int fd, size_t size, off_t offset)
{
	return (void *)must(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset));
}

struct trace *trace_open(struct trace_options options)
{
	struct perf_event_attr attr = trace_attr(&options);
	size_t size = (options.pages ?: DEFAULT_PAGES) * PAGE;
	struct trace *trace = calloc(1, sizeof(*trace));

	trace->fd = must(open_event(&attr, options.pid, options.inherit ? options.cpu : -1));
	trace->control = map(trace->fd, PAGE + size, 0);
	if (options.sink && !strcmp(options.sink, "samples"))
		return trace;

	trace->control->aux_offset = PAGE + size;
	trace->control->aux_size = size;
	trace->aux = map(trace->fd, size, PAGE + size);
	return trace;
}

void trace_close(struct trace *trace)
{
	if (trace->aux)
		must(munmap(trace->aux, trace->control->aux_size));
	must(munmap(trace->control, PAGE + trace->control->data_size));
	must(close(trace->fd));
	free(trace->branches);
	free(trace);
}

int trace_filter(struct trace *trace, const char *format, ...)
{
	char filter[PAGE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(filter, sizeof(filter), format, arguments);
	va_end(arguments);
	return ioctl(trace->fd, PERF_EVENT_IOC_SET_FILTER, filter) ? errno : 0;
}

void trace_filter_calls(struct trace *trace)
{
	check_eq(trace_filter(trace, "filter %#lx/%d@/proc/self/exe", file_offset(hundred_calls),
			      CALLS_SIZE),
		 0);
}

void trace_filter_calls_file(struct trace *trace)
{
	check_eq(trace_filter(trace, "filter %#lx/%d@%s", calls_offset(), CALLS_SIZE, calls_path()),
		 0);
}

void trace_enable(struct trace *trace)
{
	must(ioctl(trace->fd, PERF_EVENT_IOC_ENABLE, 0));
}

static void copy_out(void *to, const char *area, size_t area_size, __u64 position, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = area[(position + i) & (area_size - 1)];
}

static void add_branch(struct trace *trace, struct branch branch)
{
	trace->branches = reallocarray(trace->branches, trace->count + 1, sizeof(branch));
	trace->branches[trace->count++] = branch;
}

/* @words are the offset, the size, the flags and the IDs of a PERF_RECORD_AUX. */
static void read_aux(struct trace *trace, const __u64 *words)
{
	__u64 record[3];

	check_eq(words[1] % sizeof(record), 0);
	for (__u64 at = words[0]; at < words[0] + words[1]; at += sizeof(record)) {
		copy_out(record, trace->aux, trace->control->aux_size, at, sizeof(record));
		add_branch(trace, (struct branch){ record[0], record[1], words[3] >> 32, 0 });
	}
	trace->truncations += !!(words[2] & PERF_AUX_FLAG_TRUNCATED);
	trace->control->aux_tail = words[0] + words[1];
}

void trace_read(struct trace *trace)
{
	struct perf_event_mmap_page *control = trace->control;
	struct {
		struct perf_event_header header;
		__u64 words[4];
	} record;

	must(ioctl(trace->fd, PERF_EVENT_IOC_DISABLE, 0));
	trace->count = 0;
	for (; control->data_tail < control->data_head; control->data_tail += record.header.size) {
		const __u64 *words = record.words;

		copy_out(&record, (char *)control + PAGE, control->data_size, control->data_tail,
			 sizeof(record));
		if (record.header.type == PERF_RECORD_AUX)
			read_aux(trace, words);
		else if (record.header.type == PERF_RECORD_LOST)
			trace->lost += words[1];
		else if (record.header.type == PERF_RECORD_SAMPLE)
			add_branch(trace, (struct branch){ words[0], words[2], words[1] >> 32,
							   record.header.misc });
	}
}

void trace_run(struct trace *trace, void (*code)(void))
{
	trace_enable(trace);
	code();
	trace_read(trace);
}

size_t trace_find(const struct trace *trace, __u64 from, __u64 to)
{
	for (size_t i = 0; i < trace->count; i++) {
		if (trace->branches[i].from == from && trace->branches[i].to == to)
			return i;
	}
	fail("none of %zu branches goes from %#llx to %#llx", trace->count, from, to);
}

size_t trace_count_calls(const struct trace *trace, unsigned long code)
{
	size_t calls = 0;

	for (size_t i = 0; i < trace->count; i++)
		calls += trace->branches[i].from && trace->branches[i].to == code + CALLS_SIZE;
	return calls;
}

void check_calls(const struct trace *trace, unsigned long code, size_t runs)
{
	check_eq(trace->count, runs * (CALLS + 1));
	check_eq(trace_count_calls(trace, code), runs * CALLS);
	for (size_t i = 0; i < trace->count; i++)
		check_eq(trace->branches[i].from, code + i % (CALLS + 1) * CALL_SIZE);
}

const char *calls_path(void)
{
	static __thread char path[PATH_MAX + sizeof("/calls")];
	char self[PATH_MAX];

	check(realpath("/proc/self/exe", self));
	snprintf(path, sizeof(path), "%s/calls", dirname(self));
	return path;
}

void exec_calls(void)
{
	must(execl(calls_path(), "calls", NULL));
}

unsigned long calls_offset(void)
{
	void *library = dlopen(calls_path(), RTLD_NOW);
	unsigned long offset;

	check(library);
	offset = file_offset(dlsym(library, "hundred_calls"));
	dlclose(library);
	return offset;
}

/* The linker gives position-independent code the same address as offset. */
unsigned long file_offset(const void *code)
{
	Dl_info info;

	check(dladdr(code, &info));
	return ADDRESS(code) - ADDRESS(info.dli_fbase);
}

void move_to_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		skip("needs CPUs 0 and 1");
}

pid_t fork_stopped(void (*code)(void))
{
	pid_t child = must(fork());

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		raise(SIGSTOP);
		code();
		_exit(0);
	}
	must(waitpid(child, NULL, WUNTRACED));
	return child;
}

void finish_child(pid_t child)
{
	int status;

	must(kill(child, SIGCONT));
	must(waitpid(child, &status, 0));
	check_eq(status, 0);
}
