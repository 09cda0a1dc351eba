// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/layout.h"

#include "aggregate/trace_keys.h"
#include "base/text.h"

struct parser {
	struct layout *layout;
	const struct measure *measure, *other_measure;
	const struct events *events;
	bool children;
	struct columns *columns; /* the list that is being read */
};

static const char *const metric_names[] = {
	[METRIC_OVERHEAD] = "overhead",	  [METRIC_CHILDREN] = "overhead_children",
	[METRIC_KERNEL] = "overhead_sys", [METRIC_USER] = "overhead_us",
	[METRIC_SAMPLES] = "sample",	  [METRIC_PERIOD] = "period",
};

static bool columns__have(const struct columns *columns, struct column column)
{
	vec__for_each(columns, known) {
		if (known->metric == column.metric && known->key == column.key)
			return true;
	}
	return false;
}

static void columns__add(struct columns *columns, struct column column)
{
	if (!columns__have(columns, column))
		vec__push(columns, column);
}

static void columns__add_all(struct columns *columns, const struct columns *more)
{
	vec__for_each(more, column)
		columns__add(columns, *column);
}

static void add_metric(struct parser *parser, enum metric metric)
{
	if (metric != METRIC_CHILDREN || parser->children)
		columns__add(parser->columns, (struct column){ .metric = metric });
}

/* The strings of equal keys have equal addresses. */
static void add_key(struct parser *parser, const struct sort_key *key)
{
	struct layout *layout = parser->layout;
	u32 index = 0;

	vec__for_each(&layout->keys, known) {
		if (known->name == key->name && known->event_name == key->event_name &&
		    known->raw == key->raw)
			break;
		index++;
	}
	if (index == layout->keys.count)
		vec__push(&layout->keys, *key);
	columns__add(parser->columns, (struct column){ .key = index });
}

static bool name_matches(const char *name, const char *word, bool whole)
{
	return whole ? !strcasecmp(name, word) : !strncasecmp(name, word, strlen(word));
}

/* Lists the keys that may be named, those of the measure last. It returns NULL after them. */
static const struct sort_key *key_at(const struct measure *measure, size_t index)
{
	size_t common = 0;

	while (sort_key__at(common))
		common++;
	if (index < common)
		return sort_key__at(index);
	return index - common < measure->key_count ? &measure->keys[index - common] : NULL;
}

static bool has_values(const struct measure *measure, const struct sort_key *key)
{
	return measure->has_records || key->subject == KEY_OBSERVATION || key->subject == KEY_SITE;
}

static bool add_builtin(struct parser *parser, const char *word, bool whole)
{
	const struct sort_key *key;

	for (size_t i = 0; (key = key_at(parser->measure, i)); i++) {
		if (name_matches(key->name, word, whole) && has_values(parser->measure, key)) {
			add_key(parser, key);
			return true;
		}
	}
	for (size_t metric = METRIC_OVERHEAD; metric < ARRAY_SIZE(metric_names); metric++) {
		if (name_matches(metric_names[metric], word, whole)) {
			add_metric(parser, metric);
			return true;
		}
	}
	return false;
}

/* @wanted is a field's name, or "*". */
static bool add_event_fields(struct parser *parser, const struct event *event,
			     const char *event_name, const char *wanted, bool raw)
{
	const struct tracepoint_field *field;
	bool found = false;

	for (size_t i = 0; (field = tracepoint__field_at(event->tracepoint, i)); i++) {
		const char *name = tracepoint_field__name(field);
		struct sort_key key;

		if (strcmp(wanted, "*") != 0 && strcmp(wanted, name) != 0)
			continue;
		key = trace_key__for_field(event_name, names__intern(&parser->layout->names, name),
					   raw);
		add_key(parser, &key);
		found = true;
	}
	return found;
}

/* [EVENT.]FIELD[/raw], where trace_fields stands for every field. */
static bool add_fields(struct parser *parser, const char *word)
{
	char *copy __autofree = xstrdup(word);
	const char *event_name = NULL, *wanted = copy, *dot = strchr(copy, '.');
	bool raw = text__ends_with(copy, "/raw"), found = false;

	if (raw)
		*strrchr(copy, '/') = '\0';
	if (dot) {
		event_name = names__intern_bytes(&parser->layout->names, copy, dot - copy);
		wanted = dot + 1;
	}
	if (!strcmp(wanted, "trace_fields"))
		wanted = "*";
	vec__for_each(&parser->events->list, event) {
		if (trace_key__names_event(event_name, *event))
			found |= add_event_fields(parser, *event, event_name, wanted, raw);
	}
	return found;
}

static int reject_word(const struct parser *parser, const char *word, struct error *err)
{
	struct out names __cleanup(out__exit) = OUT_MEMORY;
	const struct measure *other = parser->other_measure;
	struct suggestion suggestion = { .typed = word };
	bool is_of_records = false;
	const struct sort_key *key;

	for (size_t i = 0; other && i < other->key_count; i++) {
		if (name_matches(other->keys[i].name, word, true))
			return error__usage(err, "only %s have the key %s. Add --%s.",
					    other->counted, word, other->counted);
	}
	for (size_t i = 0; (key = key_at(parser->measure, i)); i++) {
		if (!has_values(parser->measure, key)) {
			is_of_records |= name_matches(key->name, word, true);
			continue;
		}
		suggestion__consider(&suggestion, key->name);
		out__format(&names, "%s, ", key->name);
	}
	for (size_t metric = METRIC_OVERHEAD; metric < ARRAY_SIZE(metric_names); metric++) {
		suggestion__consider(&suggestion, metric_names[metric]);
		out__format(&names, "%s, ", metric_names[metric]);
	}
	if (is_of_records)
		error__usage(err, "%s have no value for the key %s.", parser->measure->counted,
			     word);
	else if (suggestion.best)
		error__usage(err, "unknown key '%s'. Did you mean '%s'?", word, suggestion.best);
	else
		error__usage(err, "unknown key '%s'.", word);
	if (!parser->measure->has_records)
		return error__remedy(err, "Their keys are %.*s.", (int)names.size - 2, names.bytes);
	return error__remedy(err, "The keys are %sand the fields of the recording's tracepoints.",
			     out__terminate(&names));
}

static int add_list(struct parser *parser, const char *option, const char *list, struct error *err)
{
	char *copy __autofree = xstrdup(list), *rest = copy, *word;

	while ((word = text__next(&rest, LIST_SEPARATORS " {}"))) {
		if (!add_builtin(parser, word, true) && !add_fields(parser, word) &&
		    !add_builtin(parser, word, false)) {
			reject_word(parser, word, err);
			return error__context(err, "%s", option);
		}
	}
	if (parser->layout->keys.count > MOST_KEYS)
		return error__usage(err, "%s: there are more than %d keys.", option, MOST_KEYS);
	return parser->columns->count ? 0 : error__usage(err, "%s: the list is empty.", option);
}

static bool replaces_default(const char *list)
{
	return list && *text__skip_blanks(list) != '+';
}

static const char *without_plus(const char *list)
{
	return replaces_default(list) ? list : strchr(list, '+') + 1;
}

static int parse_shown(struct parser *parser, const struct layout_options *options,
		       struct error *err)
{
	parser->columns = &parser->layout->shown;
	if (replaces_default(options->fields))
		return add_list(parser, "--fields", options->fields, err);
	add_metric(parser, METRIC_CHILDREN);
	add_metric(parser, METRIC_OVERHEAD);
	if (options->show_modes) {
		add_metric(parser, METRIC_KERNEL);
		add_metric(parser, METRIC_USER);
	}
	if (options->show_samples)
		add_metric(parser, METRIC_SAMPLES);
	if (options->show_period)
		add_metric(parser, METRIC_PERIOD);
	return options->fields ? add_list(parser, "--fields", without_plus(options->fields), err) :
				 0;
}

static int parse_sort(struct parser *parser, const struct layout_options *options,
		      struct error *err)
{
	const char *sort = options->sort;

	if (!sort && replaces_default(options->fields))
		return 0;
	if (!replaces_default(sort) && add_list(parser, "--sort", options->default_sort, err))
		return -1;
	return sort ? add_list(parser, "--sort", without_plus(sort), err) : 0;
}

/* Rows go by overhead first, unless the user has given it another place or chosen the columns. */
static void set_order(struct parser *parser, const struct layout_options *options,
		      const struct columns *sorted)
{
	static const enum metric leading[] = { METRIC_CHILDREN, METRIC_OVERHEAD };
	struct layout *layout = parser->layout;

	parser->columns = &layout->order;
	for (size_t i = 0; i < ARRAY_SIZE(leading) && !replaces_default(options->fields); i++) {
		if (!columns__have(sorted, (struct column){ .metric = leading[i] }))
			add_metric(parser, leading[i]);
	}
	columns__add_all(&layout->order, sorted);
	columns__add_all(&layout->order, &layout->shown);
	columns__add_all(&layout->shown, sorted);
}

int layout__init(struct layout *layout, const struct layout_options *options,
		 const struct measure *measure, const struct events *events, struct error *err)
{
	struct parser parser = { layout, measure,	    options->other_measure,
				 events, options->children, NULL };
	struct columns sorted = {};
	int failed;

	*layout = (struct layout){};
	if (parse_shown(&parser, options, err))
		return -1;
	parser.columns = &sorted;
	failed = parse_sort(&parser, options, err);
	for (size_t i = 0; options->own_keys && i < measure->label_count; i++)
		add_key(&parser, &measure->keys[i]);
	set_order(&parser, options, &sorted);
	vec__exit(&sorted);
	layout->has_thread_key = options->threads && layout->keys.count < MOST_KEYS;
	if (layout->has_thread_key)
		vec__push(&layout->keys, *sort_key__named("tid"));
	return failed;
}

void layout__exit(struct layout *layout)
{
	vec__exit(&layout->keys);
	vec__exit(&layout->shown);
	vec__exit(&layout->order);
	names__exit(&layout->names);
}
