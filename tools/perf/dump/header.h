/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording says about itself, as `perf report --header` prints it. */
#ifndef FAULTLINE_DUMP_HEADER_H
#define FAULTLINE_DUMP_HEADER_H

#include "base/out.h"
#include "perfdata/recording.h"

void header__print(struct out *out, const struct recording *recording);

#endif /* FAULTLINE_DUMP_HEADER_H */
