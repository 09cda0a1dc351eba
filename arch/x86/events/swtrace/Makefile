# SPDX-License-Identifier: GPL-2.0-only
obj-y += decode.o filter.o pmu.o sink.o step.o trap.o
