// SPDX-License-Identifier: GPL-2.0-only
#include "trace/syscall_text.h"

#include "trace/syscall_argument.h"

struct errno_text {
	int number;
	const char *name, *meaning;
};

/* Tracepoints see a result before the kernel has turned these into a restart or EINTR. */
static const struct errno_text inner_errnos[] = {
	{ 512, "ERESTARTSYS", "Interrupted; restarts if the handler has SA_RESTART" },
	{ 513, "ERESTARTNOINTR", "Interrupted; restarts" },
	{ 514, "ERESTARTNOHAND", "Interrupted; restarts if there is no handler" },
	{ 516, "ERESTART_RESTARTBLOCK", "Interrupted; goes on as restart_syscall" },
	{ 524, "ENOTSUPP", "Operation not supported" },
};

void syscall_text__init(struct syscall_text *text, const struct arch *arch)
{
	syscall_names__init(&text->names, arch);
	text->formats = (struct syscall_formats){};
	if (arch && arch == arch__host())
		syscall_formats__init(&text->formats);
}

void syscall_text__exit(struct syscall_text *text)
{
	syscall_formats__exit(&text->formats);
}

const char *syscall_text__find(const struct syscall_text *text, s64 number, bool is_32_bit)
{
	return is_32_bit ? NULL : syscall_names__find(&text->names, number);
}

void syscall_text__name(const struct syscall_text *text, struct out *out, s64 number,
			bool is_32_bit)
{
	const char *name = syscall_text__find(text, number, is_32_bit);

	if (name)
		out__string(out, name);
	else
		out__format(out, "syscall%s_%lld", is_32_bit ? "32" : "", number);
}

static void print_named(struct out *out, const char *name, const struct tracepoint *format,
			const u64 *values)
{
	const char *separator = "";

	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
		const struct tracepoint_field *field = tracepoint__field_at(format, i + 1);
		struct syscall_argument argument = { .call = name, .value = values[i] };

		if (!field)
			break;
		argument.name = tracepoint_field__name(field);
		argument.type = tracepoint_field__type(field);
		if (syscall_argument__print(out, &argument, separator))
			separator = ", ";
	}
}

void syscall_text__call(struct syscall_text *text, struct out *out, const struct syscall *call)
{
	const char *name = syscall_text__find(text, call->number, call->is_32_bit);
	const struct tracepoint *format = name ? syscall_formats__find(&text->formats, name) : NULL;

	syscall_text__name(text, out, call->number, call->is_32_bit);
	out__char(out, '(');
	if (format)
		print_named(out, name, format, call->arguments);
	for (size_t i = 0; !format && i < SYSCALL_ARGUMENTS; i++)
		out__format(out, "%sarg%zu: %#llx", i ? ", " : "", i, call->arguments[i]);
	out__char(out, ')');
}

static struct errno_text describe_errno(int number)
{
	for (size_t i = 0; i < ARRAY_SIZE(inner_errnos); i++) {
		if (inner_errnos[i].number == number)
			return inner_errnos[i];
	}
	/* The three architectures number their errors alike. */
	return (struct errno_text){ number, strerrorname_np(number),
				    strerrordesc_np(number) ?: "Unknown error" };
}

void syscall_text__errno(struct out *out, int number)
{
	const char *name = describe_errno(number).name;

	if (name)
		out__string(out, name);
	else
		out__format(out, "E%d", number);
}

static bool gives_address(const char *name)
{
	return name && (!strcmp(name, "mmap") || !strcmp(name, "mremap") || !strcmp(name, "brk") ||
			!strcmp(name, "shmat"));
}

void syscall_text__result(const struct syscall_text *text, struct out *out,
			  const struct syscall *call)
{
	if (!call->has_exit) {
		out__char(out, '?');
	} else if (syscall__failed(call)) {
		out__string(out, "-1 ");
		syscall_text__errno(out, (int)-call->result);
		out__format(out, " (%s)", describe_errno((int)-call->result).meaning);
	} else if (gives_address(syscall_text__find(text, call->number, call->is_32_bit))) {
		out__format(out, "%#llx", call->result);
	} else {
		out__format(out, "%lld", call->result);
	}
}
