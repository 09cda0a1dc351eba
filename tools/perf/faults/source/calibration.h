/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recorder finds out what its events cost by opening them on itself, and timing a few faults,
 * thread starts and context switches with them and without. It saves the results as facts, from which
 * faults/source/overhead.h works out what watching added to a run.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_CALIBRATION_H
#define FAULTLINE_FAULTS_SOURCE_CALIBRATION_H

#include "capture/hook.h"
#include "perfdata/recording.h"

struct capture_hook *calibration__new(struct recording *recording);

#endif /* FAULTLINE_FAULTS_SOURCE_CALIBRATION_H */
