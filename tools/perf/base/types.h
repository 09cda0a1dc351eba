/* SPDX-License-Identifier: GPL-2.0-only */
/* Integer types and small macros, spelled as in the kernel. */
#ifndef FAULTLINE_BASE_TYPES_H
#define FAULTLINE_BASE_TYPES_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

#define U32_MAX ((u32)~0U)
#define U64_MAX ((u64)~0ULL)

#define KIB 1024ULL
#define CACHE_LINE_SIZE 64
#define MIB (1024 * KIB)

#define NSEC_PER_USEC 1000ULL
#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define __printf(string, first) __attribute__((format(printf, string, first)))
#define __maybe_unused __attribute__((unused))
#define __packed __attribute__((packed))
#define fallthrough __attribute__((__fallthrough__))

/* Calls function(&variable) when the variable leaves its scope. */
#define __cleanup(function) __attribute__((cleanup(function)))

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

/* Returns by how much @value is more than @over, or 0. */
static inline u64 excess(u64 value, u64 over)
{
	return value > over ? value - over : 0;
}

static inline u64 max_u64(u64 a, u64 b)
{
	return a > b ? a : b;
}

/* For qsort(). */
static inline int compare_u64(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

/* @step is a power of two. */
static inline u64 align_up(u64 value, u64 step)
{
	return (value + step - 1) & ~(step - 1);
}

#endif /* FAULTLINE_BASE_TYPES_H */
