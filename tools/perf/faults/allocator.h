/* SPDX-License-Identifier: GPL-2.0-only */
/* These tell which allocator is behind some memory, so that advice can name its settings. */
#ifndef FAULTLINE_FAULTS_ALLOCATOR_H
#define FAULTLINE_FAULTS_ALLOCATOR_H

#include "faults/code.h"
#include "faults/memory/region.h"

enum allocator {
	ALLOCATOR_UNKNOWN,
	ALLOCATOR_GLIBC,
	ALLOCATOR_JEMALLOC,
	ALLOCATOR_GO,
	ALLOCATOR_PYTHON,
	ALLOCATOR_JVM,
	ALLOCATORS
};

/* An allocator writes within this many bytes of the start of what it maps, before anyone else does. */
#define ALLOCATOR_HEADER (16 * KIB)

struct fault_code {
	u32 frame, stack;
};

/* This is for the function in which a fault was taken. */
enum allocator allocator__of_code(struct function function);

/* @header is the code of the first fault in the region's header, or NULL if there was none. */
enum allocator allocator__of_region(const struct region *region, const struct fault_code *header,
				    struct resolver *resolver);

#endif /* FAULTLINE_FAULTS_ALLOCATOR_H */
