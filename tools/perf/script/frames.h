/* SPDX-License-Identifier: GPL-2.0-only */
/* The text that `script` prints for a frame. It is made once for each frame. */
#ifndef FAULTLINE_SCRIPT_FRAMES_H
#define FAULTLINE_SCRIPT_FRAMES_H

#include "base/out.h"
#include "resolve/resolver.h"

struct frame_text {
	const char *bytes; /* NULL until it is made */
	size_t size;
};

/* It starts as zeroes, apart from the options. */
struct script_frames {
	struct resolver *resolver;
	const struct recording *recording;
	u32 fields;
	bool inlines, full_paths;

	VEC(struct frame_text) places, links; /* by frame */
	struct arena arena;
};

void script_frames__exit(struct script_frames *frames);

/* What follows a sample's IP: " SYMBOL+0xOFFSET (BINARY)" and the source line, as the fields say. */
void script_frames__print_place(struct script_frames *frames, struct out *out, u32 frame);

/* The lines of one link of a call chain: its own, after one for each function inlined there. */
void script_frames__print_link(struct script_frames *frames, struct out *out, u32 frame);

/* "SYMBOL", with "+0xOFFSET" if asked for; "[unknown]" if there is none. */
void frame__print_symbol(struct out *out, struct frame frame, bool with_offset);

/* "(PATH)". @path may be NULL. */
void dso__print(struct out *out, const char *path);

#endif /* FAULTLINE_SCRIPT_FRAMES_H */
