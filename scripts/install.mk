# SPDX-License-Identifier: GPL-2.0-only
# Installing and packaging the profiler. Documentation/using/install.md describes the targets.

PREFIX ?= /usr/local
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions
RELEASE = $(shell sed -n 's/.*FAULTLINE_VERSION "\(.*\)"/\1/p' $(TOOL)/base/version.h)

.PHONY: install uninstall dist deb

# Nothing is written to build/, so that `sudo make install` leaves no file of root's there.
install: build/faultline
	@scripts/install-tool install "$(DESTDIR)$(PREFIX)" "$(DESTDIR)$(ZSH_COMPLETIONS)" "$(PREFIX)"

uninstall:
	@scripts/install-tool uninstall "$(DESTDIR)$(PREFIX)" "$(DESTDIR)$(ZSH_COMPLETIONS)"

dist:
	@scripts/make-dist $(RELEASE)

deb:
	@scripts/install-packages tool deb
	@$(MAKE) -j$(JOBS) build/faultline
	@scripts/make-deb $(RELEASE)
