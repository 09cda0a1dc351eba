/* SPDX-License-Identifier: GPL-2.0-only */
/* This makes up the records that describe a machine, as a recorder does when it attaches. */
#ifndef FAULTLINE_WATCH_DESCRIBE_H
#define FAULTLINE_WATCH_DESCRIBE_H

#include "base/out.h"
#include "process/machine.h"

void machine__describe(const struct machine *machine, const struct events *events, struct out *out);

#endif /* FAULTLINE_WATCH_DESCRIBE_H */
