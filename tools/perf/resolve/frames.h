/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns addresses into frames, each of which is known once. */
#ifndef FAULTLINE_RESOLVE_FRAMES_H
#define FAULTLINE_RESOLVE_FRAMES_H

#include "resolve/resolver.h"

/* A frame's kind is its cpumode and these bits. */
#define FRAME_RETURN 0x10
#define FRAME_UNWOUND 0x20

#define FRAME_CACHE_BITS 14

/* The mappings in which addresses are looked up, and when. */
struct view {
	const struct space *space; /* NULL if nothing is known */
	u64 generation;
	u64 time;
};

struct cached_frame {
	u64 address;
	u64 tag; /* the generation and the kind; 0 in a free entry */
	struct binary *jit; /* if set, the frame holds only while @address has the same code */
	u32 frame;
};

/* Functions whose next frame is where the kernel was interrupted, and so no return address. */
enum trap_frame {
	TRAP_NONE,
	TRAP_VECTOR, /* the CPU enters it by itself */
	TRAP_PPC64_HANDLER, /* on ppc64 only, whose chains leave out the vector that called it */
};

struct known_frame {
	struct frame frame;
	const struct symbol *symbol;
	u64 samples; /* that had it as their innermost frame */
	bool looked_up;

	/* These are set when a kernel frame's symbol is looked up. */
	u8 entry; /* the enum context that the function starts, or CONTEXT_UNKNOWN */
	u8 trap; /* an enum trap_frame */
};

struct frames {
	VEC(struct known_frame) list;
	struct table by_place;
	u32 boundaries[CONTEXT_COUNT]; /* a frame plus one, or 0 */
	struct cached_frame cache[1 << FRAME_CACHE_BITS];
};

/* @frames starts as zeroes. */
void frames__init(struct frames *frames);
void frames__exit(struct frames *frames);

u32 frames__refill(struct frames *frames, struct cached_frame *cached, const struct view *view,
		   u64 address, u32 kind);

static inline u64 view__tag(const struct view *view, u32 kind)
{
	return view->generation << 8 | 0x80 | kind;
}

static inline u32 frames__resolve(struct frames *frames, const struct view *view, u64 address,
				  u32 kind)
{
	u64 tag = view__tag(view, kind);
	u64 hash = (address ^ tag << 24) * 0x9e3779b97f4a7c15ULL;
	struct cached_frame *cached = &frames->cache[hash >> (64 - FRAME_CACHE_BITS)];

	if (likely(cached->address == address && cached->tag == tag && !cached->jit))
		return cached->frame;
	return frames__refill(frames, cached, view, address, kind);
}

/* The frame that stands for the entry into @context. */
u32 frames__boundary(struct frames *frames, enum context context);

const struct symbol *frames__symbol(struct frames *frames, u32 frame);

/* The frame with its symbol looked up. It holds until the next frame is added. */
static inline const struct known_frame *frames__named(struct frames *frames, u32 frame)
{
	if (unlikely(!frames->list.items[frame].looked_up))
		frames__symbol(frames, frame);
	return &frames->list.items[frame];
}

/* Says what would give names to the frames that were found to have none, if they matter. */
void frames__note_unnamed(struct frames *frames, struct notes *notes);

/*
 * Drops each frame whose entry in @numbers is 0, except the boundaries, and stores there the new
 * numbers of the others. Their binaries are given to binary__keep().
 */
void frames__compact(struct frames *frames, u32 *numbers);

#endif /* FAULTLINE_RESOLVE_FRAMES_H */
