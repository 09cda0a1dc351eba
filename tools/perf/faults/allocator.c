// SPDX-License-Identifier: GPL-2.0-only
#include "faults/allocator.h"

#include "base/text.h"

/* Go puts its heap between these addresses. */
#define GO_HEAP_START 0xc000000000ULL
#define GO_HEAP_END 0x10000000000ULL

/* In a JVM, a larger region than this is the Java heap or belongs to its collector. */
#define LARGEST_MALLOC_ARENA (64 * MIB)

enum allocator allocator__of_code(struct function function)
{
	const char *name = function__symbol_name(function);

	if (text__after(name, "runtime."))
		return ALLOCATOR_GO;
	return text__after(name, "je_") || text__after(name, "_rjem_") ? ALLOCATOR_JEMALLOC :
									 ALLOCATOR_UNKNOWN;
}

/* These are the functions of malloc() that have a name even in a stripped C library, and one more. */
static bool is_malloc(struct function function)
{
	const char *name = function__symbol_name(function);

	return text__after(name, "sysmalloc") || text__ends_with(name, "malloc") ||
	       text__ends_with(name, "calloc") || text__ends_with(name, "memalign");
}

static enum allocator allocator_of_header(const struct fault_code *header,
					  struct resolver *resolver)
{
	struct function function = function__of(resolver, header->frame);
	const char *binary = function.binary ? binary__name(function.binary) : "";
	u32 id = header->stack;

	if (text__after(binary, "python") || text__after(binary, "libpython"))
		return ALLOCATOR_PYTHON;
	if (strstr(binary, "malloc"))
		return ALLOCATOR_UNKNOWN;
	while (function__is_runtime(function)) {
		if (is_malloc(function))
			return ALLOCATOR_GLIBC;
		if (id == STACK_EMPTY)
			break;
		function = function__of(resolver, resolver__stack(resolver, id).frame);
		id = resolver__stack(resolver, id).callers;
	}
	return ALLOCATOR_UNKNOWN;
}

enum allocator allocator__of_region(const struct region *region, const struct fault_code *header,
				    struct resolver *resolver)
{
	/* Few but glibc's malloc() and realloc() use brk() or mremap(). */
	bool is_classic = region->kind == REGION_HEAP || region->kind == REGION_MOVED;

	if (!is_classic && region->kind != REGION_UNNAMED && region->kind != REGION_NAMED)
		return ALLOCATOR_UNKNOWN;
	if (region->start >= GO_HEAP_START && region->start < GO_HEAP_END)
		return ALLOCATOR_GO;
	if (region->program->has_jvm && region->end - region->start > LARGEST_MALLOC_ARENA)
		return ALLOCATOR_JVM;
	if (region->program->has_jemalloc)
		return ALLOCATOR_JEMALLOC;
	if (is_classic)
		return ALLOCATOR_GLIBC;
	return header ? allocator_of_header(header, resolver) : ALLOCATOR_UNKNOWN;
}
