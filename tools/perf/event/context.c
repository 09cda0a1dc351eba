// SPDX-License-Identifier: GPL-2.0-only
#include "event/context.h"

#include <strings.h>

#include "base/text.h"

#define CONTEXT(name, marker, mode) \
	[CONTEXT_##name] = { #name, "[" #name "]", marker, PERF_RECORD_MISC_##mode }

static const struct {
	const char *name, *label;
	u64 marker;
	u32 cpumode;
} contexts[CONTEXT_COUNT] = {
	CONTEXT(UNKNOWN, 0, CPUMODE_UNKNOWN),
	CONTEXT(HYPERVISOR, PERF_CONTEXT_HV, HYPERVISOR),
	CONTEXT(USER, PERF_CONTEXT_USER, USER),
	CONTEXT(KERNEL, PERF_CONTEXT_KERNEL, KERNEL),
	CONTEXT(SOFTIRQ, CONTEXT_MARKERS + 3, KERNEL),
	CONTEXT(HARDIRQ, CONTEXT_MARKERS + 2, KERNEL),
	CONTEXT(NMI, CONTEXT_MARKERS + 1, KERNEL),
	CONTEXT(GUEST_USER, PERF_CONTEXT_GUEST_USER, GUEST_USER),
	CONTEXT(GUEST_KERNEL, PERF_CONTEXT_GUEST_KERNEL, GUEST_KERNEL),
	CONTEXT(GUEST_SOFTIRQ, CONTEXT_MARKERS + 6, GUEST_KERNEL),
	CONTEXT(GUEST_HARDIRQ, CONTEXT_MARKERS + 5, GUEST_KERNEL),
	CONTEXT(GUEST_NMI, CONTEXT_MARKERS + 4, GUEST_KERNEL),
};

enum context context__of_marker(u64 marker)
{
	for (enum context context = 0; context < CONTEXT_COUNT; context++) {
		if (contexts[context].marker == marker)
			return context;
	}
	return marker == PERF_CONTEXT_GUEST ? CONTEXT_GUEST_KERNEL : CONTEXT_UNKNOWN;
}

enum context context__of_cpumode(u32 cpumode)
{
	for (enum context context = 0; context < CONTEXT_COUNT; context++) {
		if (contexts[context].cpumode == cpumode)
			return context;
	}
	return CONTEXT_UNKNOWN;
}

u32 context__cpumode(enum context context)
{
	return contexts[context].cpumode;
}

bool context__is_interrupt(enum context context)
{
	return contexts[context].marker - CONTEXT_MARKERS < CONTEXT_MARKER_COUNT;
}

const char *context__name(enum context context)
{
	return contexts[context].name;
}

const char *context__label(enum context context)
{
	return contexts[context].label;
}

static enum context find_name(char *name)
{
	enum context context = 0;

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	while (context < CONTEXT_COUNT && strcasecmp(name, contexts[context].name) != 0)
		context++;
	return context;
}

int context__parse_list(const char *text, u32 *set, struct error *err)
{
	char *copy __autofree = xstrdup(text), *rest = copy, *name;

	*set = 0;
	while ((name = text__next(&rest, LIST_SEPARATORS))) {
		enum context context = find_name(name);

		if (context == CONTEXT_COUNT)
			return error__usage(
				err,
				"'%s' is not a context. Give user, kernel, softirq, hardirq or nmi, or one of them after guest_.",
				name);
		*set |= 1U << context;
	}
	return *set ? 0 : error__usage(err, "the list is empty.");
}
