/* SPDX-License-Identifier: GPL-2.0-only */
/* A PERF_RECORD_SAMPLE taken apart. Its pointers lead into the record. */
#ifndef FAULTLINE_EVENT_SAMPLE_H
#define FAULTLINE_EVENT_SAMPLE_H

#include "event/record.h"

/* The most of a user stack that Linux copies into a sample. */
#define LARGEST_STACK_COPY 65528

struct sample_registers {
	u64 abi; /* PERF_SAMPLE_REGS_ABI_NONE if the sample has none */
	u64 mask;
	const u64 *values; /* one for each bit of the mask */
};

struct sample_branch {
	u64 from, to;
	u64 flags; /* the bit fields of struct perf_branch_entry, from bit 0 up */
};

/* What the event did not ask for is zero. The time, thread and CPU are in the record. */
struct sample {
	u64 ip, address, stream_id;
	u64 period; /* the attr's, if the sample has none */
	u64 weight;
	u64 data_source, physical_address, data_page_size, code_page_size;
	u64 weight_rest; /* of PERF_SAMPLE_WEIGHT_STRUCT: var2_w, then var3_w above it */
	u64 transaction, cgroup;

	const u64 *read; /* laid out by attr.read_format */
	u64 read_words;
	const u64 *callchain; /* with its context markers */
	u64 callchain_length;
	const u8 *raw; /* aligned to only 4 bytes */
	u32 raw_size;
	const struct sample_branch *branches;
	u64 branch_count;
	struct sample_registers user_registers, interrupt_registers;
	const u8 *user_stack;
	u64 user_stack_size; /* the bytes that the kernel could copy */
};

/* The branch_sample_type with which later kernels add a word for each branch, after them all. */
#define BRANCH_COUNTERS (1ULL << 19)

#define READ_FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* One counter of a sample's @read. */
struct sample_counter {
	u64 value;
	u64 id; /* 0 if absent */
};

/* The words of a PERF_SAMPLE_READ that come before its counters, and those of each counter. */
static inline u64 read_format__head_words(u64 format)
{
	if (!(format & PERF_FORMAT_GROUP))
		return 0;
	return 1 + __builtin_popcountll(format & READ_FORMAT_TIMES);
}

static inline u64 read_format__counter_words(u64 format)
{
	u64 extras = PERF_FORMAT_ID | PERF_FORMAT_LOST;

	if (!(format & PERF_FORMAT_GROUP))
		extras |= READ_FORMAT_TIMES;
	return 1 + __builtin_popcountll(format & extras);
}

/* False after the last counter. @read_format is the sampling event's. */
bool sample__counter(const struct sample *sample, u64 read_format, u64 index,
		     struct sample_counter *counter);

/* False if the record is malformed. */
bool sample__decode(struct sample *sample, const struct record *record);

/* The same for a record whose body has the other byte order, which its arrays then keep. */
bool sample__decode_swapped(struct sample *sample, const struct record *record);

/* @number is one of the architecture's PERF_REG_ values. False if the sample lacks it. */
static inline bool sample_registers__get(const struct sample_registers *registers, u32 number,
					 u64 *value)
{
	u64 below;

	if (!registers->abi || number >= 64 || !(registers->mask >> number & 1))
		return false;
	/* Counting bits can take a call, which samples with one or two registers are spared. */
	below = registers->mask & ((1ULL << number) - 1);
	*value = registers->values[below & (below - 1) ? __builtin_popcountll(below) : !!below];
	return true;
}

#endif /* FAULTLINE_EVENT_SAMPLE_H */
