#!/bin/sh
# Downloads Debian's current amd64 kernel and unpacks it into FOLDER, without installing it.
set -eu

folder=${1:?usage: fetch-kernel.sh FOLDER}
package=$(apt-cache depends linux-image-amd64 2>/dev/null |
    sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p' | head -n 1)
if [ -z "$package" ]; then
    echo "apt knows no linux-image-amd64: run apt-get update on Debian, or set VM_KERNEL" >&2
    exit 1
fi

# FOLDER appears last, so that make never takes an interrupted download for a kernel.
partial=$folder.partial
rm -rf "$partial"
mkdir -p "$partial"
trap 'rm -rf "$partial"' EXIT
(cd "$partial" && apt-get download "$package")
dpkg-deb -x "$partial"/*.deb "$partial/unpacked"
[ -e "$partial/unpacked/lib" ] || ln -s usr/lib "$partial/unpacked/lib"
PATH=$PATH:/usr/sbin:/sbin depmod -b "$partial/unpacked" \
    "$(basename "$partial"/unpacked/lib/modules/*)"
mv "$partial/unpacked" "$folder"
