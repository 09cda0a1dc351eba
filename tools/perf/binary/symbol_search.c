// SPDX-License-Identifier: GPL-2.0-only
#include "binary/symbol_search.h"

#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/cache.h"
#include "binary/demangle.h"

#define KALLSYMS_LIMIT (256 << 20)

/* Nothing says where the kernel's last function ends. */
#define LAST_KERNEL_SYMBOL_SIZE 4096

static struct image *open_debug_file(const struct image *image)
{
	char *id __autofree = build_id__path(&image->id);
	char *path __autofree = xasprintf("/usr/lib/debug/.build-id/%s.debug", id);

	return (image->id.size ? image__open(path) : NULL) ?: image__mini_debug(image);
}

int symbol_search__open_file(struct symbol_search *search, const char *path, struct error *err)
{
	search->image = image__open(path);
	if (!search->image)
		return error__usage(err, "%s is not an ELF program or library.", path);
	symbols__add_elf(&search->symbols, search->image, search->image);
	if (!image__has(search->image, ".symtab"))
		search->debug = open_debug_file(search->image);
	if (search->debug)
		symbols__add_elf(&search->symbols, search->debug, search->image);
	return 0;
}

int symbol_search__open_kernel(struct symbol_search *search, const char *kallsyms,
			       struct error *err)
{
	char *text __autofree = file__read(kallsyms, KALLSYMS_LIMIT, NULL);
	struct symbols *symbols = &search->symbols;
	char *rest = text;

	if (!text)
		return error__system(err, errno, "cannot read %s", kallsyms);
	for (char *line; (line = text__next(&rest, "\n"));) {
		u64 address = strtoull(text__next(&line, " "), NULL, 16);
		const char *type = text__next(&line, " "), *name = text__next(&line, " \t");

		if (address && name && strchr("tTwW", *type))
			symbols__add(symbols, address, U64_MAX - address,
				     arena__string(&symbols->names, name, strlen(name)),
				     *type == 'T' ? STB_GLOBAL : STB_LOCAL)
				->sizeless = true;
	}
	return symbols->entries.count ?
		       0 :
		       error__set(err, "%s hides the kernel's addresses from us.", kallsyms);
}

void symbol_search__exit(struct symbol_search *search)
{
	symbols__exit(&search->symbols);
	image__delete(search->debug);
	image__delete(search->image);
	*search = (struct symbol_search){};
}

static bool is_called(const struct symbol *symbol, const char *name)
{
	const char *after = text__after(symbol->raw_name, name);
	char *plain __autofree = NULL;

	if (after && (!*after || *after == '@'))
		return true;
	plain = demangle(symbol->raw_name);
	return plain && !strcmp(plain, name);
}

static u64 size_of(const struct symbol_search *search, const struct symbol_entry *entry)
{
	u64 start = entry->symbol.start, size = entry->symbol.size;

	if (!entry->sizeless)
		return size;
	vec__for_each(&search->symbols.entries, other) {
		if (other->symbol.start > start)
			size = min_u64(size, other->symbol.start - start);
	}
	return start + size == U64_MAX ? min_u64(size, LAST_KERNEL_SYMBOL_SIZE) : size;
}

static void add_match(struct symbol_matches *matches, struct symbol_match match)
{
	vec__for_each(&matches->list, known) {
		if (known->start == match.start) {
			known->is_global |= match.is_global;
			return;
		}
	}
	vec__push(&matches->list, match);
}

static int compare_matches(const void *a, const void *b)
{
	return compare_u64(((const struct symbol_match *)a)->start,
			   ((const struct symbol_match *)b)->start);
}

void symbol_search__find(const struct symbol_search *search, const char *name,
			 struct symbol_matches *matches)
{
	struct suggestion suggestion = { .typed = name };

	vec__for_each(&search->symbols.entries, entry) {
		if (is_called(&entry->symbol, name))
			add_match(matches, (struct symbol_match){ entry->symbol.start,
								  size_of(search, entry),
								  entry->binding != STB_LOCAL });
	}
	vec__sort(&matches->list, compare_matches);
	if (matches->list.count)
		return;
	vec__for_each(&search->symbols.entries, entry)
		suggestion__consider(&suggestion, entry->symbol.raw_name);
	matches->similar = suggestion.best;
}

void symbol_matches__exit(struct symbol_matches *matches)
{
	vec__exit(&matches->list);
}

struct symbol_match symbol_search__everything(const struct symbol_search *search)
{
	u64 first = U64_MAX, last = 0;

	if (search->image)
		return (struct symbol_match){ .size = search->image->size };
	vec__for_each(&search->symbols.entries, entry) {
		first = min_u64(first, entry->symbol.start);
		last = max_u64(last, entry->symbol.start);
	}
	return (struct symbol_match){ first, last - first + LAST_KERNEL_SYMBOL_SIZE, false };
}
