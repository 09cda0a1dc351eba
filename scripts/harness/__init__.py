# SPDX-License-Identifier: GPL-2.0-only
"""Builds, boots and tests the kernel series. Documentation/developing/kernel.md is the guide."""
