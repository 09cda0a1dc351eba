// SPDX-License-Identifier: GPL-2.0-only
#include "binary/demangle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Otherwise libiberty declares a basename() of its own. */
#define HAVE_DECL_BASENAME 1

/* Debian has the header in a folder, and Red Hat does not. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

char *demangle(const char *name)
{
	const char *suffix = strchrnul(name, '@'); /* a version, or @plt */
	char *bare, *plain, *whole;

	if (name[0] != '_' || !name[1] || !strchr("ZRG", name[1]))
		return NULL;
	bare = strndup(name, suffix - name);
	/* Rust's older names are also valid C++. */
	plain = bare ? rust_demangle(bare, DMGL_NO_OPTS) ?: cplus_demangle_v3(bare, DMGL_NO_OPTS) :
		       NULL;
	if (!plain || asprintf(&whole, "%s%s", plain, suffix) < 0)
		whole = NULL;
	free(plain);
	free(bare);
	return whole;
}
