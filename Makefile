# `make help` lists the targets. GNU make is needed (gmake on illumos and the BSDs).

VERSION := 1.0.0
BUILD ?= build
PKG_CONFIG ?= pkg-config

CFLAGS ?= -O2 -g
HARDENING ?= -fstack-protector-strong -fPIE \
    $(if $(filter-out -O0,$(filter -O%,$(CFLAGS))),$(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),,-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
SYSTEM := $(shell uname -s)
ifeq ($(SYSTEM),Linux)
HARDENING_LDFLAGS ?= -pie -Wl,-z,relro,-z,now
endif
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
    -Wmissing-prototypes -Wwrite-strings -Wvla $(if $(WERROR),-Werror)

# The shell runs pkg-config inside each recipe, so `make setup run` finds what setup installed.
PACKAGES := libpci json-c expat
package_cflags = $$($(PKG_CONFIG) --cflags $(1) | sed 's/-I/-isystem /g')
package_libs = $$($(PKG_CONFIG) --libs $(1))
FEATURES := $(if $(filter SunOS,$(SYSTEM)),-D__EXTENSIONS__) -D_FILE_OFFSET_BITS=64 \
    $(if $(filter Linux SunOS,$(SYSTEM)),-D_POSIX_C_SOURCE=200809L)
LANGUAGE = -std=c11 $(FEATURES) -DPCIWHO_VERSION='"$(VERSION)"' -Isrc \
    $(call package_cflags,$(PACKAGES))
COMPILE = $(CC) $(LANGUAGE) $(HARDENING) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(HARDENING_LDFLAGS) $(LDFLAGS)
LIBRARIES = $(call package_libs,$(PACKAGES)) $(LDLIBS)

LIBRARY_SOURCES := $(sort $(wildcard src/*/*.c))
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all
all: $(LIBRARY_OBJECTS)

$(BUILD)/src/%.o: src/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(WARNINGS) -c -o $@ $<

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
