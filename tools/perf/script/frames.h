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

/* Set the first group of members and zero the rest. */
struct script_frames {
	struct resolver *resolver;
	const struct recording *recording;
	u32 fields;
	bool inlines, full_paths;

	VEC(struct frame_text) places, links; /* by frame */
	struct arena arena;
};

void script_frames__exit(struct script_frames *frames);

/* Prints " SYMBOL+0xOFFSET (BINARY)" and the source line, as far as the fields ask for them. */
void script_frames__print_place(struct script_frames *frames, struct out *out, u32 frame);

/* Prints one frame of a call chain, after a line for each function that is inlined there. */
void script_frames__print_link(struct script_frames *frames, struct out *out, u32 frame);

/* Prints "SYMBOL" or "SYMBOL+0xOFFSET", or "[unknown]" if the frame has no symbol. */
void frame__print_symbol(struct out *out, struct frame frame, bool with_offset);

/* Prints "(PATH)". @path is NULL if the binary is unknown. */
void dso__print(struct out *out, const char *path);

#endif /* FAULTLINE_SCRIPT_FRAMES_H */
