// SPDX-License-Identifier: GPL-2.0-only
#include "request/catalog.h"

#include "request/generic_events.h"
#include "request/pmu.h"

static void add_generic(void *context, const struct generic_event *event)
{
	struct catalog *catalog = context;
	enum event_kind kind = event->tool ? EVENT_TOOL : EVENT_SOFTWARE;

	if (event->type != PERF_TYPE_SOFTWARE)
		kind = event->type == PERF_TYPE_HARDWARE ? EVENT_HARDWARE : EVENT_CACHE;
	vec__push(&catalog->entries, { kind, names__intern(&catalog->names, event->name),
				       event->alias, event->type, event->config });
}

static void add_pmu(struct catalog *catalog, const struct pmu *pmu)
{
	struct string_list events __cleanup(string_list__exit) = {};
	struct string_list sinks __cleanup(string_list__exit) = {};

	pmu__list_events(pmu, &events);
	vec__for_each(&events, event)
		vec__push(&catalog->entries,
			  { .kind = EVENT_PMU,
			    .name = names__format(&catalog->names, "%s/%s/", pmu->name, *event) });
	pmu__list_sinks(pmu, &sinks);
	vec__for_each(&sinks, sink)
		vec__push(&catalog->entries,
			  { .kind = EVENT_PMU,
			    .name = names__format(&catalog->names, "%s/@%s/", pmu->name, *sink) });
}

int catalog__read(struct catalog *catalog, const struct requests *requests, struct error *err)
{
	struct string_list tracepoints __cleanup(string_list__exit) = {};
	struct string_list pmus __cleanup(string_list__exit) = {};
	int result = requests__list_tracepoints(requests, "*", "*", &tracepoints, err);

	generic_events__for_each(add_generic, catalog);
	pmu__list(requests->root, "*", &pmus);
	vec__for_each(&pmus, name)
		add_pmu(catalog, &(struct pmu){ requests->root, *name });
	vec__for_each(&tracepoints, name)
		vec__push(&catalog->entries, { .kind = EVENT_TRACEPOINT,
					       .name = names__intern(&catalog->names, *name) });
	return result;
}

void catalog__exit(struct catalog *catalog)
{
	vec__exit(&catalog->entries);
	names__exit(&catalog->names);
}

void catalog__suggest(const struct catalog *catalog, struct suggestion *suggestion)
{
	vec__for_each(&catalog->entries, entry) {
		suggestion__consider(suggestion, entry->name);
		if (entry->alias)
			suggestion__consider(suggestion, entry->alias);
		if (entry->kind == EVENT_TRACEPOINT &&
		    !strcmp(strchr(entry->name, ':') + 1, suggestion->typed))
			*suggestion = (struct suggestion){ suggestion->typed, entry->name, 0 };
	}
}
