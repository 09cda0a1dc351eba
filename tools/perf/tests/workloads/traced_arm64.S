/* SPDX-License-Identifier: GPL-2.0-only */
/* Never run: etm_traces.py writes the trace that it would leave. Labels mark the places. */
#define FUNCTION(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

FUNCTION(main)
	bl parse_row
main_syscall:
	svc 0
main_end:
	ret
END(main)

FUNCTION(parse_row)
	mov x0, 3
row_call:
	bl parse_field
row_count:
	subs x0, x0, 1
row_branch:
	b.ne row_call
row_end:
	ret
END(parse_row)

FUNCTION(parse_field)
	str x0, [x1]
field_end:
	ret
END(parse_field)
