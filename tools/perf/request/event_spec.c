// SPDX-License-Identifier: GPL-2.0-only
#include "request/event_spec.h"

#include <linux/hw_breakpoint.h>

#include "base/text.h"
#include "request/catalog.h"
#include "request/event_terms.h"
#include "request/generic_events.h"

static int add(const struct event_spec *spec, struct requests *requests,
	       const struct perf_event_attr *attr, const char *name, const struct pmu *pmu,
	       struct error *err)
{
	char *letters __autofree = xasprintf("%s%s", spec->modifiers, spec->group_modifiers ?: "");
	struct event_request *request = requests__add(requests, attr, name);

	request->has_modifiers = *spec->modifiers;
	if (spec->group_modifiers)
		request->event->leader = spec->leader;
	if (pmu && pmu__prepare(pmu, request, err))
		return -1;
	if (event_terms__apply(request, pmu, spec->terms ?: "", err))
		return -1;
	return event_terms__apply_modifiers(request, letters, err);
}

/* With @event, the head is not the PMU's name but one of its events. */
static int add_on_pmus(const struct event_spec *spec, struct requests *requests,
		       const struct string_list *pmus, const char *event, struct error *err)
{
	bool comma = event && spec->terms && *spec->terms;
	char *terms __autofree =
		xasprintf("%s%s%s", event ?: "", comma ? "," : "", spec->terms ?: "");
	struct event_spec whole = *spec;

	whole.terms = terms;
	vec__for_each(pmus, name) {
		const struct pmu pmu = { requests->root, *name };
		char *own __autofree = xasprintf("%s/%s/%s", *name, terms, spec->modifiers);

		if (add(&whole, requests, &(struct perf_event_attr){},
			pmus->count > 1 ? own : spec->text, &pmu, err))
			return -1;
	}
	return 0;
}

/* Those that have @event; for NULL, those of the kinds of core. */
static void select_pmus(const char *root, const char *event, struct string_list *chosen)
{
	struct string_list all __cleanup(string_list__exit) = {};

	pmu__list(root, "*", &all);
	vec__for_each(&all, name) {
		const struct pmu pmu = { root, *name };
		char *terms __autofree = event ? pmu__event_terms(&pmu, event, NULL) : NULL;

		if (event ? !!terms : pmu__is_core_kind(&pmu))
			vec__push(chosen, xstrdup(*name));
	}
}

static int add_generic(const struct event_spec *spec, struct requests *requests,
		       const struct generic_event *event, struct error *err)
{
	const struct perf_event_attr attr = { .type = event->type, .config = event->config };
	struct string_list kinds __cleanup(string_list__exit) = {};

	if (event->tool && spec->group_modifiers)
		return error__usage(err, "%s is no counter, and cannot be in a group.",
				    event->name);
	/* With big and little cores, one event would count on only one kind. A group cannot span them. */
	if (event->type != PERF_TYPE_SOFTWARE && !spec->group_modifiers)
		select_pmus(requests->root, NULL, &kinds);
	if (kinds.count > 1)
		return add_on_pmus(spec, requests, &kinds, spec->head, err);
	if (add(spec, requests, &attr, spec->text, NULL, err))
		return -1;
	vec__last(&requests->list)->tool = event->tool;
	return 0;
}

static int parse_access(const char *letters, struct perf_event_attr *attr, struct error *err)
{
	attr->bp_type = (strchr(letters, 'r') ? HW_BREAKPOINT_R : 0) |
			(strchr(letters, 'w') ? HW_BREAKPOINT_W : 0) |
			(strchr(letters, 'x') ? HW_BREAKPOINT_X : 0);
	if (!attr->bp_type || attr->bp_type > HW_BREAKPOINT_X || letters[strspn(letters, "rwx")])
		return error__usage(err, "a breakpoint's access is r, w, rw or x.");
	return 0;
}

/* @place is ADDRESS[/LENGTH][:ACCESS]. */
static int add_breakpoint(const struct event_spec *spec, struct requests *requests,
			  const char *place, struct error *err)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT };
	char *copy __autofree = xstrdup(place);
	char *access = copy, *length = strsep(&access, ":");
	const char *address = strsep(&length, "/");

	if (text__parse_u64(address, &attr.bp_addr, err) ||
	    parse_access(access ?: "rw", &attr, err))
		return -1;
	attr.bp_len = attr.bp_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	if (length && (text__parse_u64(length, &attr.bp_len, err) || !attr.bp_len))
		return error__usage(err, "'%s' is not a length in bytes, such as 1, 2, 4 or 8.",
				    length);
	return add(spec, requests, &attr, spec->text, NULL, err);
}

static int add_tracepoint(const struct event_spec *spec, struct requests *requests,
			  const char *tracepoint, struct error *err)
{
	char *name __autofree =
		xasprintf("%s%s%s", tracepoint, *spec->modifiers ? ":" : "", spec->modifiers);
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT };

	if (requests__find_tracepoint(requests, tracepoint, &attr.config, err))
		return -1;
	return add(spec, requests, &attr, name, NULL, err);
}

static int add_tracepoints(const struct event_spec *spec, struct requests *requests,
			   struct error *err)
{
	struct string_list found __cleanup(string_list__exit) = {};
	const char *colon = strchr(spec->head, ':');
	char *system __autofree = xstrndup(spec->head, colon - spec->head);

	if (!strpbrk(spec->head, "*?["))
		return add_tracepoint(spec, requests, spec->head, err);
	if (!requests__list_tracepoints(requests, system, colon + 1, &found, err))
		error__set(
			err,
			"no tracepoint matches it.\n`faultline list tracepoint` shows what there is.");
	if (!found.count)
		return error__context(err, "cannot open %s", spec->head);
	vec__for_each(&found, name) {
		if (add_tracepoint(spec, requests, *name, err))
			return -1;
	}
	return 0;
}

/* "imc" also stands for uncore_imc_0, uncore_imc_1 and so on. */
static void match_pmus(const char *root, const char *name, struct string_list *pmus)
{
	static const char *const affixes[][2] = {
		{ "", "" },
		{ "uncore_", "" },
		{ "", "_[0-9]*" },
		{ "uncore_", "_[0-9]*" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(affixes) && !pmus->count; i++) {
		char *glob __autofree = xasprintf("%s%s%s", affixes[i][0], name, affixes[i][1]);

		pmu__list(root, glob, pmus);
	}
}

static int explain_unknown(const struct event_spec *spec, const struct requests *requests,
			   struct error *err)
{
	struct catalog catalog __cleanup(catalog__exit) = {};
	struct string_list pmus __cleanup(string_list__exit) = {};
	struct suggestion suggestion = { .typed = spec->head };

	if (!strcmp(spec->head, "swtrace"))
		return error__set(
			err,
			"cannot open swtrace: this kernel lacks the Faultline series, or is not for x86-64.\n"
			"`make vm` boots a kernel that has it.");
	catalog__read(&catalog, requests, err);
	catalog__suggest(&catalog, &suggestion);
	if (spec->terms)
		pmu__list(requests->root, "*", &pmus);
	vec__for_each(&pmus, name)
		suggestion__consider(&suggestion, *name);
	error__usage(err, "this machine has no %s called '%s'.",
		     spec->terms ? "PMU or event" : "event", spec->head);
	if (suggestion.best)
		return error__remedy(err,
				     "Did you mean '%s'? `faultline list` shows what there is.",
				     suggestion.best);
	return error__remedy(err, "`faultline list` shows what there is.");
}

int event_spec__add(const struct event_spec *spec, struct requests *requests, struct error *err)
{
	struct string_list pmus __cleanup(string_list__exit) = {};
	struct perf_event_attr raw = { .type = PERF_TYPE_RAW };
	const char *place = text__after(spec->head, "mem:");
	struct generic_event generic;

	if (place)
		return add_breakpoint(spec, requests, place, err);
	if (strchr(spec->head, ':'))
		return add_tracepoints(spec, requests, err);
	if (generic_event__find(&generic, spec->head))
		return add_generic(spec, requests, &generic, err);
	if (event_terms__parse_raw(spec->head, &raw.config))
		return add(spec, requests, &raw, spec->text, NULL, err);
	if (spec->terms)
		match_pmus(requests->root, spec->head, &pmus);
	if (pmus.count)
		return add_on_pmus(spec, requests, &pmus, NULL, err);
	select_pmus(requests->root, spec->head, &pmus);
	if (pmus.count)
		return add_on_pmus(spec, requests, &pmus, spec->head, err);
	return explain_unknown(spec, requests, err);
}
