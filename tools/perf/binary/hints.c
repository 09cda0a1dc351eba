// SPDX-License-Identifier: GPL-2.0-only
#include "binary/hints.h"

#include <glob.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/internal.h"

#define FIRST_PYTHON_WITH_NAMES 12

struct runtime {
	const char *file; /* a part of the name of the file that gives it away */
	const char *name;
	const char *advice;
};

static const char node_advice[] =
	"Start node with --perf-basic-prof --interpreted-frames-native-stack";

static const struct runtime runtimes[] = {
	{ "/libjvm.so", "Java",
	  "Start java with -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit. "
	  "If it outlives the recording, run `jcmd PID Compiler.perfmap` before that ends" },
	{ "/libnode.so", "JavaScript", node_advice },
	{ "/bin/node", "JavaScript", node_advice },
	{ "/libcoreclr.so", ".NET", "Start it with DOTNET_PerfMapEnabled=1 in its environment" },
};

void hints__see_mapping(struct binaries *binaries, const struct mmap_record *mmap)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		if (strstr(mmap->name, runtimes[i].file))
			*(const struct runtime **)table__get(
				&binaries->runtimes, &(u64){ mmap->pid }, NULL) = &runtimes[i];
	}
}

const struct runtime *hints__runtime_of(const struct binaries *binaries, s32 pid)
{
	const struct runtime **runtime = table__find(&binaries->runtimes, &(u64){ pid });

	return runtime ? *runtime : NULL;
}

/* Returns what follows "python" in the name, or NULL. */
static const char *python_version(const struct binary *binary)
{
	return text__after(text__after(binary->name, "lib") ?: binary->name, "python");
}

bool binary__is_python(const struct binary *binary)
{
	return python_version(binary);
}

void hints__for_python(struct out *out, const struct binary *binary)
{
	const char *version = python_version(binary), *minor = text__after(version, "3.");
	bool is_old =
		*version == '2' || (minor && strtol(minor, NULL, 10) < FIRST_PYTHON_WITH_NAMES);

	out__string(
		out,
		is_old ?
			"Python's functions have no names before Python 3.12. Start that or a later one with -X perf.\n" :
			"Python's functions have no names. Start it with -X perf, or with PYTHONPERFSUPPORT=1.\n");
}

/* A package may list /lib/x where the kernel says /usr/lib/x. */
static bool lists_file(const char *list, const char *path)
{
	char *text __autofree = file__read(list, 64 * MIB, NULL);
	char *rest = text;

	for (const char *line; (line = text__next(&rest, "\n"));) {
		if (!strcmp(line, path) || !strcmp(line, text__after(path, "/usr") ?: path))
			return true;
	}
	return false;
}

/* Returns the name of the Debian package that installed @path, to be freed, or NULL. */
static char *debian_package(const char *path)
{
	char *package = NULL;
	glob_t lists = {};

	glob("/var/lib/dpkg/info/*.list", GLOB_NOSORT, NULL, &lists);
	for (size_t i = 0; i < lists.gl_pathc && !package; i++) {
		const char *name = file__name(lists.gl_pathv[i]);

		if (lists_file(lists.gl_pathv[i], path))
			package = xstrndup(
				name, min_u64(strcspn(name, ":"), strlen(name) - strlen(".list")));
	}
	globfree(&lists);
	return package;
}

static void hint_at_file(struct out *out, struct binary *binary)
{
	struct stat status;
	bool is_packaged =
		!stat(binary->path, &status) && mapped__is_packaged(binary->path, &status);
	char *package __autofree = is_packaged ? debian_package(binary->path) : NULL;

	out__text(out, binary->name);
	out__string(out, " is stripped. ");
	if (!package && is_packaged) {
		out__string(out, "Install its debug package, as `dnf debuginfo-install ");
		out__text(out, binary->path);
		out__string(out, "` does");
	} else if (!package) {
		out__string(out, "Build it without stripping, or put its debug file beside it");
	} else {
		/* The C library and Python keep the older suffix. */
		bool is_older = !strcmp(package, "libc6") || binary__is_python(binary);

		out__string(out, "Install ");
		out__format(out, "%.*s%s",
			    (int)(strlen(package) -
				  (text__ends_with(package, "-minimal") ? strlen("-minimal") : 0)),
			    package, is_older ? "-dbg" : "-dbgsym");
	}
	out__string(out, is_packaged && !*binary->owner->options.debuginfod ?
				 ", or give --debuginfod.\n" :
				 ".\n");
}

static bool has_symtab(const struct image *image)
{
	return image && image__has(image, ".symtab");
}

void hints__for_unnamed(struct out *out, struct binary *binary)
{
	if (binary->runtime)
		out__format(out, "%s code has no names. %s.\n", binary->runtime->name,
			    binary->runtime->advice);
	else if (binary->jit)
		out__string(
			out,
			"Code in anonymous memory has no names. Have its compiler write /tmp/perf-PID.map or a jitdump.\n");
	else if (binary->kind == MAPPED_FILE && binary->image && !has_symtab(binary->image) &&
		 !has_symtab(binary->debug))
		hint_at_file(out, binary);
}
