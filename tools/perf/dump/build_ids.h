/* SPDX-License-Identifier: GPL-2.0-only */
/* The build IDs of a recording's binaries, as `perf buildid-list` prints them. */
#ifndef FAULTLINE_DUMP_BUILD_IDS_H
#define FAULTLINE_DUMP_BUILD_IDS_H

#include "base/notes.h"
#include "base/out.h"
#include "perfdata/source.h"

/*
 * Reads all of @source. With @only_hit, or where its header lists no build ID, this gives the
 * binaries in which a sample's IP lies, with or without an ID.
 */
int build_ids__print(struct out *out, struct source *source, bool only_hit, struct notes *notes,
		     struct error *err);

#endif /* FAULTLINE_DUMP_BUILD_IDS_H */
