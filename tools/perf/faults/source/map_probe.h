/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An unpatched kernel sends no record when mremap() moves or grows memory, or when prctl() names it.
 * The probe looks into /proc/PID/maps while the process runs, and makes up those records. Once any
 * records have been lost, it does the same for the mappings of files.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_MAP_PROBE_H
#define FAULTLINE_FAULTS_SOURCE_MAP_PROBE_H

#include "capture/hook.h"

/* The records go under the event @owner. All events must use CLOCK_MONOTONIC. */
struct capture_hook *map_probe__new(const struct event *owner);

#endif /* FAULTLINE_FAULTS_SOURCE_MAP_PROBE_H */
