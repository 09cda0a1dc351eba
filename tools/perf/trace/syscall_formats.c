// SPDX-License-Identifier: GPL-2.0-only
#include "trace/syscall_formats.h"

#include "host/tracefs.h"

void syscall_formats__init(struct syscall_formats *formats)
{
	struct error ignored;

	formats->events = tracefs__find_events("", &ignored);
	formats->tracing = tracing__new();
	table__init(&formats->by_name, sizeof(u64), sizeof(const struct tracepoint *));
}

void syscall_formats__exit(struct syscall_formats *formats)
{
	if (formats->tracing)
		tracing__delete(formats->tracing);
	table__exit(&formats->by_name);
	free(formats->events);
}

static const struct tracepoint *load(struct syscall_formats *formats, const char *prefix,
				     const char *name, const char *suffix)
{
	char *event __autofree = xasprintf("sys_enter_%s%s%s", prefix, name, suffix);
	char *text __autofree = tracefs__read_format(formats->events, "syscalls", event);
	struct error ignored;

	return text ? tracing__add_format(formats->tracing, "syscalls", text, &ignored) : NULL;
}

const struct tracepoint *syscall_formats__find(struct syscall_formats *formats, const char *name)
{
	const struct tracepoint **format;
	bool added;

	if (!formats->events)
		return NULL;
	format = table__get(&formats->by_name, &(u64){ (size_t)name }, &added);
	if (!added)
		return *format;

	/* Tracepoints are named after the kernel's functions: newuname, sendfile64, umount. */
	*format = load(formats, "new", name, "");
	if (!*format)
		*format = load(formats, "", strcmp(name, "umount2") ? name : "umount", "");
	if (!*format)
		*format = load(formats, "", name, "64");
	return *format;
}
