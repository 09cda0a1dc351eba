# SPDX-License-Identifier: GPL-2.0-only
"""What scripts/check-kernel checks, one subject to a module."""
