"""reserve, release and clean with real binding and real resets."""

from results import FIRST, VM, GuestTest


class Life:
    """One card from free to free. NAME is its prefix in the results, and ROLE its port."""

    def assert_card(self, step, driver, **fields):
        for address in FIRST.behind(self.role):
            self.assert_bound(FIRST, f"{self.name}.{step}", address, driver)
            self.assert_device(FIRST, f"{self.name}.{step}", address, **fields)

    def ids(self):
        return [FIRST.listing("plain")[address]["id"] for address in FIRST.behind(self.role)]

    def test_a_dry_run_changes_nothing(self):
        self.assertIn("vfio-pci", FIRST.text(f"{self.name}.dry-run"))
        self.assert_card("before", self.old_driver, state="unassigned")

    def test_reserve_binds_the_whole_group(self):
        self.assertEqual(FIRST.text(f"{self.name}.reserve").split(), self.ids())
        self.assert_card("reserved", "vfio-pci", state="provisioning", used_by=VM)

    def test_a_repeat_gives_the_same_answer(self):
        self.assertEqual(FIRST.text(f"{self.name}.reserve-again").split(), self.ids())

    def test_another_vm_is_refused(self):
        self.assertEqual(FIRST.record(f"{self.name}.reserve-other", 1).out, "")

    def test_release_is_refused_while_a_process_has_it(self):
        self.assert_card("running", "vfio-pci", used_by=self.running_owner())
        FIRST.record(f"{self.name}.release-running", 1)

    def running_owner(self):
        device = FIRST.listing(f"{self.name}.running")[FIRST.address(self.role)]
        self.assertEqual(device["state"], "used")
        self.assertRegex(device["used_by"], r"^pid:\d+$")
        return device["used_by"]

    def test_release_leaves_it_dirty_and_away_from_the_host(self):
        FIRST.record(f"{self.name}.release")
        self.assert_card("released", "vfio-pci", state="dirty", used_by=None)

    def test_clean_frees_it_and_gives_the_old_driver_back(self):
        FIRST.record(f"{self.name}.clean")
        self.assert_card("cleaned", self.old_driver, state="unassigned", used_by=None)
        kernel = FIRST.kernel(f"{self.name}.cleaned")
        for address in FIRST.behind(self.role):
            self.assertEqual(kernel[address]["driver_override"], "(null)")

    def test_clean_command_gets_each_address_and_id(self):
        expected = [f"{address} {id}" for address, id in zip(FIRST.behind(self.role), self.ids())]
        self.assertEqual(sorted(FIRST.text(f"{self.name}.wiped").splitlines()), expected)


class LifeWithLeftovers(Life):
    def test_clean_really_resets_the_registers(self):
        dirty, clean = (
            [int(word, 16) for word in FIRST.text(f"{self.name}.registers-{when}").split()]
            for when in ("dirty", "clean")
        )
        self.assertEqual(dirty, self.leftovers, "the tenant's values were never written")
        self.assertEqual(clean, [0] * len(dirty), "the tenant's values outlived `clean`")


class NicWithADriver(Life, GuestTest):
    name, role, old_driver = "nic", "spare_nic", "e1000e"


class SingleFunction(LifeWithLeftovers, GuestTest):
    name, role, old_driver = "audio", "lone_audio", None
    leftovers = [0x5A5A5A00]


class TwoFunctionCard(LifeWithLeftovers, GuestTest):
    name, role, old_driver = "card", "card", None
    leftovers = [0x0320, 0x5A5A5A00]

    def test_only_a_reset_of_the_whole_card_can_do_it(self):
        methods = [FIRST.kernel("plain")[each].get("reset_method") for each in FIRST.behind("card")]
        self.assertEqual(methods, ["bus", None])


class Refusals(GuestTest):
    def test_the_mounted_disk_is_refused_and_keeps_working(self):
        self.assertIn("mounted", FIRST.record("reserve-disk", 1).err)
        self.assert_bound(FIRST, "refused", FIRST.address("disk"), "nvme")
        self.assert_device(FIRST, "refused", FIRST.address("disk"), state="host", used_by=None)
        FIRST.record("disk-still-works")

    def test_the_nic_that_is_up_is_refused(self):
        self.assertIn(FIRST.text("busy-interface"), FIRST.record("reserve-busy-nic", 1).err)
        self.assert_bound(FIRST, "refused", FIRST.address("busy_nic"), "e1000e")

    def test_force_does_not_take_the_mate_of_a_held_device(self):
        FIRST.record("reserve-held", 1)
        self.assert_bound(FIRST, "let-go", FIRST.behind("card")[1], None)
