// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/trace_keys.h"

#include "base/text.h"

static char *print_sample(struct key_store *store, const struct item *item)
{
	store->scratch.size = 0;
	tracepoint__print(item->record.event->tracepoint, &item->sample, &store->scratch);
	return out__terminate(&store->scratch);
}

union key_value trace_key__read_all(struct key_store *store,
				    const struct sort_key *key __maybe_unused,
				    const struct observation *observation)
{
	const struct item *item = observation->item;
	const char *text = item->record.event->tracepoint ? print_sample(store, item) : "N/A";

	return (union key_value){ .text = sites__intern(store->sites, text) };
}

/* The tracepoint's text has flags and causes by name, in words of the form NAME=VALUE. */
static const char *find_in_text(char *text, const char *name)
{
	for (char *word; (word = text__next(&text, " "));) {
		const char *rest = text__after(word, name);

		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

static const char *field_text(struct key_store *store, const struct sort_key *key,
			      const struct item *item)
{
	const struct tracepoint_field *field = trace_key__field(key, item->record.event);
	const char *text = NULL;
	u64 number;

	if (!field)
		return "";
	/* A string may hold spaces, and is the same in both forms. */
	if (!key->raw && tracepoint_field__number(field, &item->sample, &number))
		text = find_in_text(print_sample(store, item), key->header);
	if (text)
		return text;
	store->scratch.size = 0;
	tracepoint_field__print(field, &item->sample, &store->scratch);
	return out__terminate(&store->scratch);
}

static union key_value read_field(struct key_store *store, const struct sort_key *key,
				  const struct observation *observation)
{
	const char *text = field_text(store, key, observation->item);

	return (union key_value){ .text = sites__intern(store->sites, text) };
}

struct sort_key trace_key__for_field(const char *event_name, const char *field, bool raw)
{
	return (struct sort_key){
		.name = field,
		.header = field,
		.type = &name_values,
		.subject = KEY_RECORD,
		.of_observation = read_field,
		.event_name = event_name,
		.is_field = true,
		.raw = raw,
	};
}

bool trace_key__names_event(const char *name, const struct event *event)
{
	return event->tracepoint && (!name || strstr(event->name, name));
}

const struct tracepoint_field *trace_key__field(const struct sort_key *key,
						const struct event *event)
{
	if (!trace_key__names_event(key->event_name, event))
		return NULL;
	return tracepoint__field(event->tracepoint, key->header);
}
