//! The file that holds recorded calls of libraries.
//!
//! It starts with `stackmark calls\n` and the version. Each record then has the size of its header, the size of its
//! body, a [`Header`] in JSON, the body, and the Adler-32 of those four. Numbers are four little-endian bytes. A record
//! refers only to what came before it, so a file that was cut can be read up to there.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use miniz_oxide::{MZ_ADLER32_INIT, mz_adler32_oxide};
use serde::{Deserialize, Serialize};
use stackmark_map::target::{Test, TestStage, TestStatus};

use crate::{Error, tape};

const MAGIC: &[u8] = b"stackmark calls\n";
const VERSION: u32 = 1;

/// The most bytes of a module or of its map.
const LARGEST: usize = 256 << 20;

/// Below this address a module has its stack, which holds nothing between two calls.
pub const STACK_TOP: usize = 8 << 20;

/// What a record is.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Header {
    /// The next instance, from 0. If its earlier calls were dropped, the body is its memory from [`STACK_TOP`] on.
    Instance {
        /// The name of its module's file, without `.wasm`.
        name: String,
        /// That module's hash.
        hash: String,
    },
    /// The next test, from 0.
    Test(RecordedTest),
    /// The body is the next part of an instance's [tape], with whole calls.
    Calls {
        /// Which instance.
        instance: usize,
        /// Where in a test suite they were made.
        place: Option<Place>,
    },
    /// The body is a module and then its map, each compressed by Deflate.
    Module {
        /// Where in the body the map starts.
        map: usize,
    },
    /// Nothing was lost.
    End,
}

/// A test with its outcome. The fields are those of [`Test`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct RecordedTest {
    pub file: String,
    pub name: Option<String>,
    pub status: Option<TestStatus>,
    pub message: Option<String>,
    pub line: Option<u32>,
}

/// A part of a test.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Place {
    /// The test's number.
    pub test: usize,
    /// Which part, if the runner told.
    pub stage: Option<TestStage>,
    /// How many attempts at the test came before.
    pub retry: u32,
}

/// The contents of a file.
#[derive(Default)]
pub struct Recording {
    /// Each instance of a module.
    pub instances: Vec<Instance>,
    /// Each outermost call, in the order of the file.
    pub calls: Vec<RecordedCall>,
    /// The tests, whether or not they called anything.
    pub tests: Vec<Test>,
    /// The modules that came with it, each with the text of its map.
    pub modules: Vec<(Vec<u8>, String)>,
    /// Whether it has its last record.
    pub has_end: bool,
}

/// One instance of a module.
#[derive(Default)]
pub struct Instance {
    /// The name of the module's file, without `.wasm`.
    pub name: String,
    /// The module's hash.
    pub hash: String,
    /// Its memory from [`STACK_TOP`] on, before the first of its calls. Empty if that call was its very first.
    pub memory: Vec<u8>,
    /// Its tape.
    pub tape: Vec<u8>,
    /// The outermost calls on that.
    pub calls: Vec<tape::Call>,
}

/// Where an outermost call is.
#[derive(Clone, Copy, Debug)]
pub struct RecordedCall {
    /// The index of its instance.
    pub instance: usize,
    /// Its index among the calls of that instance.
    pub index: usize,
    /// Where in a test suite it was made.
    pub place: Option<Place>,
}

/// Whether a file starts as a recording of libraries does.
pub fn is_recording(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == MAGIC
}

impl Recording {
    /// Reads a file up to its last whole record.
    pub fn read(file: &[u8]) -> Result<Self, Error> {
        let rest = file.strip_prefix(MAGIC).ok_or(Error::NoRecording)?;
        let (version, mut rest) = split_word(rest).ok_or(Error::NoRecording)?;
        if version != VERSION {
            return Err(Error::Version { what: "the recording", found: version, known: VERSION });
        }
        let mut recording = Self::default();
        while let Some((record, checksum, after)) = split_record(rest) {
            if recording.has_end || mz_adler32_oxide(MZ_ADLER32_INIT, &rest[..rest.len() - after.len() - 4]) != checksum
            {
                return Err(Error::Damaged(format!("the record at byte {} has changed", file.len() - rest.len())));
            }
            let (header, body) = record;
            recording.add(serde_json::from_slice(header).map_err(|error| Error::Damaged(error.to_string()))?, body)?;
            rest = after;
        }
        recording.number_namesakes();
        Ok(recording)
    }

    fn add(&mut self, header: Header, body: &[u8]) -> Result<(), Error> {
        let damaged = |what: &str| Error::Damaged(what.to_owned());
        match header {
            Header::Instance { name, hash } => {
                self.instances.push(Instance { name, hash, memory: body.to_vec(), ..Instance::default() });
            }
            Header::Test(RecordedTest { file, name, status, message, line }) => {
                self.tests.push(Test { file, name, occurrence: 0, status, message: message.map(Into::into), line });
            }
            Header::Calls { instance, place } => {
                if place.is_some_and(|place| place.test >= self.tests.len()) {
                    return Err(damaged("a test is missing"));
                }
                let own = self.instances.get_mut(instance).ok_or_else(|| damaged("an instance is missing"))?;
                let (start, first) = (own.tape.len(), own.calls.len());
                own.tape.extend(body);
                own.calls.extend(tape::calls(&own.tape, start)?);
                self.calls.extend((first..own.calls.len()).map(|index| RecordedCall { instance, index, place }));
            }
            Header::Module { map } => {
                let inflate = |packed| {
                    decompress_to_vec_with_limit(packed, LARGEST).map_err(|_| damaged("a module cannot be unpacked"))
                };
                let (wasm, map) = body.split_at_checked(map).ok_or_else(|| damaged("a map is missing"))?;
                let map = String::from_utf8(inflate(map)?).map_err(|_| damaged("a map is not text"))?;
                self.modules.push((inflate(wasm)?, map));
            }
            Header::End => self.has_end = true,
        }
        Ok(())
    }

    fn number_namesakes(&mut self) {
        let mut seen = HashMap::new();
        for test in self.tests.iter_mut().filter(|test| test.name.is_some()) {
            let earlier: &mut u32 = seen.entry((test.file.clone(), test.name.clone())).or_default();
            test.occurrence = *earlier;
            *earlier += 1;
        }
    }
}

fn split_word(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let (word, rest) = bytes.split_first_chunk()?;
    Some((u32::from_le_bytes(*word), rest))
}

/// A record's header and its body.
type Parts<'a> = (&'a [u8], &'a [u8]);

/// The first record, its checksum, and what follows. Absent if the record is not whole.
fn split_record(bytes: &[u8]) -> Option<(Parts<'_>, u32, &[u8])> {
    let (header_size, rest) = split_word(bytes)?;
    let (body_size, rest) = split_word(rest)?;
    let (header, rest) = rest.split_at_checked(header_size as usize)?;
    let (body, rest) = rest.split_at_checked(body_size as usize)?;
    let (checksum, rest) = split_word(rest)?;
    Some(((header, body), checksum, rest))
}

/// Writes a file, record by record.
pub struct Writer<W>(W);

impl<W: Write> Writer<W> {
    /// Starts a file.
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(&[MAGIC, &VERSION.to_le_bytes()].concat())?;
        Ok(Self(out))
    }

    /// Adds a record.
    pub fn record(&mut self, header: &Header, body: &[u8]) -> io::Result<()> {
        let header = serde_json::to_vec(header)?;
        let size = |part: &[u8]| u32::try_from(part.len()).map(u32::to_le_bytes).map_err(io::Error::other);
        let mut checksum = MZ_ADLER32_INIT;
        for part in [&size(&header)?[..], &size(body)?, &header, body] {
            checksum = mz_adler32_oxide(checksum, part);
            self.0.write_all(part)?;
        }
        self.0.write_all(&checksum.to_le_bytes())
    }

    /// Adds a module with the text of its map.
    pub fn module(&mut self, wasm: &[u8], map: &str) -> io::Result<()> {
        const FASTEST: u8 = 1;
        let (wasm, map) = (compress_to_vec(wasm, FASTEST), compress_to_vec(map.as_bytes(), FASTEST));
        self.record(&Header::Module { map: wasm.len() }, &[wasm, map].concat())
    }

    /// What it has written to.
    pub fn finish(self) -> W {
        self.0
    }
}
