// SPDX-License-Identifier: GPL-2.0-only
/* Fetches files by their build IDs. libdebuginfod keeps them in a cache of its own. */
#include <errno.h>

#include "base/file.h"
#include "base/library.h"
#include "base/text.h"
#include "binary/internal.h"

#define URLS_VARIABLE "DEBUGINFOD_URLS"

int binaries_options__use_debuginfod(struct binaries_options *options, const char *urls,
				     struct error *err)
{
	if (!urls || !strcmp(urls, "system"))
		urls = getenv(URLS_VARIABLE) ?: "";
	urls = text__skip_blanks(urls);
	if (!*urls)
		return error__usage(
			err,
			"it has no server to ask. Write --debuginfod=URL, or set " URLS_VARIABLE
			".");
	if (strlen(urls) >= sizeof(options->debuginfod))
		return error__usage(err, "the list of servers is longer than %zu bytes.",
				    sizeof(options->debuginfod) - 1);
	memcpy(options->debuginfod, urls, strlen(urls) + 1);
	return library__load(LIBRARY_DEBUGINFOD, NULL, NULL, err);
}

#if HAVE_DEBUGINFOD

#include <elfutils/debuginfod.h>

#define DEBUGINFOD_SYMBOLS(X) \
	X(debuginfod_begin)   \
	X(debuginfod_end) X(debuginfod_find_debuginfo) X(debuginfod_find_executable)

struct debuginfod {
	struct {
		DEBUGINFOD_SYMBOLS(LIBRARY_POINTER)
	} call;
	debuginfod_client *client; /* NULL if the library cannot be used */
	bool is_down; /* no server has answered, and each further try would take as long */
};

void debuginfod__delete(struct debuginfod *debuginfod)
{
	if (debuginfod && debuginfod->client)
		debuginfod->call.debuginfod_end(debuginfod->client);
	free(debuginfod);
}

/* The variable is set only now, so that a command that we started has not inherited it. */
static struct debuginfod *debuginfod__new(const struct binaries *binaries)
{
	struct debuginfod *debuginfod = xcalloc(1, sizeof(*debuginfod));
	struct error why;

	setenv(URLS_VARIABLE, binaries->options.debuginfod, true);
	if (library__load(LIBRARY_DEBUGINFOD, LIBRARY_NAMES(DEBUGINFOD_SYMBOLS), &debuginfod->call,
			  &why))
		notes__add_error(binaries->notes, &why, "nothing is fetched");
	else
		debuginfod->client = debuginfod->call.debuginfod_begin();
	return debuginfod;
}

static struct image *fetch(struct binaries *binaries, const struct build_id *id, bool is_debug)
{
	struct debuginfod *debuginfod;
	struct image *image;
	int fd __autoclose = -1;

	if (!*binaries->options.debuginfod || !id->size)
		return NULL;
	debuginfod = binaries->debuginfod = binaries->debuginfod ?: debuginfod__new(binaries);
	if (!debuginfod->client || debuginfod->is_down)
		return NULL;
	fd = (is_debug ? debuginfod->call.debuginfod_find_debuginfo :
			 debuginfod->call.debuginfod_find_executable)(debuginfod->client, id->bytes,
								      id->size, NULL);
	if (fd < 0 && fd != -ENOENT) {
		notes__add(binaries->notes, "cannot fetch from %s: %s.",
			   binaries->options.debuginfod, strerror(-fd));
		debuginfod->is_down = fd == -ETIME;
	}
	image = fd < 0 ? NULL : image__map(fd);
	if (!image || build_id__equal(&image->id, id))
		return image;
	image__delete(image);
	return NULL;
}

#else

void debuginfod__delete(struct debuginfod *debuginfod __maybe_unused)
{
}

static struct image *fetch(struct binaries *binaries __maybe_unused,
			   const struct build_id *id __maybe_unused, bool is_debug __maybe_unused)
{
	return NULL;
}

#endif

struct image *binaries__fetch_debug(struct binaries *binaries, const struct build_id *id)
{
	return fetch(binaries, id, true);
}

struct image *binaries__fetch_program(struct binaries *binaries, const struct build_id *id)
{
	return fetch(binaries, id, false);
}
