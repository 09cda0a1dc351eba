// SPDX-License-Identifier: GPL-2.0-only
/* A letter for the kind of filter, and then its text. */
#include "faults/budget.h"
#include "aggregate/filter.h"
#include "request/event_syntax.h"
#include "trace/syscall_choice.h"
#include "tests/fuzz/fuzz.h"

static int add_filter(const char *event, const char *text, char **made, struct error *err)
{
	struct events events __cleanup(events__exit);
	struct requests requests __cleanup(requests__exit);

	events__init(&events);
	requests__init(&requests, &events);
	requests.root = FUZZ_ROOT;
	fuzz__require(!event_syntax__parse(&requests, event, err));
	/* Twice, since a second --filter is joined to the first. */
	if (event_syntax__add_filter(&requests, text, err))
		return -1;
	*made = xstrdup(requests.list.items[0].filter);
	return event_syntax__add_filter(&requests, text, err);
}

static int parse_event_filter(const char *event, const char *text, struct error *err)
{
	char *made __autofree = NULL;
	int result = add_filter(event, text, &made, err);

	fuzz__require(made ? *made : result);
	return result;
}

static int parse_sample_filter(struct filter_options options, struct error *err)
{
	struct recording recording __cleanup(recording__exit);
	struct observation sample = {
		.thread = &(struct thread){ .pid = 7, .tid = 7, .comm = "job" },
		.time = 2 * NSEC_PER_SEC,
		.item = &(struct item){ .record.cpu = 1 },
	};
	struct filter *filter;

	recording__init(&recording);
	recording.first_sample_time = NSEC_PER_SEC;
	recording.last_sample_time = 9 * NSEC_PER_SEC;
	events__add(&recording.events,
		    &(struct perf_event_attr){ .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU },
		    "event");
	filter = filter__new(&options, NULL, &recording, err);
	if (!filter)
		return -1;
	filter__covers(filter, &sample);
	/* Without its record, the sample needs no resolver to have a context. */
	sample.item = NULL;
	filter__accepts_thread(filter, &sample);
	filter__delete(filter);
	return 0;
}

static int parse_syscalls(const char *text, struct error *err)
{
	struct syscall_choice choice __cleanup(syscall_choice__exit) = {};

	if (syscall_choice__add(&choice, text, err) ||
	    syscall_choice__resolve(&choice, arch__find("x86_64"), err))
		return -1;
	free(syscall_choice__filter(&choice, 7));
	return 0;
}

static int parse(char kind, const char *text, struct error *err)
{
	struct fault_budget budget __cleanup(fault_budget__exit) = {};
	struct id_list ids __cleanup(id_list__exit) = {};

	switch (kind) {
	case 'a':
		return parse_event_filter("swtrace//", text, err);
	case 'A':
		return parse_event_filter("unheard_of//", text, err);
	case 'f':
		return parse_event_filter("sched:sched_switch", text, err);
	case 'c':
		return parse_sample_filter((struct filter_options){ .comms = text }, err);
	case 'p':
		return parse_sample_filter((struct filter_options){ .pids = text, .cpus = text },
					   err);
	case 't':
		return parse_sample_filter((struct filter_options){ .times = text }, err);
	case 'x':
		return parse_sample_filter((struct filter_options){ .contexts = text }, err);
	case 's':
		return parse_syscalls(text, err);
	case 'b':
		return fault_budget__parse(&budget, text, err);
	default:
		return id_list__parse(&ids, text, true, err);
	}
}

void fuzz__filters(struct cursor input)
{
	char kind = cursor__u8(&input);
	char *text __autofree = fuzz__take_text(&input);
	struct error err = {};

	fuzz__check_result(parse(kind, text, &err), &err);
}
