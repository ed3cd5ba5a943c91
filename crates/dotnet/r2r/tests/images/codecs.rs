//! Whatever a writer takes, its reader gives back.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use stackmark_cil::IlOffset;
use stackmark_r2r::*;
use stackmark_testbed::Trial;

pub fn trials() -> Vec<Trial> {
    stackmark_testbed::trials![
        debug_info_in_every_layout,
        debug_tables,
        gc_slots,
        a_fat_header_skips_the_jits_parts,
        what_a_version_lacks_is_refused
    ]
}

pub fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        test(value);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Numbers of every width, up to this many bits.
fn number(bits: u32) -> impl Strategy<Value = u32> + Clone {
    (any::<u32>(), 32 - bits..32).prop_map(|(value, shift)| value >> shift)
}

fn location() -> impl Strategy<Value = VarLoc> {
    (0..11_usize, number(32), number(32), number(29), any::<bool>()).prop_map(
        |(kind, first, second, words, negative)| {
            let slot = StackSlot { base: Register(second), offset: words as i32 * if negative { -4 } else { 4 } };
            let register = Register(first);
            [
                VarLoc::Reg(register),
                VarLoc::RegByRef(register),
                VarLoc::RegFp(register),
                VarLoc::Stk(slot),
                VarLoc::StkByRef(slot),
                VarLoc::RegReg(register, slot.base),
                VarLoc::RegStk(register, slot),
                VarLoc::StkReg(slot, register),
                VarLoc::Stk2(slot),
                VarLoc::FpStk(first),
                VarLoc::FixedVa(first),
            ][kind]
        },
    )
}

fn debug_info(major: u16) -> impl Strategy<Value = DebugInfo> {
    let flags = match major {
        ..16 => 0x1F,
        16 => 0x12,
        _ => 0x32,
    };
    let bound = (number(28), 0..6_usize, number(31), any::<u32>());
    let bounds = vec(bound, 0..12).prop_map(move |bounds| {
        let bound = |native: &mut u32, (delta, kind, il, bits): (u32, usize, u32, u32)| {
            *native += delta;
            let il = [IlPlace::Prolog, IlPlace::Epilog, IlPlace::Unmapped]
                .get(kind)
                .copied()
                .unwrap_or(IlPlace::At(IlOffset(il)));
            Some(Bound { native: NativeOffset(*native), il, flags: BoundFlags(bits & flags) })
        };
        bounds.into_iter().scan(0, bound).collect()
    });
    let record =
        (0..12, number(31), number(31), number(31), location()).prop_map(move |(kind, n, start, length, location)| {
            let (variable, length) = match kind {
                0 => (VariableNumber::VarargsHandle, length),
                1 => (VariableNumber::ReturnBuffer, length),
                2 => (VariableNumber::GenericContext, length),
                3 => (VariableNumber::Unknown, length),
                4 if major >= 20 => (VariableNumber::AsyncContinuation, length),
                5 if major >= 22 => (VariableNumber::CallResult(IlOffset(n)), 1),
                _ => (VariableNumber::Il(n), length),
            };
            VariableRecord { variable, range: NativeOffset(start)..NativeOffset(start + length), location }
        });
    (bounds, vec(record, 0..8)).prop_map(|(bounds, variables)| DebugInfo { bounds, variables })
}

fn layout(major: u16, architecture: Architecture) -> Layout {
    Layout { version: Version { major, minor: 0 }, architecture }
}

fn debug_info_in_every_layout() {
    let input = (Version::OLDEST_MAJOR..=Version::NEWEST_MAJOR)
        .prop_flat_map(|major| (Just(major), any::<bool>(), debug_info(major)));
    check(1500, input, |(major, x86, info)| {
        let layout = layout(major, if x86 { Architecture::X86 } else { Architecture::Wasm32 });
        let bytes = info.encode(layout).unwrap();
        let blob = DebugBlob::parse(&bytes, layout).unwrap();
        assert_eq!((blob.decode(layout).unwrap(), blob.bytes), (info, &bytes[..]));
    });
}

/// Few distinct blobs, so that many elements point back, and gaps of every shape.
fn debug_tables() {
    let layout = layout(26, Architecture::X64);
    check(200, (vec(debug_info(26), 4), vec(0..8_usize, 0..100)), |(infos, picks)| {
        let blobs: Vec<_> =
            picks.iter().map(|&pick| infos.get(pick).map(|info| info.encode(layout).unwrap())).collect();
        let section = DebugTable::write(&blobs);
        let table = DebugTable::parse(&section, layout).unwrap();
        for (index, blob) in (0..).zip(blobs.iter().chain([&None])) {
            assert_eq!(table.get(FunctionIndex(index)).unwrap().map(|blob| blob.bytes), blob.as_deref());
        }
    });
}

fn gc_slots() {
    let slot = (-100..100_000, any::<bool>(), any::<bool>()).prop_map(|(offset, interior, pinned)| GcSlot {
        interior,
        pinned,
        ..GcSlot::in_frame(offset)
    });
    check(300, (number(32), vec(slot, 0..70)), |(length, slots)| {
        let layout = layout(26, Architecture::Wasm32);
        let info = GcInfo::wasm(length, slots.clone());
        assert_eq!(GcInfo::read(&info.write(layout).unwrap(), layout).unwrap(), info);
        assert!(slots.iter().all(|slot| info.slots.contains(slot)));
    });
}

/// The marker, then sizes of 1 and 2 for the bounds and variables, and of 1, 0, 0 and 2 for the rest.
fn a_fat_header_skips_the_jits_parts() {
    let bytes = [0x10, 0x12, 0x00, 0x02, 0xB0, 0xA1, 0xA2, 7, 8, 9, 0xFF];
    let blob = DebugBlob::parse(&bytes, layout(17, Architecture::X64)).unwrap();
    assert_eq!((blob.bounds, blob.variables, blob.bytes.len()), (&[0xB0][..], &[0xA1, 0xA2][..], 10));
    let slim = DebugBlob::parse(&bytes, layout(16, Architecture::X64)).unwrap();
    assert_eq!((slim.bounds, slim.variables), (&[][..], &[0x12][..]));
}

fn what_a_version_lacks_is_refused() {
    let record = |variable| {
        let record = VariableRecord { variable, range: NativeOffset(0)..NativeOffset(1), location: VarLoc::FpStk(0) };
        DebugInfo { bounds: Vec::new(), variables: vec![record] }
    };
    let bound = Bound { native: NativeOffset(0), il: IlPlace::Prolog, flags: BoundFlags::ASYNC };
    let too_new = [
        (19, record(VariableNumber::AsyncContinuation)),
        (21, record(VariableNumber::CallResult(IlOffset(3)))),
        (16, DebugInfo { bounds: vec![bound], variables: Vec::new() }),
    ];
    for (major, info) in too_new {
        assert!(matches!(info.encode(layout(major, Architecture::X64)), Err(Error::Unencodable(_))), "{info:?}");
        assert!(info.encode(layout(major + 1, Architecture::X64)).is_ok());
    }
    // One record, of kind 11.
    let blob = DebugBlob { bytes: &[], bounds: &[], variables: &[0x61, 0x00, 0x39] };
    assert_eq!(blob.decode(layout(26, Architecture::X64)), Err(Error::UnknownLocationKind(11)));
}
