/* SPDX-License-Identifier: GPL-2.0-only */
/* The properties by which samples are told apart: what --sort names. */
#ifndef FAULTLINE_AGGREGATE_SORT_KEYS_H
#define FAULTLINE_AGGREGATE_SORT_KEYS_H

#include "aggregate/sites.h"
#include "aggregate/weight.h"
#include "base/out.h"

/* Equal values have equal bits. */
union key_value {
	u64 number;
	const char *text;
	const struct site_function *function;
	const struct data_place *data;
};

/* What the keys of one analysis share. Values live as long as this does. */
struct key_store {
	struct sites *sites; /* the caller's */
	struct table thread_names, process_names; /* ID -> the latest comm */
	struct table data_places;
	const char *last_comm, *last_comm_copy;
	struct arena arena;
	struct out scratch;
};

/* What is counted: a sample, or one of its branches. */
struct occurrence {
	const struct item *item;
	const struct sample_branch *branch; /* or NULL */
	u32 from_frame, to_frame; /* of the branch */
};

enum key_subject {
	KEY_SAMPLE,
	KEY_SITE, /* each frame of a call chain has its own value */
	KEY_BRANCH,
	KEY_BRANCH_FROM,
	KEY_BRANCH_TO,
};

struct sort_key;

/* How values are ordered and shown. */
struct value_type {
	int (*compare)(union key_value a, union key_value b);
	/* Gives the width of what it printed. @weight is that of the row. */
	size_t (*print)(struct out *out, const struct key_store *store, union key_value value,
			struct weight weight);
	bool ragged; /* perf does not pad it at the end of a line */
};

struct sort_key {
	const char *name, *header;
	const struct value_type *type;
	enum key_subject subject;
	u32 width; /* the least */
	union key_value (*of_occurrence)(struct key_store *store, const struct sort_key *key,
					 const struct occurrence *occurrence);
	union key_value (*of_site)(struct sites *sites, struct site *site);

	/* The bit of sample_type without which it has no value, and the flag of `record` for that. */
	u64 needs;
	const char *record_flag;

	/* For a tracepoint's field, whose name is the header: the events in which to look for it. */
	const char *event_name; /* NULL for all */
	bool is_field, raw;
};

void key_store__init(struct key_store *store, struct sites *sites);
void key_store__exit(struct key_store *store);

/* The keys that every recording has. NULL after the last. */
const struct sort_key *sort_key__at(size_t index);

/* For any key but a KEY_SITE. */
union key_value sort_key__value(const struct sort_key *key, struct key_store *store,
				const struct occurrence *occurrence);

static inline bool sort_key__is_of_branches(const struct sort_key *key)
{
	return key->subject != KEY_SAMPLE && key->subject != KEY_SITE;
}

/* The built-in key with exactly this name, which must exist. */
const struct sort_key *sort_key__named(const char *name);

#endif /* FAULTLINE_AGGREGATE_SORT_KEYS_H */
