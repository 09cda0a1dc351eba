// SPDX-License-Identifier: GPL-2.0-only
#include "request/event_syntax.h"

#include <ctype.h>

#include "base/text.h"
#include "request/address_filter.h"
#include "request/event_spec.h"
#include "request/event_terms.h"
#include "request/generic_events.h"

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

/* Gives the end of the group that has its name at @start, or NULL. */
static char *parse_group(struct requests *requests, const char *start, char *brace,
			 struct error *err)
{
	char *name __autofree = xstrndup(start, brace - start), *suffix __autofree = NULL;
	struct event_spec spec = { .leader = requests->list.count };
	char *close = end_of_group(brace), *end;

	if (*close != '}') {
		error__usage(err, *close ? "a group cannot hold another." :
					   "a group lacks its closing '}'.");
		return NULL;
	}
	end = close + 1 + strcspn(close + 1, LIST_SEPARATORS);
	suffix = xstrndup(close + 1, end - close - 1);
	spec.group_modifiers = text__trim(suffix + (*suffix == ':'));
	while (brace < close) {
		char *member = text__trim(brace + 1);

		brace = end_of_event(member);
		if (parse_event(requests, spec, member, brace, err))
			return NULL;
	}
	if (requests->list.count == spec.leader) {
		error__usage(err, "a group needs at least one event.");
		return NULL;
	}
	if (*text__trim(name))
		requests->list.items[spec.leader].event->group_name = xstrdup(name);
	return end;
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
