// SPDX-License-Identifier: GPL-2.0-only
#include "trace/syscall_text.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/codes.h"
#include "base/libc.h"
#include "base/text.h"
#include "host/tracefs.h"

/* One argument of a call, with the name and the type that it has in the kernel. */
struct syscall_argument {
	const char *call, *name, *type;
	u64 value;
};

/* A name for the bits of @mask when they equal @value. A list ends with a nameless entry. */
struct meaning {
	u64 mask, value;
	const char *name;
};

/* Only calls of the host's architecture have named arguments, so libc's constants are theirs. */
/* clang-format off */
#define BITS(prefix, name) { prefix##name, prefix##name, #name }
#define AMONG(mask, prefix, name) { mask, prefix##name, #name }
#define EXACTLY(prefix, name) { U32_MAX, (u32)prefix##name, #name }
/* clang-format on */

static const struct meaning folders[] = { { U32_MAX, (u32)AT_FDCWD, "CWD" }, {} };

static const struct meaning open_flags[] = {
	AMONG(O_ACCMODE, O_, RDONLY),
	AMONG(O_ACCMODE, O_, WRONLY),
	AMONG(O_ACCMODE, O_, RDWR),
	BITS(O_, APPEND),
	BITS(O_, CLOEXEC),
	BITS(O_, CREAT),
	BITS(O_, DIRECT),
	BITS(O_, TMPFILE),
	BITS(O_, DIRECTORY),
	BITS(O_, EXCL),
	BITS(O_, NOATIME),
	BITS(O_, NOCTTY),
	BITS(O_, NOFOLLOW),
	BITS(O_, NONBLOCK),
	BITS(O_, PATH),
	BITS(O_, SYNC),
	BITS(O_, DSYNC),
	BITS(O_, TRUNC),
	{},
};

static const struct meaning protections[] = {
	EXACTLY(PROT_, NONE), BITS(PROT_, READ), BITS(PROT_, WRITE), BITS(PROT_, EXEC), {},
};

static const struct meaning map_flags[] = {
	AMONG(MAP_TYPE, MAP_, SHARED),
	AMONG(MAP_TYPE, MAP_, PRIVATE),
	AMONG(MAP_TYPE, MAP_, SHARED_VALIDATE),
	BITS(MAP_, FIXED),
	BITS(MAP_, ANONYMOUS),
	BITS(MAP_, GROWSDOWN),
	BITS(MAP_, DENYWRITE),
	BITS(MAP_, LOCKED),
	BITS(MAP_, NORESERVE),
	BITS(MAP_, POPULATE),
	BITS(MAP_, STACK),
	BITS(MAP_, HUGETLB),
	BITS(MAP_, FIXED_NOREPLACE),
	{},
};

static const struct meaning advice[] = {
	EXACTLY(MADV_, NORMAL),	  EXACTLY(MADV_, RANDOM),   EXACTLY(MADV_, SEQUENTIAL),
	EXACTLY(MADV_, WILLNEED), EXACTLY(MADV_, DONTNEED), EXACTLY(MADV_, FREE),
	EXACTLY(MADV_, REMOVE),	  EXACTLY(MADV_, HUGEPAGE), EXACTLY(MADV_, NOHUGEPAGE),
	EXACTLY(MADV_, COLD),	  EXACTLY(MADV_, PAGEOUT),  {},
};

static const struct meaning origins[] = {
	EXACTLY(SEEK_, SET),  EXACTLY(SEEK_, CUR),  EXACTLY(SEEK_, END),
	EXACTLY(SEEK_, DATA), EXACTLY(SEEK_, HOLE), {},
};

static const struct meaning *find_meanings(const struct syscall_argument *argument)
{
	static const struct {
		const char *name, *calls;
		const struct meaning *meanings;
	} rules[] = {
		{ "dfd", "*", folders },	   { "olddfd", "*", folders },
		{ "newdfd", "*", folders },	   { "flags", "open", open_flags },
		{ "flags", "openat", open_flags }, { "flags", "mmap", map_flags },
		{ "prot", "*", protections },	   { "behavior", "*madvise", advice },
		{ "whence", "lseek", origins },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		if (!strcmp(rules[i].name, argument->name) &&
		    !fnmatch(rules[i].calls, argument->call, 0))
			return rules[i].meanings;
	}
	return NULL;
}

/* Prints the names that apply to @value. Returns false if none does. */
static bool print_meanings(struct out *out, const struct meaning *meaning, u32 value)
{
	bool any = false;
	u64 named = 0;

	for (; meaning->name; meaning++) {
		if (meaning->mask & named || (value & meaning->mask) != meaning->value)
			continue;
		out__format(out, "%s%s", any ? "|" : "", meaning->name);
		named |= meaning->mask;
		any = true;
	}
	if (any && value & ~named)
		out__format(out, "|%#llx", value & ~named);
	return any;
}

static bool is_one_of(const char *word, const char *const *words)
{
	while (*words && strcmp(*words, word) != 0)
		words++;
	return *words;
}

static bool is_address(const struct syscall_argument *argument)
{
	static const char *const names[] = { "addr", "new_addr", "start", "brk", "newsp", NULL };

	return strchr(argument->type, '*') || is_one_of(argument->name, names);
}

/* Cuts a value to the width of its type, since the rest of the register may hold anything. */
static s64 narrowed(const struct syscall_argument *argument)
{
	static const char *const signed_types[] = { "int", "pid_t", "clockid_t", "key_t", NULL };
	static const char *const unsigned_types[] = { "unsigned int", "unsigned", "u32",
						      "__u32",	      "uid_t",	  "gid_t",
						      "umode_t",      NULL };
	const char *type = text__after(argument->type, "const ") ?: argument->type;

	if (is_one_of(type, signed_types) || !strcmp(argument->name, "fd"))
		return (s32)argument->value;
	return is_one_of(type, unsigned_types) ? (u32)argument->value : (s64)argument->value;
}

/* Prints "NAME: VALUE". Like perf, it leaves out a zero that means nothing, and returns false. */
static bool print_argument(struct out *out, const struct syscall_argument *argument,
			   const char *separator)
{
	const struct meaning *meanings = find_meanings(argument);
	s64 value = narrowed(argument);
	const char *signal = !strcmp(argument->name, "sig") ? signal__name((int)value) : NULL;

	if (!value && !meanings && strcmp(argument->name, "fd") != 0)
		return false;
	out__string(out, separator);
	out__text(out, argument->name);
	out__string(out, ": ");
	if (meanings && print_meanings(out, meanings, value))
		return true;
	if (signal)
		out__string(out, signal);
	else if (is_address(argument) || strstr(argument->name, "flags"))
		out__format(out, "%#llx", value);
	else
		out__format(out, strcmp(argument->type, "umode_t") ? "%lld" : "%#llo", value);
	return true;
}

struct errno_text {
	int number;
	const char *name, *meaning;
};

/* Tracepoints see a result before the kernel has turned these into a restart or EINTR. */
static const struct errno_text inner_errnos[] = {
	{ 512, "ERESTARTSYS", "Interrupted; restarts if the handler has SA_RESTART" },
	{ 513, "ERESTARTNOINTR", "Interrupted; restarts" },
	{ 514, "ERESTARTNOHAND", "Interrupted; restarts if there is no handler" },
	{ 516, "ERESTART_RESTARTBLOCK", "Interrupted; goes on as restart_syscall" },
	{ 524, "ENOTSUPP", "Operation not supported" },
};

void syscall_text__init(struct syscall_text *text, const struct arch *arch)
{
	struct error ignored;

	*text = (struct syscall_text){};
	syscall_names__init(&text->names, arch);
	if (!arch || arch != arch__host())
		return;
	text->events = tracefs__find_events("", &ignored);
	text->tracing = tracing__new();
	table__init(&text->formats, sizeof(u64), sizeof(const struct tracepoint *));
}

void syscall_text__exit(struct syscall_text *text)
{
	if (text->tracing)
		tracing__delete(text->tracing);
	table__exit(&text->formats);
	free(text->events);
}

/* Returns NULL if the call has no name in the table of the architecture. */
static const char *name_of(const struct syscall_text *text, s64 number, bool is_32_bit)
{
	return is_32_bit ? NULL : syscall_names__find(&text->names, number);
}

void syscall_text__name(const struct syscall_text *text, struct out *out, s64 number,
			bool is_32_bit)
{
	const char *name = name_of(text, number, is_32_bit);

	if (name)
		out__string(out, name);
	else
		out__format(out, "syscall%s_%lld", is_32_bit ? "32" : "", number);
}

static const struct tracepoint *load_format(struct syscall_text *text, const char *prefix,
					    const char *name, const char *suffix)
{
	char *event __autofree = xasprintf("sys_enter_%s%s%s", prefix, name, suffix);
	char *format __autofree = tracefs__read_format(text->events, "syscalls", event);
	struct error ignored;

	return format ? tracing__add_format(text->tracing, "syscalls", format, &ignored) : NULL;
}

/*
 * Returns the tracepoint whose fields are the call's number and then its arguments, or NULL if
 * there is none. Answers are cached by the address of @name.
 */
static const struct tracepoint *find_format(struct syscall_text *text, const char *name)
{
	const struct tracepoint **format;
	bool added;

	if (!text->events)
		return NULL;
	format = table__get(&text->formats, &(u64){ (size_t)name }, &added);
	if (!added)
		return *format;

	/* Tracepoints are named after the kernel's functions: newuname, sendfile64, umount. */
	*format = load_format(text, "new", name, "");
	if (!*format)
		*format = load_format(text, "", strcmp(name, "umount2") ? name : "umount", "");
	if (!*format)
		*format = load_format(text, "", name, "64");
	return *format;
}

static void print_named(struct out *out, const char *name, const struct tracepoint *format,
			const u64 *values)
{
	const char *separator = "";

	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
		const struct tracepoint_field *field = tracepoint__field_at(format, i + 1);
		struct syscall_argument argument = { .call = name, .value = values[i] };

		if (!field)
			break;
		argument.name = tracepoint_field__name(field);
		argument.type = tracepoint_field__type(field);
		if (print_argument(out, &argument, separator))
			separator = ", ";
	}
}

void syscall_text__call(struct syscall_text *text, struct out *out, const struct syscall *call)
{
	const char *name = name_of(text, call->number, call->is_32_bit);
	const struct tracepoint *format = name ? find_format(text, name) : NULL;

	syscall_text__name(text, out, call->number, call->is_32_bit);
	out__char(out, '(');
	if (format)
		print_named(out, name, format, call->arguments);
	for (size_t i = 0; !format && i < SYSCALL_ARGUMENTS; i++)
		out__format(out, "%sarg%zu: %#llx", i ? ", " : "", i, call->arguments[i]);
	out__char(out, ')');
}

static struct errno_text describe_errno(int number)
{
	for (size_t i = 0; i < ARRAY_SIZE(inner_errnos); i++) {
		if (inner_errnos[i].number == number)
			return inner_errnos[i];
	}
	return (struct errno_text){ number, errno__name(number),
				    errno__name(number) ? strerror(number) : "Unknown error" };
}

void syscall_text__errno(struct out *out, int number)
{
	const char *name = describe_errno(number).name;

	if (name)
		out__string(out, name);
	else
		out__format(out, "E%d", number);
}

static bool returns_address(const char *name)
{
	return name && (!strcmp(name, "mmap") || !strcmp(name, "mremap") || !strcmp(name, "brk") ||
			!strcmp(name, "shmat"));
}

void syscall_text__result(const struct syscall_text *text, struct out *out,
			  const struct syscall *call)
{
	if (!call->has_exit) {
		out__char(out, '?');
	} else if (syscall__failed(call)) {
		out__string(out, "-1 ");
		syscall_text__errno(out, (int)-call->result);
		out__format(out, " (%s)", describe_errno((int)-call->result).meaning);
	} else if (returns_address(name_of(text, call->number, call->is_32_bit))) {
		out__format(out, "%#llx", call->result);
	} else {
		out__format(out, "%lld", call->result);
	}
}
