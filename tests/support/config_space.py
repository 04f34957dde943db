"""The bytes of a PCI Express function's configuration space."""

import struct

SIZE = 4096
HAS_CAPABILITIES = 0x10
EXPRESS_AT, SUBSYSTEM_AT, FIRST_EXTENDED_AT = 0x40, 0x80, 0x100
EXPRESS, BRIDGE_SUBSYSTEM = 0x10, 0x0d
SERIAL_NUMBER, ACCESS_CONTROL = 0x03, 0x0d
ENDPOINT, ROOT_PORT, UPSTREAM_PORT, DOWNSTREAM_PORT = 0, 4, 5, 6
# Source validation, request and completion redirect, and upstream forwarding.
ISOLATING_ACS = 0x1d
LINK_SPEEDS = {"2.5": 1, "5.0": 2, "8.0": 3, "16.0": 4, "32.0": 5}


def _put_extended(space, capabilities):
    for index, (kind, body) in enumerate(capabilities):
        at = FIRST_EXTENDED_AT + index * 0x10
        following = at + 0x10 if index + 1 < len(capabilities) else 0
        struct.pack_into(f"<I{len(body)}s", space, at, kind | 1 << 16 | following << 20, body)


def config_space(identity, port_type, buses=None, acs=True, serial=None, link=None):
    """BUSES is a bridge's (primary, secondary, subordinate), and LINK is (GT/s, lanes)."""
    space = bytearray(SIZE)
    struct.pack_into("<HHHHI", space, 0, identity.vendor, identity.device, 0x0006,
                     HAS_CAPABILITIES, identity.class_code << 8 | identity.revision)
    space[0x34] = EXPRESS_AT
    struct.pack_into("<BBH", space, EXPRESS_AT, EXPRESS, SUBSYSTEM_AT if buses else 0,
                     2 | port_type << 4)
    if link:
        speed_and_width = LINK_SPEEDS[link[0]] | int(link[1]) << 4
        struct.pack_into("<IHH", space, EXPRESS_AT + 0x0c, speed_and_width, 0, speed_and_width)
    if buses:
        space[0x0e] = 1
        space[0x18:0x1b] = bytes(buses)
        struct.pack_into("<BBHHH", space, SUBSYSTEM_AT, BRIDGE_SUBSYSTEM, 0, 0,
                         identity.subvendor, identity.subsystem)
    else:
        struct.pack_into("<HH", space, 0x2c, identity.subvendor, identity.subsystem)

    extended = []
    if acs and port_type in (ROOT_PORT, DOWNSTREAM_PORT):
        extended.append((ACCESS_CONTROL, struct.pack("<HH", ISOLATING_ACS, ISOLATING_ACS)))
    if serial is not None:
        extended.append((SERIAL_NUMBER, struct.pack("<Q", serial)))
    _put_extended(space, extended)
    return bytes(space)
