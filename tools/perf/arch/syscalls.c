// SPDX-License-Identifier: GPL-2.0-only
#include "arch/syscalls.h"

#include <elf.h>

static const u16 machines[] = { EM_X86_64, EM_AARCH64, EM_PPC64 };

static const struct {
	const char *name;
	s16 numbers[ARRAY_SIZE(machines)];
} calls[] = {
#define SYSCALL(name, ...) { name, { __VA_ARGS__ } },
#include "arch/syscall_numbers.h"
};

void syscall_names__init(struct syscall_names *names, const struct arch *arch)
{
	*names = (struct syscall_names){};
	for (size_t column = 0; arch && column < ARRAY_SIZE(machines); column++) {
		if (machines[column] != arch->elf_machine)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
			if (calls[i].numbers[column] >= 0)
				names->by_number[calls[i].numbers[column]] = calls[i].name;
		}
	}
}
