/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes up the records for what was there before the events were opened. */
#ifndef FAULTLINE_CAPTURE_SYNTHESIZE_H
#define FAULTLINE_CAPTURE_SYNTHESIZE_H

#include "base/notes.h"
#include "base/out.h"
#include "host/target.h"
#include "event/record.h"
#include "perfdata/recording.h"

/* The host's name, release, CPUs, memory and our version, and @command_line. */
void synthesize__header(struct recording *recording, char *const *command_line);

/* The mappings of the kernel and its modules. Records are laid out for @stamp, as in encode.h. */
void synthesize__kernel(struct out *out, const struct record *stamp, struct notes *notes);

/* The path of each cgroup. */
void synthesize__cgroups(struct out *out, const struct record *stamp);

/* Names, threads and mappings of an attached or system-wide target; @data adds those of data. */
void synthesize__tasks(struct out *out, const struct record *stamp, const struct target *target,
		       bool data, struct notes *notes);

#endif /* FAULTLINE_CAPTURE_SYNTHESIZE_H */
