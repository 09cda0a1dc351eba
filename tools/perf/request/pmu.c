// SPDX-License-Identifier: GPL-2.0-only
#include "request/pmu.h"

#include <strings.h>

#include "base/file.h"
#include "base/out.h"
#include "base/text.h"

#define DEVICES "/bus/event_source/devices"
#define FILE_LIMIT (1 << 16)
#define SINK_MASK 0xffffffffULL

/* As in perf, the environment may name another place for sysfs. */
static const char *sysfs(void)
{
	const char *path = getenv("SYSFS_PATH");

	return path && *path ? path : "/sys";
}

/* The file PREFIX NAME SUFFIX of the PMU's folder, trimmed and to be freed; or NULL. */
static char *read_entry(const struct pmu *pmu, const char *prefix, const char *name,
			const char *suffix)
{
	char *path __autofree = xasprintf("%s%s" DEVICES "/%s/%s%s%s", pmu->root, sysfs(),
					  pmu->name, prefix, name, suffix);
	char *text __autofree = file__read(path, FILE_LIMIT, NULL);

	return text ? xstrdup(text__trim(text)) : NULL;
}

static void list_folder(const struct pmu *pmu, const char *folder, struct string_list *names)
{
	char *path __autofree =
		xasprintf("%s%s" DEVICES "/%s/%s", pmu->root, sysfs(), pmu->name, folder);

	string_list__read_folder(names, path, "*");
}

void pmu__list(const char *root, const char *glob, struct string_list *names)
{
	char *path __autofree = xasprintf("%s%s" DEVICES, root, sysfs());

	string_list__read_folder(names, path, glob);
}

bool pmu__is_core_kind(const struct pmu *pmu)
{
	char *cpus __autofree = read_entry(pmu, "", "cpus", "");

	return cpus && *cpus;
}

int pmu__prepare(const struct pmu *pmu, struct event_request *request, struct error *err)
{
	char *type __autofree = read_entry(pmu, "", "type", "");
	char *cpus __autofree =
		read_entry(pmu, "", "cpumask", "") ?: read_entry(pmu, "", "cpus", "");
	u64 number;

	if (!type || text__parse_u64(type, &number, err) ||
	    (cpus && *cpus && id_list__parse(&request->cpus, cpus, true, err)))
		return error__set(err, "cannot read the type and CPUs of %s in %s" DEVICES ".",
				  pmu->name, sysfs());
	request->event->attr.type = number;
	return 0;
}

static int explain_unknown_field(const struct pmu *pmu, const char *field, struct error *err)
{
	struct string_list names __cleanup(string_list__exit) = {};
	struct out fields __cleanup(out__exit) = OUT_MEMORY;
	struct suggestion suggestion = { .typed = field };

	list_folder(pmu, "format", &names);
	vec__for_each(&names, name)
		out__format(&fields, "%s, ", *name);
	pmu__list_events(pmu, &names);
	vec__for_each(&names, name)
		suggestion__consider(&suggestion, *name);
	if (suggestion.best)
		return error__usage(err, "%s has no term or event '%s'. Did you mean '%s'?",
				    pmu->name, field, suggestion.best);
	return error__usage(
		err,
		"%s has no term or event '%s'.\n"
		"Its terms: %sconfig, config1, config2. `faultline list pmu` shows its events.",
		pmu->name, field, out__terminate(&fields));
}

static u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return strcmp(name, "config2") ? NULL : &attr->config2;
}

/* A format is "config:0-7,32-35": the value's bits go to those places, the lowest first. */
int pmu__set_field(const struct pmu *pmu, const char *field, u64 value,
		   struct perf_event_attr *attr, struct error *err)
{
	struct id_list bits __cleanup(id_list__exit) = {};
	char *format __autofree = NULL;
	u64 *word = config_word(attr, field);
	char *places;

	if (word) {
		*word = value;
		return 0;
	}
	if (!pmu)
		return error__usage(
			err,
			"there is no term '%s'.\n"
			"The terms: name, period, freq, call-graph, stack-size, max-stack, config, config1, config2.",
			field);
	places = format = read_entry(pmu, "format/", field, "");
	if (!format)
		return explain_unknown_field(pmu, field, err);
	word = config_word(attr, strsep(&places, ":"));
	if (!word || !places || id_list__parse(&bits, places, true, err) || *vec__last(&bits) > 63)
		return error__set(
			err,
			"the term '%s' lies outside config, config1 and config2, which is all that faultline can set.",
			field);
	if (bits.count < 64 && value >> bits.count)
		return error__usage(err, "%#llx is too large for '%s', whose most is %#llx.", value,
				    field, (1ULL << bits.count) - 1);
	vec__for_each(&bits, bit) {
		*word = (*word & ~(1ULL << *bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	return 0;
}

static bool read_number(const struct pmu *pmu, const char *prefix, const char *name, u64 *number)
{
	char *text __autofree = read_entry(pmu, prefix, name, "");
	struct error ignored;

	return text && !text__parse_u64(text, number, &ignored);
}

bool pmu__read_number(const struct pmu *pmu, const char *path, int base, u64 *number)
{
	char *text __autofree = read_entry(pmu, "", path, ""), *end;
	u64 value = text ? strtoull(text, &end, base) : 0;

	if (!text || end == text)
		return false;
	*number = value;
	return true;
}

bool pmu__read_module_number(const struct pmu *pmu, const char *path, s64 *number)
{
	char *whole __autofree = xasprintf("%s%s/module/%s", pmu->root, sysfs(), path);

	return !file__read_number(whole, number);
}

u64 pmu__field_bits(const struct pmu *pmu, const char *field)
{
	struct perf_event_attr attr = {};
	struct error ignored;

	/* The value grows until it no longer fits. */
	for (u64 ones = 1; ones != U64_MAX && !pmu__set_field(pmu, field, ones, &attr, &ignored);)
		ones = 2 * ones + 1;
	return attr.config;
}

char *pmu__name_of(const char *root, u32 type)
{
	struct string_list names __cleanup(string_list__exit) = {};
	u64 number;

	if (type >= PERF_TYPE_MAX)
		pmu__list(root, "*", &names);
	vec__for_each(&names, name) {
		if (read_number(&(struct pmu){ root, *name }, "", "type", &number) &&
		    number == type)
			return xstrdup(*name);
	}
	return NULL;
}

u64 pmu__filter_count(const struct pmu *pmu)
{
	u64 count;

	return read_number(pmu, "", "nr_addr_filters", &count) ? count : 0;
}

void pmu__list_sinks(const struct pmu *pmu, struct string_list *names)
{
	list_folder(pmu, "sinks", names);
}

int pmu__set_sink(const struct pmu *pmu, const char *name, struct perf_event_attr *attr,
		  struct error *err)
{
	struct string_list sinks __cleanup(string_list__exit) = {};
	struct out known __cleanup(out__exit) = OUT_MEMORY;
	u64 id;

	if (read_number(pmu, "sinks/", name, &id)) {
		attr->config2 = (attr->config2 & ~SINK_MASK) | (id & SINK_MASK);
		return 0;
	}
	pmu__list_sinks(pmu, &sinks);
	if (!sinks.count)
		return error__usage(err, "%s has no sinks to choose from.", pmu->name);
	vec__for_each(&sinks, sink)
		out__format(&known, "%s%s", known.size ? ", " : "", *sink);
	return error__usage(err, "%s has no sink '%s'.\nIts sinks: %s.", pmu->name, name,
			    out__terminate(&known));
}

bool pmu__uses_sink(const struct pmu *pmu, const char *name, const struct perf_event_attr *attr)
{
	u64 id;

	return read_number(pmu, "sinks/", name, &id) && !((attr->config2 ^ id) & SINK_MASK);
}

void pmu__list_events(const struct pmu *pmu, struct string_list *names)
{
	struct string_list files __cleanup(string_list__exit) = {};

	list_folder(pmu, "events", &files);
	vec__for_each(&files, file) {
		if (!text__ends_with(*file, ".unit") && !text__ends_with(*file, ".scale") &&
		    !text__ends_with(*file, ".per-pkg") && !text__ends_with(*file, ".snapshot"))
			vec__push(names, xstrdup(*file));
	}
}

static void read_unit(const struct pmu *pmu, const char *event, struct event_request *request)
{
	char *scale __autofree = read_entry(pmu, "events/", event, ".scale");

	free(request->unit);
	request->unit = read_entry(pmu, "events/", event, ".unit");
	request->scale = scale ? strtod(scale, NULL) : 0;
}

char *pmu__event_terms(const struct pmu *pmu, const char *name, struct event_request *request)
{
	struct string_list events __cleanup(string_list__exit) = {};

	pmu__list_events(pmu, &events);
	vec__for_each(&events, event) {
		if (strcasecmp(*event, name) != 0)
			continue;
		if (request)
			read_unit(pmu, *event, request);
		return read_entry(pmu, "events/", *event, "");
	}
	return NULL;
}
