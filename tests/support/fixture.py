"""Expands a machine in fixtures/ into a root: python3 -m support.fixture SOURCE ROOT."""

import os
import shutil
import sys
from pathlib import Path

from support.linux_root import LinuxRoot

TABLE = "devices.txt"


def expand(source, destination):
    # Built aside and renamed, so that make never takes half a root for a whole one.
    draft = destination.with_name(destination.name + ".new")
    shutil.rmtree(draft, ignore_errors=True)
    root = LinuxRoot(draft, hostname=source.name)
    root.add_table((source / TABLE).read_text(encoding="utf-8"))
    for folder in source.iterdir():
        if folder.is_dir():
            shutil.copytree(folder, root / folder.name, symlinks=True, dirs_exist_ok=True)
    shutil.rmtree(destination, ignore_errors=True)
    draft.rename(destination)
    os.utime(destination)


if __name__ == "__main__":
    expand(Path(sys.argv[1]), Path(sys.argv[2]))
