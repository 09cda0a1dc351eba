// SPDX-License-Identifier: GPL-2.0-only
#include "faults/keys.h"

#include "faults/source/cause.h"
#include "base/text.h"
#include "faults/names.h"
#include "export/named_stacks.h"

enum fault_key {
	KEY_COMM,
	KEY_DSO,
	KEY_SYMBOL,
	KEY_MAPPING,
	KEY_CAUSE
};

struct fault_keys {
	enum fault_key *items;
	size_t count, capacity;
};

static int parse_keys(struct fault_keys *keys, const char *sort, struct error *err)
{
	static const char *const names[] = {
		[KEY_COMM] = "comm",	   [KEY_DSO] = "dso",	  [KEY_SYMBOL] = "symbol",
		[KEY_MAPPING] = "mapping", [KEY_CAUSE] = "cause",
	};
	char *copy __autofree = xstrdup(sort), *rest = copy, *word;

	while ((word = text__next(&rest, LIST_SEPARATORS " "))) {
		int key = text__choose(strcmp(word, "sym") ? word : "symbol", names,
				       ARRAY_SIZE(names), err);

		if (key < 0)
			return error__context(err, "--sort, for faults");
		vec__push(keys, key);
	}
	return keys->count ? 0 : error__usage(err, "--sort: the list is empty.");
}

static void print_name(struct out *out, struct named_stacks *stacks, const struct stack_key *fault,
		       enum fault_key key)
{
	switch (key) {
	case KEY_COMM:
		out__text(out, fault->comm);
		break;
	case KEY_DSO:
		out__text(out, sites__binary_name(stacks->sites,
						  sites__whole(stacks->sites, fault->frame)));
		break;
	case KEY_SYMBOL:
		fault_names__function(out, function__of(stacks->sums->resolver, fault->frame));
		break;
	case KEY_MAPPING:
		out__string(out, named_stacks__region(stacks, fault->region));
		break;
	case KEY_CAUSE:
		out__string(out, fault_cause__name(fault->cause));
		break;
	}
	out__char(out, NAME_END);
}

static void add_rows(struct comparison *comparison, size_t recording, const struct stack_sums *sums,
		     const struct fault_keys *keys)
{
	static const char *const headers[] = {
		[KEY_COMM] = "Command",	   [KEY_DSO] = "Shared Object", [KEY_SYMBOL] = "Symbol",
		[KEY_MAPPING] = "Mapping", [KEY_CAUSE] = "Cause",
	};
	struct named_stacks stacks __cleanup(named_stacks__exit);
	struct out names __cleanup(out__exit) = OUT_MEMORY;

	named_stacks__init(&stacks, sums, false);
	comparison->of_faults = true;
	comparison->totals[recording] = sums->total;
	for (size_t i = comparison->headers.count; i < keys->count; i++)
		vec__push(&comparison->headers, headers[keys->items[i]]);
	vec__for_each(&sums->list, sum) {
		vec__for_each(keys, key)
			print_name(&names, &stacks, &sum->key, *key);
		comparison__add(comparison, recording, &names, sum->weight);
	}
}

int fault_keys__add_rows(struct comparison *comparison, size_t recording,
			 const struct stack_sums *sums, const char *sort, struct error *err)
{
	struct fault_keys keys = {};
	int failed = parse_keys(&keys, sort, err);

	if (!failed)
		add_rows(comparison, recording, sums, &keys);
	vec__exit(&keys);
	return failed;
}
