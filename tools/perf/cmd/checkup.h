/* SPDX-License-Identifier: GPL-2.0-only */
/* What this kernel and these permissions allow, each found by trying it. */
#ifndef FAULTLINE_CMD_CHECKUP_H
#define FAULTLINE_CMD_CHECKUP_H

#include "base/error.h"

struct ability {
	const char *name;
	const char *use; /* the commands and options that need it */

	/* Gives 0, or -1 with the reason and the step that unlocks it. */
	int (*check)(struct error *err);
};

/* The last has no name. */
extern const struct ability abilities[];

#endif /* FAULTLINE_CMD_CHECKUP_H */
