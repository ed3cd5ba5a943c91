//! The ways in which people name a transaction or a message.

use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;
use stackmark_tvm_asm::parse_hash;
use tycho_types::cell::HashBytes;

/// What stands before a hash in the path of an explorer's link. A marker comes before any that is a part of it.
const PATH_MARKERS: [&str; 8] =
    ["/by-msg-hash/", "/tx/", "/transaction/", "/transactions/", "/trace/", "/traces/", "/message/", "/msg/"];
/// The parameters that hold a hash in the query of one.
const QUERY_KEYS: [&str; 4] = ["hash", "tx", "tx_hash", "msg_hash"];
/// The length of a hash in base64, without its padding.
const BASE64_LENGTH: usize = 43;
/// The length of an address in its friendly form.
const FRIENDLY_LENGTH: usize = 48;

/// The hash of a transaction or of a message. It parses from any spelling, and from an explorer's link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The hash.
    pub hash: HashBytes,
    /// Whether it came in a link to the testnet.
    pub is_testnet: bool,
}

/// Why a text names no transaction or message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReferenceError {
    /// It names an account.
    #[error("it is an address: give the hash of one of that account's transactions")]
    Address,
    /// It is a link to something else.
    #[error("the link has no hash of a transaction or a message")]
    Link,
    /// It is something else again, of so many characters.
    #[error("it has {0} characters, and is no hash: that is 64 hex digits, or 44 characters of base64")]
    Malformed(usize),
}

impl FromStr for Reference {
    type Err = ReferenceError;

    fn from_str(text: &str) -> Result<Self, ReferenceError> {
        let text = text.trim_matches(|it: char| it.is_whitespace() || "\u{feff}\u{200b}\"'<>`".contains(it));
        if let Some(hash) = hash_with_time(text) {
            return Ok(Self { hash, is_testnet: false });
        }
        let link = text.split_once("://").map_or(text, |(_, rest)| rest);
        let host = link.split(['/', '?', '#']).next().unwrap_or_default();
        if host.len() < link.len() && (host.contains('.') || link.len() < text.len()) {
            return of_link(&host.to_lowercase(), &link[host.len()..]).ok_or(ReferenceError::Link);
        }
        let is_friendly = text.len() == FRIENDLY_LENGTH && text.starts_with(['E', 'U', 'k', '0']) && !is_hex(text);
        if is_friendly || text.starts_with("0:") || text.starts_with("-1:") {
            return Err(ReferenceError::Address);
        }
        Err(ReferenceError::Malformed(text.chars().count()))
    }
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A hash in hex, or in either alphabet of base64, with or without its padding.
pub(crate) fn hash_in(text: &str) -> Option<HashBytes> {
    let digits = text.strip_suffix('=').unwrap_or(text);
    if digits.len() != BASE64_LENGTH {
        return parse_hash(text).ok();
    }
    // A query that is decoded as a form has a space for each plus.
    let standard = digits.replace(['-', ' '], "+").replace('_', "/");
    Some(HashBytes(BASE64_STANDARD_NO_PAD.decode(standard).ok()?.try_into().ok()?))
}

/// A hash alone, or `LT:HASH` with perhaps an address after it. Either may be percent-encoded.
fn hash_with_time(text: &str) -> Option<HashBytes> {
    let text = percent_decode_str(text).decode_utf8().ok()?;
    let mut parts = text.split(':');
    match (parts.next()?, parts.next()) {
        (hash, None) => hash_in(hash),
        // No transaction has the logical time 0, and a raw address starts so.
        (time, Some(hash)) if time.parse::<u64>().is_ok_and(|time| time > 0) => hash_in(hash),
        _ => None,
    }
}

/// `rest` is all that follows the host.
fn of_link(host: &str, rest: &str) -> Option<Reference> {
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let parameters: Vec<(&str, &str)> = query.split(['&', '#']).filter_map(|pair| pair.split_once('=')).collect();
    let says_testnet = |&(key, value): &(&str, &str)| value == "testnet" || (key, value) == ("testnet", "true");
    let is_testnet = host.starts_with("test") || path.starts_with("/testnet/") || parameters.iter().any(says_testnet);

    let mut candidates = Vec::new();
    for marker in PATH_MARKERS {
        let Some((_, after)) = path.split_once(marker) else { continue };
        let after = after.split('#').next().unwrap_or_default();
        // Base64 may have slashes of its own, so the whole goes before its first segment.
        candidates.extend([after, after.trim_end_matches('/'), after.split('/').next().unwrap_or_default()]);
    }
    candidates.extend(parameters.iter().filter(|(key, _)| QUERY_KEYS.contains(key)).map(|(_, value)| *value));
    let hash = candidates.into_iter().find_map(hash_with_time)?;
    Some(Reference { hash, is_testnet })
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEX: &str = "fbef3e0123456789abcdef0123456789abcdef0123456789abcdef0123ffffff";
    const BASE64: &str = "++8+ASNFZ4mrze8BI0VniavN7wEjRWeJq83vASP///8=";
    const ACCOUNT: &str = "EQB65QVsP9lAb5u758cInNTECAHZB1SGy-23zhLfEZ6s8aLF";

    fn read(text: &str) -> Result<(String, bool), ReferenceError> {
        text.parse().map(|Reference { hash, is_testnet }| (hash.to_string(), is_testnet))
    }

    #[test]
    fn every_spelling_gives_the_same_hash() {
        let url_safe = BASE64.replace('+', "-").replace('/', "_");
        let escaped = BASE64.replace('+', "%2B").replace('/', "%2F").replace('=', "%3D");
        for text in [
            HEX.to_owned(),
            format!("0x{}", HEX.to_uppercase()),
            format!("\u{feff} \"{HEX}\"\r\n"),
            BASE64.to_owned(),
            url_safe.trim_end_matches('=').to_owned(),
            escaped.clone(),
            format!("72350540000001:{BASE64}"),
            format!("https://tonviewer.com/transaction/{HEX}?section=trace"),
            format!("tonviewer.com/transaction/{HEX}/"),
            format!("https://tonscan.org/tx/{BASE64}#details"),
            format!("https://tonscan.org/tx/by-msg-hash/{url_safe}"),
            format!("https://ton.cx/tx/72350540000001:{BASE64}:{ACCOUNT}"),
            format!("https://explorer.toncoin.org/transaction?account={ACCOUNT}&lt=1&hash={HEX}"),
            format!("https://retracer.ton.org/?tx={escaped}&testnet=false"),
            format!("http://localhost:3000/explorer/tx/{HEX}/trace"),
        ] {
            assert_eq!(read(&text), Ok((HEX.to_owned(), false)), "{text}");
        }
    }

    #[test]
    fn a_link_tells_of_the_testnet() {
        for text in [
            format!("https://testnet.tonviewer.com/transaction/{HEX}"),
            format!("https://test-explorer.toncoin.org/transaction?hash={HEX}"),
            format!("https://retracer.ton.org/?tx={HEX}&testnet=true"),
            format!("https://example.org/tx/{HEX}?network=testnet"),
        ] {
            assert_eq!(read(&text), Ok((HEX.to_owned(), true)), "{text}");
        }
    }

    #[test]
    fn other_things_are_named() {
        assert_eq!(read(ACCOUNT), Err(ReferenceError::Address));
        assert_eq!(read(&format!("0:{HEX}")), Err(ReferenceError::Address));
        assert_eq!(read(&format!("https://tonviewer.com/0:{HEX}")), Err(ReferenceError::Link));
        assert_eq!(read(&format!("https://tonviewer.com/transaction/{}", &HEX[1..])), Err(ReferenceError::Link));
        assert_eq!(read(&HEX[1..]), Err(ReferenceError::Malformed(63)));
        assert_eq!(read(&"語".repeat(22)), Err(ReferenceError::Malformed(22)));
        assert_eq!(read(""), Err(ReferenceError::Malformed(0)));
    }
}
