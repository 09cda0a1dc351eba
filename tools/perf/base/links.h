/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Symbolic links on the way to a file that is to be written. Someone else's link could aim the
 * output at any file that we may write, so the last one must be ours or root's. For root, who may
 * write anything, so must those among the folders.
 */
#ifndef FAULTLINE_BASE_LINKS_H
#define FAULTLINE_BASE_LINKS_H

#include "base/error.h"

/* Where @path leads, which need not exist; to be freed. */
char *links__follow(const char *path, struct error *err);

/* As open(2), for a path that links__follow() gave. It follows no link that was put there since. */
int links__open(const char *followed, int flags);

#endif /* FAULTLINE_BASE_LINKS_H */
