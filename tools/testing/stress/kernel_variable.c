// SPDX-License-Identifier: GPL-2.0-only
/*
 * The guests' kernels have no /proc/kcore, so a BPF program does the reading.
 */
#include <linux/bpf.h>
#include <sys/syscall.h>

#include "kernel_variable.h"
#include "support.h"

/* The program's argument. Helpers cannot point into it, so it is copied to the stack. */
struct request {
	char name[32];
	int value;
};

#define NAME (-32)
#define ADDRESS (-40)
#define VALUE (-48)

#define INSN(op, to, from, offset, number)                                                         \
	{                                                                                          \
		.code = (op), .dst_reg = (to), .src_reg = (from), .off = (offset), .imm = (number) \
	}
#define SET(to, number) INSN(BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, number)
#define COPY(to, from) INSN(BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0)
#define POINT(to, slot) COPY(to, BPF_REG_10), INSN(BPF_ALU64 | BPF_ADD | BPF_K, to, 0, 0, slot)
#define LOAD(size, to, base, offset) INSN(BPF_LDX | BPF_MEM | (size), to, base, offset, 0)
#define STORE(size, base, offset, from) INSN(BPF_STX | BPF_MEM | (size), base, from, offset, 0)
#define COPY_NAME(at) \
	LOAD(BPF_DW, BPF_REG_1, BPF_REG_6, at), STORE(BPF_DW, BPF_REG_10, NAME + (at), BPF_REG_1)
#define CALL(helper) INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper)
#define EXIT INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)

/* An unknown name leaves the address 0, so that the reading fails. */
static const struct bpf_insn program[] = {
	COPY(BPF_REG_6, BPF_REG_1),
	COPY_NAME(0),
	COPY_NAME(8),
	COPY_NAME(16),
	COPY_NAME(24),

	POINT(BPF_REG_1, NAME),
	SET(BPF_REG_2, -NAME),
	SET(BPF_REG_3, 0),
	POINT(BPF_REG_4, ADDRESS),
	CALL(kallsyms_lookup_name),

	POINT(BPF_REG_1, VALUE),
	SET(BPF_REG_2, sizeof(int)),
	LOAD(BPF_DW, BPF_REG_3, BPF_REG_10, ADDRESS),
	CALL(probe_read_kernel),

	LOAD(BPF_W, BPF_REG_1, BPF_REG_10, VALUE),
	STORE(BPF_W, BPF_REG_6, offsetof(struct request, value), BPF_REG_1),
	EXIT,
};

static int load_program(void)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_SYSCALL;
	attr.prog_flags = BPF_F_SLEEPABLE;
	attr.insns = (uintptr_t)program;
	attr.insn_cnt = COUNT_OF(program);
	attr.license = (uintptr_t) "GPL";
	return must(syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr)));
}

int kernel_variable(const char *name)
{
	/* The first process loads it for all. */
	static int fd;
	struct request request = {};
	union bpf_attr attr;

	fd = fd ?: load_program();
	snprintf(request.name, sizeof(request.name), "%s", name);
	memset(&attr, 0, sizeof(attr));
	attr.test.prog_fd = fd;
	attr.test.ctx_in = (uintptr_t)&request;
	attr.test.ctx_size_in = sizeof(request);
	must(syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof(attr)));
	if (attr.test.retval)
		fail("cannot read the kernel's %s", name);
	return request.value;
}
