/* SPDX-License-Identifier: GPL-2.0-only */
/* A vector that owns its strings. */
#ifndef FAULTLINE_BASE_STRING_LIST_H
#define FAULTLINE_BASE_STRING_LIST_H

#include "base/vec.h"

struct string_list {
	char **items;
	size_t count, capacity;
};

/* Adds the names in a folder that match @glob, sorted. A folder that cannot be read has none. */
void string_list__read_folder(struct string_list *list, const char *path, const char *glob);

void string_list__exit(struct string_list *list);

#endif /* FAULTLINE_BASE_STRING_LIST_H */
