"""What the tests of each way to install share."""

import os

from support.harness import BUILD, CHECKOUT, RFD_ID, RFD_VM, TestCase

RFD_LINE = f"10de\t1db4\t1214\t10de\ta1\t{RFD_ID}\t-\t{RFD_VM}"


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


class InstallTest(TestCase):
    def make(self, *arguments, folder=None, **options):
        """Runs make in FOLDER, or in this checkout with the build under test."""
        place = ["-C", folder] if folder else ["-C", CHECKOUT, f"BUILD={BUILD}"]
        return self.succeed(["make", "--no-print-directory", f"-j{os.cpu_count()}", *place,
                             *arguments], **options)

    def assert_does_the_main_job(self, program):
        host = self.copy_fixture("demo")
        result = self.succeed(["env", "-i", program, "--root", host, RFD_ID], cwd=host)
        self.assertEqual(result.lines, [RFD_LINE])
