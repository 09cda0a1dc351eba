/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints the parts of a sample in perf's words. */
#ifndef FAULTLINE_DUMP_SAMPLE_TEXT_H
#define FAULTLINE_DUMP_SAMPLE_TEXT_H

#include "base/out.h"
#include "event/sample.h"

/* Prints seconds, padded to @width, with six or nine decimals. */
void time__print(struct out *out, u64 ns, int width, bool nanoseconds);

/* Prints the local date and time. @ns counts from 1970. */
void time__print_date(struct out *out, u64 ns, bool nanoseconds);

/* Prints a size such as "4K" or "2M", and "N/A" for 0. */
void page_size__print(struct out *out, u64 size);

/* Prints a union perf_mem_data_src, as in "|OP LOAD|LVL L1 hit|...". */
void data_source__print(struct out *out, u64 source);

#define REGISTER_NAME_SIZE 12

/* Returns the name of a PERF_REG_ number. @arch is as uname gives it, or NULL if unknown. */
const char *register__name(const char *arch, u32 number, char name[REGISTER_NAME_SIZE]);

/* The bit fields of a branch. */
struct branch_flags {
	char prediction; /* 'P' for right, 'M' for wrong, '-' if unknown */
	bool in_transaction, aborted;
	u16 cycles;
	const char *type; /* "" if unknown */
};

struct branch_flags sample_branch__flags(const struct sample_branch *branch);

#endif /* FAULTLINE_DUMP_SAMPLE_TEXT_H */
