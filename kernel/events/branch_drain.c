// SPDX-License-Identifier: GPL-2.0-only
/* Turns a buffer of branch records into samples. */

#include <linux/perf_branch.h>
#include <linux/rcupdate.h>

/**
 * perf_branch_drain - write a sample for each branch record
 * @event: the event that the records belong to, active on this CPU
 * @records: the branches, oldest first
 * @nr: how many there are
 *
 * A sample's IP is the branch's source, and its address the target. The
 * branches were taken some time ago, so what the CPU is running now, a guest
 * included, says nothing about them: the cpumode comes from the source alone.
 *
 * Each sample that the ring has no room for is counted as lost.
 *
 * Context: Any, with interrupts off.
 * Return: The number of samples written.
 */
size_t perf_branch_drain(struct perf_event *event, const struct perf_branch_record *records,
			 size_t nr)
{
	const struct perf_branch_record *at;
	struct perf_output_handle handle;
	struct perf_event_header header;
	struct perf_sample_data data;
	struct pt_regs regs = {};
	size_t written = 0;

	guard(rcu)();

	/* All but the two addresses and the cpumode is the same for every sample. */
	perf_sample_data_init(&data, 0, 1);
	data.ip = 0;
	data.sample_flags |= PERF_SAMPLE_IP;
	perf_prepare_sample(&data, event, &regs);
	perf_prepare_header(&header, &data, event, &regs);

	for (at = records; at < records + nr; at++) {
		if (perf_branch_excluded(event, at->from, at->to))
			continue;
		if (perf_output_begin(&handle, &data, event, header.size))
			continue;

		header.misc = perf_branch_in_kernel(at->from) ? PERF_RECORD_MISC_KERNEL :
								PERF_RECORD_MISC_USER;
		data.ip = at->from;
		data.addr = at->to;
		perf_output_sample(&handle, &header, &data, event);
		perf_output_end(&handle);
		written++;
	}

	return written;
}
