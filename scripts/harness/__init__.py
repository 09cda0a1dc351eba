# SPDX-License-Identifier: GPL-2.0-only
"""Builds the kernel series, boots it and tests it. Documentation/kernel.md is the guide."""
