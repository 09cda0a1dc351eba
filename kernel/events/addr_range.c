// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where a task has mapped the part of a file that an address filter names.
 *
 * A tracer has one range of addresses for each filter, and so can follow only
 * one copy of the file. A copy is all the VMAs that put the file's first byte
 * at the same address, its base. mprotect() may split it into many.
 */
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/perf_event.h>

#include "internal.h"

static unsigned long base_of(const struct vm_area_struct *vma)
{
	return vma->vm_start - (vma->vm_pgoff << PAGE_SHIFT);
}

static bool maps_file_of(const struct vm_area_struct *vma, const struct perf_addr_filter *filter)
{
	return vma->vm_file && file_user_inode(vma->vm_file) == d_inode(filter->path.dentry);
}

/*
 * Sets @range to span all of the filter's code in the copy of the file that
 * @member belongs to. Returns false if none of that code is executable there.
 */
static bool locate_in_copy(struct perf_addr_filter_range *range,
			   const struct perf_addr_filter *filter, struct vm_area_struct *member)
{
	/* A trigger has no size, but is at one byte all the same. */
	unsigned long first = filter->offset, last = size_add(first, (filter->size ?: 1) - 1);
	unsigned long known = member->vm_pgoff << PAGE_SHIFT;
	unsigned long from = first >= known ?
				     size_add(member->vm_start, first - known) :
				     member->vm_start - min(member->vm_start, known - first);
	VMA_ITERATOR(vmi, member->vm_mm, from);
	unsigned long base = base_of(member), start = 0, end = 0;
	struct vm_area_struct *vma;

	for_each_vma(vmi, vma) {
		if (vma->vm_start > from && vma->vm_start - base > last)
			break;
		if (!(vma->vm_flags & VM_EXEC) || !maps_file_of(vma, filter) ||
		    base_of(vma) != base || vma->vm_start - base > last)
			continue;
		if (!end)
			start = max(vma->vm_start, from);
		end = base + min(vma->vm_end - 1 - base, last) + 1;
	}
	if (end) {
		range->start = start;
		range->size = filter->size ? end - start : 0;
	}
	return end;
}

/*
 * Brings @range up to date after the executable @vma has been mapped or has
 * changed, under mmap_lock. Returns true if the range is no longer the same.
 * It stays with its copy of the file for as long as that has any of the code.
 */
bool perf_addr_range_update(struct perf_addr_filter_range *range,
			    const struct perf_addr_filter *filter, struct vm_area_struct *vma)
{
	struct perf_addr_filter_range old = *range, new = {};
	unsigned long address = old.start, end = old.start + (old.size ?: 1);
	struct vm_area_struct *member;
	bool found = false;

	if (!filter->path.dentry)
		return false;
	if (!maps_file_of(vma, filter) && (vma->vm_end <= old.start || vma->vm_start >= end))
		return false;

	while (old.start && !found && address < end) {
		member = find_vma_intersection(vma->vm_mm, address, end);
		if (!member)
			break;
		found = maps_file_of(member, filter) && locate_in_copy(&new, filter, member);
		address = member->vm_end;
	}
	if (!found && maps_file_of(vma, filter))
		locate_in_copy(&new, filter, vma);

	*range = new;
	return new.start != old.start || new.size != old.size;
}
