/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Linux's interface for perf events, with the later numbers that the headers of Debian 11 and RHEL 8
 * lack. Most are enumerators, which the preprocessor cannot look for, so they are defined regardless.
 */
#ifndef FAULTLINE_EVENT_ABI_H
#define FAULTLINE_EVENT_ABI_H

#include <linux/perf_event.h>

#define PERF_COUNT_SW_CGROUP_SWITCHES 11
#define PERF_RECORD_AUX_OUTPUT_HW_ID 21
#define PERF_FORMAT_LOST (1ULL << 4)
#define PERF_SAMPLE_BRANCH_PRIV_SAVE (1ULL << 18)
#define PERF_SAMPLE_DATA_PAGE_SIZE (1ULL << 22)
#define PERF_SAMPLE_CODE_PAGE_SIZE (1ULL << 23)
#define PERF_SAMPLE_WEIGHT_STRUCT (1ULL << 24)

#ifndef PERF_SAMPLE_WEIGHT_TYPE
#define PERF_SAMPLE_WEIGHT_TYPE (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)
#endif

#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#endif

#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif

#endif /* FAULTLINE_EVENT_ABI_H */
