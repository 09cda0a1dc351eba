// SPDX-License-Identifier: GPL-2.0-only
#include "cli/fault_input.h"

#include "base/text.h"
#include "perfdata/reader.h"

int fault_input__parse_source(void *source, const char *value, struct error *err)
{
	static const char *const names[] = {
		[FAULT_SOURCE_ANY] = "any",
		[FAULT_SOURCE_SOFTWARE] = "software",
		[FAULT_SOURCE_TRACEPOINT] = "tracepoint",
	};
	int choice = text__choose(value, names, ARRAY_SIZE(names), err);

	if (choice < 0)
		return -1;
	*(enum fault_source *)source = choice;
	return 0;
}

int fault_input__parse_call_graph(void *stacks, const char *value, struct error *err)
{
	return call_graph__parse(stacks, value, err);
}

static bool has_running_target(const struct target *target)
{
	return target->pids || target->tids || target->cpu_list || target->system_wide;
}

static int open_file(struct fault_input *input, struct invocation *run)
{
	const struct capture_options *capture = &input->session.capture;

	if (run->argc || has_running_target(&input->target) || capture->output)
		return error__usage(
			&run->err,
			"-i reads a recording, so it goes with no command, -p, -t, -a, -C or second recording.");
	if (input->target.no_inherit || input->session.source || capture->delay_ns ||
	    capture->ring_pages)
		return error__usage(
			&run->err,
			"--no-inherit, --source, -D and -m say how to record, so they do not go with -i.");
	input->source = reader__open(input->file, &run->notes, &run->err);
	return input->source ? 0 : -1;
}

static int open_live(struct fault_input *input, struct invocation *run)
{
	if (!run->argc && !has_running_target(&input->target))
		return error__usage(
			&run->err,
			"there is nothing to watch. Give `-- PROGRAM`, -p PID, -a for the whole system, or -i FILE.");
	/* A command has the terminal first, and whoever ran it waits for its status. */
	run->pager.off = true;
	input->target.command = run->argc ? run->argv : NULL;
	if (target__resolve(&input->target, &run->err))
		return -1;
	input->session.capture.target = &input->target;
	input->session.capture.command_line = run->command_line;
	input->capture =
		fault_session__open(&input->recording, &input->session, &run->notes, &run->err);
	if (!input->capture)
		return -1;
	input->source = capture__start(input->capture, &run->err);
	return input->source ? 0 : -1;
}

int fault_input__open(struct fault_input *input, struct invocation *run)
{
	recording__init(&input->recording);
	if (input->file ? open_file(input, run) : open_live(input, run))
		return -1;
	input->resolver = resolver__new(input->source, &input->resolving, &run->notes);
	return input->session.no_faults ? 0 : fault_input__add_meter(input, run);
}

int fault_input__add_meter(struct fault_input *input, struct invocation *run)
{
	input->meter = fault_meter__new(input->resolver, input->source->recording,
					input->session.threshold_ns,
					call_graph__is_on(&input->session.stacks), &run->err);
	if (input->meter)
		return 0;
	return input->file ? error__context(&run->err, "%s", input->file) : -1;
}

int fault_input__status(const struct fault_input *input)
{
	return input->capture ? capture__summary(input->capture)->workload.status : 0;
}

void fault_input__close(struct fault_input *input)
{
	fault_meter__delete(input->meter);
	if (input->resolver)
		resolver__delete(input->resolver);
	if (input->capture)
		capture__delete(input->capture);
	else
		source__close(&input->source);
	if (input->recording.events.tracing)
		recording__exit(&input->recording);
	target__exit(&input->target);
}
