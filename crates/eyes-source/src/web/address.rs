//! Which addresses are on the public internet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Every IPv4 block that IANA sets aside, as `(first address, prefix length, what it is)`.
const SPECIAL_V4: &[([u8; 4], u32, &str)] = &[
    ([0, 0, 0, 0], 8, "reserved"),
    ([10, 0, 0, 0], 8, "private"),
    ([100, 64, 0, 0], 10, "private"),
    ([127, 0, 0, 0], 8, "loopback"),
    // Azure's host agent, which looks public.
    ([168, 63, 129, 16], 32, "link-local"),
    ([169, 254, 0, 0], 16, "link-local"),
    ([172, 16, 0, 0], 12, "private"),
    ([192, 0, 0, 0], 24, "reserved"),
    ([192, 0, 2, 0], 24, "reserved"),
    ([192, 88, 99, 0], 24, "reserved"),
    ([192, 168, 0, 0], 16, "private"),
    ([198, 18, 0, 0], 15, "reserved"),
    ([198, 51, 100, 0], 24, "reserved"),
    ([203, 0, 113, 0], 24, "reserved"),
    ([224, 0, 0, 0], 3, "multicast or reserved"),
];

/// What kind of address this is, unless it is a public one.
pub fn classify_special_address(address: IpAddr) -> Option<&'static str> {
    match address {
        IpAddr::V4(address) => classify_special_ipv4(address),
        IpAddr::V6(address) => classify_special_ipv6(address),
    }
}

fn classify_special_ipv4(address: Ipv4Addr) -> Option<&'static str> {
    let holds = |first: [u8; 4], prefix: u32| (address.to_bits() ^ u32::from_be_bytes(first)) >> (32 - prefix) == 0;
    SPECIAL_V4.iter().find(|(first, prefix, _)| holds(*first, *prefix)).map(|(.., kind)| *kind)
}

fn classify_special_ipv6(address: Ipv6Addr) -> Option<&'static str> {
    let inner =
        |high: u16, low: u16| classify_special_ipv4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        [0, 0, 0, 0, 0, 0, 0, 1] => Some("loopback"),
        // IPv4 that is mapped, translated (NAT64) or tunnelled (6to4).
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            inner(high, low)
        }
        [0xfc00..=0xfdff, ..] => Some("private"),
        [0xfe80..=0xfebf, ..] => Some("link-local"),
        // Protocol assignments, Teredo among them, and documentation.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] => Some("reserved"),
        // An ISATAP tunnel.
        [0x2000..=0x3fff, _, _, _, 0 | 0x200, 0x5efe, high, low] => inner(high, low),
        [0x2000..=0x3fff, ..] => None,
        _ => Some("reserved"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_classification(kind: Option<&str>, addresses: &str) {
        for address in addresses.split_whitespace() {
            assert_eq!(classify_special_address(address.parse().unwrap()), kind, "{address}");
        }
    }

    #[test]
    fn classifies_boundary_addresses_of_special_ranges() {
        assert_classification(Some("loopback"), "127.0.0.1 127.255.255.255 ::1");
        assert_classification(
            Some("private"),
            "10.0.0.0 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.0 100.127.255.255 fc00:: fd12::1",
        );
        assert_classification(Some("link-local"), "169.254.0.0 169.254.255.255 168.63.129.16 fe80::1 febf::1");
        assert_classification(
            Some("reserved"),
            "0.0.0.0 0.255.0.1 192.0.0.8 192.0.2.1 198.19.255.255 198.51.100.1 203.0.113.1 192.88.99.1",
        );
        assert_classification(
            Some("reserved"),
            ":: 100::1 fec0::1 ff02::1 2001::1 2001:1ff::1 2001:db8::1 3fff::1 5f00::1 64:ff9b:1::1",
        );
        assert_classification(Some("multicast or reserved"), "224.0.0.1 240.0.0.1 255.255.255.255");
        assert_classification(
            None,
            "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 198.20.0.0",
        );
        assert_classification(None, "223.255.255.255 2001:200::1 2a00::1");
    }

    #[test]
    fn classifies_embedded_ipv4_as_ipv4() {
        assert_classification(Some("loopback"), "::ffff:127.0.0.1 64:ff9b::127.0.0.1 2002:7f00:1::1");
        assert_classification(
            Some("private"),
            "::ffff:10.0.0.1 2002:c0a8:101:: 2a00::5efe:10.0.0.1 2a00::200:5efe:192.168.0.1",
        );
        assert_classification(Some("reserved"), "::127.0.0.1 ::ffff:0:10.0.0.1");
        assert_classification(None, "::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::1");
    }
}
