/* SPDX-License-Identifier: GPL-2.0-only */
/* Which fields `script` prints for which events: perf's defaults, and its -F. */
#ifndef FAULTLINE_SCRIPT_FIELDS_H
#define FAULTLINE_SCRIPT_FIELDS_H

#include "perfdata/recording.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_MISC = 1 << 4,
	FIELD_TOD = 1 << 5,
	FIELD_TIME = 1 << 6,
	FIELD_PERIOD = 1 << 7,
	FIELD_EVENT = 1 << 8,
	FIELD_FLAGS = 1 << 9,
	FIELD_TRACE = 1 << 10,
	FIELD_ADDR = 1 << 11,
	FIELD_DATA_SRC = 1 << 12,
	FIELD_WEIGHT = 1 << 13,
	FIELD_INS_LAT = 1 << 14,
	FIELD_IP = 1 << 15,
	FIELD_SYM = 1 << 16,
	FIELD_SYMOFF = 1 << 17,
	FIELD_DSO = 1 << 18,
	FIELD_SRCLINE = 1 << 19,
	FIELD_IREGS = 1 << 20,
	FIELD_UREGS = 1 << 21,
	FIELD_BRSTACK = 1 << 22,
	FIELD_BRSTACKSYM = 1 << 23,
	FIELD_BRSTACKOFF = 1 << 24,
	FIELD_PHYS_ADDR = 1 << 25,
	FIELD_DATA_PAGE_SIZE = 1 << 26,
	FIELD_CODE_PAGE_SIZE = 1 << 27,
	FIELD_CONTEXT = 1 << 28,
	FIELD_INSNLEN = 1 << 29,
	FIELD_INSN = 1 << 30,
};

/* There is a kind of event for each fixed type of attr, and one for all other PMUs. */
#define EVENT_KINDS (PERF_TYPE_MAX + 1)

static inline u32 event__kind(const struct event *event)
{
	return min_u64(event->attr.type, PERF_TYPE_MAX);
}

/* What -F said about one kind of event. A zeroed choice leaves the defaults. */
struct field_choice {
	bool replaced; /* the defaults do not apply */
	bool by_name; /* it was asked for as "KIND:", so such events must exist */
	u32 added, removed;
};

struct script_fields {
	struct field_choice of[EVENT_KINDS];
};

/* Takes one -F: "[KIND:]FIELD,..." or "[KIND:]+FIELD,-FIELD,...". @fields is a script_fields. */
int script_fields__parse(void *fields, const char *text, struct error *err);

/* Fills in the fields of each kind. Fails if one was asked for but not recorded. */
int script_fields__resolve(const struct script_fields *fields, const struct recording *recording,
			   bool call_graphs, u32 resolved[EVENT_KINDS], struct error *err);

#endif /* FAULTLINE_SCRIPT_FIELDS_H */
