// SPDX-License-Identifier: GPL-2.0-only
#include "trace/syscall_choice.h"

#include <fnmatch.h>

#include "base/out.h"
#include "base/text.h"

int syscall_choice__add(struct syscall_choice *choice, const char *list, struct error *err)
{
	char *copy __autofree = xstrdup(list);
	char *rest = text__trim(copy);
	size_t before = choice->patterns.count;
	bool negated = *rest == '!';

	if (before && negated != choice->negated)
		return error__usage(err, "either every list starts with '!', or none does.");
	choice->negated = negated;
	rest += negated;
	for (char *pattern; (pattern = text__next(&rest, LIST_SEPARATORS));) {
		if (strpbrk(pattern, ":/"))
			return error__usage(
				err,
				"trace takes only system calls, and '%s' is an event.\n"
				"`faultline record -e` and `faultline script` list events.",
				pattern);
		vec__push(&choice->patterns, xstrdup(pattern));
	}
	if (choice->patterns.count == before)
		return error__usage(err, "'%s' names no system call.", list);
	return 0;
}

static int choose(struct syscall_choice *choice, const struct syscall_names *names,
		  const char *pattern, const struct arch *arch, struct error *err)
{
	struct suggestion suggestion = { .typed = pattern };
	bool found = false;

	for (size_t i = 0; i < SYSCALL_LIMIT; i++) {
		if (!names->by_number[i])
			continue;
		suggestion__consider(&suggestion, names->by_number[i]);
		if (!fnmatch(pattern, names->by_number[i], 0)) {
			choice->chosen[i] = !choice->negated;
			found = true;
		}
	}
	if (found)
		return 0;
	if (!arch)
		return error__set(
			err,
			"the system calls of this architecture have no names here. Leave out -e.");
	if (suggestion.best)
		return error__usage(err, "%s has no system call '%s'. Did you mean '%s'?",
				    arch->name, pattern, suggestion.best);
	return error__usage(err, "%s has no system call '%s'. syscalls(2) lists them.", arch->name,
			    pattern);
}

int syscall_choice__resolve(struct syscall_choice *choice, const struct arch *arch,
			    struct error *err)
{
	struct syscall_names names;

	syscall_names__init(&names, arch);
	for (size_t i = 0; i < ARRAY_SIZE(choice->chosen); i++)
		choice->chosen[i] = choice->negated || !choice->patterns.count;
	vec__for_each(&choice->patterns, pattern) {
		if (choose(choice, &names, *pattern, arch, err))
			return -1;
	}
	return 0;
}

/* The filter lists ranges, so that any choice fits in the one page that the kernel allows it. */
char *syscall_choice__filter(const struct syscall_choice *choice, s32 hidden_tid)
{
	struct out filter = OUT_MEMORY;

	/* rt_sigreturn has lost its number by the time that it ends. */
	out__format(&filter, "common_pid!=%d&&(id<0", hidden_tid);
	for (size_t first = 0, end; first <= SYSCALL_LIMIT; first = end + 1) {
		for (end = first; end <= SYSCALL_LIMIT && choice->chosen[end];)
			end++;
		if (end > SYSCALL_LIMIT)
			out__format(&filter, "||id>=%zu", first);
		else if (end == first + 1)
			out__format(&filter, "||id==%zu", first);
		else if (end > first)
			out__format(&filter, "||(id>=%zu&&id<%zu)", first, end);
	}
	out__char(&filter, ')');
	return out__terminate(&filter);
}

void syscall_choice__exit(struct syscall_choice *choice)
{
	string_list__exit(&choice->patterns);
}
