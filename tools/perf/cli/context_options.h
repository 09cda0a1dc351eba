/* SPDX-License-Identifier: GPL-2.0-only */
/* The options about interrupts in call chains, for every command that reads them. */
#ifndef FAULTLINE_CLI_CONTEXT_OPTIONS_H
#define FAULTLINE_CLI_CONTEXT_OPTIONS_H

#include "cli/options.h"
#include "resolve/resolver.h"

/* clang-format off */
#define OPT_CONTEXTS(options) \
	OPT_FLAG(0, "detach-interrupts", &(options)->detach, \
		 "end an interrupt's stack at its entry, not in what it interrupted"), \
	OPT_FLAG(0, "infer-contexts", &(options)->infer, \
		 "find interrupts by their entry symbols even if the kernel marked them")
/* clang-format on */

#endif /* FAULTLINE_CLI_CONTEXT_OPTIONS_H */
