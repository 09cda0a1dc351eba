/* SPDX-License-Identifier: GPL-2.0-only */
/* What `doctor` prints. */
#ifndef FAULTLINE_CMD_CHECKUP_TEXT_H
#define FAULTLINE_CMD_CHECKUP_TEXT_H

#include "base/out.h"

/* Tries each ability, and says under each that is missing why, and what unlocks it. */
void checkup_text__print(struct out *out);

#endif /* FAULTLINE_CMD_CHECKUP_TEXT_H */
