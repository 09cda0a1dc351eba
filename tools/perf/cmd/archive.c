// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/units.h"
#include "cli/pipeline.h"
#include "cli/result_file.h"
#include "perfdata/parts.h"
#include "process/machine.h"
#include "process/variables.h"

#define SUFFIX ".archive"

struct archiving {
	struct pipeline pipeline;
	struct result_file output;
	char *default_output;
	struct archive_writer writer;
};

static void archiving__exit(struct archiving *archiving)
{
	archive_writer__exit(&archiving->writer);
	result_file__close(&archiving->output);
	free(archiving->default_output);
	pipeline__close(&archiving->pipeline);
}

static void name_address(struct resolver *resolver, const struct item *item, u64 address)
{
	u32 cpumode = address >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;

	resolver__symbol(resolver, resolver__address_frame(resolver, item, cpumode, address));
}

/* Asks for every name that any command might, so that all the files behind them get opened. */
static void name_sample(struct resolver *resolver, const struct item *item)
{
	const struct sample *sample = &item->sample;
	struct chain chain = resolver__sample_chain(resolver, item);
	struct variable variable;

	for (size_t i = 0; i < chain.count; i++)
		resolver__symbol(resolver, chain.links[i].frame);
	resolver__symbol(resolver, resolver__sample_frame(resolver, item));
	for (u64 i = 0; i < sample->branch_count; i++) {
		name_address(resolver, item, sample->branches[i].from);
		name_address(resolver, item, sample->branches[i].to);
	}
	if (!sample->address)
		return;
	name_address(resolver, item, sample->address);
	space__find_variable(item->thread->space, sample->address, &variable);
}

static int copy_records(struct archive_writer *writer, const struct recording *recording,
			struct error *err)
{
	const struct recorded_file *file = &recording->file;
	struct archive_member place;
	struct stat status;

	if (fstat(file->fd, &status) ||
	    archive_writer__copy(writer, NULL, file->fd, 0,
				 file->archive.recording_size ?: (u64)status.st_size))
		return error__system(err, errno, "cannot read %s", file->name);
	for (size_t i = 0; !file->pipe && parts__exist(recording); i++) {
		char *name __autofree = xasprintf(PART_NAME, i);
		int fd __autoclose = parts__open(recording, i, &place);

		if (fd < 0 && errno == ENOENT)
			break;
		if (fd < 0 || archive_writer__copy(writer, name, fd, place.offset, place.size))
			return error__system(err, errno, "cannot read %s of %s", name, file->name);
	}
	return 0;
}

static int open_output(struct archiving *archiving, struct error *err)
{
	const char *input = archiving->pipeline.file;
	struct result_file *output = &archiving->output;
	size_t length = strlen(input);
	struct stat status;
	mode_t old_mask;
	int result;

	while (length > 1 && input[length - 1] == '/')
		length--;
	if (!output->path)
		output->path = archiving->default_output =
			xasprintf("%.*s" SUFFIX, (int)length, input);
	if (!strcmp(input, "-") || fstat(archiving->pipeline.source->recording->file.fd, &status) ||
	    !S_ISREG(status.st_mode))
		return error__usage(err, "the recording is read twice, so it must be a file.");
	if (!strcmp(output->path, "-"))
		return error__usage(err, "-o needs a file, since an archive is read from its end.");
	if (file__is_same(output->path, archiving->pipeline.source->recording->file.name))
		return error__usage(err, "-o %s is the recording itself.", output->path);
	/* It is as private as a recording, since it holds one. */
	old_mask = umask(077);
	result = result_file__open(output, err);
	umask(old_mask);
	return result;
}

static int write_archive(struct archiving *archiving, struct invocation *run)
{
	struct archive_writer *writer = &archiving->writer;
	struct resolver *resolver = archiving->pipeline.resolver;
	struct item item;
	int got;

	while ((got = resolver__next(resolver, &item, &run->err)) > 0) {
		if (item.record.header->type == PERF_RECORD_SAMPLE)
			name_sample(resolver, &item);
	}
	if (got < 0 || result_file__begin(&archiving->output, &run->err))
		return -1;
	archive_writer__init(writer, &archiving->output.out);
	if (copy_records(writer, archiving->pipeline.source->recording, &run->err))
		return -1;
	binaries__pack(resolver__machine(resolver)->binaries, writer);
	archive_writer__finish(writer);
	if (result_file__flush(&archiving->output, &run->err))
		return -1;
	notes__add(&run->notes,
		   "wrote %s (%s), with %zu files for names. Any command reads it with -i.",
		   archiving->output.path, units__size(writer->size).text, writer->names.count);
	return 0;
}

static int run_archive(struct invocation *run)
{
	struct archiving archiving __cleanup(archiving__exit) = {};
	struct pipeline *pipeline = &archiving.pipeline;
	const struct option options[] = {
		OPT_STRING('i', "input", &pipeline->file, "FILE",
			   "the recording (default: perf.data)"),
		OPT_STRING('o', "output", &archiving.output.path, "FILE",
			   "the archive (default: the recording's name and " SUFFIX ")"),
		OPT_FLAG('f', "force", &pipeline->resolving.binaries.force,
			 "trust other users' perf map files"),
		OPT_SYMBOLS(&pipeline->resolving.binaries),
		OPT_END(),
	};

	if (options__parse(run, options))
		return -1;
	if (run->argc > !pipeline->file)
		return error__usage(&run->err,
				    "it packs one recording, and options go before that.");
	pipeline->file = pipeline->file ?: run->argc ? run->argv[0] : "perf.data";
	if (pipeline__open_file(pipeline, run) || open_output(&archiving, &run->err))
		return -1;
	return write_archive(&archiving, run);
}

const struct command archive_command = {
	.name = "archive",
	.summary = "Pack a recording with its binaries, for another machine",
	.usage = "[OPTIONS] [FILE]",
	.examples = "  faultline archive\n"
		    "  faultline archive -i faults.data -o faults.archive\n",
	.refused = "--all --unpack",
	.run = run_archive,
};
