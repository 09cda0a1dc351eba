// SPDX-License-Identifier: GPL-2.0-only
/*
 * The names that prctl(PR_SET_VMA_ANON_NAME) gives, for mmap records.
 */
#include <linux/mm.h>
#include <linux/mm_inline.h>
#include <linux/perf_event.h>

#include "internal.h"

/*
 * Fills in "[anon:NAME]" as /proc/PID/maps has it, padded with zeroes to a u64
 * boundary. A size of 0 means that the usual name stands.
 *
 * Executable memory is left out: tools know a JIT's code by the name "//anon".
 * This must not allocate, since a stack grows with its anon_vma locked, and
 * reclaim takes that lock.
 */
void perf_anon_name_init(struct perf_anon_name *name, struct vm_area_struct *vma)
{
	struct anon_vma_name *given = vma->vm_flags & VM_EXEC ? NULL : anon_vma_name(vma);
	int length;

	memset(name, 0, sizeof(*name));
	if (!given)
		return;

	length = scnprintf(name->text, sizeof(name->text), "[anon:%s]", given->name);
	name->size = ALIGN(length + 1, sizeof(u64));
}
