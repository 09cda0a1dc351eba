// SPDX-License-Identifier: GPL-2.0-only
#include "host/tracefs.h"

#include <errno.h>
#include <mntent.h>
#include <stdio.h>

#include "base/file.h"

#define FILE_LIMIT (16 << 20)

static void list_places(const char *root, struct string_list *places)
{
	char *path __autofree = xasprintf("%s/proc/mounts", root);
	FILE *mounts = setmntent(path, "re");

	vec__push(places, xasprintf("%s/sys/kernel/tracing", root));
	vec__push(places, xasprintf("%s/sys/kernel/debug/tracing", root));
	if (!mounts)
		return;
	for (const struct mntent *mount; (mount = getmntent(mounts));) {
		if (!strcmp(mount->mnt_type, "tracefs"))
			vec__push(places, xstrdup(mount->mnt_dir));
	}
	endmntent(mounts);
}

static void explain_closed(const char *place, struct error *err)
{
	error__set(
		err,
		"tracefs, at %s, is closed to this user.\n"
		"Run as root, or have root open it to a group of yours: mount -o remount,mode=750,gid=GROUP %s",
		place, place);
}

char *tracefs__find_events(const char *root, struct error *err)
{
	struct string_list places __cleanup(string_list__exit) = {};

	error__set(
		err,
		"tracefs is not mounted.\n"
		"Mount it, and then run as root: sudo mount -t tracefs nodev /sys/kernel/tracing");
	list_places(root, &places);
	vec__for_each(&places, place) {
		char *events = xasprintf("%s/events", *place);

		if (!access(events, R_OK | X_OK))
			return events;
		/* A closed debugfs hides whether there is a tracefs inside. */
		if (errno == EACCES && !access(*place, F_OK))
			explain_closed(*place, err);
		free(events);
	}
	err->number = EACCES;
	return NULL;
}

static void list_system(const char *events, const char *system, const char *glob,
			struct string_list *found)
{
	struct string_list names __cleanup(string_list__exit) = {};
	char *folder __autofree = xasprintf("%s/%s", events, system);

	string_list__read_folder(&names, folder, glob);
	vec__for_each(&names, name) {
		char *id __autofree = xasprintf("%s/%s/id", folder, *name);

		if (!access(id, F_OK))
			vec__push(found, xasprintf("%s:%s", system, *name));
	}
}

void tracefs__list(const char *events, const char *system, const char *name,
		   struct string_list *found)
{
	struct string_list systems __cleanup(string_list__exit) = {};

	string_list__read_folder(&systems, events, system);
	vec__for_each(&systems, each)
		list_system(events, *each, name, found);
}

static char *read_under(const char *events, const char *name)
{
	char *path __autofree = xasprintf("%s/%s", events, name);

	return file__read(path, FILE_LIMIT, NULL);
}

char *tracefs__read_format(const char *events, const char *system, const char *name)
{
	char *path __autofree = xasprintf("%s/%s/format", system, name);

	return read_under(events, path);
}

void tracefs__read_headers(const char *events, struct tracing *tracing)
{
	char *page __autofree = read_under(events, "header_page");
	char *event __autofree = read_under(events, "header_event");
	char *strings __autofree = read_under(events, "../printk_formats");

	tracing__set_headers(tracing, page, event, strings);
}
