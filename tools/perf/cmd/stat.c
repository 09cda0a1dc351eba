// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "request/event_syntax.h"
#include "host/own_tracepoints.h"
#include "cli/command.h"
#include "cli/result_file.h"
#include "cli/capture_options.h"
#include "stat/counts_table.h"

#define DEFAULT_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

/* Each further -d adds one of these lists of events. */
static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

struct stat_job {
	struct events events;
	struct requests requests;
	struct target target;
	struct counting_options counting;
	struct counts counts;
	struct counts_style style;
	u64 runs, detail, intervals;
	bool no_events;

	struct result_file file; /* without a path, its buffer is written to @log_fd */
	u64 log_fd;
	bool append;
	time_t start_time;
};

static void stat_job__exit(struct stat_job *job)
{
	if (job->file.path)
		result_file__close(&job->file);
	else
		out__exit(&job->file.out);
	counts__exit(&job->counts);
	target__exit(&job->target);
	requests__exit(&job->requests);
	events__exit(&job->events);
}

static int add_detail(void *detail, const char *text __maybe_unused,
		      struct error *err __maybe_unused)
{
	++*(u64 *)detail;
	return 0;
}

static int parse_options(struct invocation *run, struct stat_job *job)
{
	struct counting_options *counting = &job->counting;
	/* clang-format off */
	const struct option options[] = {
		OPT_EVENTS(&job->requests),
		OPT_CALL('d', "detailed", &job->detail, NULL, "add cache events; up to three times",
			 add_detail),
		OPT_FLAG('n', "null", &job->no_events, "count nothing, and only take the time"),
		OPT_TARGET(&job->target),
		OPT_FLAG('A', "no-aggr", &counting->per_cpu, "show each CPU apart (with -a or -C)"),
		OPT_FLAG('i', "no-inherit", &job->target.no_inherit,
			 "do not follow new threads and children"),
		OPT_NUMBER('r', "repeat", &job->runs, "N", "run N times; show means and their errors"),
		OPT_MILLISECONDS('I', "interval-print", &counting->interval_ns,
				 "show the counts of each interval"),
		OPT_NUMBER(0, "interval-count", &counting->interval_count, "N", "stop after N intervals"),
		OPT_MILLISECONDS(0, "timeout", &counting->timeout_ns, "stop after this long"),
		OPT_MILLISECONDS('D', "delay", &counting->delay_ns, "start counting after this long"),
		OPT_FLAG(0, "no-scale", &job->counts.unscaled,
			 "do not scale up events that shared a counter"),
		OPT_FLAG('B', "big-num", &job->style.thousands, "group digits in thousands"),
		OPT_STRING('x', "field-separator", &job->style.separator, "TEXT", "print CSV"),
		OPT_FLAG('j', "json-output", &job->style.json, "print a JSON object for each line"),
		OPT_STRING('o', "output", &job->file.path, "FILE", "write there, not to standard error"),
		OPT_FLAG(0, "append", &job->append, "add to that file"),
		OPT_NUMBER(0, "log-fd", &job->log_fd, "FD", "write to this descriptor"),
		OPT_END(),
	};
	/* clang-format on */

	return options__parse(run, options);
}

static int check_options(const struct stat_job *job, struct error *err)
{
	const char *first = job->target.command ? job->target.command[0] : "";

	if (!strcmp(first, "record") || !strcmp(first, "report"))
		return error__usage(
			err,
			"perf has `stat %s`, but faultline does not support it.\nSave counts with -o FILE. For a program of that name, give its path.",
			first);
	if (job->style.json && job->style.separator)
		return error__usage(err, "-x and -j both choose the format. Give one of them.");
	if (job->file.path && job->log_fd != STDERR_FILENO)
		return error__usage(err,
				    "-o and --log-fd both say where to write. Give one of them.");
	if (!job->runs)
		return error__usage(
			err,
			"-r needs at least 1 run. To count until Ctrl-C, give a large number.");
	if (job->runs > 1 && (!job->target.command || job->counting.interval_ns))
		return error__usage(err, "-r repeats a command: give one, and no -I.");
	if (job->counting.interval_ns && job->counting.interval_ns < NSEC_PER_MSEC)
		return error__usage(err, "-I needs at least 1 ms.");
	if (job->counting.interval_count && !job->counting.interval_ns)
		return error__usage(err, "--interval-count needs -I.");
	if (job->counting.per_cpu && !target__is_cpus(&job->target))
		return error__usage(err, "-A shows CPUs apart, so it needs -a or -C.");
	if (job->no_events && (job->requests.list.count || job->detail))
		return error__usage(err, "-n counts nothing, so it cannot go with -e or -d.");
	return 0;
}

static int add_usual_events(struct stat_job *job, struct error *err)
{
	const char *list = target__is_cpus(&job->target) ? "cpu-clock," DEFAULT_EVENTS :
							   "task-clock," DEFAULT_EVENTS;

	if (event_syntax__parse(&job->requests, list, err))
		return -1;
	if (!own_tracepoints__are_present(job->requests.root))
		return 0;
	return event_syntax__parse(&job->requests, OWN_TRACEPOINTS_SYSTEM ":page_fault_time", err);
}

static int add_default_events(struct stat_job *job, struct error *err)
{
	if (!job->requests.list.count && !job->no_events && add_usual_events(job, err))
		return -1;
	for (size_t i = 0; i < min_u64(job->detail, ARRAY_SIZE(detailed_events)); i++) {
		if (event_syntax__parse(&job->requests, detailed_events[i], err))
			return -1;
	}
	return job->requests.list.count ? events__prepare(&job->events, err) : 0;
}

static int open_output(struct stat_job *job, struct error *err)
{
	struct result_file *file = &job->file;

	job->start_time = time(NULL);
	if (file->path && !strcmp(file->path, "-"))
		file->path = NULL;
	if (!file->path) {
		file->out = OUT_FD(min_u64(job->log_fd, INT_MAX));
		if (fcntl(file->out.fd, F_GETFD) < 0)
			return error__system(err, errno, "cannot write to descriptor %llu",
					     job->log_fd);
		return 0;
	}
	if (result_file__open(file, err))
		return -1;
	if (job->append && fcntl(file->out.fd, F_SETFL, O_APPEND))
		return error__system(err, errno, "cannot add to %s", file->path);
	return 0;
}

static int begin_output(struct stat_job *job, struct error *err)
{
	char date[32];

	if (job->file.begun || !job->file.path)
		return 0;
	if (job->append)
		job->file.begun = true;
	else if (result_file__begin(&job->file, err))
		return -1;
	if (!job->style.json)
		out__format(&job->file.out, "# started on %s\n", ctime_r(&job->start_time, date));
	return 0;
}

static int flush_output(struct stat_job *job, struct error *err)
{
	return job->file.path ? result_file__flush(&job->file, err) :
				out__flush(&job->file.out, err);
}

static int take_readings(void *context, const struct readings *readings, struct error *err)
{
	struct stat_job *job = context;

	counts__add(&job->counts, readings);
	if (begin_output(job, err))
		return -1;
	if (!job->counting.interval_ns)
		return 0;
	counts_table__print_interval(&job->file.out, &job->style, &job->counts, readings->end_ns,
				     job->intervals++);
	counts__exit(&job->counts);
	return flush_output(job, err);
}

static int count(struct invocation *run, struct stat_job *job)
{
	struct workload_result result = {};
	int status = 0;

	for (u64 i = 0; i < job->runs && !result.interrupted; i++) {
		if (counting__run(&job->requests, &job->counting, &result, &run->notes, &run->err))
			return -1;
		status = result.status ?: status;
	}
	if (!job->counting.interval_ns)
		counts_table__print(&job->file.out, &job->style, &job->counts, &job->target,
				    &result);
	return flush_output(job, &run->err) ?: status;
}

static int run_stat(struct invocation *run)
{
	struct stat_job job __cleanup(stat_job__exit) = {
		.counting = { .target = &job.target, .report = take_readings, .context = &job },
		.runs = 1,
		.log_fd = STDERR_FILENO,
	};

	events__init(&job.events);
	requests__init(&job.requests, &job.events);
	if (parse_options(run, &job))
		return -1;
	if (job.style.separator && !strcmp(job.style.separator, "\\t"))
		job.style.separator = "\t";
	target__choose_default(&job.target, run->argv);
	if (target__resolve(&job.target, &run->err) || check_options(&job, &run->err) ||
	    add_default_events(&job, &run->err) || open_output(&job, &run->err))
		return -1;
	return count(run, &job);
}

const struct command stat_command = {
	.name = "stat",
	.summary = "Count events",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.examples = "  faultline stat -- make\n"
		    "  faultline stat -r 5 -e minor-faults,major-faults -- ./server --check\n"
		    "  faultline stat -I 1000 -x, -e page-faults -p 1234\n"
		    "  faultline stat -e exceptions:page_fault_time -- ./server\n",
	.refused =
		"-b,--bpf-prog -g,--group -M,--metrics -S,--sync -T,--transaction "
		"-v,--verbose --all-kernel --all-user --bpf-attr-map --bpf-counters --control --cputype "
		"--for-each-cgroup --hybrid-merge --interval-clear --iostat --metric-no-group "
		"--metric-no-merge --metric-no-threshold --metric-only --no-csv-summary --no-merge --per-cache "
		"--per-cluster --per-core --per-die --per-node --per-socket --per-thread "
		"--percore-show-thread --post --pre --quiet --smi-cost --summary --table "
		"--td-level --topdown",
	.run = run_stat,
};
