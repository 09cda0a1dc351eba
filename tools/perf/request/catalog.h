/* SPDX-License-Identifier: GPL-2.0-only */
/* Every event that has a name on this machine. */
#ifndef FAULTLINE_REQUEST_CATALOG_H
#define FAULTLINE_REQUEST_CATALOG_H

#include "base/names.h"
#include "base/text.h"
#include "request/request.h"

enum event_kind {
	EVENT_HARDWARE,
	EVENT_SOFTWARE,
	EVENT_TOOL,
	EVENT_CACHE,
	EVENT_PMU,
	EVENT_TRACEPOINT,
};

struct catalog_entry {
	enum event_kind kind;
	const char *name, *alias; /* the second may be NULL */
	u32 type; /* with the config, only for the generic events */
	u64 config;
};

struct catalog {
	VEC(struct catalog_entry) entries; /* in the order of their kinds */
	struct names names;
};

/* It fails if tracefs cannot be read, but has all the other events even then. */
int catalog__read(struct catalog *catalog, const struct requests *requests, struct error *err);
void catalog__exit(struct catalog *catalog);

/* Offers every name and alias. A tracepoint's name without its system is a sure match. */
void catalog__suggest(const struct catalog *catalog, struct suggestion *suggestion);

#endif /* FAULTLINE_REQUEST_CATALOG_H */
