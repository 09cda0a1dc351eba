/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that say where names come from, for every command that prints them. */
#ifndef FAULTLINE_CLI_SYMBOL_OPTIONS_H
#define FAULTLINE_CLI_SYMBOL_OPTIONS_H

#include "binary/binaries.h"
#include "cli/options.h"

/* clang-format off */
#define OPT_SYMBOLS(options) \
	OPT_STRING(0, "symfs", &(options)->symfs, "DIR", "look for binaries under DIR"), \
	OPT_STRING(0, "kallsyms", &(options)->kallsyms, "FILE", "a copy of /proc/kallsyms"), \
	OPT_STRING(0, "guestkallsyms", &(options)->guest_kallsyms, "FILE", "a guest's /proc/kallsyms"), \
	OPT_STRING('k', "vmlinux", &(options)->vmlinux, "FILE", "the kernel's ELF file"), \
	OPT_FLAG(0, "no-demangle", &(options)->mangled, "leave C++ and Rust names mangled")
/* clang-format on */

#endif /* FAULTLINE_CLI_SYMBOL_OPTIONS_H */
