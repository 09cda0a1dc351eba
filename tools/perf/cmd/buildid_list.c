// SPDX-License-Identifier: GPL-2.0-only
#include "binary/host.h"
#include "binary/image.h"
#include "cli/command.h"
#include "cli/input_options.h"
#include "perfdata/features.h"
#include "perfdata/reader.h"

/* A mapping can carry its own build ID, and then the header need not have it. */
static void add_mapped(struct recording *recording, const struct record *record)
{
	struct mmap_record mmap;

	if (record__mmap(record, &mmap) && mmap.build_id.size)
		recording__add_binary(recording, mmap.name, &mmap.build_id,
				      record__cpumode(record));
}

/* The paths of the binaries that samples fell in. */
struct hits {
	struct names paths;
	struct table listed; /* by path: whether it has been printed */
	VEC(const char *) in_order;
};

static void hits__exit(struct hits *hits)
{
	names__exit(&hits->paths);
	table__exit(&hits->listed);
	vec__exit(&hits->in_order);
}

static void hits__add(struct hits *hits, struct resolver *resolver, const struct item *item)
{
	struct binary *binary =
		resolver__frame(resolver, resolver__sample_frame(resolver, item)).binary;
	const char *path;
	bool added;

	if (!binary)
		return;
	path = names__intern(&hits->paths, binary__path(binary));
	*(bool *)table__get(&hits->listed, &path, &added) = false;
	if (added)
		vec__push(&hits->in_order, path);
}

static void print_line(struct out *out, const struct build_id *id, const char *path)
{
	build_id__print(out, id);
	out__repeat(out, ' ', 2 * (BUILD_ID_MAX - id->size) + 1);
	out__text(out, path);
	out__char(out, '\n');
}

static void print_list(struct out *out, const struct recording *recording, struct hits *hits,
		       bool only_hit)
{
	vec__for_each(&recording->binaries, binary) {
		const char *path = names__intern(&hits->paths, binary->path);
		bool *listed = table__find(&hits->listed, &path);

		if (listed)
			*listed = true;
		if (listed || !only_hit)
			print_line(out, &binary->id, path);
	}
	vec__for_each(&hits->in_order, path) {
		if (!*(bool *)table__find(&hits->listed, path))
			print_line(out, &(struct build_id){}, *path);
	}
}

/*
 * Reads all of @source and lists its binaries. With @only_hit, or if its header has no build IDs,
 * it lists those in which a sample's IP lies, whether or not they have an ID.
 */
static int print_recorded(struct out *out, struct source *source, bool only_hit,
			  struct notes *notes, struct error *err)
{
	struct resolver *resolver = resolver__new(source, &(struct resolver_options){}, notes);
	struct hits hits __cleanup(hits__exit) = {};
	struct cursor section;
	struct item item;
	int got;

	only_hit |= !features__find(source->recording, FEATURE_BUILD_ID, &section);
	table__init(&hits.listed, sizeof(const char *), sizeof(bool));
	while ((got = resolver__next(resolver, &item, err)) > 0) {
		if (item.record.header->type == PERF_RECORD_MMAP2)
			add_mapped(source->recording, &item.record);
		else if (item.record.header->type == PERF_RECORD_SAMPLE && only_hit)
			hits__add(&hits, resolver, &item);
	}
	resolver__delete(resolver);
	print_list(out, source->recording, &hits, only_hit);
	return got;
}

static int print_one(struct invocation *run, struct build_id id, const char *owner)
{
	if (!id.size)
		return error__set(&run->err, "%s has no build ID.", owner);
	build_id__print(&run->out, &id);
	out__char(&run->out, '\n');
	return 0;
}

static int run_buildid_list(struct invocation *run)
{
	struct input_options input = {};
	bool only_hit = false, kernel = false;
	const struct option options[] = {
		OPT_INPUT(&input),
		OPT_FLAG('H', "with-hits", &only_hit, "list only binaries that samples fell in"),
		OPT_FLAG('k', "kernel", &kernel, "print the running kernel's build ID"),
		OPT_END(),
	};
	struct source *source __cleanup(source__close) = NULL;
	struct image *image;

	if (options__parse_all(run, options))
		return -1;
	if (kernel)
		return print_one(run, host__build_id(NULL), "the running kernel");
	image = input.path ? image__open(input.path) : NULL;
	if (image) {
		struct build_id id = image->id;

		image__delete(image);
		return print_one(run, id, input.path);
	}
	source = reader__open(input.path, &run->notes, &run->err);
	return source ? print_recorded(&run->out, source, only_hit, &run->notes, &run->err) : -1;
}

const struct command buildid_list_command = {
	.name = "buildid-list",
	.summary = "List the build IDs in a recording",
	.usage = "[OPTIONS]",
	.examples = "  faultline buildid-list --with-hits\n"
		    "  faultline buildid-list -i /usr/bin/python3\n",
	.refused = "-m,--kernel-maps -v,--verbose",
	.run = run_buildid_list,
};
