// SPDX-License-Identifier: GPL-2.0-only
#include "faults/code.h"

#include "base/file.h"
#include "base/text.h"
#include "binary/hints.h"

#define STACK_LINES 2
#define MOST_INLINED 64

/* A stack goes on until it has shown this many of the program's own frames. */
#define OWN_FRAMES 2

struct function function__of(struct resolver *resolver, u32 frame)
{
	return (struct function){ resolver__frame(resolver, frame).binary,
				  resolver__symbol(resolver, frame) };
}

const char *function__symbol_name(struct function function)
{
	return function.symbol ? binary__symbol_name(function.binary, function.symbol) : "";
}

void function__print(struct out *out, struct function function)
{
	const char *binary = function.binary ? binary__name(function.binary) : "unknown";

	if (function.symbol) {
		out__text(out, function__symbol_name(function));
		return;
	}
	out__string(out, binary[0] == '[' ? "" : "[");
	out__text(out, binary);
	out__string(out, binary[0] == '[' ? "" : "]");
}

void function__print_with_binary(struct out *out, struct function function)
{
	function__print(out, function);
	if (!function.symbol)
		return;
	out__string(out, " (");
	out__text(out, binary__name(function.binary));
	out__char(out, ')');
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !text__after(text, *prefixes))
		prefixes++;
	return *prefixes;
}

static bool is_any(const char *text, const char *const *words)
{
	while (*words && strcmp(text, *words) != 0)
		words++;
	return *words;
}

/*
 * Returns true for the stubs and the standard library of a managed runtime. Java's "Interpreter" is not
 * among them: it stands for a method that has no name, and the caller must not get its faults.
 */
static bool is_jit_support(const char *name)
{
	/* clang-format off */
	static const char *const prefixes[] = {
		"Builtin:", "BytecodeHandler:", "Stub:", "Handler:", "stub<",
		"StubRoutines", "I2C/C2I", "vtable ", "itable ", "resolve_", NULL,
	};
	static const char *const parts[] = { " node:", ":<frozen ", " Runtime1 stub", "[System.", NULL };
	static const char *const packages[] = { "java.", "jdk.", "sun.", NULL };
	/* clang-format on */
	const char *method = strchr(name, ' ');

	for (size_t i = 0; parts[i]; i++) {
		if (strstr(name, parts[i]))
			return true;
	}
	if (text__after(name, PYTHON_FUNCTION_PREFIX))
		return strstr(name, "/lib/python3") && !strstr(name, "-packages/");
	return starts_with_any(name, prefixes) || text__ends_with(name, "_Java") ||
	       text__ends_with(name, "Blob") || (method && starts_with_any(method + 1, packages));
}

/* The names are for the libraries that programs often link statically. */
bool function__is_runtime(struct function function)
{
	/* clang-format off */
	static const char *const binaries[] = {
		"[kernel", "[vdso]", "ld-", "libc.so", "libc-", "libm.so", "libpthread", "libgcc_s",
		"libstdc++", "libc++", "libjemalloc", "libtcmalloc", "libmimalloc", "libjvm", NULL,
	};
	static const char *const prefixes[] = {
		"__", "_int_", "_dl_", "_IO_", "je_", "_rjem_", "operator new", "std::", "runtime.",
		"alloc::", "core::", "<alloc::", "<core::", "<std::", "hashbrown::", NULL,
	};
	static const char *const words[] = {
		"malloc", "calloc", "realloc", "free", "sysmalloc", "memset", "memcpy", "memmove",
		"mmap", "mmap64", "munmap", "munmap_chunk", "madvise", "mprotect", "mlock", "brk", "sbrk",
		"systrim", "fork", "_Fork", NULL,
	};
	/* clang-format on */
	const char *name = function__symbol_name(function);

	if (function.symbol && binary__is_jit(function.binary))
		return is_jit_support(name);
	return (function.binary && starts_with_any(binary__name(function.binary), binaries)) ||
	       starts_with_any(name, prefixes) || is_any(name, words);
}

struct functions {
	struct function *items;
	size_t count, capacity;
};

bool function__is_managed(struct function function)
{
	return function.symbol && binary__is_jit(function.binary) &&
	       !function__is_runtime(function);
}

u32 frame__find_own(struct resolver *resolver, u32 frame, u32 stack)
{
	u32 fallback = frame;
	bool has_native = false;

	while (!function__is_managed(function__of(resolver, frame))) {
		if (!has_native && !function__is_runtime(function__of(resolver, frame))) {
			fallback = frame;
			has_native = true;
		}
		if (stack == STACK_EMPTY)
			return fallback;
		frame = resolver__stack(resolver, stack).frame;
		stack = resolver__stack(resolver, stack).callers;
	}
	return frame;
}

struct source_line frame__source_line(struct resolver *resolver, u32 id)
{
	struct frame frame = resolver__frame(resolver, id);
	struct source_line lines[MOST_INLINED];
	size_t count = 0;

	if (resolver__symbol(resolver, id))
		count = binary__lines(frame.binary, frame__code_offset(&frame), lines,
				      ARRAY_SIZE(lines));
	if (!count || lines[count - 1].inlined || !lines[count - 1].line)
		return (struct source_line){};
	return lines[count - 1];
}

void frame__print_line(struct out *out, struct resolver *resolver, u32 frame)
{
	struct source_line line = frame__source_line(resolver, frame);

	if (!line.file)
		return;
	out__string(out, " at ");
	out__text(out, file__name(line.file));
	out__format(out, ":%u", line.line);
}

/* A function's calls of itself are listed once. */
static void list_functions(struct functions *functions, struct resolver *resolver, u32 id)
{
	for (; id != STACK_EMPTY; id = resolver__stack(resolver, id).callers) {
		struct function function =
			function__of(resolver, resolver__stack(resolver, id).frame);

		if (!functions->count ||
		    memcmp(vec__last(functions), &function, sizeof(function)) != 0)
			vec__push(functions, function);
	}
}

struct stack_shape {
	size_t indent, width;
	size_t resumes; /* the frames between the innermost and this one are left out */
	size_t least; /* the frames before this one are printed even if they take more lines */
};

/* Returns the index of the first frame that there was no room for. */
static size_t print_functions(struct out *out, const struct functions *functions,
			      const struct stack_shape *shape)
{
	struct out name __cleanup(out__exit) = OUT_MEMORY;
	size_t column = shape->indent, lines = 1, i;

	for (i = 0; i < functions->count; i = max_u64(i + 1, shape->resumes)) {
		name.size = 0;
		out__string(&name, !i ? "" : i > 1 && i == shape->resumes ? " < ... < " : " < ");
		function__print(&name, functions->items[i]);
		if (i && column + name.size > shape->width - strlen(" < ...")) {
			if (lines++ >= STACK_LINES && i >= shape->least) {
				out__string(out, " < ...");
				break;
			}
			out__format(out, "\n%*s", (int)shape->indent, "");
			column = shape->indent;
		}
		out__bytes(out, name.bytes, name.size);
		column += name.size;
	}
	return i;
}

/*
 * Leaves out the native frames that lie between managed functions, and beyond them. Returns the index
 * of the first managed one, or 0 if there is none.
 */
static size_t keep_managed(struct functions *functions)
{
	size_t first = 0, kept;

	while (first < functions->count && !function__is_managed(functions->items[first]))
		first++;
	if (first == functions->count)
		return 0;
	kept = first;
	for (size_t i = first; i < functions->count; i++) {
		if (function__is_managed(functions->items[i]))
			functions->items[kept++] = functions->items[i];
	}
	functions->count = kept;
	return first;
}

void call_stack__print(struct out *out, struct resolver *resolver, u32 stack, size_t indent,
		       size_t width)
{
	struct out trial __cleanup(out__exit) = OUT_MEMORY;
	struct stack_shape shape = { .indent = indent, .width = width };
	struct functions functions = {};
	size_t own = 0, wanted;

	list_functions(&functions, resolver, stack);
	own = keep_managed(&functions);
	if (own) {
		shape.resumes = own;
		shape.least = own + 1;
	}
	while (!shape.resumes && own < functions.count &&
	       function__is_runtime(functions.items[own]))
		own++;
	wanted = min_u64(own + OWN_FRAMES, functions.count);
	/* The outermost frame of the runtime stays, since that is what the program called. */
	if (!shape.resumes && own < functions.count &&
	    print_functions(&trial, &functions, &shape) < wanted) {
		shape.resumes = excess(own, 1);
		shape.least = wanted;
	}
	print_functions(out, &functions, &shape);
	vec__exit(&functions);
}
