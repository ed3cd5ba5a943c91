//! Messages as bytes: a `Content-Length` header, an empty line, and so many bytes of JSON.

use std::io::{self, BufRead, Read, Write};

const MAX_HEADER: u64 = 1 << 12;
const MAX_CONTENT: u64 = 1 << 24;

/// Why a conversation cannot go on. A client that goes away is not an error, and neither is a bad request.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    /// There is no telling where the next message starts.
    #[error("expected a Debug Adapter Protocol header with a Content-Length, found {0:?}")]
    Header(String),
    /// A message is past the limit.
    #[error("a message of {0} bytes is longer than the limit of {MAX_CONTENT}")]
    TooLong(u64),
    /// A stream failed.
    #[error("cannot talk to the client: {0}")]
    Io(#[from] io::Error),
}

/// The content of the next message, or `None` if the input ends before it does.
pub(crate) fn read(input: &mut impl BufRead) -> Result<Option<Vec<u8>>, ServeError> {
    let Some(length) = read_header(input)? else { return Ok(None) };
    if length > MAX_CONTENT {
        return Err(ServeError::TooLong(length));
    }
    let mut content = Vec::new();
    let read = input.take(length).read_to_end(&mut content)?;
    Ok((read as u64 == length).then_some(content))
}

/// The length that the next header states, or `None` if the input ends before the header does.
fn read_header(input: &mut impl BufRead) -> Result<Option<u64>, ServeError> {
    let mut header = input.take(MAX_HEADER);
    let mut length = None;
    loop {
        let mut line = Vec::new();
        header.read_until(b'\n', &mut line)?;
        let is_whole = line.ends_with(b"\n");
        let line = String::from_utf8_lossy(&line);
        let line = line.trim();
        let malformed = || ServeError::Header(line.chars().take(60).collect());
        if !is_whole {
            return if header.limit() == 0 { Err(malformed()) } else { Ok(None) };
        }
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = Some(value.trim().parse().map_err(|_| malformed())?);
            }
            // Other fields are passed over. A name in quotes is JSON that was sent without a header.
            Some((name, _)) if !name.contains('"') => {}
            None if line.is_empty() && length.is_some() => return Ok(length),
            _ => return Err(malformed()),
        }
    }
}

pub(crate) fn write(output: &mut dyn Write, content: &str) -> io::Result<()> {
    output.write_all(format!("Content-Length: {}\r\n\r\n{content}", content.len()).as_bytes())?;
    output.flush()
}
