//! Which services a fetch may contact, and which key goes to which.
//!
//! A key belongs to one [`Service`] and is sent to no other. toncenter's keys go only to toncenter, the key of a private
//! node only to that node, and none to a verifier. The public verifier hears only of code on the public networks.

use std::net::IpAddr;
use std::time::Duration;

use ureq::http::Uri;

use crate::Error;

const MAINNET: Public = Public { url: "https://toncenter.com", key_variable: "TONCENTER_MAINNET_API_KEY" };
const TESTNET: Public = Public { url: "https://testnet.toncenter.com", key_variable: "TONCENTER_TESTNET_API_KEY" };
const VERIFIER: &str = "https://verifier.acton.monster";

/// Stands for a network's own variable, where that is not set.
const TONCENTER_KEY_VARIABLE: &str = "TONCENTER_API_KEY";
const ENDPOINT_KEY_VARIABLE: &str = "STACKMARK_ENDPOINT_KEY";

/// toncenter allows 1 request a second without a key, and 10 with a free one.
const KEYLESS_PAUSE: Duration = Duration::from_millis(1100);
const KEYED_PAUSE: Duration = Duration::from_millis(110);

/// Other tools take a URL with one of these at its end, so people have it that way.
const API_SUFFIXES: [&str; 4] = ["/api/v2/jsonRPC", "/api/v1", "/api/v2", "/api/v3"];

/// The most characters of a server's own words that a message repeats.
const LONGEST_QUOTE: usize = 200;

/// One of toncenter's own networks.
struct Public {
    url: &'static str,
    key_variable: &'static str,
}

/// What the user says of the services.
#[derive(Clone, Debug, Default)]
pub struct ServiceOptions {
    /// Whether to look on the testnet only.
    pub testnet: bool,
    /// The URL of a node with toncenter's APIs, to use instead of toncenter.
    pub endpoint: Option<String>,
    /// The URL of a source verifier.
    pub verifier: Option<String>,
    /// Whether to ask no verifier.
    pub no_verifier: bool,
}

/// All that a fetch may contact.
pub struct Services {
    /// The nodes to look for a hash on, in order.
    pub nodes: Vec<Service>,
    /// Where sources may be asked for.
    pub verifier: Option<Service>,
}

/// One server. It has no `Debug`, so that neither its key nor its URL is printed by accident.
pub struct Service {
    /// Without a slash at the end.
    pub(crate) url: String,
    /// With the port, if the URL has one.
    pub(crate) host: String,
    pub(crate) is_loopback: bool,
    /// The variable that its key is in, or would be.
    pub(crate) key_variable: Option<&'static str>,
    pub(crate) key: Option<String>,
    /// The least time between two requests.
    pub(crate) pause: Duration,
}

impl Services {
    /// The services that `options` ask for, with their keys from `environment`.
    pub fn choose(options: &ServiceOptions, environment: impl Fn(&str) -> Option<String>) -> Result<Self, Error> {
        let endpoint = options.endpoint.as_deref().map(|url| Service::at(url, "--endpoint")).transpose()?;
        let mut networks = vec![MAINNET, TESTNET];
        match &endpoint {
            Some(endpoint) => networks.retain(|network| network.url == endpoint.url),
            None if options.testnet => networks = vec![TESTNET],
            None => {}
        }

        let mut nodes = Vec::new();
        for network in &networks {
            let node = Service::at(network.url, "--endpoint")?;
            let node = node.with_key(&[network.key_variable, TONCENTER_KEY_VARIABLE], &environment)?;
            nodes.push(Service { pause: if node.key.is_some() { KEYED_PAUSE } else { KEYLESS_PAUSE }, ..node });
        }
        let is_public = !networks.is_empty();
        if !is_public && let Some(private) = endpoint {
            nodes.push(private.with_key(&[ENDPOINT_KEY_VARIABLE], &environment)?);
        }

        let verifier = match &options.verifier {
            _ if options.no_verifier => None,
            Some(url) => Some(Service::at(url, "--verifier")?),
            None if is_public => Some(Service { pause: KEYED_PAUSE, ..Service::at(VERIFIER, "--verifier")? }),
            None => None,
        };
        Ok(Self { nodes, verifier })
    }
}

impl Service {
    /// `option` is what to blame for a bad URL.
    pub(crate) fn at(url: &str, option: &'static str) -> Result<Self, Error> {
        let refuse = |problem| Error::Url { option, problem };
        let not_a_url = || refuse("must be a URL that starts with http:// or https://");
        let url = url.trim().trim_end_matches('/');
        if url.contains(['?', '#']) {
            return Err(refuse("takes no query: a node's key goes in STACKMARK_ENDPOINT_KEY"));
        }
        let url = API_SUFFIXES.iter().find_map(|suffix| url.strip_suffix(suffix)).unwrap_or(url);
        let uri: Uri = url.parse().map_err(|_| not_a_url())?;
        let (Some("http" | "https"), Some(name)) = (uri.scheme_str(), uri.host()) else { return Err(not_a_url()) };
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        Ok(Self {
            url: url.to_owned(),
            host: uri.port().map_or(name.to_owned(), |port| format!("{name}:{port}")),
            is_loopback: name == "localhost" || address.is_ok_and(|address| address.is_loopback()),
            key_variable: None,
            key: None,
            pause: Duration::ZERO,
        })
    }

    /// Takes the key from the first of `variables` that has one.
    fn with_key(self, variables: &[&'static str], environment: impl Fn(&str) -> Option<String>) -> Result<Self, Error> {
        for &variable in variables {
            let key = environment(variable).unwrap_or_default().trim().to_owned();
            if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(Error::Key(variable));
            }
            if !key.is_empty() {
                return Ok(Self { key_variable: Some(variable), key: Some(key), ..self });
            }
        }
        Ok(Self { key_variable: variables.first().copied(), ..self })
    }

    /// What messages call it.
    pub fn host(&self) -> String {
        self.host.clone()
    }

    /// Words of this server, made fit for a message: short, on one line, and without the secrets that it may echo.
    pub(crate) fn quote(&self, text: &str) -> String {
        let path = self.url.splitn(4, '/').nth(3).map(|path| format!("/{path}/"));
        let mut text = text.trim().to_owned();
        for secret in [&self.key, &path].into_iter().flatten() {
            text = text.replace(secret, "…");
        }
        let visible = |character: char| if character.is_control() { ' ' } else { character };
        text.chars().take(LONGEST_QUOTE).map(visible).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEYS: [(&str, &str); 3] = [
        ("TONCENTER_TESTNET_API_KEY", "for-testnet"),
        ("TONCENTER_API_KEY", "for-both\r\n"),
        ("STACKMARK_ENDPOINT_KEY", "own"),
    ];

    /// Each service as its URL, its key and its pause in milliseconds.
    fn chosen(options: &ServiceOptions, keys: &[(&str, &str)]) -> Result<Vec<String>, String> {
        let environment = |name: &str| keys.iter().find(|key| key.0 == name).map(|key| key.1.to_owned());
        let Services { nodes, verifier } = Services::choose(options, environment).map_err(|error| error.to_string())?;
        let describe =
            |it: &Service| format!("{} {} {}", it.url, it.key.as_deref().unwrap_or("-"), it.pause.as_millis());
        Ok(nodes.iter().chain(&verifier).map(describe).collect())
    }

    fn endpoint(url: &str) -> ServiceOptions {
        ServiceOptions { endpoint: Some(url.to_owned()), ..ServiceOptions::default() }
    }

    #[test]
    fn toncenter_gets_its_own_keys_or_else_the_keyless_rate() {
        let verifier = "https://verifier.acton.monster - 110";
        assert_eq!(
            chosen(&ServiceOptions::default(), &KEYS).unwrap(),
            ["https://toncenter.com for-both 110", "https://testnet.toncenter.com for-testnet 110", verifier]
        );
        let testnet = ServiceOptions { testnet: true, no_verifier: true, ..ServiceOptions::default() };
        assert_eq!(chosen(&testnet, &KEYS[2..]).unwrap(), ["https://testnet.toncenter.com - 1100"]);
        let spelled_out = endpoint("https://toncenter.com/api/v2/jsonRPC");
        assert_eq!(chosen(&spelled_out, &[]).unwrap(), ["https://toncenter.com - 1100", verifier]);
    }

    #[test]
    fn a_private_node_gets_only_its_own_key_and_no_public_verifier() {
        for url in ["https://node.example/ton", "http://toncenter.com", "https://toncenter.com.example"] {
            assert_eq!(chosen(&endpoint(url), &KEYS[..2]).unwrap(), [format!("{url} - 0")]);
        }
        let both = ServiceOptions { verifier: Some("http://b.example/".into()), ..endpoint("http://a.example") };
        assert_eq!(chosen(&both, &KEYS).unwrap(), ["http://a.example own 0", "http://b.example - 0"]);
    }

    #[test]
    fn no_message_repeats_a_secret() {
        for url in ["node.example/secret", "ftp://node.example/secret", "https://node.example?api_key=secret"] {
            let refusal = chosen(&endpoint(url), &[]).unwrap_err();
            assert!(refusal.starts_with("--endpoint ") && !refusal.contains("secret"), "{refusal}");
        }
        let refusal = chosen(&ServiceOptions::default(), &[("TONCENTER_API_KEY", "sec\nret")]).unwrap_err();
        assert_eq!(refusal, "the key in TONCENTER_API_KEY has a character that no key can have");

        let node = Service::at("https://user:word@node.example:8443/token", "--endpoint").unwrap();
        let node = Service { key: Some("secret".into()), ..node };
        assert_eq!(node.host(), "node.example:8443");
        assert_eq!(node.quote("no /token/api for secret\u{1b}[0m\n"), "no …api for … [0m");
    }
}
