// SPDX-License-Identifier: GPL-2.0-only
#include "event/encode.h"

#include <sys/mman.h>

#include "event/put.h"

static void put_if(struct out *out, u64 present, u64 value)
{
	if (present)
		put__u64(out, value);
}

static void put_pair_if(struct out *out, u64 present, u32 first, u32 second)
{
	if (!present)
		return;
	put__u32(out, first);
	put__u32(out, second);
}

static void end_with_stamp(struct out *out, size_t start, const struct record *stamp)
{
	u64 type = stamp->event->attr.sample_id_all ? stamp->event->attr.sample_type : 0;

	put_pair_if(out, type & PERF_SAMPLE_TID, stamp->pid, stamp->tid);
	put_if(out, type & PERF_SAMPLE_TIME, stamp->time);
	put_if(out, type & PERF_SAMPLE_ID, stamp->id);
	put_if(out, type & PERF_SAMPLE_STREAM_ID, stamp->id);
	put_pair_if(out, type & PERF_SAMPLE_CPU, stamp->cpu, 0);
	put_if(out, type & PERF_SAMPLE_IDENTIFIER, stamp->id);
	put__end_record(out, start);
}

void encode__mmap(struct out *out, const struct record *stamp, u16 misc,
		  const struct mmap_record *mmap)
{
	size_t start;

	if (!(mmap->prot & PROT_EXEC))
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	if (mmap->build_id.size)
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	start = put__begin_record(out, PERF_RECORD_MMAP2, misc);
	put__u32(out, mmap->pid);
	put__u32(out, mmap->tid);
	put__u64(out, mmap->start);
	put__u64(out, mmap->length);
	put__u64(out, mmap->offset);
	if (mmap->build_id.size) {
		out__char(out, mmap->build_id.size);
		out__repeat(out, 0, 3);
		out__bytes(out, mmap->build_id.bytes, BUILD_ID_MAX);
	} else {
		put__u32(out, mmap->major);
		put__u32(out, mmap->minor);
		put__u64(out, mmap->inode);
		put__u64(out, mmap->generation);
	}
	put__u32(out, mmap->prot);
	put__u32(out, mmap->flags);
	put__padded(out, mmap->name, sizeof(u64));
	end_with_stamp(out, start, stamp);
}

void encode__comm(struct out *out, const struct record *stamp, const struct comm_record *comm)
{
	size_t start = put__begin_record(out, PERF_RECORD_COMM,
					 comm->exec ? PERF_RECORD_MISC_COMM_EXEC : 0);

	put__u32(out, comm->pid);
	put__u32(out, comm->tid);
	put__padded(out, comm->name, sizeof(u64));
	end_with_stamp(out, start, stamp);
}

void encode__cgroup(struct out *out, const struct record *stamp, u64 id, const char *path)
{
	size_t start = put__begin_record(out, PERF_RECORD_CGROUP, 0);

	put__u64(out, id);
	put__padded(out, path, sizeof(u64));
	end_with_stamp(out, start, stamp);
}

void encode__task(struct out *out, const struct record *stamp, u32 type, u16 misc,
		  const struct task_record *task)
{
	size_t start = put__begin_record(out, type, misc);

	put__u32(out, task->pid);
	put__u32(out, task->ppid);
	put__u32(out, task->tid);
	put__u32(out, task->ptid);
	put__u64(out, task->time);
	end_with_stamp(out, start, stamp);
}

void encode__lost(struct out *out, const struct record *stamp, u32 type,
		  const struct lost_record *lost)
{
	size_t start = put__begin_record(out, type, 0);

	put_if(out, type == PERF_RECORD_LOST, lost->id);
	put__u64(out, lost->count);
	end_with_stamp(out, start, stamp);
}

void encode__switch(struct out *out, const struct record *stamp, const struct switch_record *change)
{
	bool cpu_wide = change->other_tid != -1;
	u16 misc = (change->out ? PERF_RECORD_MISC_SWITCH_OUT : 0) |
		   (change->preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0);
	size_t start = put__begin_record(
		out, cpu_wide ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH, misc);

	put_pair_if(out, cpu_wide, change->other_pid, change->other_tid);
	end_with_stamp(out, start, stamp);
}

static void put_raw(struct out *out, const struct sample *sample)
{
	u32 size = align_up(sample->raw_size + sizeof(u32), sizeof(u64)) - sizeof(u32);

	put__u32(out, size);
	out__bytes(out, sample->raw, sample->raw_size);
	out__repeat(out, 0, size - sample->raw_size);
}

static void put_branches(struct out *out, const struct sample *sample, u64 branch_type)
{
	put__u64(out, sample->branch_count);
	put_if(out, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX, U64_MAX);
	out__bytes(out, sample->branches, sample->branch_count * sizeof(*sample->branches));
	if (branch_type & BRANCH_COUNTERS)
		out__repeat(out, 0, sample->branch_count * sizeof(u64));
}

static void put_registers(struct out *out, const struct sample_registers *registers, u64 mask)
{
	put__u64(out, registers->abi);
	for (; registers->abi && mask; mask &= mask - 1) {
		u64 value = 0;

		sample_registers__get(registers, __builtin_ctzll(mask), &value);
		put__u64(out, value);
	}
}

static void put_stack(struct out *out, const struct sample *sample)
{
	u64 room = align_up(sample->user_stack_size, sizeof(u64));

	put__u64(out, room);
	out__bytes(out, sample->user_stack, sample->user_stack_size);
	out__repeat(out, 0, room - sample->user_stack_size);
	put_if(out, room, sample->user_stack_size);
}

void encode__sample(struct out *out, const struct record *stamp, u16 misc,
		    const struct sample *sample)
{
	const struct perf_event_attr *attr = &stamp->event->attr;
	size_t start = put__begin_record(out, PERF_RECORD_SAMPLE, misc);
	u64 type = attr->sample_type;

	put_if(out, type & PERF_SAMPLE_IDENTIFIER, stamp->id);
	put_if(out, type & PERF_SAMPLE_IP, sample->ip);
	put_pair_if(out, type & PERF_SAMPLE_TID, stamp->pid, stamp->tid);
	put_if(out, type & PERF_SAMPLE_TIME, stamp->time);
	put_if(out, type & PERF_SAMPLE_ADDR, sample->address);
	put_if(out, type & PERF_SAMPLE_ID, stamp->id);
	put_if(out, type & PERF_SAMPLE_STREAM_ID, sample->stream_id);
	put_pair_if(out, type & PERF_SAMPLE_CPU, stamp->cpu, 0);
	put_if(out, type & PERF_SAMPLE_PERIOD, sample->period);
	if (type & PERF_SAMPLE_READ)
		out__bytes(out, sample->read, sample->read_words * sizeof(u64));
	if (type & PERF_SAMPLE_CALLCHAIN) {
		put__u64(out, sample->callchain_length);
		out__bytes(out, sample->callchain, sample->callchain_length * sizeof(u64));
	}
	if (type & PERF_SAMPLE_RAW)
		put_raw(out, sample);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		put_branches(out, sample, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		put_registers(out, &sample->user_registers, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		put_stack(out, sample);
	put_if(out, type & PERF_SAMPLE_WEIGHT_TYPE, sample->weight | sample->weight_rest << 32);
	put_if(out, type & PERF_SAMPLE_DATA_SRC, sample->data_source);
	put_if(out, type & PERF_SAMPLE_TRANSACTION, sample->transaction);
	if (type & PERF_SAMPLE_REGS_INTR)
		put_registers(out, &sample->interrupt_registers, attr->sample_regs_intr);
	put_if(out, type & PERF_SAMPLE_PHYS_ADDR, sample->physical_address);
	put_if(out, type & PERF_SAMPLE_CGROUP, sample->cgroup);
	put_if(out, type & PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
	put_if(out, type & PERF_SAMPLE_CODE_PAGE_SIZE, sample->code_page_size);
	put_if(out, type & PERF_SAMPLE_AUX, 0);
	put__end_record(out, start);
}
