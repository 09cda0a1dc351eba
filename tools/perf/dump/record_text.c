// SPDX-License-Identifier: GPL-2.0-only
#include "dump/record_text.h"

#include <sys/mman.h>

static void print_mmap(struct out *out, const struct record *record)
{
	struct mmap_record map;

	if (!record__mmap(record, &map))
		return;
	out__format(out, " %d/%d: [%#llx(%#llx) @ %#llx", map.pid, map.tid, map.start, map.length,
		    map.offset);
	if (record->header->type == PERF_RECORD_MMAP) {
		out__string(out, map.prot & PROT_EXEC ? "]: x " : "]: r ");
		out__text(out, map.name);
		return;
	}
	if (record->header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		out__string(out, " <");
		build_id__print(out, &map.build_id);
		out__char(out, '>');
	} else {
		out__format(out, " %02x:%02x %llu %llu", map.major, map.minor, map.inode,
			    map.generation);
	}
	out__format(out, "]: %c%c%c%c ", map.prot & PROT_READ ? 'r' : '-',
		    map.prot & PROT_WRITE ? 'w' : '-', map.prot & PROT_EXEC ? 'x' : '-',
		    map.flags & MAP_SHARED ? 's' : 'p');
	out__text(out, map.name);
}

static void print_comm(struct out *out, const struct record *record)
{
	struct comm_record comm;

	if (!record__comm(record, &comm))
		return;
	out__string(out, comm.exec ? " exec: " : ": ");
	out__text(out, comm.name);
	out__format(out, ":%d/%d", comm.pid, comm.tid);
}

static void print_switch(struct out *out, const struct record *record)
{
	struct switch_record change;
	const char *way = "IN";

	if (!record__switch(record, &change))
		return;
	if (change.out)
		way = change.preempted ? "OUT preempt" : "OUT";
	out__format(out, " %-11s", way);
	if (record->header->type == PERF_RECORD_SWITCH_CPU_WIDE)
		out__format(out, "  %s pid/tid: %5d/%-5d", change.out ? "next" : "prev",
			    change.other_pid, change.other_tid);
}

static void print_namespaces(struct out *out, struct cursor *body)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	s32 pid = cursor__u32(body);
	s32 tid = cursor__u32(body);
	u32 count = cursor__u64(body);

	out__format(out, " %d/%d - nr_namespaces: %u\n\t\t[", pid, tid, count);
	for (u32 i = 0; i < count && body->left; i++) {
		u64 device = cursor__u64(body);

		if (i)
			out__string(out, i % 4 ? ", " : ", \n\t\t ");
		out__format(out, "%u/%s: %llu/%#llx", i,
			    i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", device,
			    cursor__u64(body));
	}
	out__char(out, ']');
}

static void print_aux(struct out *out, struct cursor *body)
{
	u64 offset = cursor__u64(body);
	u64 size = cursor__u64(body);
	u64 flags = cursor__u64(body);

	out__format(out, " offset: %#llx size: %#llx flags: %#llx [%s%s%s]", offset, size, flags,
		    flags & PERF_AUX_FLAG_TRUNCATED ? "T" : "",
		    flags & PERF_AUX_FLAG_OVERWRITE ? "O" : "",
		    flags & PERF_AUX_FLAG_PARTIAL ? "P" : "");
}

static void print_poked_bytes(struct out *out, const char *age, struct cursor bytes)
{
	for (size_t i = 0; bytes.left; i++) {
		if (i % 16 == 0)
			out__format(out, "\n            %s bytes:", age);
		out__format(out, " %02x", cursor__u8(&bytes));
	}
}

static void print_text_poke(struct out *out, struct cursor *body)
{
	u64 address = cursor__u64(body);
	u16 old_size = cursor__u16(body);
	u16 new_size = cursor__u16(body);

	out__format(out, " %llx  old len %u new len %u", address, old_size, new_size);
	print_poked_bytes(out, "Old", cursor__split(body, old_size));
	print_poked_bytes(out, "New", cursor__split(body, new_size));
}

static void print_contents(struct out *out, const struct record *record)
{
	struct cursor body = record__body(record);
	struct task_record task;
	struct lost_record lost;

	switch (record->header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		print_mmap(out, record);
		break;
	case PERF_RECORD_COMM:
		print_comm(out, record);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		if (record__task(record, &task))
			out__format(out, "(%d:%d):(%d:%d)", task.pid, task.tid, task.ppid,
				    task.ptid);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		if (record__lost(record, &lost))
			out__format(out, " lost %llu", lost.count);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		print_switch(out, record);
		break;
	case PERF_RECORD_NAMESPACES:
		print_namespaces(out, &body);
		break;
	case PERF_RECORD_CGROUP:
		out__format(out, " cgroup: %llu ", cursor__u64(&body));
		out__text(out, cursor__string(&body) ?: "");
		break;
	case PERF_RECORD_AUX:
		print_aux(out, &body);
		break;
	case PERF_RECORD_ITRACE_START:
		out__format(out, " pid: %u", cursor__u32(&body));
		out__format(out, " tid: %u", cursor__u32(&body));
		break;
	case PERF_RECORD_KSYMBOL:
		out__format(out, " addr %llx", cursor__u64(&body));
		out__format(out, " len %u", cursor__u32(&body));
		out__format(out, " type %u", cursor__u16(&body));
		out__format(out, " flags 0x%x name ", cursor__u16(&body));
		out__text(out, cursor__string(&body) ?: "");
		break;
	case PERF_RECORD_BPF_EVENT:
		out__format(out, " type %u", cursor__u16(&body));
		out__format(out, ", flags %u", cursor__u16(&body));
		out__format(out, ", id %u", cursor__u32(&body));
		break;
	case PERF_RECORD_TEXT_POKE:
		print_text_poke(out, &body);
		break;
	default:
		break;
	}
}

void record__print(struct out *out, const struct record *record)
{
	out__format(out, "PERF_RECORD_%s", record__type_name(record->header->type) ?: "UNKNOWN");
	print_contents(out, record);
	out__char(out, '\n');
}
