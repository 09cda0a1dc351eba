// SPDX-License-Identifier: GPL-2.0-only
#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

/* Capstone's structures change with each major version, so only that of the header will do. */
#if HAVE_CAPSTONE
#include <capstone/capstone.h>
#endif
#define QUOTED(number) #number
#define SONAME(name, major) name ".so." QUOTED(major)
#define CAPSTONE_SONAME SONAME("libcapstone", CS_API_MAJOR)

const struct library libraries[LIBRARY_COUNT] = {
	[LIBRARY_NCURSES] = {
		.name = "ncurses",
		.purpose = "the browser of report and top",
		.is_built = HAVE_NCURSES,
		.soname = "libncursesw.so.6",
		.package = "libncursesw6",
		.build_package = "libncurses-dev",
	},
	[LIBRARY_BPF] = {
		.name = "libbpf",
		.purpose = "the BPF source of faults",
		.is_built = HAVE_BPF,
		.soname = "libbpf.so.1",
		.package = "libbpf1",
		.build_package = "libbpf-dev and clang",
	},
	[LIBRARY_HTTP] = {
		.name = "microhttpd",
		.purpose = "watch --listen",
		.is_built = HAVE_HTTP,
		.soname = "libmicrohttpd.so.12",
		.package = "libmicrohttpd12",
		.build_package = "libmicrohttpd-dev",
	},
	[LIBRARY_DEBUGINFOD] = {
		.name = "debuginfod",
		.purpose = "--debuginfod",
		.is_built = HAVE_DEBUGINFOD,
		.soname = "libdebuginfod.so.1",
		.package = "libdebuginfod1",
		.build_package = "libdebuginfod-dev",
	},
	[LIBRARY_IPT] = {
		.name = "libipt",
		.purpose = "decoding Intel PT",
		.is_built = HAVE_IPT,
		.soname = "libipt.so.2",
		.package = "libipt2",
		.build_package = "libipt-dev",
	},
	[LIBRARY_OPENCSD] = {
		.name = "opencsd",
		.purpose = "decoding CoreSight",
		.is_built = HAVE_OPENCSD,
		.soname = "libopencsd_c_api.so.1",
		.package = "libopencsd1",
		.build_package = "libopencsd-dev",
	},
	[LIBRARY_CAPSTONE] = {
		.name = "capstone",
		.purpose = "annotate",
		.is_built = HAVE_CAPSTONE,
		.soname = CAPSTONE_SONAME,
		.package = "libcapstone4",
		.build_package = "libcapstone-dev",
	},
};

static int refuse(const struct library *library, struct error *err)
{
	return error__set(err, "%s needs %s, which cannot be loaded: %s.\nInstall the package %s.",
			  library->purpose, library->name, dlerror(), library->package);
}

int library__load(enum library_id id, const char *const *names, void *pointers, struct error *err)
{
	const struct library *library = &libraries[id];
	void *handle;

	if (!library->is_built)
		return error__set(
			err,
			"%s needs %s, which this build lacks.\nInstall the package %s, and run make again.",
			library->purpose, library->name, library->build_package);
	handle = dlopen(library->soname, RTLD_LAZY);
	if (!handle)
		return refuse(library, err);
	for (size_t i = 0; names && names[i]; i++) {
		void *address = dlsym(handle, names[i]);

		if (!address)
			return refuse(library, err);
		memcpy((u8 *)pointers + i * sizeof(address), &address, sizeof(address));
	}
	return 0;
}
