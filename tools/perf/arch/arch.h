/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between architectures, as data. All of them are built on every host. */
#ifndef FAULTLINE_ARCH_ARCH_H
#define FAULTLINE_ARCH_ARCH_H

#include "base/types.h"

struct arch {
	const char *name; /* as uname gives it */
	u32 sp_register, ip_register; /* PERF_REG_ numbers */
	u64 unwind_registers; /* the sample_regs_user that DWARF unwinding asks for */
};

/* Takes any of the usual spellings. NULL for an architecture that we do not know. */
const struct arch *arch__find(const char *name);

/* The one that the tool was built for, or NULL. */
const struct arch *arch__host(void);

#endif /* FAULTLINE_ARCH_ARCH_H */
