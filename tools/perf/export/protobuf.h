/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes the two wire types of Protocol Buffers that pprof uses, and gzip around them. */
#ifndef FAULTLINE_EXPORT_PROTOBUF_H
#define FAULTLINE_EXPORT_PROTOBUF_H

#include "base/out.h"

void protobuf__number(struct out *out, u32 field, u64 value);
void protobuf__string(struct out *out, u32 field, const char *text);

/* One item of a packed field, which is then added as a message is. */
void protobuf__varint(struct out *out, u64 value);

/* Adds the memory buffer @message to @out, and empties it for the next use. */
void protobuf__message(struct out *out, u32 field, struct out *message);

void protobuf__compress(struct out *out, const struct out *message);

#endif /* FAULTLINE_EXPORT_PROTOBUF_H */
