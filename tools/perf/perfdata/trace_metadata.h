/* SPDX-License-Identifier: GPL-2.0-only */
/* This is what a decoder must know about a trace in an AUX area. perf stores it as AUXTRACE_INFO. */
#ifndef FAULTLINE_PERFDATA_TRACE_METADATA_H
#define FAULTLINE_PERFDATA_TRACE_METADATA_H

#include "base/out.h"
#include "base/vec.h"
#include "event/record.h"

enum trace_format {
	TRACE_NONE,
	TRACE_INTEL_PT,
	TRACE_BTS,
	TRACE_CORESIGHT,
};

/* The words of Intel PT and of BTS both begin with these. */
enum {
	INFO_PMU_TYPE,
	INFO_TIME_SHIFT,
	INFO_TIME_MULTIPLIER,
	INFO_TIME_ZERO,
	INFO_HAS_TIME_ZERO,
	BTS_SNAPSHOT,
	BTS_WORDS
};

/* A word that ends in BIT or BITS says where attr.config has that setting. The filter's text follows. */
enum {
	PT_TSC_BIT = INFO_HAS_TIME_ZERO + 1,
	PT_NORETCOMP_BIT,
	PT_SWITCHES,
	PT_SNAPSHOT,
	PT_PER_CPU,
	PT_MTC_BIT,
	PT_MTC_PERIOD_BITS,
	PT_TSC_CTC_NUMERATOR,
	PT_TSC_CTC_DENOMINATOR,
	PT_CYC_BIT,
	PT_NOMINAL_RATIO,
	PT_FILTER_LENGTH,
	PT_WORDS
};

/* The values of PT_SWITCHES. */
#define PT_SWITCHES_OF_TASKS 2
#define PT_SWITCHES_OF_CPUS 3

/* After these, each CPU has a magic word, its number, a count of registers from version 1 on, and those. */
enum {
	ETM_VERSION,
	ETM_TYPE_AND_CPUS,
	ETM_SNAPSHOT,
	ETM_WORDS
};

#define ETM_MAGIC_V3 0x3030303030303030ULL
#define ETM_MAGIC_V4 0x4040404040404040ULL
#define ETM_MAGIC_ETE 0x5050505050505050ULL

/* ETE has one more register than ETMv4. Either may be followed by the source of its timestamps. */
enum {
	ETM_CONFIGR,
	ETM_TRACEIDR,
	ETM_IDR0,
	ETM_IDR1,
	ETM_IDR2,
	ETM_IDR8,
	ETM_AUTHSTATUS,
	ETM_V4_REGISTERS,
	ETE_DEVARCH = ETM_V4_REGISTERS,
	ETE_REGISTERS
};

#define ETM_V3_REGISTERS 4

/* A sink that several CPUs share writes whole frames of this size. */
#define CORESIGHT_FRAME_SIZE 16

/* These are bits of TRCCONFIGR. */
#define ETM_CONFIGR_TIMESTAMPS (1U << 11)
#define ETM_CONFIGR_PID_IN_VMID (1U << 15)

/* This turns a CPU's counter into perf's clock. A multiplier of 0 means that it is not known how. */
struct time_conversion {
	u64 shift, multiplier, zero;
	u64 cycles, mask; /* of a counter that has fewer than 64 bits; or 0 */
};

struct trace_metadata {
	enum trace_format format;
	VEC(u64) words;
	struct time_conversion time;
};

/* Takes an AUXTRACE_INFO record, unless it has had one, or a TIME_CONV record. */
void trace_metadata__take(struct trace_metadata *metadata, const struct record *record,
			  bool swapped);

/* Builds those records, which must come before any of the trace. */
void trace_metadata__put(struct out *out, const struct trace_metadata *metadata);

static inline u64 trace_metadata__word(const struct trace_metadata *metadata, size_t index)
{
	return index < metadata->words.count ? metadata->words.items[index] : 0;
}

u64 time_conversion__to_ns(const struct time_conversion *time, u64 cycles);

#endif /* FAULTLINE_PERFDATA_TRACE_METADATA_H */
