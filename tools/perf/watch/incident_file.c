// SPDX-License-Identifier: GPL-2.0-only
#include "watch/incident_file.h"

#include <unistd.h>

#include "watch/analysis.h"

/* The rest of the folder is for the binaries, and for earlier recordings. */
#define PART_OF_FOLDER 2
#define LARGEST_RECORDING (256 * MIB)

void watch_log(const char *format, ...)
{
	struct out line __cleanup(out__exit) = OUT_MEMORY;
	va_list arguments;

	va_start(arguments, format);
	out__vmessage(&line, format, arguments);
	va_end(arguments);
	notes__print(stderr, out__terminate(&line));
}

static void give_up(struct incident_file *file, const struct error *err)
{
	metrics__count(file->metrics, COUNT_FAILED_RECORDINGS, 1);
	unlink(file->draft);
	watch_log("%s: no recording in %s: %s", file->reason, file->folder->path,
		  err->number ? strerror(err->number) : err->message);
}

void incident_file__begin(struct incident_file *file, struct folder *folder,
			  struct metrics *metrics, struct clip_plan plan, const char *reason)
{
	struct error err = {};

	incident_file__exit(file);
	file->folder = folder;
	file->metrics = metrics;
	file->reason = xstrdup(reason);
	file->when = time(NULL);
	plan.path = file->draft = folder__new_draft(folder);
	plan.most_bytes = min_u64(folder->most_bytes / PART_OF_FOLDER, LARGEST_RECORDING);
	folder__make_room(folder, history__size(plan.history));
	file->clip = clip__new(&plan, &err);
	if (!file->clip)
		give_up(file, &err);
}

static void *publish(void *argument)
{
	struct out finding __cleanup(out__exit) = OUT_MEMORY;
	struct incident_file *file = argument;
	struct error err = {};
	size_t missing = 0;
	char *name __autofree =
		folder__publish(file->folder, file->draft, file->when, &file->kept, &missing, &err);
	char *path __autofree = xasprintf("%s/%s", file->folder->path, name ?: "");

	kept_binaries__exit(&file->kept);
	if (!name) {
		give_up(file, &err);
		return NULL;
	}
	metrics__count(file->metrics, COUNT_RECORDINGS, 1);
	analysis__leading_finding(path, &finding);
	if (missing)
		out__format(&finding, "; there was no room for %zu of its binaries", missing);
	watch_log("%s: wrote %s: %s", file->reason, path, out__terminate(&finding));
	return NULL;
}

void incident_file__end(struct incident_file *file, u64 now, const struct open_binaries *binaries)
{
	struct error err = {};
	int failed = clip__finish(file->clip, now, binaries, &file->kept, &err);

	clip__delete(file->clip);
	file->clip = NULL;
	if (failed) {
		kept_binaries__exit(&file->kept);
		give_up(file, &err);
		return;
	}
	file->has_thread = !pthread_create(&file->thread, NULL, publish, file);
	if (!file->has_thread)
		publish(file);
}

void incident_file__exit(struct incident_file *file)
{
	if (file->has_thread)
		pthread_join(file->thread, NULL);
	if (file->clip)
		unlink(file->draft);
	clip__delete(file->clip);
	free(file->draft);
	free(file->reason);
	*file = (struct incident_file){};
}
