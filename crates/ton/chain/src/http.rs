//! Asking one service politely: at its rate, with retries, and within limits of time and size.

use std::io::ErrorKind;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use ureq::Agent;
use ureq::http::{Response, Uri};
use ureq::tls::TlsConfig;

use crate::replies::Complaint;
use crate::{Error, Event, Service, Settings};

/// The most bytes of one reply.
pub(crate) const LARGEST_REPLY: u64 = 64 << 20;

/// How often a request is made. One that runs out of time is given up sooner, since each try takes so long.
const ATTEMPTS: u32 = 7;
const ATTEMPTS_OUT_OF_TIME: u32 = 2;
/// The wait doubles with each attempt, unless the server says how long it should be.
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// A wait that is worth telling of.
const NOTICEABLE_WAIT: Duration = Duration::from_secs(2);

/// The parameters of a request, not yet escaped.
pub(crate) type Query<'a> = [(&'static str, &'a dyn ToString)];

pub(crate) struct Client<'a> {
    pub service: &'a Service,
    settings: &'a Settings<'a>,
    agent: Agent,
    last_request: Option<Instant>,
    /// A server that has answered before is worth waiting for when it cannot be reached.
    has_answered: bool,
}

/// An attempt that gave no result.
struct Setback {
    error: Error,
    /// How many attempts are worth making in all, if each ends so.
    attempts: u32,
    /// The server's `Retry-After`.
    wait: Option<Duration>,
}

impl Setback {
    fn lasting(error: Error) -> Self {
        Self { error, attempts: 1, wait: None }
    }

    fn passing(error: Error) -> Self {
        Self { error, attempts: ATTEMPTS, wait: None }
    }
}

impl<'a> Client<'a> {
    pub fn new(service: &'a Service, settings: &'a Settings<'a>) -> Self {
        #[expect(deprecated, reason = "it lacks post-quantum key exchange, but aws-lc takes minutes to build")]
        let cryptography = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(cryptography).build())
            .user_agent(concat!("stackmark/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(settings.timeout))
            .http_status_as_error(false)
            // The key's header would go along, and so would the hashes of a private node.
            .max_redirects(0);
        if service.is_loopback {
            // To a proxy, that is another machine.
            config = config.proxy(None);
        }
        Self { service, settings, agent: config.build().new_agent(), last_request: None, has_answered: false }
    }

    /// Gets the JSON of `call`, which is a path such as `/api/v3/blocks`.
    pub fn get<T: DeserializeOwned>(&mut self, call: &'static str, query: &Query) -> Result<T, Error> {
        let mut attempt = 1;
        loop {
            let Setback { error, attempts, wait } = match self.attempt(call, query) {
                Ok(reply) => return Ok(reply),
                Err(setback) => setback,
            };
            let wait = wait.unwrap_or(FIRST_WAIT * 2_u32.pow(attempt - 1));
            if attempt >= attempts || wait > LONGEST_WAIT {
                return Err(error);
            }
            if wait >= NOTICEABLE_WAIT {
                self.settings.note(format!("Trying again in {} s: {error}", wait.as_secs()));
            }
            thread::sleep(wait);
            attempt += 1;
        }
    }

    /// As [`Self::get`], for a question that is not worth waiting for.
    pub fn get_once<T: DeserializeOwned>(&mut self, call: &'static str, query: &Query) -> Option<T> {
        self.attempt(call, query).ok()
    }

    fn attempt<T: DeserializeOwned>(&mut self, call: &'static str, query: &Query) -> Result<T, Setback> {
        (self.settings.listener)(Event::Request);
        if let Some(last) = self.last_request {
            thread::sleep(self.service.pause.saturating_sub(last.elapsed()));
        }
        self.last_request = Some(Instant::now());

        let mut request = self.agent.get(format!("{}{call}", self.service.url));
        for (name, value) in query {
            request = request.query(name, value.to_string());
        }
        if let Some(key) = &self.service.key {
            request = request.header("X-API-Key", key);
        }
        let mut response = request.call().map_err(|error| self.broken(call, error))?;
        self.has_answered = true;
        if response.body().content_length().is_some_and(|length| length > LARGEST_REPLY) {
            return Err(self.broken(call, ureq::Error::BodyExceedsLimit(LARGEST_REPLY)));
        }
        let body = response.body_mut().with_config().limit(LARGEST_REPLY).read_to_vec();
        let body = body.map_err(|error| self.broken(call, error))?;
        if !response.status().is_success() {
            return Err(self.declined(call, &response, &body));
        }

        serde_json::from_slice(&body).map_err(|error| {
            let host = self.service.host();
            match error.is_eof() {
                true => Setback::passing(Error::Cut { host, call }),
                false => {
                    Setback::lasting(Error::Malformed { host, call, problem: self.service.quote(&error.to_string()) })
                }
            }
        })
    }

    /// No whole reply came.
    fn broken(&self, call: &'static str, error: ureq::Error) -> Setback {
        let host = self.service.host();
        let cause = match error {
            ureq::Error::BodyExceedsLimit(_) => return Setback::lasting(Error::TooLarge { host, call }),
            ureq::Error::Timeout(_) => {
                let error = Error::TimedOut { host, call, seconds: self.settings.timeout.as_secs() };
                return Setback { error, attempts: ATTEMPTS_OUT_OF_TIME, wait: None };
            }
            ureq::Error::Io(error) if matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset) => {
                return Setback::passing(Error::Cut { host, call });
            }
            ureq::Error::Io(error) => error.to_string(),
            other => other.to_string(),
        };
        let error = Error::Unreachable { host, cause: self.service.quote(&cause) };
        if self.has_answered { Setback::passing(error) } else { Setback::lasting(error) }
    }

    /// The reply has another status than success.
    fn declined<B>(&self, call: &'static str, response: &Response<B>, body: &[u8]) -> Setback {
        let (host, status) = (self.service.host(), response.status().as_u16());
        let header = |name: &str| response.headers().get(name)?.to_str().ok();
        let complaint = serde_json::from_slice::<Complaint>(body).ok().and_then(Complaint::text);
        let said =
            self.service.quote(complaint.as_deref().or(response.status().canonical_reason()).unwrap_or("no reason"));
        let error = match status {
            300..=399 => {
                let location = header("location").and_then(|location| location.parse::<Uri>().ok());
                let to = match location.as_ref().map(|location| (location.scheme_str(), location.host())) {
                    Some((Some(scheme), Some(name))) => self.service.quote(&format!("{scheme}://{name}")),
                    _ => "another path".to_owned(),
                };
                Error::Redirect { host, to }
            }
            401 | 403 | 429 => Error::Denied { host, status, said, advice: self.advice(status) },
            404 => Error::NoSuchCall { host, call, said },
            _ => Error::Failed { host, call, status, said },
        };
        if status != 429 && status < 500 {
            return Setback::lasting(error);
        }
        let wait = header("retry-after").and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
        Setback { wait, ..Setback::passing(error) }
    }

    fn advice(&self, status: u16) -> String {
        match (self.service.key_variable, &self.service.key) {
            (Some(variable), None) if status == 429 => format!("a key in {variable} may allow more requests"),
            (Some(variable), None) => format!("it may want a key, in {variable}"),
            (Some(variable), Some(_)) if status != 429 => format!("it does not take the key in {variable}"),
            _ => "try again later".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn requests_keep_their_distance_and_back_off() {
        const PAUSE: Duration = Duration::from_millis(100);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = thread::spawn(move || {
            for status in [200, 200, 200, 429, 503, 200] {
                let (mut stream, _) = listener.accept().unwrap();
                BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
                write!(stream, "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: 1\r\n\r\n7").unwrap();
            }
        });
        let service = Service { pause: PAUSE, ..Service::at(&url, "--endpoint").unwrap() };
        let settings = Settings { timeout: Duration::from_secs(60), cache: None, listener: &|_| {} };
        let mut client = Client::new(&service, &settings);
        let mut time_of = |requests: usize| {
            let start = Instant::now();
            for _ in 0..requests {
                assert_eq!(client.get::<u8>("/seven", &[]).unwrap(), 7);
            }
            start.elapsed()
        };
        // These are least times, which a busy machine cannot break.
        assert!(time_of(3) >= 2 * PAUSE);
        assert!(time_of(1) >= FIRST_WAIT + 2 * FIRST_WAIT);
        server.join().unwrap();
    }
}
