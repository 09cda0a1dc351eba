/* How to get from the frame at one instruction to its caller's. Worked out once, and applied often. */
#ifndef FAULTLINE_UNWIND_RULE_H
#define FAULTLINE_UNWIND_RULE_H

#include "base/arena.h"
#include "binary/cfi.h"
#include "unwind/state.h"

enum rule_kind {
	RULE_NONE,
	RULE_OUTERMOST,
	RULE_TABLE, /* the recoveries say how */
	RULE_SIGNAL_RETURN, /* the kernel saved every register on the stack */
	RULE_FRAME_POINTER,
};

enum recovery_kind {
	RECOVER_AT_CFA, /* from the stack, at the CFA plus the offset */
	RECOVER_FROM_CFA, /* it is the CFA plus the offset */
	RECOVER_FROM_SLOT, /* it is the source slot plus the offset */
	RECOVER_AT_EXPRESSION,
	RECOVER_FROM_EXPRESSION,
};

struct recovery {
	u8 kind; /* enum recovery_kind */
	u8 slot, source;
	u32 op_count;
	union {
		s64 offset;
		const Dwarf_Op *ops;
	};
};

struct rule {
	u8 kind; /* enum rule_kind */
	bool is_guess; /* no call-frame information stands behind it */
	bool is_signal; /* the caller was interrupted, and made no call */
	bool try_fallback; /* libunwind may know better */
	bool follows_call; /* the code before its return address is known to end with a call */
	bool is_planted; /* it is known not to, so a fiber or a thread starts here */
	bool may_be_leaf; /* the top of the stack is worth a look before the frame pointer */
	bool in_python; /* the code is CPython's */
	u8 saved_count;
	/*
	 * In most frames the CFA is a register plus an offset, and all that is recovered lies in
	 * this many bytes below the CFA. It is 0 for any other frame.
	 */
	u16 save_area;
	struct recovery cfa, ip;
	struct recovery saved[]; /* any other slot keeps its value */
};

/* @offset is that of the frame's address, whether or not that is a return address. */
struct rule *rule__build(struct arena *arena, const struct arch *arch, struct binary *binary,
			 u64 offset, bool is_return);

/* Returns NULL unless the jitdump has a rule for this place. */
struct rule *rule__build_jit(struct arena *arena, const struct arch *arch, struct binary *binary,
			     u64 place);

/* Moves @state to the caller. If it cannot, state->left_stack says whether that was the reason. */
bool rule__apply(const struct rule *rule, struct unwind_state *state);

#endif /* FAULTLINE_UNWIND_RULE_H */
