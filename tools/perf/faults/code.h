/* SPDX-License-Identifier: GPL-2.0-only */
/* These name the code of a fault, and tell the program's own code from what it runs on. */
#ifndef FAULTLINE_FAULTS_CODE_H
#define FAULTLINE_FAULTS_CODE_H

#include "base/out.h"
#include "resolve/resolver.h"

/* This is the code of a function, or all of a binary's code that has no symbol. */
struct function {
	struct binary *binary; /* or NULL */
	const struct symbol *symbol; /* or NULL */
};

struct function function__of(struct resolver *resolver, u32 frame);

/* Returns the function's symbol, or "" if it has none. */
const char *function__symbol_name(struct function function);

/* Prints the symbol, or "[BINARY]" for code that has none. */
void function__print(struct out *out, struct function function);

/* The same, but a symbol is followed by its binary. */
void function__print_with_binary(struct out *out, struct function function);

/* Returns true for the kernel, the C library, allocators and the runtimes of languages. */
bool function__is_runtime(struct function function);

/* Returns true for a function of the program in a language such as Python, JavaScript or Java. */
bool function__is_managed(struct function function);

/*
 * Returns the innermost of the program's own frames, from @frame outwards through @stack. In a
 * managed program, native code does not count. Without any, it returns @frame.
 */
u32 frame__find_own(struct resolver *resolver, u32 frame, u32 stack);

/* Returns the line in the frame's own function, not in one inlined there. Its file may be NULL. */
struct source_line frame__source_line(struct resolver *resolver, u32 frame);

/* Prints " at FILE:LINE", if that is known. */
void frame__print_line(struct out *out, struct resolver *resolver, u32 frame);

/*
 * Prints "callee < caller < ..." from column @indent, on about two lines that end by column @width.
 * It leaves out frames of the runtime if it could not otherwise reach the program's own.
 */
void call_stack__print(struct out *out, struct resolver *resolver, u32 stack, size_t indent,
		       size_t width);

#endif /* FAULTLINE_FAULTS_CODE_H */
