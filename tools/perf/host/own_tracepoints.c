// SPDX-License-Identifier: GPL-2.0-only
#include "host/own_tracepoints.h"

#include <fnmatch.h>
#include <linux/perf_fault.h>

#include "base/file.h"
#include "base/out.h"
#include "base/text.h"

struct field {
	const char *declaration; /* NULL ends a list */
	size_t offset, size;
	bool is_signed;
};

#define FIELD(record, member, declaration, is_signed)                   \
	{                                                               \
		declaration, offsetof(struct record, member),           \
			sizeof(((struct record *)0)->member), is_signed \
	}
#define EXIT_FIELD(type, member) FIELD(perf_fault_exit_record, member, #type " " #member, false)
#define INCIDENT_FIELD(type, member) FIELD(perf_incident_record, member, #type " " #member, false)
#define ENTRY_FIELD(type, member) FIELD(perf_fault_entry_record, member, #type " " #member, false)

static const struct field common_fields[] = {
	FIELD(perf_fault_common, type, "unsigned short common_type", false),
	FIELD(perf_fault_common, flags, "unsigned char common_flags", false),
	FIELD(perf_fault_common, preempt_count, "unsigned char common_preempt_count", false),
	FIELD(perf_fault_common, pid, "int common_pid", true),
	{},
};

static const struct field entry_fields[] = {
	ENTRY_FIELD(u64, address),
	ENTRY_FIELD(u64, ip),
	ENTRY_FIELD(u32, access),
	{},
};

static const struct field exit_fields[] = {
	EXIT_FIELD(u64, address),
	EXIT_FIELD(u64, ip),
	EXIT_FIELD(u32, access),
	EXIT_FIELD(u32, retries),
	EXIT_FIELD(u64, duration),
	EXIT_FIELD(u32, cause),
	EXIT_FIELD(u32, result),
	EXIT_FIELD(u32, pages),
	EXIT_FIELD(u32, flags),
	EXIT_FIELD(u64, preempted_ns),
	EXIT_FIELD(u64, io_ns),
	EXIT_FIELD(u64, lock_ns),
	EXIT_FIELD(u64, userfault_ns),
	EXIT_FIELD(u64, reclaim_ns),
	EXIT_FIELD(u64, compaction_ns),
	EXIT_FIELD(u64, writeback_ns),
	EXIT_FIELD(u64, blocked_ns),
	EXIT_FIELD(u64, throttled_ns),
	EXIT_FIELD(u64, asleep_ns),
	EXIT_FIELD(u64, cgroup),
	EXIT_FIELD(u64, limiting_cgroup),
	FIELD(perf_fault_exit_record, holder, "s32 holder", true),
	{},
};

static const struct field incident_fields[] = {
	INCIDENT_FIELD(u32, kind),
	FIELD(perf_incident_record, syscall, "s32 syscall", true),
	INCIDENT_FIELD(u64, duration),
	INCIDENT_FIELD(u64, faults),
	INCIDENT_FIELD(u64, address),
	INCIDENT_FIELD(u64, size),
	{},
};

/* As the headers in include/trace/events/ print them. A test in the guest compares the two. */
#define ACCESS_NAMES                                                                      \
	"__print_symbolic(REC->access, { 0, \"kernel-read\" }, { 1, \"kernel-write\" }, " \
	"{ 2, \"kernel-exec\" }, { 4, \"user-read\" }, { 5, \"user-write\" }, { 6, \"user-exec\" })"
#define CAUSE_NAMES                                                                                   \
	"__print_symbolic(REC->cause, { 0, \"refused\" }, { 1, \"userfault\" }, { 2, \"swap-in\" }, " \
	"{ 3, \"file-read\" }, { 4, \"numa\" }, { 5, \"copy-on-write\" }, { 6, \"huge-page\" }, "     \
	"{ 7, \"file-cached\" }, { 8, \"first-touch\" }, { 9, \"other\" })"
#define RESULT_NAMES                                                                             \
	"__print_symbolic(REC->result, { 0, \"minor\" }, { 1, \"major\" }, { 2, \"sigsegv\" }, " \
	"{ 3, \"sigbus\" }, { 4, \"fixup\" }, { 5, \"interrupted\" }, { 6, \"oom\" }, { 7, \"other\" })"
#define ENTRY_PRINT "\"address=0x%llx ip=0x%llx access=%s\", REC->address, REC->ip, " ACCESS_NAMES
#define EXIT_PRINT                                                                               \
	"\"address=0x%llx ip=0x%llx access=%s duration=%llu cause=%s result=%s retries=%u\", "   \
	"REC->address, REC->ip, " ACCESS_NAMES ", REC->duration, " CAUSE_NAMES ", " RESULT_NAMES \
	", REC->retries"
#define INCIDENT_PRINT                                                                             \
	"\"kind=%s syscall=%d duration=%llu faults=%llu address=0x%llx size=%llu\", "              \
	"__print_symbolic(REC->kind, { 0, \"populate\" }, { 1, \"fork\" }, { 2, \"throttled\" }, " \
	"{ 3, \"lock-held\" }, { 4, \"unmap\" }, { 5, \"discard\" }, { 6, \"io-throttled\" }), "   \
	"REC->syscall, REC->duration, REC->faults, REC->address, REC->size"

static const struct own_tracepoint {
	const char *name;
	const struct field *fields; /* NULL if only tracefs has it */
	const char *print;
} tracepoints[] = {
	{ "page_fault_entry", entry_fields, ENTRY_PRINT },
	{ "page_fault_exit", exit_fields, EXIT_PRINT },
	{ "page_fault_time", exit_fields, EXIT_PRINT },
	{ "memory_incident", incident_fields, INCIDENT_PRINT },
	{ "page_fault_user_exit", NULL, NULL },
	{ "page_fault_kernel_exit", NULL, NULL },
};

static const struct own_tracepoint *find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++) {
		if (!strcmp(tracepoints[i].name, name))
			return &tracepoints[i];
	}
	return NULL;
}

bool own_tracepoints__include(const char *name)
{
	name = text__after(name, OWN_TRACEPOINTS_SYSTEM ":");
	return name && find(name);
}

/* Only a slip counts: Linux has tracepoints of its own with much the same names. */
const char *own_tracepoints__suggest(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tracepoints) && !own_tracepoints__include(name); i++) {
		char *known __autofree =
			xasprintf(OWN_TRACEPOINTS_SYSTEM ":%s", tracepoints[i].name);
		struct suggestion suggestion = { .typed = name };

		suggestion__consider(&suggestion, known);
		if (suggestion.best && suggestion.distance <= 2)
			return tracepoints[i].name;
	}
	return NULL;
}

static bool read_id(const char *root, const struct own_tracepoint *tracepoint, s64 *id)
{
	char *path __autofree = xasprintf("%s" PERF_FAULT_SYSFS_DIR "/%s", root, tracepoint->name);

	return tracepoint->fields && !file__read_number(path, id);
}

bool own_tracepoints__are_present(const char *root)
{
	s64 id;

	return read_id(root, &tracepoints[0], &id);
}

void own_tracepoints__list(const char *root, const char *system, const char *name,
			   struct string_list *found)
{
	s64 id;

	if (fnmatch(system, OWN_TRACEPOINTS_SYSTEM, 0))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++) {
		if (!fnmatch(name, tracepoints[i].name, 0) && read_id(root, &tracepoints[i], &id))
			vec__push(found,
				  xasprintf(OWN_TRACEPOINTS_SYSTEM ":%s", tracepoints[i].name));
	}
}

static void print_fields(struct out *out, const struct field *field)
{
	for (; field->declaration; field++)
		out__format(out, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n",
			    field->declaration, field->offset, field->size, field->is_signed);
	out__char(out, '\n');
}

char *own_tracepoints__format(const char *root, const char *system, const char *name)
{
	const struct own_tracepoint *tracepoint = find(name);
	struct out text = OUT_MEMORY;
	s64 id;

	if (strcmp(system, OWN_TRACEPOINTS_SYSTEM) != 0 || !tracepoint ||
	    !read_id(root, tracepoint, &id))
		return NULL;
	out__format(&text, "name: %s\nID: %lld\nformat:\n", name, id);
	print_fields(&text, common_fields);
	print_fields(&text, tracepoint->fields);
	out__format(&text, "print fmt: %s\n", tracepoint->print);
	return out__terminate(&text);
}
