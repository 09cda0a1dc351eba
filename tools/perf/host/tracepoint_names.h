/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoints that fault sessions open, and that their readers look for. */
#ifndef FAULTLINE_HOST_TRACEPOINT_NAMES_H
#define FAULTLINE_HOST_TRACEPOINT_NAMES_H

#define FAULT_ENTRY_TRACEPOINT "exceptions:page_fault_entry"
#define FAULT_EXIT_TRACEPOINT "exceptions:page_fault_exit"
#define FAULT_TIME_TRACEPOINT "exceptions:page_fault_time"
#define INCIDENT_TRACEPOINT "exceptions:memory_incident"

#define SYSCALL_ENTRY_TRACEPOINT "raw_syscalls:sys_enter"
#define SYSCALL_EXIT_TRACEPOINT "raw_syscalls:sys_exit"

/* Work that a task does itself before it can have memory. */
enum stall_kind {
	STALL_RECLAIM,
	STALL_COMPACTION,
	STALL_KINDS
};

struct stall_tracepoints {
	enum stall_kind kind;
	const char *begin, *end;
};

#define RECLAIM_TRACEPOINT "vmscan:mm_vmscan_direct_reclaim_begin"
#define COMPACTION_TRACEPOINT "compaction:mm_compaction_begin"

/* A task reclaims when the machine, its cgroup or its node is short. These never nest. */
/* clang-format off */
#define STALL_TRACEPOINTS { \
	{ STALL_RECLAIM, RECLAIM_TRACEPOINT, "vmscan:mm_vmscan_direct_reclaim_end" }, \
	{ STALL_RECLAIM, "vmscan:mm_vmscan_memcg_reclaim_begin", "vmscan:mm_vmscan_memcg_reclaim_end" }, \
	{ STALL_RECLAIM, "vmscan:mm_vmscan_node_reclaim_begin", "vmscan:mm_vmscan_node_reclaim_end" }, \
	{ STALL_COMPACTION, COMPACTION_TRACEPOINT, "compaction:mm_compaction_end" }, \
}
/* clang-format on */

#endif /* FAULTLINE_HOST_TRACEPOINT_NAMES_H */
