/* SPDX-License-Identifier: GPL-2.0-only */
/* Names the global variable at a data address. */
#ifndef FAULTLINE_PROCESS_VARIABLES_H
#define FAULTLINE_PROCESS_VARIABLES_H

#include "process/space.h"

struct variable {
	const char *name;
	u64 start; /* a link address */
	u64 offset; /* from there to the address that was asked for */
};

bool space__find_variable(const struct space *space, u64 address, struct variable *variable);

#endif /* FAULTLINE_PROCESS_VARIABLES_H */
