/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An unpatched kernel sends no record when mremap() moves or grows memory, or when prctl() names it.
 * The probe looks into /proc/PID/maps while the process runs, and makes up those records.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_MAP_PROBE_H
#define FAULTLINE_FAULTS_SOURCE_MAP_PROBE_H

#include "base/out.h"
#include "event/sample.h"
#include "process/thread.h"

struct map_probe *map_probe__new(const struct event *owner);
void map_probe__delete(struct map_probe *probe);

/*
 * Takes every record in time order, on CLOCK_MONOTONIC, with its thread. Adds to @out the records
 * that belong just before it.
 */
void map_probe__inspect(struct map_probe *probe, const struct record *record,
			const struct thread *thread, struct out *out);

#endif /* FAULTLINE_FAULTS_SOURCE_MAP_PROBE_H */
