// SPDX-License-Identifier: GPL-2.0-only
#include "request/event_terms.h"

#include "base/text.h"
#include "request/generic_events.h"

struct term {
	const char *name;
	const char *value; /* NULL for a bare word */
};

struct terms {
	char *text;
	VEC(struct term) list;
};

static const char *const refused_terms[] = {
	"aux-output", "aux-sample-size", "branch_type",	 "inherit",
	"metric-id",  "no-inherit",	 "no-overwrite", "nr",
	"overwrite",  "percore",	 "time",
};

static void terms__exit(struct terms *terms)
{
	free(terms->text);
	vec__exit(&terms->list);
}

static char *unquote(char *value)
{
	size_t length = strlen(value);

	if (length < 2 || value[0] != '\'' || value[length - 1] != '\'')
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

static void terms__split(struct terms *terms, const char *text)
{
	bool quoted = false;
	char *rest;

	terms->text = rest = xstrdup(text);
	for (char *at = rest; *at; at++) {
		quoted ^= *at == '\'';
		if (*at == ',' && !quoted)
			*at = '\n';
	}
	for (char *value; (value = text__next(&rest, "\n"));) {
		const char *name = text__trim(strsep(&value, "="));

		vec__push(&terms->list, { name, value ? unquote(text__trim(value)) : NULL });
	}
}

static bool terms__have(const struct terms *terms, const char *name)
{
	vec__for_each(&terms->list, term) {
		if (!strcmp(term->name, name))
			return true;
	}
	return false;
}

bool event_terms__parse_raw(const char *text, u64 *config)
{
	char *number __autofree = NULL;
	struct error ignored;

	if (text[0] != 'r')
		return false;
	number = xasprintf("0x%s", text__after(text, "r0x") ?: text + 1);
	return !text__parse_u64(number, config, &ignored);
}

static int set_rate(struct perf_event_attr *attr, const struct term *term, u64 value,
		    struct error *err)
{
	if (!value || !term->value)
		return error__usage(err, "%s needs a value above 0.", term->name);
	attr->freq = !strcmp(term->name, "freq");
	attr->sample_period = value;
	return 0;
}

/* The NAME of @NAME, sink=NAME or sink:NAME; NULL for any other term. */
static const char *sink_name(const struct term *term)
{
	if (!strcmp(term->name, "sink"))
		return term->value ?: "";
	return text__after(term->name, "@") ?: text__after(term->name, "sink:");
}

static int apply_term(struct event_request *request, const struct pmu *pmu, const struct term *term,
		      struct error *err)
{
	struct perf_event_attr *attr = &request->event->attr;
	const char *text = term->value ?: "";
	u64 value = 1;

	for (size_t i = 0; i < ARRAY_SIZE(refused_terms); i++) {
		if (!strcmp(term->name, refused_terms[i]))
			return error__usage(
				err, "perf has the term '%s', but faultline does not support it.",
				term->name);
	}
	if (!strcmp(term->name, "name")) {
		event__rename(request->event, text);
		request->has_modifiers = false;
		return *text ? 0 : error__usage(err, "name needs a value.");
	}
	if (pmu && sink_name(term))
		return pmu__set_sink(pmu, sink_name(term), attr, err);
	if (!strcmp(term->name, "call-graph"))
		return call_graph__parse(&request->call_graph, text, err);
	if (!strcmp(term->name, "stack-size"))
		return call_graph__parse_stack_size(&request->call_graph, text, err);
	if (!strcmp(term->name, "max-stack"))
		return call_graph__parse_depth(&request->call_graph, text, err);
	if (term->value && text__parse_u64(text, &value, err))
		return error__context(err, "%s", term->name);
	if (!strcmp(term->name, "period") || !strcmp(term->name, "freq"))
		return set_rate(attr, term, value, err);
	if (pmu && !term->value && event_terms__parse_raw(term->name, &value))
		return pmu__set_field(pmu, "config", value, attr, err);
	return pmu__set_field(pmu, term->name, value, attr, err);
}

static bool note_generic_event(struct event_request *request, const char *name)
{
	struct generic_event event;

	if (!generic_event__find(&event, name) || event.type == PERF_TYPE_SOFTWARE)
		return false;
	request->is_generic = true;
	request->generic_type = event.type;
	request->generic_config = event.config;
	request->pmu_type = request->event->attr.type;
	return true;
}

/* Before Linux 6.6, an Arm PMU can be given a generic event only by its own number. */
static char *arm_event_terms(struct event_request *request, const struct pmu *pmu)
{
	static const char *const names[PERF_COUNT_HW_MAX] = {
		[PERF_COUNT_HW_CPU_CYCLES] = "cpu_cycles",
		[PERF_COUNT_HW_INSTRUCTIONS] = "inst_retired",
		[PERF_COUNT_HW_CACHE_REFERENCES] = "l1d_cache",
		[PERF_COUNT_HW_CACHE_MISSES] = "l1d_cache_refill",
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "br_retired",
		[PERF_COUNT_HW_BRANCH_MISSES] = "br_mis_pred",
		[PERF_COUNT_HW_BUS_CYCLES] = "bus_cycles",
		[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "stall_frontend",
		[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "stall_backend",
	};

	if (request->generic_type != PERF_TYPE_HARDWARE || !names[request->generic_config])
		return NULL;
	return pmu__event_terms(pmu, names[request->generic_config], request);
}

/* As in cpu_core/cycles/: the ABI takes the PMU's type in the upper half of the config. */
static void apply_generic_event(struct event_request *request)
{
	struct perf_event_attr *attr = &request->event->attr;

	attr->config = (u64)attr->type << PERF_PMU_TYPE_SHIFT | request->generic_config;
	attr->type = request->generic_type;
}

/* Gives 1 if @term names one of the PMU's events, 0 if it does not, or -1. */
static int apply_named_event(struct event_request *request, const struct pmu *pmu,
			     const struct term *term, const struct terms *given, struct error *err)
{
	bool by_value = term->value && !strcmp(term->name, "event");
	const char *name = by_value ? term->value : term->name;
	struct terms terms __cleanup(terms__exit) = {};
	char *text __autofree = NULL;
	bool is_generic;

	if (term->value && !by_value)
		return 0;
	text = pmu__event_terms(pmu, name, request);
	is_generic = pmu__is_core_kind(pmu) && note_generic_event(request, name);
	if (!text && is_generic)
		text = arm_event_terms(request, pmu);
	if (!text && is_generic)
		apply_generic_event(request);
	if (!text)
		return is_generic;
	terms__split(&terms, text);
	vec__for_each(&terms.list, each) {
		bool is_open = each->value && !strcmp(each->value, "?");

		if (is_open && !terms__have(given, each->name))
			return error__usage(err, "%s needs a value for '%s': %s/%s,%s=N/.", name,
					    each->name, pmu->name, name, each->name);
		if (!is_open && apply_term(request, pmu, each, err))
			return -1;
	}
	return 1;
}

int event_terms__apply(struct event_request *request, const struct pmu *pmu, const char *text,
		       struct error *err)
{
	struct terms terms __cleanup(terms__exit) = {}, plain __cleanup(terms__exit) = {};

	/* Named events go first, so that the user's own terms override theirs. */
	terms__split(&terms, text);
	vec__for_each(&terms.list, term) {
		int named = pmu ? apply_named_event(request, pmu, term, &terms, err) : 0;

		if (named < 0)
			return -1;
		if (!named)
			vec__push(&plain.list, *term);
	}
	vec__for_each(&plain.list, term) {
		if (apply_term(request, pmu, term, err))
			return -1;
	}
	return 0;
}

static void apply_modes(struct perf_event_attr *attr, const char *letters)
{
	if (strpbrk(letters, "ukh")) {
		attr->exclude_user = !strchr(letters, 'u');
		attr->exclude_kernel = !strchr(letters, 'k');
		attr->exclude_hv = !strchr(letters, 'h');
	}
	if (strpbrk(letters, "GH")) {
		attr->exclude_guest = !strchr(letters, 'G');
		attr->exclude_host = !strchr(letters, 'H');
	} else {
		attr->exclude_guest = !*letters || strpbrk(letters, "upP");
	}
	attr->exclude_idle = !!strchr(letters, 'I');
}

int event_terms__apply_modifiers(struct event_request *request, const char *letters,
				 struct error *err)
{
	struct perf_event_attr *attr = &request->event->attr;
	bool leads = request->event->leader == request->event->index;
	size_t known = strspn(letters, EVENT_MODIFIERS), precision = 0;

	if (letters[known])
		return error__usage(
			err, "'%s' is not a modifier. They are the letters " EVENT_MODIFIERS ".",
			letters + known);
	for (const char *letter = letters; *letter; letter++)
		precision += *letter == 'p';
	if (precision > MOST_PRECISE)
		return error__usage(err, "ppp is as precise as an event gets.");
	apply_modes(attr, letters);
	request->most_precise = strchr(letters, 'P');
	request->chose_guest = strpbrk(letters, "GH");
	request->weak_group = strchr(letters, 'W');
	attr->precise_ip = request->most_precise ? MOST_PRECISE : precision;
	attr->pinned = leads && strchr(letters, 'D');
	attr->exclusive = leads && strchr(letters, 'e');
	if (strchr(letters, 'S'))
		attr->sample_type |= PERF_SAMPLE_READ;
	return 0;
}
