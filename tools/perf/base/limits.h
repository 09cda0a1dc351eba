/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How much an input may ask of us, each far above what real files bring.
 * Documentation/reference/limits.md says what happens past them.
 */
#ifndef FAULTLINE_BASE_LIMITS_H
#define FAULTLINE_BASE_LIMITS_H

#include "base/types.h"

/* A record's header has 16 bits for its size, and a frame takes 8 bytes or more. */
#define RECORD_SIZE_MAX 65535
#define STACK_DEPTH_MAX 8192

/* What describes a recording. */
#define EVENTS_MAX 65536
#define GROUP_SIZE_MAX 4096 /* each has a column in every row; Linux allows half as many */
#define EVENT_IDS_MAX (16UL << 20)
#define ATTR_SIZE_MAX 4096
#define FEATURE_SIZE_MAX (256 * MIB)
#define FEATURES_SIZE_MAX (512 * MIB) /* sections may overlap, so their sum needs its own */
#define COMMAND_WORDS_MAX (1U << 20)
#define PREAMBLE_MAX (64 * MIB) /* the records that stand for the header in pipe mode */

/* Tracepoint formats in a recording. */
#define FORMATS_MAX 16384
#define FORMAT_SIZE_MAX MIB
#define FORMAT_FIELDS_MAX 1024

/* Of one address space: twice the highest vm.max_map_count that distributions set. */
#define MAPPINGS_MAX (1U << 21)

/* Even samples that are mostly an empty stack stay well below this; zstd itself can reach 32768. */
#define INFLATION_MAX 8192
#define INFLATION_FREE (256 * MIB)
#define INFLATION_WINDOW_LOG 27 /* what zstd's highest level uses */

/* The trace that follows one AUXTRACE record. */
#define CHUNK_MAX (16 * MIB)

/* Records that wait: for their turn in time, and for a deferred callchain. */
#define WAITING_MAX (512 * MIB)
#define DEFERRED_MAX (64 * MIB)

/* Perf map and jitdump files. */
#define JIT_FILE_MAX (2048 * MIB)
#define JIT_OVERLAP_MAX 65536 /* the pieces of code that one look-up may have to pass */

#endif /* FAULTLINE_BASE_LIMITS_H */
