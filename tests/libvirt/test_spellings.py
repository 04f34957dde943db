"""
Our libvirt reader against libvirt's own parser, on generated domains.

virsh's test driver runs inside virsh, so this needs no daemon. What it accepts, it prints back in
one spelling, and we must find the same devices in the original. What it rejects must be a gap.
"""

import random
from xml.etree import ElementTree

from support.folder import Folder
from support.harness import TestCase, run

DOMAINS = 400
PARTS = {"domain": 0xffff, "bus": 0xff, "slot": 0x1f, "function": 7}
GOOD_NUMBERS = ["{:d}", "0x{:x}", "0x{:04x}", "0X{:X}", "0{:o}", "+{:d}", " 0x{:x}", "&#9;{:d}",
                "&#48;x{:x}"]
# Whether these are numbers depends on the value, and libvirt decides.
DOUBTFUL_NUMBERS = ["{:x}", "0{:d}", "{:d} ", "-{:d}", "{:d}.0", "", "0x", "0x1{:08x}", "0x1{:02x}",
                    "x{:x}", "+ {:d}"]
DEVICES = [
    "<hostdev mode='subsystem' type='pci' managed='yes'><source>{address}</source></hostdev>",
    '<hostdev type="pci">\n<source>\n{address}\n<address bus="0xee"/></source></hostdev>',
    "<hostdev type='pci'><address type='unassigned'/><source>{address}</source>"
    "<source><address bus='0xed'/></source></hostdev>",
    "<hostdev type='pci'><address type='pci' slot='{guest}'/><source>{address}</source></hostdev>",
    "<interface type='hostdev'><source>{typed}</source></interface>",
    "<disk type='nvme'><source type='pci' namespace='1'>{address}</source>"
    "<target dev='vd{letter}'/></disk>",
    "<disk type='file'><source file='/a'/><backingStore type='nvme'><format type='raw'/>"
    "<source type='pci' namespace='1'>{address}</source></backingStore>"
    "<target dev='vd{letter}'/></disk>",
    "<hostdev type='mdev' model='vfio-pci'><source><address uuid='{uuid}'/></source></hostdev>",
    "<hostdev type='usb'><source><address bus='{guest}' device='2'/></source></hostdev>",
    "<!-- <hostdev type='pci'><source>{address}</source></hostdev> -->",
    "<wrapper><hostdev type='pci'><source>{address}</source></hostdev></wrapper>",
]
BAD_DEVICES = [
    "<interface type='hostdev'><source>{address}</source></interface>",
    "<hostdev type='pci'>{typed}</hostdev>",
    "<hostdev><source>{address}</source></hostdev>",
    "<hostdev type='PCI'><source>{address}</source></hostdev>",
    "<hostdev type='mdev' model='vfio-pci'><source><address uuid='{uuid}0'/></source></hostdev>",
]


def spell_uuid(rng):
    digits = f"{rng.getrandbits(128):032x}"
    dashed = "-".join([digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]])
    return rng.choice([digits, dashed, dashed.upper(), f" {dashed} "])


def spell_device(rng, index):
    attributes = []
    for name, largest in PARTS.items():
        # The bus is always there, so that no two devices are the same one.
        if name == "bus" or rng.random() < 0.8:
            form = rng.choice(DOUBTFUL_NUMBERS if rng.random() < 0.04 else GOOD_NUMBERS)
            attributes.append(f"{name}='{form.format(rng.randint(name == 'bus', largest))}'")
    rng.shuffle(attributes)
    text = " ".join(attributes)
    return rng.choice(BAD_DEVICES if rng.random() < 0.04 else DEVICES).format(
        address=f"<address {text}/>", typed=f"<address type='pci' {text}/>", guest=10 + index,
        letter="abc"[index], uuid=spell_uuid(rng))


def spell_domain(rng):
    devices = [spell_device(rng, index) for index in range(rng.randint(1, 3))]
    separator = rng.choice(["", "\n", "</devices><devices>"])
    return (f"<domain type='test'><name>t</name><uuid>{spell_uuid(rng)}</uuid>"
            f"<memory>1024</memory><os><type>hvm</type></os>"
            f"<devices>{separator.join(devices)}</devices></domain>\n")


def targets_in(canonical):
    """Each (UUID, device) in a domain that libvirt printed."""
    root = ElementTree.fromstring(canonical[canonical.index("<domain"):])
    found = set()
    for address in root.iterfind("devices//source/address"):
        if "uuid" in address.attrib:
            found.add(address.get("uuid"))
        elif "slot" in address.attrib:
            found.add("%04x:%02x:%02x.%x" % tuple(int(address.get(name), 16) for name in PARTS))
    return {(root.findtext("uuid"), target) for target in found}


class Spellings(TestCase):
    def test_we_read_what_libvirt_reads(self):
        rng = random.Random(114)
        folder = Folder(self.temp_dir())
        texts = {str(folder.write(f"{number}.xml", text)): text
                 for number, text in enumerate(spell_domain(rng) for _ in range(DOMAINS))}
        root = self.linux_root("00:1f.0 t4")
        ours = self.pciwho("snapshot", "--root", root, "--vms", folder).json
        gaps = {gap["file"] for gap in ours["gaps"]}
        home = self.temp_dir()
        rejected = 0
        for path, text in texts.items():
            theirs = run(["virsh", "-q", "-c", "test:///default", f"define {path}; dumpxml t"],
                         env={"HOME": home})
            rejected += theirs.status != 0
            with self.subTest(text):
                self.assertEqual(path in gaps, theirs.status != 0, theirs.stderr)
                if not theirs.status:
                    self.assertEqual({(each["used_by"], each["target"])
                                      for each in ours["assignments"] if each["file"] == path},
                                     targets_in(theirs.stdout))
        # Both outcomes must be common, or the comparison shows little.
        self.assertTrue(DOMAINS / 10 < rejected < DOMAINS / 2, rejected)
