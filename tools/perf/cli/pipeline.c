// SPDX-License-Identifier: GPL-2.0-only
#include "cli/pipeline.h"

#include <sys/stat.h>

#include "base/text.h"
#include "faults/stream.h"
#include "perfdata/reader.h"

int pipeline__parse_source(void *source, const char *value, struct error *err)
{
	VEC(const char *) names = {};
	size_t count = 0;
	int choice;

	while (fault_source__at(count))
		count++;
	/* The list starts with the choice that asks least of the kernel. */
	vec__push(&names, "any");
	for (size_t i = count; i--;)
		vec__push(&names, fault_source__at(i)->name);
	choice = text__choose(value, names.items, names.count, err);
	vec__exit(&names);
	if (choice < 0)
		return -1;
	*(const struct fault_source **)source = fault_source__at(count - choice);
	return 0;
}

int pipeline__parse_call_graph(void *stacks, const char *value, struct error *err)
{
	return call_graph__parse(stacks, value, err);
}

int pipeline__open_file(struct pipeline *pipeline, struct invocation *run)
{
	pipeline->source = reader__open(pipeline->file, &run->notes, &run->err);
	if (!pipeline->source)
		return -1;
	pipeline->resolver = resolver__new(pipeline->source, &pipeline->resolving, &run->notes);
	return 0;
}

int pipeline__aim(struct pipeline *pipeline, struct invocation *run)
{
	/* A command has the terminal first, and whoever ran it waits for its status. */
	run->pager.off = true;
	pipeline->capturing.target = &pipeline->target;
	pipeline->capturing.command_line = run->command_line;
	pipeline->capturing.binaries = &pipeline->resolving.binaries;
	return target__resolve(&pipeline->target, &run->err);
}

int pipeline__choose(struct pipeline *pipeline, struct invocation *run)
{
	const struct capture_options *capture = &pipeline->capturing;
	struct target *target = &pipeline->target;
	bool has_target = run->argc || target->pids || target->tids || target->cpu_list ||
			  target->system_wide || target->cgroup;

	if (!pipeline->file && !has_target)
		return error__usage(
			&run->err,
			"there is nothing to watch. Give `-- PROGRAM`, -p PID, -a for the whole system, or -i FILE.");
	if (!pipeline->file) {
		target->command = run->argc ? run->argv : NULL;
		recording__init(&pipeline->recording);
		return pipeline__aim(pipeline, run);
	}
	if (has_target || capture->output)
		return error__usage(
			&run->err,
			"-i reads a recording, so it goes with no command, -p, -t, -a, -C or second recording.");
	if (target->no_inherit || pipeline->faults.source || capture->delay_ns ||
	    capture->ring_pages)
		return error__usage(
			&run->err,
			"--no-inherit, --source, -D and -m say how to record, so they do not go with -i.");
	return pipeline__open_file(pipeline, run);
}

int pipeline__start(struct pipeline *pipeline, struct capture *capture, struct invocation *run)
{
	pipeline->capture = capture;
	pipeline->source = capture ? capture__start(capture, &run->err) : NULL;
	if (!pipeline->source)
		return -1;
	pipeline->resolver = resolver__new(pipeline->source, &pipeline->resolving, &run->notes);
	return 0;
}

int pipeline__time_faults(struct pipeline *pipeline, struct invocation *run)
{
	if (!pipeline->source) {
		struct capture *capture =
			fault_session__open(&pipeline->recording, &pipeline->capturing,
					    &pipeline->faults, &run->notes, &run->err);

		if (pipeline__start(pipeline, capture, run))
			return -1;
	}
	return pipeline__add_meter(pipeline, call_graph__is_on(&pipeline->faults.stacks),
				   &run->err);
}

/*
 * A fault that passed the kernel's threshold can fall below it once the recorder's own time is taken
 * out. The run left such a fault out, so its recording must too. A clip has quick faults on purpose.
 */
static u64 recorded_threshold(const struct recording *recording)
{
	u64 threshold_ns = 0, has_quick = 0;

	recording__fact(recording, FACT_THRESHOLD, &threshold_ns);
	recording__fact(recording, FACT_QUICK_SAMPLES, &has_quick);
	return has_quick ? 0 : threshold_ns;
}

int pipeline__add_meter(struct pipeline *pipeline, bool stacks, struct error *err)
{
	const struct recording *recording = pipeline->source->recording;
	enum meter_stacks kind =
		pipeline->faults.all_stacks ? METER_OWN_STACKS : METER_ESTIMATED_STACKS;
	u64 threshold_ns = pipeline->faults.threshold_ns;

	if (!pipeline->capture)
		threshold_ns = max_u64(threshold_ns, recorded_threshold(recording));
	pipeline->meter = fault_meter__new(pipeline->resolver, recording, threshold_ns,
					   stacks ? kind : METER_NO_STACKS, err);
	if (pipeline->meter)
		return 0;
	return pipeline->capture ?
		       -1 :
		       error__context(err, "%s", pipeline->file ?: recording->file.name);
}

static void add_stream(struct pipeline *pipeline, const struct event *only)
{
	const struct recording *recording = pipeline->source->recording;

	pipeline->stream = pipeline->meter ? fault_stream__new(pipeline->meter, pipeline->resolver,
							       recording) :
					     sample_stream__new(pipeline->resolver, recording, only,
								pipeline->keeps_cores_apart);
}

static bool can_be_read_again(const struct pipeline *pipeline)
{
	const char *path = pipeline->file ?: pipeline->source->recording->file.name;
	struct stat status;

	return !pipeline->capture && strcmp(path, "-") != 0 && !stat(path, &status) &&
	       (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static int keep_causes(struct pipeline *pipeline, const char *list, struct invocation *run)
{
	struct pipeline preview __cleanup(pipeline__close) = { .file = pipeline->file,
							       .resolving = pipeline->resolving };

	if (!pipeline->meter)
		return error__usage(&run->err,
				    "--cause chooses among timed faults, and these are samples.");
	if (!can_be_read_again(pipeline))
		return error__usage(&run->err,
				    "--cause reads a recording twice, so it needs -i with a file.");
	if (pipeline__open_file(&preview, run) || pipeline__add_meter(&preview, false, &run->err))
		return -1;
	add_stream(&preview, NULL);
	return fault_stream__keep_causes(pipeline->stream, list, preview.stream, &run->err);
}

int pipeline__aggregate(struct pipeline *pipeline, const struct aggregator_options *options,
			const struct event *only, struct invocation *run)
{
	add_stream(pipeline, only);
	pipeline->aggregator = aggregator__new(pipeline->stream, options, &run->notes, &run->err);
	if (!pipeline->aggregator)
		return -1;
	if (pipeline->meter && pipeline->aggregator->filter_text)
		fault_meter__filter_stalls(pipeline->meter, pipeline->aggregator->filter,
					   options->filter.causes);
	return options->filter.causes ? keep_causes(pipeline, options->filter.causes, run) : 0;
}

int pipeline__status(const struct pipeline *pipeline)
{
	const struct capture_summary *summary =
		pipeline->capture ? capture__summary(pipeline->capture) : NULL;

	if (!summary)
		return STATUS_OK;
	return summary->workload.status ?: summary->output_failed ? STATUS_ERROR : STATUS_OK;
}

void pipeline__close(struct pipeline *pipeline)
{
	if (pipeline->resolver && !pipeline->resolving.binaries.unopened)
		resolver__note_names(pipeline->resolver);
	aggregator__delete(pipeline->aggregator);
	if (pipeline->stream)
		pipeline->stream->close(pipeline->stream);
	fault_meter__delete(pipeline->meter);
	resolver__delete(pipeline->resolver);
	if (pipeline->capture)
		capture__delete(pipeline->capture);
	else
		source__close(&pipeline->source);
	if (pipeline->recording.events.tracing)
		recording__exit(&pipeline->recording);
	target__exit(&pipeline->target);
}
