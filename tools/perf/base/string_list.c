// SPDX-License-Identifier: GPL-2.0-only
#include "base/string_list.h"

#include <dirent.h>
#include <fnmatch.h>

void string_list__read_folder(struct string_list *list, const char *path, const char *glob)
{
	struct dirent **entries __autofree = NULL;
	int count = scandir(path, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		if (!fnmatch(glob, entries[i]->d_name, FNM_PERIOD))
			vec__push(list, xstrdup(entries[i]->d_name));
		free(entries[i]);
	}
}

void string_list__exit(struct string_list *list)
{
	vec__for_each(list, string)
		free(*string);
	vec__exit(list);
}
