// SPDX-License-Identifier: GPL-2.0-only
#include "request/request.h"

#include <errno.h>

#include <time.h>

#include "arch/arch.h"
#include "base/text.h"
#include "host/own_tracepoints.h"
#include "host/tracefs.h"

void requests__init(struct requests *requests, struct events *events)
{
	*requests = (struct requests){ .events = events, .root = "" };
}

void requests__exit(struct requests *requests)
{
	vec__for_each(&requests->list, request) {
		free(request->filter);
		free(request->unit);
		id_list__exit(&request->cpus);
	}
	vec__exit(&requests->list);
}

struct event_request *requests__add(struct requests *requests, const struct perf_event_attr *attr,
				    const char *name)
{
	struct event_request *request = vec__add(&requests->list);

	request->event = events__add(requests->events, attr, name);
	request->event->attr.size = sizeof(*attr);
	return request;
}

int requests__list_tracepoints(const struct requests *requests, const char *system,
			       const char *name, struct string_list *found, struct error *err)
{
	char *events __autofree = tracefs__find_events(requests->root, err);

	if (events)
		tracefs__list(events, system, name, found);
	else
		own_tracepoints__list(requests->root, system, name, found);
	return events ? 0 : -1;
}

static bool lacks_series(const struct requests *requests, const char *name)
{
	return own_tracepoints__include(name) && !own_tracepoints__are_present(requests->root);
}

static void explain_missing(const struct requests *requests, const char *name, struct error *err)
{
	struct string_list all __cleanup(string_list__exit) = {};
	struct suggestion suggestion = { .typed = name };

	requests__list_tracepoints(requests, "*", "*", &all, err);
	vec__for_each(&all, known)
		suggestion__consider(&suggestion, *known);
	if (lacks_series(requests, name))
		error__set(
			err,
			"this kernel lacks the Faultline series.\n"
			"`faultline faults` measures fault latency without it; `make vm` boots a kernel that has it.");
	else if (suggestion.best)
		error__set(err, "this kernel has no such tracepoint. Did you mean %s?",
			   suggestion.best);
	else
		error__set(
			err,
			"this kernel has no such tracepoint.\n`faultline list tracepoint` shows those that it has.");
	err->number = ENOENT;
}

static char *find_format(struct requests *requests, const char *system, const char *event,
			 const char *name, struct error *err)
{
	char *events __autofree = tracefs__find_events(requests->root, err);
	char *format = events ? tracefs__read_format(events, system, event) : NULL;
	bool missing = events && !format && (errno == ENOENT || errno == ENOTDIR);

	if (format && !requests->has_tracing_headers)
		tracefs__read_headers(events, requests->events->tracing);
	requests->has_tracing_headers |= !!format;
	if (events && !format) {
		error__system(err, errno, "cannot read its format in %s", events);
		error__add_line(err, "Run as root.");
	}
	format = format ?: own_tracepoints__format(requests->root, system, event);
	if (!format && (missing || lacks_series(requests, name)))
		explain_missing(requests, name, err);
	else if (!format && own_tracepoints__suggest(name))
		error__add_line(err, "Did you mean " OWN_TRACEPOINTS_SYSTEM ":%s?",
				own_tracepoints__suggest(name));
	return format;
}

int requests__find_tracepoint(struct requests *requests, const char *name, u64 *id,
			      struct error *err)
{
	const char *colon = strchrnul(name, ':');
	char *system __autofree = xstrndup(name, colon - name);
	char *format __autofree = find_format(requests, system, colon + !!*colon, name, err);
	const struct tracepoint *tracepoint =
		format ? tracing__add_format(requests->events->tracing, system, format, err) : NULL;

	if (!tracepoint)
		return error__context(err, "cannot open %s", name);
	*id = tracepoint__id(tracepoint);
	return 0;
}

struct event_request *requests__add_traced(struct requests *requests, u32 type, u64 config,
					   u64 fields, const char *name)
{
	const struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = config,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | fields,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	struct event_request *request = requests__add(requests, &attr, name);

	request->event->leader = 0;
	return request;
}

void request__sample_stack_pointer(struct event_request *request)
{
	const struct arch *arch = arch__host();

	if (!arch)
		return;
	request->event->attr.sample_type |= PERF_SAMPLE_REGS_USER;
	request->event->attr.sample_regs_user = 1ULL << arch->sp_register;
}
