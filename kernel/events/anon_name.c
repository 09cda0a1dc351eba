// SPDX-License-Identifier: GPL-2.0-only
/*
 * The names that prctl(PR_SET_VMA_ANON_NAME) gives, for mmap records.
 */
#include <linux/mm.h>
#include <linux/mm_inline.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "internal.h"

/*
 * Returns "[anon:NAME]" as /proc/PID/maps has it, with room to pad it to a u64
 * boundary, for the caller to free. NULL means that the usual name stands.
 *
 * Executable memory is left out: tools know a JIT's code by the name "//anon".
 */
char *perf_anon_vma_name(struct vm_area_struct *vma)
{
	struct anon_vma_name *anon_name;
	size_t size;
	char *name;

	if (vma->vm_flags & VM_EXEC)
		return NULL;

	anon_name = anon_vma_name(vma);
	if (!anon_name)
		return NULL;

	size = ALIGN(sizeof("[anon:]") + strlen(anon_name->name), sizeof(u64));
	name = kmalloc(size, GFP_KERNEL);
	if (name)
		snprintf(name, size, "[anon:%s]", anon_name->name);
	return name;
}
