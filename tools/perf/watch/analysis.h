/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A watch has its clips read by another process of this program. That keeps the time and the memory of
 * an analysis away from the capture.
 */
#ifndef FAULTLINE_WATCH_ANALYSIS_H
#define FAULTLINE_WATCH_ANALYSIS_H

#include "base/out.h"
#include "watch/open_binaries.h"

/* Adds the leading finding of a recording to @out, on one line. */
void analysis__leading_finding(const char *path, struct out *out);

/* Returns the pprof profile of the recording at @path, to be freed; or NULL. @folder is its own. */
char *analysis__profile(const char *folder, const char *path, const struct kept_binaries *kept,
			size_t *size);

#endif /* FAULTLINE_WATCH_ANALYSIS_H */
