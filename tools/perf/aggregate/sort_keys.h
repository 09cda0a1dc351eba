/* SPDX-License-Identifier: GPL-2.0-only */
/* A sort key is a property by which observations are told apart. They are what --sort names. */
#ifndef FAULTLINE_AGGREGATE_SORT_KEYS_H
#define FAULTLINE_AGGREGATE_SORT_KEYS_H

#include "aggregate/sites.h"
#include "aggregate/stream.h"
#include "aggregate/weight.h"
#include "base/out.h"

/* Equal values have equal bits. */
union key_value {
	u64 number;
	const char *text;
	const struct site_function *function;
	const struct data_place *data;
	const void *unsettled; /* what it points to is up to the key */
};

/* The keys of one aggregator share this. Their values live as long as it does. */
struct key_store {
	struct sites *sites;
	const struct recording *recording;
	bool bare_symbols; /* print functions without their mode */
	struct table thread_names, process_names; /* ID -> the latest comm */
	struct table data_places;
	const char *last_comm, *last_comm_copy;
	struct arena arena;
	struct out scratch;
};

enum key_subject {
	KEY_OBSERVATION,
	KEY_RECORD, /* the value is in the record, which not every observation has */
	KEY_SITE, /* each frame of a call chain has its own value */
	KEY_BRANCH,
	KEY_BRANCH_FROM,
	KEY_BRANCH_TO,
};

struct sort_key;

/* A type says how values are ordered and shown. */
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
	union key_value (*of_observation)(struct key_store *store, const struct sort_key *key,
					  const struct observation *observation);
	union key_value (*of_site)(struct sites *sites, struct site *site);
	/* If not NULL, this turns what of_observation() gave into a value, once more is known. */
	union key_value (*settle)(struct key_store *store, union key_value value);

	/* The bit of sample_type without which it has no value, and the flag of `record` for that. */
	u64 needs;
	const char *record_flag;

	/* For a tracepoint's field, whose name is the header: the events in which to look for it. */
	const char *event_name; /* NULL for all */
	bool is_field, raw;

	bool splits; /* parts of one observation can have different values */
};

/* Equal places have one address. */
struct data_place {
	u64 address; /* with a symbol, the link address, which all processes share */
	const char *symbol; /* or NULL */
	u64 offset; /* in the symbol */
	u64 cpumode;
};

extern const struct value_type name_values, line_values, function_values, data_values;
extern const struct value_type branch_binary_values;
extern const struct value_type thread_values, process_values, cpu_values;
extern const struct value_type address_values, size_values, cycles_values;
extern const struct value_type local_weight_values, summed_weight_values;

/* The store takes over @sites. */
void key_store__init(struct key_store *store, struct sites *sites,
		     const struct recording *recording, bool bare_symbols);
void key_store__exit(struct key_store *store);

/* Lists the keys that belong to no one measure. It returns NULL after the last. */
const struct sort_key *sort_key__at(size_t index);

/* The key may be any but a KEY_SITE. */
union key_value sort_key__value(const struct sort_key *key, struct key_store *store,
				const struct observation *observation);

static inline bool sort_key__is_of_branches(const struct sort_key *key)
{
	return key->subject >= KEY_BRANCH;
}

/* Returns the built-in key with exactly this name, which must exist. */
const struct sort_key *sort_key__named(const char *name);

#endif /* FAULTLINE_AGGREGATE_SORT_KEYS_H */
