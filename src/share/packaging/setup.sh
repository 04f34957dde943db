#!/bin/sh
# `make setup`: installs what building and `make check` need, and only what is missing.
set -eu

: "${CC:=cc}" "${PKG_CONFIG:=pkg-config}" "${PYTHON:=python3}"

has_program() {
    command -v "${1%% *}" >/dev/null 2>&1
}

has_c_library() {
    # CC may hold options, so it is split into words.
    echo '#include <stdio.h>' | $CC -E - >/dev/null 2>&1
}

has_package() {
    has_program "$PKG_CONFIG" && $PKG_CONFIG --exists "$1"
}

has_pci_ids() {
    for folder in /usr/share/misc /usr/share/hwdata /usr/share /usr/local/share \
        /usr/local/share/pciids /opt/local/share; do
        if [ -e "$folder/pci.ids" ] || [ -e "$folder/pci.ids.gz" ]; then
            return 0
        fi
    done
    return 1
}

missing_packages() {
    has_program "$CC" || case $CC in *clang*) echo clang ;; *) echo gcc ;; esac
    has_c_library || echo libc6-dev
    has_program "$PKG_CONFIG" || echo pkg-config
    has_package libpci || echo libpci-dev
    has_package json-c || echo libjson-c-dev
    has_package expat || echo libexpat1-dev
    has_package check || echo check
    has_pci_ids || echo pci.ids
    # python3-minimal has the program without the standard library.
    $PYTHON -c 'import unittest' >/dev/null 2>&1 || echo python3
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# shellcheck disable=SC2046 # one word a package
set -- $(missing_packages)
[ $# -gt 0 ] || exit 0

if ! has_program apt-get; then
    echo "setup: install this system's equivalents of these Debian packages: $*" >&2
    exit 1
fi
if [ "$(id -u)" != 0 ] && ! has_program sudo; then
    echo "setup: sudo is not here; as root, run: apt-get install $*" >&2
    exit 1
fi

echo "setup: installing $*"
# One broken third-party source fails the update, and the install may still work.
as_root apt-get update -qq || echo 'setup: going on with the package lists that are here' >&2
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
