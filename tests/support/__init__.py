"""What the Python tests share. tests/README.md shows how to use it."""
