// SPDX-License-Identifier: GPL-2.0-only
/* The tracing data of perf.data: the head of a trace-cmd file, version 0.6. */
#include <unistd.h>

#include "event/put.h"
#include "event/tracing_internal.h"

static const char magic[10] = "\027\010Dtracing";

/* For a recording made without tracefs. Readers take only the size of a long from these. */
#define HEADER_PAGE                                                   \
	"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"    \
	"\tfield: local_t commit;\toffset:8;\tsize:%zu;\tsigned:1;\n" \
	"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"    \
	"\tfield: char data;\toffset:%zu;\tsize:%zu;\tsigned:0;\n"
#define HEADER_EVENT                  \
	"# compressed entry header\n" \
	"\ttype_len    :    5 bits\n" \
	"\ttime_delta  :   27 bits\n" \
	"\tarray       :   32 bits\n"

static void put_string(struct out *out, const char *text)
{
	put__padded(out, text, 1);
}

static void put_file(struct out *out, const char *text)
{
	put__u64(out, strlen(text));
	out__string(out, text);
}

void tracing__encode(const struct tracing *tracing, struct out *out)
{
	size_t page = sysconf(_SC_PAGESIZE), page_head = sizeof(u64) + sizeof(long);
	char *header_page __autofree =
		xasprintf(HEADER_PAGE, sizeof(long), page_head, page - page_head);
	const char *printk_formats = tracing->printk_formats ?: "";

	out__bytes(out, magic, sizeof(magic));
	put_string(out, "0.6");
	out__char(out, tep_is_bigendian());
	out__char(out, sizeof(long));
	put__u32(out, page);
	put_string(out, "header_page");
	put_file(out, tracing->header_page ?: header_page);
	put_string(out, "header_event");
	put_file(out, tracing->header_event ?: HEADER_EVENT);
	put__u32(out, 0); /* ftrace's own formats, which may also go with the others */

	/* A system may be named more than once, so each format goes by itself. */
	put__u32(out, tracing->tracepoints.count);
	vec__for_each(&tracing->tracepoints, tracepoint) {
		put_string(out, tracepoint__system(*tracepoint));
		put__u32(out, 1);
		put_file(out, (*tracepoint)->text);
	}
	put__u32(out, 0); /* kallsyms */
	put__u32(out, strlen(printk_formats));
	out__string(out, printk_formats);
	put__u64(out, 0); /* saved_cmdlines */
}

static char *take_text(struct cursor *bytes, u64 size)
{
	const char *text = cursor__take(bytes, size);

	return text ? xstrndup(text, size) : xstrdup("");
}

static char *take_named_file(struct cursor *bytes)
{
	cursor__string(bytes);
	return take_text(bytes, cursor__u64(bytes));
}

/* One format that cannot be parsed does not cost the others. */
static int take_formats(struct tracing *tracing, struct cursor *bytes, const char *system,
			struct error *err)
{
	int result = 0;

	for (u32 count = cursor__u32(bytes); count && !bytes->overrun; count--) {
		char *text __autofree = take_text(bytes, cursor__u64(bytes));

		if (!bytes->overrun && tracing__add_recorded(tracing, system, text, err))
			result = -1;
	}
	return result;
}

/* The byte after the byte order is the recorder's long; the page header has the kernel's. */
static void take_machine(struct tracing *tracing, struct cursor *bytes)
{
	bool big_endian = cursor__u8(bytes);

	bytes->swapped = big_endian != tep_is_bigendian();
	tep_set_file_bigendian(tracing->tep, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tracing->tep, cursor__u8(bytes) == 4 ? 4 : 8);
	tep_set_page_size(tracing->tep, cursor__u32(bytes));
}

int tracing__decode(struct tracing *tracing, struct cursor bytes, struct notes *notes,
		    struct error *err)
{
	const char *start = cursor__take(&bytes, sizeof(magic));
	char *header_page __autofree = NULL, *header_event __autofree = NULL;
	char *printk_formats __autofree = NULL;
	int result;

	if (!start || memcmp(start, magic, sizeof(magic)) != 0)
		return error__set(err, "the tracing data does not start with its magic number.");
	tracing->notes = notes;
	cursor__string(&bytes);
	take_machine(tracing, &bytes);
	header_page = take_named_file(&bytes);
	header_event = take_named_file(&bytes);
	if (strstr(header_page, "commit;\toffset:8;\tsize:8;"))
		tep_set_long_size(tracing->tep, 8);

	result = take_formats(tracing, &bytes, "ftrace", err);
	for (u32 count = cursor__u32(&bytes); count && !bytes.overrun; count--) {
		const char *system = cursor__string(&bytes);

		result |= take_formats(tracing, &bytes, system, err);
	}
	cursor__take(&bytes, cursor__u32(&bytes));
	printk_formats = take_text(&bytes, cursor__u32(&bytes));
	tracing__set_headers(tracing, header_page, header_event, printk_formats);
	return bytes.overrun ? error__set(err, "the tracing data is cut short.") : result;
}
