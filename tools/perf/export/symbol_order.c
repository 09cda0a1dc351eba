// SPDX-License-Identifier: GPL-2.0-only
/* This lists one binary's functions in the order of their first use, as a linker takes them. */
#include "base/numbering.h"
#include "base/text.h"
#include "export/export.h"

struct first_use {
	u64 time;
	u32 sum;
};

struct used_function {
	struct binary *binary;
	const struct symbol *symbol;
};

struct used_functions {
	struct used_function *items;
	size_t count, capacity;
};

static int compare_uses(const void *left, const void *right)
{
	const struct first_use *a = left, *b = right;

	return compare_u64(a->time, b->time) ?: compare_u64(a->sum, b->sum);
}

/* Faults do not arrive quite in the order of time. The result has an entry for each sum. */
static struct first_use *order_sums(const struct profile *profile)
{
	struct first_use *uses = xcalloc(profile->sums.count + 1, sizeof(*uses));

	for (size_t i = 0; i < profile->sums.count; i++)
		uses[i] = (struct first_use){ U64_MAX, i };
	for (size_t i = 0; i < profile->moment_count; i++) {
		struct first_use *use = &uses[profile->moments[i].sum];

		use->time = min_u64(use->time, profile->moments[i].time);
	}
	qsort(uses, profile->sums.count, sizeof(*uses), compare_uses);
	return uses;
}

/* A caller has run before its callee. */
static void list_functions(struct used_functions *list, struct profile *profile)
{
	struct first_use *uses __autofree = order_sums(profile);
	struct table seen __cleanup(table__exit);
	u32 number;

	numbering__init(&seen);
	for (size_t i = 0; i < profile->sums.count; i++) {
		profile__walk(profile, &profile->sums.items[uses[i].sum]);
		vec__for_each(&profile->calls, call) {
			const struct named_function *function =
				&profile->functions.items[call->function];
			const struct symbol *symbol =
				call->site ?
					resolver__symbol(profile->resolver, call->site->frame) :
					NULL;

			if (symbol && !function->in_kernel &&
			    !text__ends_with(symbol->raw_name, "@plt") &&
			    numbering__get(&seen, (size_t)binary__path(function->binary),
					   symbol->start, &number))
				vec__push(list, { function->binary, symbol });
		}
	}
}

static bool is_wanted(const struct binary *binary, const char *name)
{
	if (name)
		return !strcmp(binary__name(binary), name) || !strcmp(binary__path(binary), name);
	return binary__path(binary)[0] == '/' && !strstr(binary__name(binary), ".so") &&
	       !binary__is_jit(binary);
}

/* Returns the path of the wanted binary that has the most functions, or NULL. */
static const char *choose_binary(const struct used_functions *list, const char *name)
{
	struct table counts __cleanup(table__exit);
	const char *best = NULL;
	u64 most = 0;

	table__init(&counts, sizeof(u64), sizeof(u64));
	vec__for_each(list, function) {
		u64 *count = table__get(&counts, &(u64){ (size_t)function->binary }, NULL);

		if (is_wanted(function->binary, name) && ++*count > most) {
			most = *count;
			best = binary__path(function->binary);
		}
	}
	return best;
}

void export__symbol_order(struct out *out, struct profile *profile, const char *name,
			  struct notes *notes)
{
	struct used_functions list = {};
	const char *path;
	size_t count = 0;

	list_functions(&list, profile);
	path = choose_binary(&list, name);
	vec__for_each(&list, function) {
		if (!path || strcmp(binary__path(function->binary), path) != 0)
			continue;
		out__text(out, function->symbol->raw_name);
		out__char(out, '\n');
		count++;
	}
	vec__exit(&list);
	if (path)
		notes__add(
			notes,
			"these are the %zu functions that were seen in %s. Build it with -ffunction-sections, and link it with -fuse-ld=lld -Wl,--symbol-ordering-file=FILE.",
			count, path);
	else
		notes__add(
			notes,
			"no function of %s has a name in this recording. It must not be stripped, and --dsos chooses a library.",
			name ?: "a program");
}
