/* SPDX-License-Identifier: GPL-2.0-only */
/* The layout of perf.data. Documentation/reference/file-format.md describes what we add to it. */
#ifndef FAULTLINE_PERFDATA_FORMAT_H
#define FAULTLINE_PERFDATA_FORMAT_H

#include "base/cursor.h"

#define FILE_MAGIC 0x32454c4946524550ULL /* "PERFILE2", where the low byte comes first */
#define OLD_FILE_MAGIC "PERFFILE"
#define PIPE_HEADER_SIZE 16

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEM_TOPOLOGY,
	FEATURE_CLOCKID,
	FEATURE_DIR_FORMAT,
	FEATURE_BPF_PROG_INFO,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_PERF_END, /* in pipe mode, this one marks the end of the features */
	FEATURE_SIMPLEPERF_META = 129,
	FEATURE_FIRST_FACTS = 250, /* where version 1 has its facts */
	FEATURE_BITS = 256,
};

struct feature_set {
	u64 words[FEATURE_BITS / 64];
};

static inline bool feature_set__has(const struct feature_set *set, u32 bit)
{
	return set->words[bit / 64] >> bit % 64 & 1;
}

static inline void feature_set__add(struct feature_set *set, u32 bit)
{
	set->words[bit / 64] |= 1ULL << bit % 64;
}

struct section {
	u64 offset, size;
};

struct file_header {
	u64 magic, size;
	u64 attr_size; /* of an attr and the section of its IDs */
	struct section attrs, data, event_types;
	struct feature_set features; /* their table of sections follows the data */
};

/* Ours, right after the header: a second table of features, for when the first is lost. */
struct spare_features {
	u64 magic;
	u64 table;
	struct feature_set features;
};

#define SPARE_MAGIC 0x3145524150534c46ULL /* "FLSPARE1" */
#define FACTS_MAGIC 0x5354434146544c46ULL /* "FLTFACTS" */
#define FACTS_VERSION 2

/* In pipe mode a fact is an EVENT_TYPE record, which perf ignores, with this before its name. */
#define PIPE_FACT_PREFIX "faultline/"
#define EVENT_TYPE_NAME_SIZE 64

#define WRITTEN_ATTR_SIZE 128 /* perf 6.1 refuses more */
#define EVENT_UPDATE_NAME 2
#define BUILD_ID_HAS_SIZE (1 << 15) /* in a build ID record's misc */
#define ANONYMOUS_GROUP "{anon_group}"
#define COMPRESSION_ZSTD 1
#define SIMPLEPERF_TRACING_DATA 32777 /* a record type */

/* A string in a feature: its padded size, then its bytes. Gives "" once @cursor is overrun. */
static inline const char *feature__string(struct cursor *cursor)
{
	struct cursor bytes = cursor__split(cursor, cursor__u32(cursor));
	const char *text = bytes.left ? cursor__string(&bytes) : "";

	if (!text)
		cursor__fail(cursor);
	return text ?: "";
}

#endif /* FAULTLINE_PERFDATA_FORMAT_H */
