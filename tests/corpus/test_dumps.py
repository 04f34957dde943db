"""lspci hex dumps of real machines."""

from support.harness import CORPUS, TestCase
from support.replay import assert_replays
from support.saved_forms import saved_forms

DUMPS = ("asus-p6t6", "fsl-p2020", "ich7-netbook", "partial-thunderbolt-mx150", "pcix-domains",
         "power9-talos2")


def dump(name):
    return CORPUS / f"dumps/{name}.txt"


class EveryDump(TestCase):
    def assert_expected(self, name, result):
        expected = (CORPUS / f"dumps/{name}.expected.tsv").read_bytes().decode()
        self.assertEqual(result.stdout.split("\n"), expected.split("\n"))

    def test_the_seven_fields_match_byte_for_byte(self):
        for name in DUMPS:
            with self.subTest(name):
                self.assert_expected(name, self.pciwho("--from", dump(name), "--no-vms"))

    def test_they_match_however_the_file_was_saved(self):
        for name in DUMPS:
            for form, content in saved_forms(dump(name).read_text(encoding="utf-8")).items():
                with self.subTest(name, form=form):
                    result = self.pciwho("--from", "-", "--no-vms", stdin=content)
                    self.assert_expected(name, result)

    def test_a_snapshot_replays(self):
        for name in DUMPS:
            with self.subTest(name):
                assert_replays(self, "--from", dump(name))

    def test_nothing_is_free_even_with_no_vms_at_all(self):
        for name in DUMPS:
            with self.subTest(name):
                result = self.pciwho("--from", dump(name), "--vms", self.temp_dir(), "--free")
                self.assertEqual(result.stdout, "")
