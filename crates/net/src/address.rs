//! Tells public internet addresses from those of the user's own machine or network.

use std::net::{IpAddr, Ipv4Addr};

use url::{Host, Url};

/// Returns whether the address is public, which means that anyone on the internet could reach it.
pub fn is_public(address: IpAddr) -> bool {
    match address {
        // 198.18.0.0/15 counts as public, because fake-IP proxies such as Clash resolve every name to that range.
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 168, ..]
                | [192, 0, 0, _]
        ),
        IpAddr::V6(address) => {
            let is_public_v4 =
                |high: u16, low: u16| is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into());
            match address.segments() {
                // IPv4-mapped, NAT64 and 6to4 addresses contain an IPv4 address, which decides the answer.
                [0, 0, 0, 0, 0, 0xffff, high, low]
                | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
                | [0x2002, high, low, ..] => is_public_v4(high, low),
                [first, ..] => first & 0xe000 == 0x2000,
            }
        }
    }
}

/// Returns whether the URL's host is this machine.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        _ => ip_literal(url).is_some_and(|address| address.is_loopback()),
    }
}

/// Returns whether the URL's host is `localhost` or an IP address that is not public. It does not query DNS, so it
/// returns false for other names, even if they resolve to a private address.
pub fn is_private(url: &Url) -> bool {
    is_loopback(url) || ip_literal(url).is_some_and(|address| !is_public(address))
}

fn ip_literal(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn private(host: &str) -> bool {
        is_private(&format!("http://{host}/").parse().unwrap())
    }

    #[test]
    fn every_spelling_of_a_local_address_is_private() {
        let hosts = "localhost LOCALHOST. a.localhost 127.1 2130706433 0x7f.1 0 10.0.0.1 172.31.0.1 192.168.1.1 \
                     169.254.1.1 100.100.1.1 255.255.255.255 [::1] [::] [fe80::1] [fd00::1] [::ffff:10.0.0.1] \
                     [64:ff9b::7f00:1] [2002:c0a8:101::] example.com@127.0.0.1";
        assert_eq!(hosts.split(' ').find(|host| !private(host)), None);
    }

    #[test]
    fn names_and_addresses_that_only_look_local_are_public() {
        let hosts =
            "example.com localhost.example.com 172.32.0.1 100.128.0.1 198.18.0.7 [2606:4700::1] [::ffff:1.1.1.1]";
        assert_eq!(hosts.split(' ').find(|host| private(host)), None);
    }
}
