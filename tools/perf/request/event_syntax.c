// SPDX-License-Identifier: GPL-2.0-only
#include "request/event_syntax.h"

#include "request/trace_pmu.h"
#include <ctype.h>
#include <linux/hw_breakpoint.h>

#include "base/text.h"
#include "request/address_filter.h"
#include "request/catalog.h"
#include "request/event_terms.h"
#include "request/generic_events.h"

/* One event of a list, taken apart. */
struct event_spec {
	const char *text; /* all of it, as typed */
	const char *head; /* "cycles", "r1a8", "sched:sched_*", "mem:0x1000/8:w" or a PMU's name */
	const char *terms; /* NULL if it has no slashes */
	const char *modifiers; /* its own */
	const char *group_modifiers; /* NULL outside a group */
	const char *group_name;
	const char *kind; /* the PMU of the kind of core that its group is for, or NULL */
	u32 leader; /* the index that its group's first event has, or will have */
};

static int add(const struct event_spec *spec, struct requests *requests,
	       const struct perf_event_attr *attr, const char *name, const struct pmu *pmu,
	       struct error *err)
{
	const struct trace_pmu *tracer = pmu ? trace_pmu__find(pmu->name) : NULL;
	char *letters __autofree = xasprintf("%s%s", spec->modifiers, spec->group_modifiers ?: "");
	struct event_request *request = requests__add(requests, attr, name);

	request->has_modifiers = *spec->modifiers;
	if (spec->group_modifiers)
		request->event->leader = spec->leader;
	if (pmu && pmu__prepare(pmu, request, err))
		return -1;
	if (tracer && tracer->set_defaults)
		tracer->set_defaults(pmu, &request->event->attr);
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
			pmus->count > 1 || (spec->kind && event) ? own : spec->text, &pmu, err))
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

/* With big and little cores, one event would count on only one kind. */
static int add_on_cores(const struct event_spec *spec, struct requests *requests,
			const struct perf_event_attr *attr, struct error *err)
{
	struct string_list kinds __cleanup(string_list__exit) = {};
	size_t first = requests->list.count;

	if (spec->kind)
		vec__push(&kinds, xstrdup(spec->kind));
	else
		select_pmus(requests->root, NULL, &kinds);
	if (kinds.count < 2 && !spec->kind)
		return add(spec, requests, attr, spec->text, NULL, err);
	if (add_on_pmus(spec, requests, &kinds, spec->head, err))
		return -1;
	for (size_t i = first; i < requests->list.count; i++)
		requests->list.items[i].first_of_kinds = first + 1;
	return 0;
}

static int add_generic(const struct event_spec *spec, struct requests *requests,
		       const struct generic_event *event, struct error *err)
{
	const struct perf_event_attr attr = { .type = event->type, .config = event->config };

	if (event->tool && spec->group_modifiers)
		return error__usage(err, "%s is no counter, and cannot be in a group.",
				    event->name);
	if (event->type != PERF_TYPE_SOFTWARE)
		return add_on_cores(spec, requests, &attr, err);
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

/* Adds the requests for one event: several for a glob, or for an event that several PMUs have. */
static int event_spec__add(const struct event_spec *spec, struct requests *requests,
			   struct error *err)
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
		return add_on_cores(spec, requests, &raw, err);
	if (spec->terms)
		match_pmus(requests->root, spec->head, &pmus);
	if (pmus.count)
		return add_on_pmus(spec, requests, &pmus, NULL, err);
	select_pmus(requests->root, spec->head, &pmus);
	if (pmus.count)
		return add_on_pmus(spec, requests, &pmus, spec->head, err);
	return explain_unknown(spec, requests, err);
}

/* The slash that opens the terms, or else the first of @stops, or else the end. */
static char *end_of_head(char *event, const char *stops)
{
	bool is_breakpoint = text__after(event, "mem:");

	for (; *event && !strchr(stops, *event); event++) {
		if (*event == '/' && !(is_breakpoint && isdigit((u8)event[1])))
			break;
	}
	return event;
}

/* The slash that closes the terms which @slash opens, or the end. */
static char *end_of_terms(char *slash)
{
	bool quoted = false;

	for (slash++; *slash && (quoted || *slash != '/'); slash++)
		quoted ^= *slash == '\'';
	return slash;
}

/* The comma, line end or brace after the event at @text, or the end. */
static char *end_of_event(char *text)
{
	static const char stops[] = LIST_SEPARATORS "{}";
	char *end = end_of_head(text, stops);

	if (*end == '/')
		end = end_of_terms(end);
	return end + strcspn(end, stops);
}

static bool are_modifiers(const char *text)
{
	return *text && !text[strspn(text, EVENT_MODIFIERS)];
}

/* The colon before the modifiers of an event without terms, or NULL. Heads have colons too. */
static char *find_modifiers(char *event)
{
	char *first = strchr(event, ':'), *last = strrchr(event, ':');
	struct generic_event generic;
	char *head __autofree = NULL;

	if (!first)
		return NULL;
	if (text__after(event, "mem:"))
		return last > first && are_modifiers(last + 1) ? last : NULL;
	head = xstrndup(event, first - event);
	if (are_modifiers(first + 1) || generic_event__find(&generic, head))
		return first;
	return strchr(first + 1, ':');
}

static int split_event(char *event, struct event_spec *spec, struct error *err)
{
	char *slash = end_of_head(event, "");
	char *end = *slash ? end_of_terms(slash) : find_modifiers(event);

	if (end && !*end)
		return error__usage(err, "its terms lack their closing '/'.");
	spec->modifiers = "";
	if (end) {
		*end++ = '\0';
		spec->modifiers = text__trim(end + (*end == ':'));
	}
	if (*slash) {
		*slash = '\0';
		spec->terms = slash + 1;
	}
	spec->head = text__trim(event);
	return *spec->head ? 0 : error__usage(err, "it has no name.");
}

static int parse_event(struct requests *requests, struct event_spec spec, const char *start,
		       const char *end, struct error *err)
{
	char *typed __autofree = xstrndup(start, end - start);
	char *parts __autofree = NULL;

	spec.text = text__trim(typed);
	if (!*spec.text)
		return 0;
	parts = xstrdup(spec.text);
	if (!split_event(parts, &spec, err) && !event_spec__add(&spec, requests, err))
		return 0;
	return err->status == STATUS_USAGE ? error__context(err, "'%s'", spec.text) : -1;
}

static char *end_of_group(char *brace)
{
	char *end = brace;

	do {
		end = end_of_event(text__trim(end + 1));
	} while (*end && strchr(LIST_SEPARATORS, *end));
	return end;
}

static int add_group(struct requests *requests, struct event_spec spec, char *brace,
		     const char *close, struct error *err)
{
	spec.leader = requests->list.count;
	while (brace < close) {
		char *member = text__trim(brace + 1);

		brace = end_of_event(member);
		if (parse_event(requests, spec, member, brace, err))
			return -1;
	}
	if (requests->list.count == spec.leader)
		return error__usage(err, "a group needs at least one event.");
	if (*spec.group_name)
		requests->list.items[spec.leader].event->group_name = xstrdup(spec.group_name);
	return 0;
}

/* Makes the group from @leader on a copy, for one kind of core, of the one from @first on. */
static int bind_to_kind(struct requests *requests, size_t first, size_t leader, const char *kind,
			struct error *err)
{
	for (size_t i = leader; i < requests->list.count; i++) {
		struct event_request *request = &requests->list.items[i];
		u32 type = request->event->attr.type;
		char *name __autofree = xasprintf("%s/%s/", kind, request->event->name);

		if (!request__is_of_kinds(request)) {
			if (pmu__prepare(&(struct pmu){ requests->root, kind }, request, err))
				return -1;
			request->event->attr.type = type;
			request->has_modifiers = false;
			event__rename(request->event, name);
		}
		request->first_of_kinds = first + (i - leader) + 1;
	}
	return 0;
}

/* A group cannot span kinds of core, so one with a generic or raw event is made once for each. */
static int add_groups(struct requests *requests, struct event_spec spec, char *brace,
		      const char *close, struct error *err)
{
	struct string_list kinds __cleanup(string_list__exit) = {};
	size_t first = requests->list.count;

	select_pmus(requests->root, NULL, &kinds);
	if (kinds.count < 2)
		return add_group(requests, spec, brace, close, err);
	vec__for_each(&kinds, kind) {
		size_t leader = requests->list.count;
		bool needs_core = false;

		spec.kind = *kind;
		if (add_group(requests, spec, brace, close, err))
			return -1;
		for (size_t i = leader; i < requests->list.count; i++)
			needs_core |= request__is_of_kinds(&requests->list.items[i]);
		if (!needs_core)
			break;
		if (bind_to_kind(requests, first, leader, *kind, err))
			return -1;
	}
	return 0;
}

/* Gives the end of the group that has its name at @start, or NULL. */
static char *parse_group(struct requests *requests, const char *start, char *brace,
			 struct error *err)
{
	char *name __autofree = xstrndup(start, brace - start), *suffix __autofree = NULL;
	struct event_spec spec = {};
	char *close = end_of_group(brace), *end;

	if (*close != '}') {
		error__usage(err, *close ? "a group cannot hold another." :
					   "a group lacks its closing '}'.");
		return NULL;
	}
	end = close + 1 + strcspn(close + 1, LIST_SEPARATORS);
	suffix = xstrndup(close + 1, end - close - 1);
	spec.group_modifiers = text__trim(suffix + (*suffix == ':'));
	spec.group_name = text__trim(name);
	return add_groups(requests, spec, brace, close, err) ? NULL : end;
}

int event_syntax__parse(struct requests *requests, const char *list, struct error *err)
{
	char *copy __autofree = xstrdup(list);
	char *end;

	requests->last_list = requests->list.count;
	for (char *at = text__trim(copy); *at; at = end + !!*end) {
		at = text__trim(at);
		end = end_of_event(at);
		if (*end == '}')
			return error__usage(err, "a '}' closes no group.");
		if (*end == '{')
			end = parse_group(requests, at, end, err);
		else if (parse_event(requests, (struct event_spec){}, at, end, err))
			return -1;
		if (!end)
			return -1;
	}
	if (requests->list.count == requests->last_list)
		return error__usage(err, "the list is empty. `faultline list` shows the events.");
	return 0;
}

static int add_filter(const struct requests *requests, struct event_request *request,
		      const char *filter, struct error *err)
{
	u32 type = request->event->attr.type;
	char *pmu __autofree = pmu__name_of(requests->root, type);
	char *old __autofree = NULL;

	if (pmu && strcmp(pmu, "kprobe") != 0 && strcmp(pmu, "uprobe") != 0)
		return address_filter__add(request, &(struct pmu){ requests->root, pmu }, filter,
					   err);
	if (!pmu && type != PERF_TYPE_TRACEPOINT)
		return error__usage(
			err,
			"%s is not a tracepoint, and takes no filter; its PMU has no address filters either.\n"
			"A filter is for all of the -e before it; give other events an -e of their own.",
			request->event->name);
	old = request->filter;
	request->filter = old ? xasprintf("(%s) && (%s)", old, filter) : xstrdup(filter);
	return 0;
}

int event_syntax__add_filter(struct requests *requests, const char *filter, struct error *err)
{
	char *copy __autofree = xstrdup(filter);

	filter = text__trim(copy);
	if (!requests->list.count || !*filter)
		return error__usage(
			err,
			"give a condition after the -e that it is for, as in -e EVENT --filter 'FIELD > 0'.");
	for (size_t i = requests->last_list; i < requests->list.count; i++) {
		if (add_filter(requests, &requests->list.items[i], filter, err))
			return -1;
	}
	return 0;
}
