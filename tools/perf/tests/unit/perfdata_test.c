// SPDX-License-Identifier: GPL-2.0-only
/* What is written can be read: whole, cut anywhere, or abandoned after any write. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "event/encode.h"
#include "event/tracing.h"
#include "perfdata/reader.h"
#include "perfdata/writer.h"
#include "tests/unit/unit.h"

#define SAMPLE_SIZE 32

static const char format[] =
	"name: demo\nID: 3\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:short delta;\toffset:2;\tsize:2;\tsigned:1;\n\n"
	"print fmt: \"%d\", REC->delta\n";

static char folder[] = "/tmp/faultline-perfdata-XXXXXX";
static struct recording recording;
static struct error err;
static u64 samples_added, samples_flushed;
static void (*after_each_write)(void);

/* Takes the place of libc's, to show the file as a kill at that moment would leave it. */
ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
	ssize_t written = syscall(SYS_pwrite64, fd, bytes, size, offset);

	if (after_each_write)
		after_each_write();
	return written;
}

static void set_up(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.config = 3,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
	};

	ck_assert(mkdtemp(folder) && !chdir(folder));
	recording__init(&recording);
	recording.hostname = xstrdup("host");
	ck_assert(tracing__add_format(recording.events.tracing, "test", format, &err));
	events__add_id(&recording.events, events__add(&recording.events, &attr, "first"), 1);
	events__add_id(&recording.events, events__add(&recording.events, &attr, "second"), 2);
	recording.events.list.items[1]->leader = 0;
	ck_assert_int_eq(events__prepare(&recording.events, &err), 0);
}

static void tear_down(void)
{
	recording__exit(&recording);
	unlink("out");
	unlink("out.old");
	unlink("link");
	ck_assert_msg(!rmdir(folder), "something was left behind");
}

/* Sample N has IP N. Each call also brings a binary and a fact. */
static int add_samples(struct writer *writer, u64 count)
{
	struct out out __cleanup(out__exit) = OUT_MEMORY;
	struct build_id id = { 8, { samples_added } };
	char *path __autofree = xasprintf("/bin/%llu", samples_added);

	recording__add_binary(&recording, path, &id, PERF_RECORD_MISC_USER);
	recording__set_fact(&recording, "samples", samples_added + count);
	while (count--) {
		struct record stamp = { .event = recording.events.list.items[1],
					.id = 2,
					.time = ++samples_added };

		encode__sample(&out, &stamp, 0, &(struct sample){ .ip = samples_added });
	}
	return writer__add(writer, out.bytes, out.size, &err);
}

/* Gives 0 or -1, as the writer did. */
static int write_batches(int compression, const u64 *batches)
{
	struct writer *writer = writer__new("out", &recording, compression, &err);
	int result = writer ? writer__start(writer, &err) : -1;

	samples_added = samples_flushed = 0;
	for (; !result && *batches; batches++) {
		result = add_samples(writer, *batches) ?: writer__flush(writer, &err);
		if (!result)
			samples_flushed = samples_added;
	}
	writer__delete(writer);
	return result;
}

struct reading {
	bool opened, damaged, has_formats;
	u64 samples, binaries, fact, data_offset;
};

static struct reading read_back(const char *path)
{
	struct notes notes __cleanup(notes__exit);
	struct source *source __cleanup(source__close) = NULL;
	struct reading reading = { .opened = true };
	const struct event *second;
	struct error failure;
	struct record record;
	bool in_order = true;

	notes__init(&notes, NULL);
	source = reader__open(path, &notes, &failure);
	if (!source)
		return (struct reading){};
	second = source->recording->events.list.items[1];
	while (source->next(source, &record, &failure) > 0) {
		struct sample sample;

		if (record.header->type == PERF_RECORD_SAMPLE)
			in_order &= sample__decode(&sample, &record) &&
				    sample.ip == ++reading.samples && record.event == second;
	}
	ck_assert(in_order);
	reading.damaged = notes.damaged;
	reading.has_formats =
		second->tracepoint && !strcmp(second->name, "second") && !second->leader;
	reading.binaries = source->recording->binaries.count;
	reading.data_offset = source->recording->file.data_offset;
	recording__fact(source->recording, "samples", &reading.fact);
	return reading;
}

static void assert_whole(const char *path, u64 samples, u64 binaries)
{
	struct reading reading = read_back(path);

	ck_assert(reading.opened && reading.has_formats && !reading.damaged);
	ck_assert_uint_eq(reading.samples, samples);
	ck_assert_uint_eq(reading.fact, samples);
	ck_assert_uint_eq(reading.binaries, binaries);
}

START_TEST(a_file_is_private_and_reads_back)
{
	struct stat status;

	ck_assert_int_eq(write_batches(_i, (u64[]){ 1, 50000, 7, 0 }), 0);
	assert_whole("out", 50008, 3);
	ck_assert(!stat("out", &status) && (status.st_mode & 0777) == 0600);
	ck_assert((status.st_size < 50000 * SAMPLE_SIZE / 4) == (_i > 0));
}
END_TEST

START_TEST(a_pipe_carries_names_build_ids_and_facts)
{
	int kept __autoclose = dup(STDOUT_FILENO);
	int file __autoclose = open("out", O_WRONLY | O_CREAT, 0600);
	struct writer *writer;

	dup2(file, STDOUT_FILENO);
	writer = writer__new("-", &recording, _i, &err);
	dup2(kept, STDOUT_FILENO);
	ck_assert(writer && !writer__start(writer, &err));
	ck_assert(!add_samples(writer, 9000) && !add_samples(writer, 5) &&
		  !writer__flush(writer, &err));
	writer__delete(writer);
	assert_whole("out", 9005, 2);
}
END_TEST

static void check_survival(void)
{
	struct reading reading = read_back("out");

	ck_assert(reading.opened || access("out", F_OK));
	ck_assert(!reading.damaged && reading.has_formats == reading.opened);
	ck_assert_uint_ge(reading.samples, samples_flushed);
	ck_assert_uint_ge(reading.fact, reading.samples);
}

START_TEST(the_file_is_valid_after_every_write)
{
	after_each_write = check_survival;
	ck_assert_int_eq(write_batches(_i, (u64[]){ 1, 3, 40, 9000, 2, 70, 0 }), 0);
	ck_assert_uint_eq(samples_flushed, 9116);
}
END_TEST

START_TEST(a_size_limit_keeps_what_fits)
{
	struct rlimit before, limit;

	getrlimit(RLIMIT_FSIZE, &before);
	for (limit = (struct rlimit){ 8000, before.rlim_max }; limit.rlim_cur < 300000;
	     limit.rlim_cur = limit.rlim_cur * 5 / 4) {
		struct reading reading;
		int result;

		/* Nothing is asserted under the limit, since check writes to files too. */
		setrlimit(RLIMIT_FSIZE, &limit);
		result = write_batches(0, (u64[]){ 10, 20000, 0 });
		setrlimit(RLIMIT_FSIZE, &before);
		ck_assert(result == -1 && err.number == EFBIG);
		reading = read_back("out");
		ck_assert(reading.has_formats && !reading.damaged && reading.samples >= 10);
		ck_assert_uint_ge(reading.samples * SAMPLE_SIZE + 12000, limit.rlim_cur);
	}
}
END_TEST

START_TEST(a_cut_at_any_offset_keeps_every_whole_record)
{
	struct stat status;
	u64 first;

	ck_assert(!write_batches(0, (u64[]){ 20, 0 }) && !stat("out", &status));
	first = read_back("out").data_offset + sizeof(struct perf_event_header);
	for (u64 size = status.st_size; size--;) {
		struct reading reading;

		ck_assert(!truncate("out", size));
		reading = read_back("out");
		ck_assert(reading.damaged || !reading.opened);
		if (size >= first) {
			ck_assert_uint_eq(reading.samples,
					  min_u64((size - first) / SAMPLE_SIZE, 20));
			ck_assert(reading.has_formats);
		}
	}
}
END_TEST

START_TEST(an_older_file_is_kept)
{
	struct rlimit before;
	int result;

	ck_assert_int_eq(write_batches(0, (u64[]){ 5, 0 }), 0);
	writer__delete(writer__new("out", &recording, 0, &err));
	getrlimit(RLIMIT_FSIZE, &before);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 100, before.rlim_max });
	result = write_batches(0, (u64[]){ 6, 0 });
	setrlimit(RLIMIT_FSIZE, &before);
	ck_assert_int_eq(result, -1);
	assert_whole("out", 5, 1);

	ck_assert_int_eq(write_batches(0, (u64[]){ 7, 0 }), 0);
	assert_whole("out", 7, 1);
	assert_whole("out.old", 5, 1);
	ck_assert(!writer__new("no/such/folder", &recording, 0, &err) && err.number == ENOENT);
}
END_TEST

START_TEST(only_a_trusted_link_is_followed)
{
	struct writer *writer;

	ck_assert(!symlink("out", "link"));
	writer = writer__new("link", &recording, 0, &err);
	ck_assert(writer && !writer__start(writer, &err));
	writer__delete(writer);
	assert_whole("out", 0, 0);

	/* Only root can give a link away. */
	if (!lchown("link", geteuid() + 1, -1)) {
		ck_assert(!writer__new("link", &recording, 0, &err));
		ck_assert(strstr(err.message, "another user's symbolic link"));
	}
}
END_TEST

START_TEST(a_full_device_is_an_error)
{
	struct writer *writer = writer__new("/dev/full", &recording, 0, &err);

	ck_assert(writer && writer__start(writer, &err) && err.number == ENOSPC);
	writer__delete(writer);
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, a_file_is_private_and_reads_back, 0, 2);
	tcase_add_loop_test(tests, a_pipe_carries_names_build_ids_and_facts, 0, 2);
	tcase_add_loop_test(tests, the_file_is_valid_after_every_write, 0, 2);
	tcase_add_test(tests, a_size_limit_keeps_what_fits);
	tcase_add_test(tests, a_cut_at_any_offset_keeps_every_whole_record);
	tcase_add_test(tests, an_older_file_is_kept);
	tcase_add_test(tests, only_a_trusted_link_is_followed);
	tcase_add_test(tests, a_full_device_is_an_error);
}
