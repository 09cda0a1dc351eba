// SPDX-License-Identifier: GPL-2.0-only
/* The encodings are what the GNU assembler gives for the instructions in the comments. */
#include <elf.h>

#include "arch/access.h"
#include "tests/unit/unit.h"

struct example {
	enum access access;
	size_t size;
	const char *code;
};

/* clang-format off */
#define EXAMPLE(access, code) { ACCESS_##access, sizeof(code) - 1, code }

static const struct example x86_64[] = {
	EXAMPLE(WRITE, "\xc6\x07\x01"), /* movb $1,(%rdi) */
	EXAMPLE(READ, "\x0f\xb6\x07"), /* movzbl (%rdi),%eax */
	EXAMPLE(WRITE, "\x01\x07"), /* add %eax,(%rdi) */
	EXAMPLE(READ, "\x03\x07"), /* add (%rdi),%eax */
	EXAMPLE(READ, "\x39\x07"), /* cmp %eax,(%rdi) */
	EXAMPLE(READ, "\x48\x83\x3f\x00"), /* cmpq $0,(%rdi) */
	EXAMPLE(WRITE, "\x48\x83\x0f\x01"), /* orq $1,(%rdi) */
	EXAMPLE(WRITE, "\xf0\x0f\xb1\x0f"), /* lock cmpxchg %ecx,(%rdi) */
	EXAMPLE(WRITE, "\xf3\xaa"), /* rep stosb */
	EXAMPLE(COPY, "\xf3\xa4"), /* rep movsb */
	EXAMPLE(WRITE, "\x55"), /* push %rbp */
	EXAMPLE(UNKNOWN, "\xff\x10"), /* call *(%rax) */
	EXAMPLE(WRITE, "\xff\xd0"), /* call *%rax */
	EXAMPLE(READ, "\xff\x20"), /* jmp *(%rax) */
	EXAMPLE(READ, "\xf6\x07\x01"), /* testb $1,(%rdi) */
	EXAMPLE(WRITE, "\xf7\x1f"), /* negl (%rdi) */
	EXAMPLE(WRITE, "\x0f\x11\x07"), /* movups %xmm0,(%rdi) */
	EXAMPLE(READ, "\xf3\x0f\x6f\x07"), /* movdqu (%rdi),%xmm0 */
	EXAMPLE(READ, "\xf3\x0f\x7e\x07"), /* movq (%rdi),%xmm0 */
	EXAMPLE(WRITE, "\x66\x0f\x7e\x07"), /* movd %xmm0,(%rdi) */
	EXAMPLE(WRITE, "\xc4\xc1\x7d\xe7\x00"), /* vmovntdq %ymm0,(%r8) */
	EXAMPLE(WRITE, "\x62\xe1\xfe\x48\x7f\x07"), /* vmovdqu64 %zmm16,(%rdi) */
	EXAMPLE(READ, "\x62\xf1\x7d\x20\x74\x07"), /* vpcmpeqb (%rdi),%ymm16,%k0 */
	EXAMPLE(READ, "\xc4\xe2\x7d\x30\x07"), /* vpmovzxbw (%rdi),%ymm0 */
	EXAMPLE(WRITE, "\x62\xf2\x7e\x48\x30\x07"), /* vpmovwb %zmm0,(%rdi) */
	EXAMPLE(WRITE, "\x66\x0f\x3a\x14\x07\x01"), /* pextrb $1,%xmm0,(%rdi) */
	EXAMPLE(WRITE, "\x0f\xc7\x24\x24"), /* xsavec (%rsp) */
	EXAMPLE(READ, "\x0f\xae\x2c\x24"), /* xrstor (%rsp) */
	EXAMPLE(WRITE, "\x0f\x94\x07"), /* sete (%rdi) */
	EXAMPLE(UNKNOWN, "\xdb\x2f"), /* fldt (%rdi) */
};

static const struct example arm64[] = {
	EXAMPLE(WRITE, "\x20\x00\x00\x39"), /* strb w0,[x1] */
	EXAMPLE(READ, "\x20\x68\x62\xf8"), /* ldr x0,[x1,x2] */
	EXAMPLE(READ, "\x20\x00\x80\xb9"), /* ldrsw x0,[x1] */
	EXAMPLE(READ, "\x20\x00\x80\x79"), /* ldrsh x0,[x1] */
	EXAMPLE(WRITE, "\x00\x04\x00\xad"), /* stp q0,q1,[x0] */
	EXAMPLE(READ, "\xfd\x7b\xc1\xa8"), /* ldp x29,x30,[sp],16 */
	EXAMPLE(WRITE, "\x00\x00\x80\x3d"), /* str q0,[x0] */
	EXAMPLE(READ, "\x00\x00\xc0\x3d"), /* ldr q0,[x0] */
	EXAMPLE(WRITE, "\x20\x74\x0b\xd5"), /* dc zva,x0 */
	EXAMPLE(WRITE, "\x41\x00\x20\xf8"), /* ldadd x0,x1,[x2] */
	EXAMPLE(WRITE, "\x41\xfc\xe0\xc8"), /* casal x0,x1,[x2] */
	EXAMPLE(READ, "\x20\xfc\xdf\xc8"), /* ldar x0,[x1] */
	EXAMPLE(READ, "\x20\xc0\xbf\xf8"), /* ldapr x0,[x1] */
	EXAMPLE(WRITE, "\x41\xfc\x00\xc8"), /* stlxr w0,x1,[x2] */
	EXAMPLE(READ, "\x00\x70\x40\x4c"), /* ld1 {v0.16b},[x0] */
	EXAMPLE(WRITE, "\x00\xe0\x00\xe4"), /* st1b z0.b,p0,[x0] */
	EXAMPLE(READ, "\x00\xa0\x00\xa4"), /* ld1b z0.b,p0/z,[x0] */
};

static const struct example ppc64le[] = {
	EXAMPLE(WRITE, "\x00\x00\x64\x98"), /* stb 3,0(4) */
	EXAMPLE(READ, "\x00\x00\x64\x88"), /* lbz 3,0(4) */
	EXAMPLE(READ, "\x00\x00\x64\xa8"), /* lha 3,0(4) */
	EXAMPLE(WRITE, "\x00\x00\x64\xb0"), /* sth 3,0(4) */
	EXAMPLE(READ, "\x00\x00\x64\xe8"), /* ld 3,0(4) */
	EXAMPLE(WRITE, "\xe1\xff\x21\xf8"), /* stdu 1,-32(1) */
	EXAMPLE(READ, "\x00\x00\x24\xc8"), /* lfd 1,0(4) */
	EXAMPLE(WRITE, "\x00\x00\x24\xd8"), /* stfd 1,0(4) */
	EXAMPLE(READ, "\x09\x00\x04\xf4"), /* lxv 32,0(4) */
	EXAMPLE(WRITE, "\x0d\x00\x04\xf4"), /* stxv 32,0(4) */
	EXAMPLE(READ, "\x2a\x28\x64\x7c"), /* ldx 3,4,5 */
	EXAMPLE(WRITE, "\xae\x29\x64\x7c"), /* stbx 3,4,5 */
	EXAMPLE(WRITE, "\xce\x21\x00\x7c"), /* stvx 0,0,4 */
	EXAMPLE(READ, "\x98\x26\x00\x7c"), /* lxvd2x 0,0,4 */
	EXAMPLE(WRITE, "\xec\x27\x00\x7c"), /* dcbz 0,4 */
	EXAMPLE(WRITE, "\xad\x21\x60\x7c"), /* stdcx. 3,0,4 */
};
/* clang-format on */

static void check_all(u16 machine, const struct example *examples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		ck_assert_msg(
			access__of(machine, cursor__over(examples[i].code, examples[i].size)) ==
				examples[i].access,
			"example %zu of machine %u", i, machine);
}

START_TEST(reads_and_writes_are_told_apart)
{
	check_all(EM_X86_64, x86_64, ARRAY_SIZE(x86_64));
	check_all(EM_AARCH64, arm64, ARRAY_SIZE(arm64));
	check_all(EM_PPC64, ppc64le, ARRAY_SIZE(ppc64le));
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_test(tests, reads_and_writes_are_told_apart);
}
