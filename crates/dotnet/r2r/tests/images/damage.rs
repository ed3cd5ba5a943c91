//! Valid images and PDBs, damaged at random: reading all of one may fail, but not panic, hang, or ask for memory out
//! of proportion to the file.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use stackmark_map::target::Code;
use stackmark_r2r::{Address, Files, Image, ImageCode, Options, Result};
use stackmark_testbed::cases;
use stackmark_testbed::{Corpus, Trial};

use crate::codecs::check;

/// The files are below 40 KiB.
const LARGEST_ALLOCATION: usize = 4 << 20;
/// Thousands of times what a case takes, so that only a real hang trips it.
const PATIENCE: Duration = Duration::from_secs(120);

thread_local! {
    static LARGEST: Cell<usize> = const { Cell::new(0) };
}

struct Watched;

// SAFETY: every call is passed on to the system's allocator unchanged.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(layout.size()));
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watched = Watched;

/// File names and contents. The first is the image.
type Folder = Vec<(PathBuf, Vec<u8>)>;

pub fn trials() -> Vec<Trial> {
    let mut trials = stackmark_testbed::trials![our_own_image, every_cut_is_an_error];
    let folders: [&[&str]; 6] = [
        &["Frames.wasm", "Frames.pdb"],
        &["Frames.debug.wasm"],
        &["composite/Frames.r2r.wasm", "composite/Frames.wasm", "Frames.pdb"],
        &["Frames.linux-x64.dll", "Frames.pdb"],
        &["Frames.osx-arm64.dll"],
        &["Frames.win-x86.dll"],
    ];
    for names in folders {
        trials.push(Corpus::SHARED.trial(&format!("damage::{}", names[0]), move |shared| {
            let file = |name: &&str| {
                let path = shared.join("dotnet/specimens").join(name);
                (Path::new("in-memory").join(path.file_name().unwrap()), fs::read(&path).unwrap())
            };
            survives(names.iter().map(file).collect());
        }));
    }
    trials
}

fn own_folder() -> Folder {
    vec![("in-memory/Cases.wasm".into(), cases::image(&cases::all(), |_| {}))]
}

fn our_own_image() {
    survives(own_folder());
}

fn every_cut_is_an_error() {
    let (path, bytes) = own_folder().remove(0);
    for length in 0..bytes.len() {
        assert!(read_everything(vec![(path.clone(), bytes[..length].to_vec())]).is_err(), "{length}");
    }
}

/// Goes on after an error, so that damage early in the file does not hide what lies behind it.
fn read_everything(folder: Folder) -> Result<()> {
    let files = Files::default();
    let path = folder[0].0.clone();
    folder.into_iter().for_each(|(path, bytes)| _ = files.insert(path, bytes));
    let image = Image::open(&files, &path, &Options::default())?;
    let mut outcome = image.methods_named("Pick").map(drop);
    for method in image.methods()? {
        let code = ImageCode::new(&image, &[method]).and_then(|code| {
            let instructions = code.instructions().unwrap_or_default();
            let address = instructions.get(instructions.len() / 2).map(|middle| code.address(middle.position));
            image.locate(image.parse_address(&address.unwrap_or_default())?.unwrap_or(Address(0))).map(drop)
        });
        let tables =
            [image.gc_info(method).map(drop), image.source_map(&[method]).map(drop), image.verify(&[method]).map(drop)];
        outcome = tables.into_iter().fold(outcome.and(code), Result::and);
    }
    outcome
}

fn survives(folder: Folder) {
    read_everything(folder.clone()).unwrap();
    let cases = std::env::var("STACKMARK_DAMAGE_CASES").map_or(100, |cases| cases.parse().unwrap());
    // Small numbers, the ends of each range, and the bytes that prolong a number.
    let byte = prop_oneof![any::<u8>(), select(&[0, 1, 0x0F, 0x7F, 0x80, 0xDF, 0xFF][..])];
    let edits = vec((any::<Index>(), byte, select(&[1_usize, 1, 1, 2, 4, 8][..])), 1..12);
    let refused = Cell::new(0);
    check(cases, (any::<Index>(), edits), |(file, edits)| {
        let mut folder = folder.clone();
        let bytes = &mut file.get_mut(&mut folder).1;
        // Padding, and the wasm module's names and code, would otherwise take most of the edits.
        let start = bytes.windows(4).position(|window| window == b"WbIL").filter(|_| edits.len() % 4 != 0).unwrap_or(0);
        let used: Vec<_> = (start..bytes.len()).filter(|&at| bytes[at.saturating_sub(3)..=at] != [0; 4]).collect();
        for (at, value, length) in edits {
            bytes.iter_mut().skip(*at.get(&used)).take(length).for_each(|byte| *byte = value);
        }

        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send((read_everything(folder).is_err(), LARGEST.get())));
        let (failed, largest) = receiver.recv_timeout(PATIENCE).expect("reading neither panics nor hangs");
        assert!(largest <= LARGEST_ALLOCATION, "{largest} bytes were asked for at once");
        refused.set(refused.get() + u32::from(failed));
    });
    println!("{}: {} of {cases} damaged copies were refused", folder[0].0.display(), refused.get());
    assert!(refused.get() > cases / 10, "the edits miss the tables");
}
