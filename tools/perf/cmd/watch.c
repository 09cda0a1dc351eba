// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "cli/pipeline.h"
#include "watch/watch.h"

#define DEFAULT_TRIGGER "max>50ms"
#define DEFAULT_KEEP (30 * NSEC_PER_SEC)
#define LONGEST_KEEP (3600 * NSEC_PER_SEC)
#define DEFAULT_SIZE (1024 * MIB)
#define LEAST_SIZE MIB

/* Nobody is waiting to see a record, so an idle watch need seldom wake. */
#define INTERVAL_MS 125

struct watch_job {
	struct pipeline pipeline;
	struct watch_options options;
	struct watch *watch;
};

static void watch_job__exit(struct watch_job *job)
{
	watch__delete(job->watch);
	pipeline__close(&job->pipeline);
	fault_budget__exit(&job->options.triggers);
}

static int parse_keep(void *ns, const char *text, struct error *err)
{
	if (text__parse_duration(text, NSEC_PER_SEC, ns, err))
		return -1;
	return *(u64 *)ns && *(u64 *)ns <= LONGEST_KEEP ?
		       0 :
		       error__usage(err, "'%s' is not a time above 0 and up to 3600s.", text);
}

static int parse_size(void *bytes, const char *text, struct error *err)
{
	if (text__parse_size(text, bytes, err))
		return -1;
	return *(u64 *)bytes >= LEAST_SIZE ? 0 : error__usage(err, "'%s' is less than 1M.", text);
}

static int parse_trigger(void *triggers, const char *text, struct error *err)
{
	return fault_budget__parse(triggers, text, err);
}

static int parse_options(struct watch_job *job, struct invocation *run)
{
	struct pipeline *pipeline = &job->pipeline;
	struct target *target = &pipeline->target;
	const struct option options[] = {
		OPT_STRING(0, "dir", &job->options.folder.path, "DIR",
			   "where to write the recordings"),
		OPT_CALL(0, "max-size", &job->options.folder.most_bytes, "SIZE",
			 "the most that they and their binaries may take there (1G)", parse_size),
		OPT_CALL(0, "keep", &job->options.keep_ns, "TIME",
			 "how far back a recording reaches (30s)", parse_keep),
		OPT_CALL(0, "trigger", &job->options.triggers, "LIMIT,...",
			 "write one if a second exceeds a limit ('" DEFAULT_TRIGGER "')",
			 parse_trigger),
		OPT_STRING(0, "listen", &job->options.listen, "[ADDRESS:]PORT",
			   "serve metrics and profiles; a bare port is on loopback"),
		OPT_TARGET(target),
		OPT_FLAG(0, "no-inherit", &target->no_inherit,
			 "leave out new threads and children"),
		OPT_CALL(0, "source", &pipeline->faults.source, "KIND",
			 "software, bpf or tracepoint; by default the best there is",
			 pipeline__parse_source),
		OPT_CALL(0, "call-graph", &pipeline->faults.stacks, "MODE",
			 "live[,BYTES], fp[,DEPTH] or no", pipeline__parse_call_graph),
		OPT_RING_PAGES(&pipeline->capturing.ring_pages),
		OPT_END(),
	};

	if (options__parse(run, options))
		return -1;
	if (!job->options.folder.path)
		return error__usage(&run->err, "give --dir DIR, the folder for the recordings.");
	if (pipeline->faults.stacks.mode == CALL_GRAPH_DWARF)
		return error__usage(
			&run->err,
			"--call-graph dwarf would fill the memory with copies of stacks. Use live.");
	if (!run->argc && !target->pids && !target->tids && !target->cpu_list &&
	    !target->system_wide && !target->cgroup)
		return error__usage(
			&run->err,
			"there is nothing to watch. Give `-- PROGRAM`, -p PID, -G CGROUP or -a.");
	return job->options.triggers.count ?
		       0 :
		       fault_budget__parse(&job->options.triggers, DEFAULT_TRIGGER, &run->err);
}

static int run_watch(struct invocation *run)
{
	struct watch_job job __cleanup(watch_job__exit) = {
		.pipeline.faults = { .stacks.mode = CALL_GRAPH_LIVE, .stalls = true },
		.pipeline.capturing = { .endless = true, .interval_ms = INTERVAL_MS },
		.options = { .folder.most_bytes = DEFAULT_SIZE, .keep_ns = DEFAULT_KEEP },
	};
	struct pipeline *pipeline = &job.pipeline;
	struct capture *capture;

	if (parse_options(&job, run) || pipeline__choose(pipeline, run))
		return -1;
	job.watch = watch__new(&job.options, &run->notes, &run->err);
	if (!job.watch)
		return -1;
	pipeline->faults.quick = watch__quick_sink(job.watch);
	capture = fault_session__open(&pipeline->recording, &pipeline->capturing, &pipeline->faults,
				      &run->notes, &run->err);
	watch__take_signal();
	if (pipeline__start(pipeline, capture, run) ||
	    pipeline__add_meter(pipeline, false, &run->err) ||
	    watch__run(job.watch, pipeline->source, pipeline->resolver, pipeline->meter, &run->err))
		return -1;
	return pipeline__status(pipeline);
}

const struct command watch_command = {
	.name = "watch",
	.summary = "Keep watching, and save a recording around each stall",
	.usage = "--dir DIR [OPTIONS] [-p PID | -G CGROUP | -a] [-- PROGRAM [ARGUMENT...]]",
	.examples = "  faultline watch --dir stalls -- ./server\n"
		    "  faultline watch --dir stalls --trigger 'max>10ms,major>500' -p 4242\n"
		    "  faultline watch --dir /var/lib/faultline --listen 9747 -a\n",
	.run = run_watch,
};
