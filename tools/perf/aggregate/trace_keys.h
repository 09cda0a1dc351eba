/* SPDX-License-Identifier: GPL-2.0-only */
/* The sort keys that come from tracepoints. */
#ifndef FAULTLINE_AGGREGATE_TRACE_KEYS_H
#define FAULTLINE_AGGREGATE_TRACE_KEYS_H

#include "aggregate/sort_keys.h"
#include "event/tracing.h"

/* The sample as its tracepoint prints it. */
union key_value trace_key__read_all(struct key_store *store, const struct sort_key *key,
				    const struct observation *observation);

/* It keeps the strings. With @raw, the value is not the one in the tracepoint's own text. */
struct sort_key trace_key__for_field(const char *event_name, const char *field, bool raw);

/* True for a tracepoint, if @name is NULL or is all or part of the event's name. */
bool trace_key__names_event(const char *name, const struct event *event);

/* The field that @key means in @event, or NULL. */
const struct tracepoint_field *trace_key__field(const struct sort_key *key,
						const struct event *event);

#endif /* FAULTLINE_AGGREGATE_TRACE_KEYS_H */
