"""A folder to write files and links into."""

import json
import os
from pathlib import Path


class Folder:
    """It is accepted wherever a path is. Every NAME is relative to it."""

    def __init__(self, path):
        self.path = Path(path)

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__

    def __truediv__(self, name):
        return self.path / name

    def mkdir(self, name):
        path = self.path / name
        path.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name, content, mode=None):
        """CONTENT is text, bytes, or a list or dict to write as JSON."""
        if isinstance(content, (list, dict)):
            content = json.dumps(content, indent=2) + "\n"
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if mode is not None:
            path.chmod(mode)
        return path

    def set(self, name, value):
        """Writes a one-line attribute, as sysfs shows it."""
        return self.write(name, f"{value}\n")

    def append(self, name, line):
        with open(self.path / name, "a", encoding="utf-8") as file:
            file.write(line + "\n")

    def link(self, name, target):
        """Text is the link's very content; a path gives a relative link, as sysfs has."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(target if isinstance(target, str) else os.path.relpath(target, path.parent))
        return path

    def remove(self, *names):
        for name in names:
            (self.path / name).unlink()
