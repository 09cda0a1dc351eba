// SPDX-License-Identifier: GPL-2.0-only
#include "host/id_list.h"

#include <dirent.h>
#include <limits.h>

#include "base/text.h"

#define LONGEST_RANGE 65536

/* The index of the first item that is not below @id. */
static size_t position(const struct id_list *list, s32 id)
{
	size_t low = 0, high = list->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (list->items[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool id_list__has(const struct id_list *list, s32 id)
{
	size_t at = position(list, id);

	return at < list->count && list->items[at] == id;
}

void id_list__add(struct id_list *list, s32 id)
{
	size_t at = position(list, id);

	if (id_list__has(list, id))
		return;
	vec__reserve(list, list->count + 1);
	memmove(list->items + at + 1, list->items + at, (list->count++ - at) * sizeof(id));
	list->items[at] = id;
}

static bool parse_id(const char *text, s32 *id)
{
	struct error ignored;
	u64 value;

	if (text__parse_u64(text, &value, &ignored) || value >= INT_MAX)
		return false;
	*id = value;
	return true;
}

static bool add_range(struct id_list *list, char *text, bool ranges)
{
	const char *start = ranges ? strsep(&text, "-") : text;
	s32 first, last;

	if (!parse_id(start, &first) || !parse_id(text ?: start, &last) || last < first ||
	    last - first > LONGEST_RANGE)
		return false;
	while (first <= last)
		id_list__add(list, first++);
	return true;
}

int id_list__parse(struct id_list *list, const char *text, bool ranges, struct error *err)
{
	char *copy __autofree = xstrdup(text);
	char *rest = copy;
	/* Blanks separate too, for the output of pidof and pgrep. */
	const char *separators = ranges ? LIST_SEPARATORS : LIST_SEPARATORS " \t";
	bool good = false;

	for (char *piece; (piece = text__next(&rest, separators));) {
		good = add_range(list, piece, ranges);
		if (!good)
			break;
	}
	if (!good)
		return error__usage(err, "'%s' is not a list of numbers such as %s.", text,
				    ranges ? "0,2-3" : "1234,5678");
	return 0;
}

int id_list__read_folder(struct id_list *list, const char *path)
{
	DIR *folder = opendir(path);
	s32 id;

	if (!folder)
		return -1;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (parse_id(entry->d_name, &id))
			id_list__add(list, id);
	}
	closedir(folder);
	return 0;
}

void id_list__exit(struct id_list *list)
{
	vec__exit(list);
}
