"""A reboot with one more switch, which renumbers every later bus."""

import json

from results import FIRST, OTHER_VM, SECOND, VM, GuestTest


def addresses_by_id(boot, moment):
    return {device["id"]: address for address, device in boot.listing(moment).items()}


class Renumbering(GuestTest):
    def setUp(self):
        self.before = addresses_by_id(FIRST, "last")
        self.after = addresses_by_id(SECOND, "booted")
        self.moved = {id for id in self.before if self.before[id] != self.after.get(id)}

    def test_ids_stay_with_their_cards(self):
        for role in ("disk", "first_twin", "second_twin", "card", "switch"):
            with self.subTest(role):
                self.assertNotEqual(FIRST.behind(role), SECOND.behind(role), "nothing moved")
                self.assertEqual(
                    [SECOND.listing("booted")[address]["id"] for address in SECOND.behind(role)],
                    [FIRST.listing("last")[address]["id"] for address in FIRST.behind(role)],
                )

    def test_only_the_switch_is_new(self):
        self.assertLessEqual(set(self.before), set(self.after))
        new = [address for id, address in self.after.items() if id not in self.before]
        self.assertEqual(new, SECOND.behind("new_switch"))

    def test_diff_reports_every_move(self):
        changes = json.loads(SECOND.record("diff-json", 1).out)["changes"]
        self.assertTrue(self.moved)
        for id in self.moved:
            with self.subTest(id):
                said = json.dumps([change for change in changes if change.get("id") == id])
                self.assertIn(self.before[id], said)
                self.assertIn(self.after[id], said)
                self.assertNotRegex(said, "added|removed|replaced")

    def test_diff_says_so_in_text(self):
        text = SECOND.record("diff", 1).out
        self.assertRegex(text, f"{FIRST.address('disk')}.*{SECOND.address('disk')}")
        self.assertIn(SECOND.address("new_switch"), text)


class Restore(GuestTest):
    def setUp(self):
        self.reserved = SECOND.address("second_twin")
        self.twin = SECOND.address("first_twin")

    def test_an_identical_card_now_has_the_reserved_address(self):
        self.assertEqual(self.twin, FIRST.address("second_twin"))
        self.assert_bound(FIRST, "last", self.twin, "vfio-pci")

    def test_the_reservation_holds_even_before_restore(self):
        self.assert_bound(SECOND, "booted", self.reserved, None)
        self.assert_device(SECOND, "booted", self.reserved, state="provisioning", used_by=VM)
        self.assert_device(SECOND, "booted", self.twin, state="unassigned", used_by=None)

    def test_restore_binds_the_right_card_and_no_other(self):
        SECOND.record("restore")
        SECOND.record("restore-again")
        kernel = SECOND.kernel("restored")
        bound = [address for address in kernel if kernel[address].get("driver") == "vfio-pci"]
        self.assertEqual(bound, [self.reserved])

    def test_a_request_by_variant_gets_another_card(self):
        (id,) = SECOND.text("reserve-by-variant").split()
        address = addresses_by_id(SECOND, "by-variant")[id]
        self.assertIn(address, (self.twin, SECOND.address("far_edu")))
        self.assert_device(SECOND, "by-variant", address, used_by=OTHER_VM, driver="vfio-pci")

    def test_the_restored_card_can_be_released_and_cleaned(self):
        SECOND.record("release")
        SECOND.record("clean")
        self.assert_device(SECOND, "cleaned", self.reserved, state="unassigned", driver="-")
        owners = [device.get("used_by") for device in SECOND.listing("cleaned").values()]
        self.assertEqual([owner for owner in owners if owner], [OTHER_VM])
