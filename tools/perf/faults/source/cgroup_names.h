/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel names only the cgroups that are made by a watched task. When a sample has the ID of any
 * other, this hook searches for it, and puts a record with its path before the sample.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_CGROUP_NAMES_H
#define FAULTLINE_FAULTS_SOURCE_CGROUP_NAMES_H

#include "capture/hook.h"
#include "event/sample.h"

/* These are a sample's own cgroup and the one that it reclaimed from, or zeroes. */
struct sample_cgroups {
	u64 own, limiting;
};

struct capture_hook *cgroup_names__new(struct sample_cgroups (*read)(const struct event *event,
								     struct cursor raw));

#endif /* FAULTLINE_FAULTS_SOURCE_CGROUP_NAMES_H */
