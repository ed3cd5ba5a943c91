//! Which of the given modules a wasm frame is of.
//!
//! An index and an offset fit some other module by chance, so they prove little. What the frame calls its module
//! decides first. Then every frame that calls its module the same must fit the file.

use std::collections::BTreeMap;

use anyhow::Result;
use percent_encoding::percent_decode_str;
use stackmark_backend::files::about;
use stackmark_map::file_name;
use stackmark_r2r::without_fingerprint;
use stackmark_tools::symbolication::TraceFrame;

use super::binaries::Binary;
use super::wasm_frames::{WasmFrame, is_hash};
use super::{Advice, Resolved};

/// The sizes of the modules whose hash in V8 is just their length.
const HASHED_BY_SIZE: std::ops::Range<usize> = 1 << 14..1 << 26;

/// What an engine's URL or name for a module says of its file.
#[derive(Debug, Default, PartialEq, Eq)]
struct Identity {
    /// The file's name without its extension, or the name that the module gives itself.
    name: Option<String>,
    size: Option<usize>,
}

/// How well a file fits an [`Identity`], the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// The frame names another module.
    Foreign,
    /// The sizes differ. They do also if only one of the two files has debug information.
    OtherSize,
    /// Nothing speaks against it.
    Possible,
    /// It has the very name, or the very size.
    Same,
}

impl Identity {
    fn of(module: &str) -> Self {
        let file =
            percent_decode_str(file_name(module.split(['?', '#']).next().unwrap_or_default())).decode_utf8_lossy();
        // V8 and its DevTools call a module without a URL `NAME-HASH` or `HASH`.
        let (name, hash) = file.rsplit_once('-').unwrap_or(("", &file));
        if is_hash(hash) && (module.starts_with("wasm://") || !module.contains('/')) {
            let hash = usize::from_str_radix(hash, 16).unwrap_or_default();
            let size = (hash & 3 == 2 && HASHED_BY_SIZE.contains(&(hash >> 2))).then_some(hash >> 2);
            return Self { name: (!name.is_empty()).then(|| name.trim_end_matches(".wasm").to_owned()), size };
        }
        let name = match file.trim_end_matches(".br").trim_end_matches(".gz").strip_suffix(".wasm") {
            // webpack names a file by its hash alone.
            Some(stem) if stem.len() >= 16 && stem.bytes().all(|byte| byte.is_ascii_hexdigit()) => None,
            Some(stem) => Some(stem),
            // Firefox gives the script that compiled the module, as in `app.js line 3 > WebAssembly.instantiate`.
            None if module.is_empty() || module.contains([':', '/']) || module.starts_with("WebAssembly.") => None,
            None => Some(module),
        };
        Self { name: name.map(str::to_owned), size: None }
    }

    fn fit(&self, binary: &Binary<'_>) -> Result<Fit> {
        let (wasm, stem) = (about(&binary.path, binary.wasm())?, binary.stem());
        let size = wasm.map(|wasm| wasm.file_size());
        if self.size.is_some() && self.size == size {
            return Ok(Fit::Same);
        }
        let own_name = wasm.and_then(|wasm| wasm.module_name()).map(|name| name.trim_end_matches(".wasm"));
        let by_name = match self.name.as_deref() {
            None => Fit::Possible,
            Some(name) if name == stem || Some(name) == own_name => Fit::Same,
            // Two different fingerprints are of two builds.
            Some(name) if without_fingerprint(name) == stem || name == without_fingerprint(&stem) => Fit::Possible,
            Some(_) => Fit::Foreign,
        };
        // A small module's hash may look like a size.
        let has_other_size = self.size.is_some() && size.is_some_and(|size| HASHED_BY_SIZE.contains(&size));
        Ok(if has_other_size { by_name.min(Fit::OtherSize) } else { by_name })
    }
}

/// The files that each of a trace's modules may be.
pub struct Owners<'b, 'a, 't> {
    candidates: BTreeMap<&'t str, (Vec<&'b Binary<'a>>, Fit)>,
}

impl<'b, 'a, 't> Owners<'b, 'a, 't> {
    pub fn new(
        binaries: &'b [Binary<'a>],
        frames: impl Iterator<Item = &'t WasmFrame<'t>>,
        advice: &mut Advice,
    ) -> Result<Self> {
        let mut modules = BTreeMap::<_, Vec<_>>::new();
        frames.for_each(|frame| modules.entry(frame.module).or_default().push(frame));

        let mut candidates = BTreeMap::new();
        for (module, frames) in modules {
            let identity = Identity::of(module);
            let fits = binaries.iter().map(|binary| identity.fit(binary)).collect::<Result<Vec<_>>>()?;
            let best = fits.iter().copied().max().unwrap_or(Fit::Foreign);
            let mut kept = Vec::new();
            for (binary, _) in binaries.iter().zip(fits).filter(|&(_, fit)| fit == best && fit != Fit::Foreign) {
                // Frames without a module may be of several, so each stands for itself.
                if module.is_empty() || holds_all(binary, &frames)? {
                    kept.push(binary);
                } else if identity.name.is_some() || best == Fit::Same {
                    let path = binary.path.display();
                    advice.insert(format!("the frames of {module} do not fit {path}: it is another build"));
                }
            }
            if let (Fit::Foreign, Some(name)) = (best, &identity.name) {
                advice.insert(format!("some frames are of the module {name}, and no file of that name was given"));
            }
            candidates.insert(module, (kept, best));
        }
        Ok(Self { candidates })
    }

    pub fn resolve(&self, frame: &WasmFrame<'_>, advice: &mut Advice) -> Result<Resolved> {
        let (candidates, fit) = &self.candidates[frame.module];
        let mut holders = Vec::new();
        for &binary in candidates {
            holders.extend(about(&binary.path, binary.function_of(frame))?.map(|function| (binary, function)));
        }
        let reason = match holders[..] {
            [] => "the frame is in none of the images",
            [(binary, function)] => {
                let (mut places, frame) = about(&binary.path, binary.resolve(function, frame.offset, advice))?;
                if *fit == Fit::OtherSize {
                    places.iter_mut().for_each(|place| place.exact = false);
                    let path = binary.path.display();
                    advice.insert(format!("{path}: the trace is of a module of another size: is it another build?"));
                }
                return Ok((places, frame));
            }
            _ => {
                advice.insert("some frames fit several images; give only the one that ran".into());
                "the frame fits several images"
            }
        };
        let (function_index, offset) = (frame.function.map(|function| function.0), frame.offset.map(|offset| offset.0));
        Ok((Vec::new(), TraceFrame { reason: Some(reason.into()), function_index, offset, ..TraceFrame::default() }))
    }
}

fn holds_all(binary: &Binary<'_>, frames: &[&WasmFrame<'_>]) -> Result<bool> {
    for frame in frames {
        // Safari's frames may have only a name, which several functions can share.
        let has_number = frame.function.is_some() || frame.offset.is_some();
        if has_number && about(&binary.path, binary.function_of(frame))?.is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_gives_a_name_a_size_or_neither() {
        let cases = [
            ("https://example.com/_framework/My%20App.wasm?v=2", Some("My App"), None),
            ("wasm://wasm/App.wasm-00018b02", Some("App"), Some(25_280)),
            ("00018b02", None, Some(25_280)),
            ("wasm://wasm/f0d79f0e", None, None),
            ("https://example.com/app-00018b02.wasm", Some("app-00018b02"), None),
            ("https://example.com/0123456789abcdef0123.wasm", None, None),
            ("blob:https://example.com/0123", None, None),
            ("WebAssembly.instantiate", None, None),
            ("App", Some("App"), None),
            ("", None, None),
        ];
        for (module, name, size) in cases {
            assert_eq!(Identity::of(module), Identity { name: name.map(str::to_owned), size }, "{module}");
        }
    }
}
