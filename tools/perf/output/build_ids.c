// SPDX-License-Identifier: GPL-2.0-only
#include "output/build_ids.h"

#include "profile/profile.h"

/* A mapping can carry its own build ID, and then the header need not have it. */
static void add_mapped(struct recording *recording, const struct record *record)
{
	struct mmap_record mmap;

	if (record__mmap(record, &mmap) && mmap.build_id.size)
		recording__add_binary(recording, mmap.name, &mmap.build_id,
				      record__cpumode(record));
}

static void add_hit(struct table *hits, struct names *paths, struct profile *profile,
		    const struct item *item)
{
	struct binary *binary =
		profile__frame(profile, profile__sample_frame(profile, item)).binary;
	const char *path = binary ? names__intern(paths, binary__path(binary)) : NULL;

	*(bool *)table__get(hits, &path, NULL) = true;
}

int build_ids__print(struct out *out, struct source *source, bool only_hit, struct notes *notes,
		     struct error *err)
{
	struct profile *profile = profile__new(source, &(struct profile_options){}, notes);
	struct names paths __cleanup(names__exit) = {};
	struct table hits __cleanup(table__exit);
	struct item item;
	int got;

	table__init(&hits, sizeof(const char *), sizeof(bool));
	while ((got = profile__next(profile, &item, err)) > 0) {
		if (item.record.header->type == PERF_RECORD_MMAP2)
			add_mapped(source->recording, &item.record);
		else if (item.record.header->type == PERF_RECORD_SAMPLE && only_hit)
			add_hit(&hits, &paths, profile, &item);
	}
	profile__delete(profile);

	vec__for_each(&source->recording->binaries, binary) {
		const char *path = names__intern(&paths, binary->path);

		if (only_hit && !table__find(&hits, &path))
			continue;
		build_id__print(out, &binary->id);
		out__repeat(out, ' ', 2 * (BUILD_ID_MAX - binary->id.size) + 1);
		out__text(out, path);
		out__char(out, '\n');
	}
	return got;
}
