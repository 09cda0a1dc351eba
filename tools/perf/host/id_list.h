/* SPDX-License-Identifier: GPL-2.0-only */
/* A set of CPU, process or thread numbers: a vector that is kept sorted. */
#ifndef FAULTLINE_HOST_ID_LIST_H
#define FAULTLINE_HOST_ID_LIST_H

#include "base/error.h"
#include "base/vec.h"

struct id_list {
	s32 *items;
	size_t count, capacity;
};

void id_list__add(struct id_list *list, s32 id);
bool id_list__has(const struct id_list *list, s32 id);

/* Adds "1,2,3", and with @ranges also "4-7". */
int id_list__parse(struct id_list *list, const char *text, bool ranges, struct error *err);

/* Adds the entries of a folder that have a number for a name. Gives -1 and errno on failure. */
int id_list__read_folder(struct id_list *list, const char *path);

void id_list__exit(struct id_list *list);

#endif /* FAULTLINE_HOST_ID_LIST_H */
