/* The code that a JIT compiler has told of, and the readers of its two formats. */
#ifndef FAULTLINE_BINARY_JIT_CODE_H
#define FAULTLINE_BINARY_JIT_CODE_H

#include "binary/symbols.h"

struct jit_line {
	u64 offset; /* in the code */
	const char *file;
	u32 line;
};

/* An .eh_frame section for one piece of code. Pieces with the same rules share one. */
struct jit_frames {
	size_t size;
	u8 bytes[];
};

struct jit_code {
	struct symbol_entry entry; /* it starts at the code's place */
	u64 address, time;
	const struct jit_line *lines;
	size_t line_count;
	const struct jit_frames *frames; /* or NULL */
};

struct jit_codes {
	VEC(struct jit_code *) all; /* in the order of their loading */
	struct table by_block; /* a block of addresses -> the list of the small codes in it */
	struct jit_link *large; /* the list of the others */
	struct arena arena;
	struct names files;
};

void jit_codes__init(struct jit_codes *codes);
void jit_codes__exit(struct jit_codes *codes);

/* Copies @name. NULL if the size is absurd. */
struct jit_code *jit_codes__add(struct jit_codes *codes, u64 address, u64 size, u64 time,
				const char *name);

/* Adds @old again in another place, with its name, lines and unwind rules. */
void jit_codes__move(struct jit_codes *codes, const struct jit_code *old, u64 address, u64 size,
		     u64 time);

/* The search met JIT_OVERLAP_MAX. */
#define JIT_CROWDED (-2)

/*
 * The index of the last code that was loaded over @address by @time, or -1, or JIT_CROWDED.
 * @ambiguous is set if code of another name had been there before.
 */
long jit_codes__find(const struct jit_codes *codes, u64 address, u64 time, bool *ambiguous);

/* Reads lines of "START SIZE NAME", and changes @text. Gives the number that were malformed. */
size_t perf_map__parse(struct jit_codes *codes, char *text);

/* All zeroes is the start of a file. */
struct jitdump {
	bool started, swapped, damaged;
	bool counts_cycles; /* its times are not those of a clock */
	u32 line_shift;
	u64 lines_address; /* of the code that the following lines wait for */
	const struct jit_line *lines;
	size_t line_count;
	struct jit_frames *frames; /* the last that were read */
	bool frames_wait; /* they are for the next code */
};

/* Reads the whole records at the start of @bytes, and gives their size. */
size_t jitdump__parse(struct jitdump *dump, struct jit_codes *codes, struct cursor bytes);

#endif /* FAULTLINE_BINARY_JIT_CODE_H */
