/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records do not say how much memory a program holds, whether it has a userfaultfd, or which of
 * its files are in a tmpfs. This probe looks that up while the program runs, and saves it as facts.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_PROGRAM_PROBE_H
#define FAULTLINE_FAULTS_SOURCE_PROGRAM_PROBE_H

#include "capture/hook.h"
#include "perfdata/recording.h"

/* All events must use CLOCK_MONOTONIC. */
struct capture_hook *program_probe__new(struct recording *recording);

#endif /* FAULTLINE_FAULTS_SOURCE_PROGRAM_PROBE_H */
