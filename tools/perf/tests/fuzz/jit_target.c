// SPDX-License-Identifier: GPL-2.0-only
/* A perf map file, or a jitdump. Each is parsed alone against a naive model, and then as a file. */
#include <time.h>

#include "binary/jit/jit.h"
#include "binary/jit/code.h"
#include "tests/fuzz/fuzz.h"

#define PID 7
#define MAP_PATH "/tmp/perf-7.map"
#define DUMP_PATH "/tmp/jit-7.dump"
#define MOST_PROBED 32

static long find_naively(const struct jit_codes *codes, u64 address, u64 time)
{
	for (long i = codes->all.count; i--;) {
		const struct jit_code *code = codes->all.items[i];

		if (address - code->address < code->entry.symbol.size && code->time <= time)
			return i;
	}
	return -1;
}

static void probe(struct jit *jit, const struct jit_codes *codes, u64 address, u64 time)
{
	long index = find_naively(codes, address, time);
	u64 place = jit__place(jit, address, time);
	const struct symbol *symbol = jit__symbol(jit, place);
	struct source_line line;
	bool ambiguous;

	fuzz__require(jit_codes__find(codes, address, time, &ambiguous) == index);
	if (index >= 0 && time) {
		fuzz__require(symbol && !strcmp(symbol->raw_name,
						codes->all.items[index]->entry.symbol.raw_name));
		fuzz__require(jit__address(jit, place) == address);
	}
	jit__line(jit, place, &line);
}

/* Looks at the ends of each piece of code, and just beyond them. */
static void check_file(const struct jit_codes *codes, const char *dump)
{
	const struct perf_event_attr attr = { .use_clockid = 1, .clockid = CLOCK_MONOTONIC };
	struct recording recording __cleanup(recording__exit);
	struct notes notes __cleanup(notes__exit);
	struct binaries *binaries;
	struct jit *jit;

	recording__init(&recording);
	events__add(&recording.events, &attr, "event");
	notes__init(&notes, NULL);
	binaries = binaries__new(&recording, &(struct binaries_options){ .symfs = FUZZ_ROOT },
				 false, &notes);
	jit = jit__new(binaries, PID);
	if (dump)
		jit__set_dump(jit, &(struct mmap_record){ .name = dump });
	jit__symbol(jit, jit__place(jit, 0, 0));
	for (size_t i = 0; i < min_u64(codes->all.count, MOST_PROBED); i++) {
		const struct jit_code *code = codes->all.items[i];
		const u64 offsets[] = { -1, 0, code->entry.symbol.size - 1,
					code->entry.symbol.size };

		for (size_t j = 0; j < ARRAY_SIZE(offsets); j++)
			probe(jit, codes, code->address + offsets[j], dump ? code->time : U64_MAX);
	}
	jit__delete(jit);
	binaries__delete(binaries);
}

void fuzz__perf_map(struct cursor input)
{
	struct jit_codes codes __cleanup(jit_codes__exit);
	char *text __autofree = NULL;

	fuzz__write_file(FUZZ_ROOT MAP_PATH, input);
	text = fuzz__take_text(&input);
	jit_codes__init(&codes);
	perf_map__parse(&codes, text);
	check_file(&codes, NULL);
}

/* A live process's file is read as it grows, which must come to the same. */
static void check_in_two_parts(const struct jit_codes *whole, size_t parsed, struct cursor input)
{
	struct jit_codes codes __cleanup(jit_codes__exit);
	struct jitdump dump = {};
	size_t first;

	jit_codes__init(&codes);
	first = jitdump__parse(&dump, &codes, cursor__over(input.at, input.left / 2));
	cursor__take(&input, first);
	fuzz__require(first + jitdump__parse(&dump, &codes, input) == parsed);
	fuzz__require(codes.all.count == whole->all.count);
}

void fuzz__jitdump(struct cursor input)
{
	struct jit_codes codes __cleanup(jit_codes__exit);
	struct jitdump dump = {};

	fuzz__write_file(FUZZ_ROOT DUMP_PATH, input);
	jit_codes__init(&codes);
	check_in_two_parts(&codes, jitdump__parse(&dump, &codes, input), input);
	/* Times in cycles are not used, and the model would need them. */
	if (!dump.counts_cycles)
		check_file(&codes, DUMP_PATH);
}
