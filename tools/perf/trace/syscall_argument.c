// SPDX-License-Identifier: GPL-2.0-only
#include "trace/syscall_argument.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"

/* It applies where the bits of @mask have @value. A list ends with one that has no name. */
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

/* False if none applies. */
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

/* The upper half of the register of a narrow argument holds anything. */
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

bool syscall_argument__print(struct out *out, const struct syscall_argument *argument,
			     const char *separator)
{
	const struct meaning *meanings = find_meanings(argument);
	s64 value = narrowed(argument);
	const char *signal = !strcmp(argument->name, "sig") ? sigabbrev_np((int)value) : NULL;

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
