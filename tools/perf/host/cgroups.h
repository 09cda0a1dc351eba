/* SPDX-License-Identifier: GPL-2.0-only */
/* These find cgroups in the unified hierarchy, where the ID of each is its folder's inode number. */
#ifndef FAULTLINE_HOST_CGROUPS_H
#define FAULTLINE_HOST_CGROUPS_H

#include "base/error.h"

/* Opens the folder of a cgroup that is named by its path in the hierarchy, or in the file system. */
int cgroups__open(const char *name, struct error *err);

/* Calls @visit for each cgroup, with its path in the hierarchy. */
void cgroups__visit(void (*visit)(void *context, u64 id, const char *path), void *context);

#endif /* FAULTLINE_HOST_CGROUPS_H */
