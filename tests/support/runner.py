"""Runs the unittest files in the given folders, and ends with 'N passed, N failed'."""

import argparse
import os
import sys
import unittest
from pathlib import Path


def collect(paths, only):
    suite = unittest.TestSuite()
    for path in paths:
        loader = unittest.TestLoader()
        loader.testNamePatterns = [f"*{only}*"] if only else None
        folder, pattern = (path, "test_*.py") if path.is_dir() else (path.parent, path.name)
        suite.addTests(loader.discover(str(folder), pattern))
    return suite


def count_tests(outcomes):
    """Each test once, however many of its subtests are among the outcomes."""
    return len({getattr(test, "test_case", test).id() for test, _ in outcomes})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", help="keep the tests whose name holds this text")
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("paths", nargs="+", type=Path)
    options = parser.parse_args()

    # An ordinary user must be able to read the roots that a test builds as root.
    os.umask(0o022)
    runner = unittest.TextTestRunner(stream=sys.stdout, verbosity=2 if options.verbose else 1)
    result = runner.run(collect(options.paths, options.only))

    failed = count_tests(result.failures + result.errors)
    skipped = count_tests(result.skipped)
    passed = max(result.testsRun - failed - skipped, 0)
    for reason in sorted({reason for _, reason in result.skipped}):
        print(f"skipped: {reason}")
    print(f"{options.paths[0].stem}: {passed} passed, {failed} failed"
          + (f", {skipped} skipped" if skipped else ""))
    return 0 if passed and result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
