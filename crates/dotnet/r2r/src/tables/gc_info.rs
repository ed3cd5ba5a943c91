//! GC info, up to the end of its slot table: which registers and stack slots of a method can hold references.
//!
//! When each tracked slot is live comes after that table, and is neither read nor written. Wasm has no tracked slots,
//! so there this is all of it. x86 has a format of its own, which is not supported.

use std::ops::Range;

use crate::encoding::bits::{BitReader, BitWriter, width_of};
use crate::{Architecture, Error, Layout, Register, Result};

const WHAT: &str = "GC info";

const COOKIE: u32 = 0x04;
const PSP_SYMBOL: u32 = 0x08;
const GENERIC_CONTEXT: u32 = 0x30;
const FRAME_REGISTER: u32 = 0x40;
const EDIT_AND_CONTINUE: u32 = 0x100;
const REVERSE_PINVOKE: u32 = 0x200;

/// The chunk widths and scales that differ between architectures.
#[derive(Clone, Copy)]
struct Encoding {
    code_length: u32,
    prolog: u32,
    frame_register: u32,
    edit_and_continue: &'static [u32],
    outgoing_area: Option<u32>,
    safepoint_count: u32,
    range: u32,
    /// Of the counts of registers, tracked stack slots and untracked ones.
    slot_counts: [u32; 3],
    code_scale: u32,
    slot_scale: i32,
}

impl Encoding {
    const X64: Self = Self {
        code_length: 8,
        prolog: 5,
        frame_register: 3,
        edit_and_continue: &[4],
        outgoing_area: Some(3),
        safepoint_count: 2,
        range: 6,
        slot_counts: [2, 2, 1],
        code_scale: 1,
        slot_scale: 8,
    };
    const ARM64: Self = Self {
        frame_register: 2,
        edit_and_continue: &[4, 4],
        safepoint_count: 3,
        slot_counts: [3, 2, 1],
        code_scale: 4,
        ..Self::X64
    };
    const WASM: Self = Self {
        code_length: 6,
        prolog: 4,
        frame_register: 3,
        edit_and_continue: &[3],
        outgoing_area: None,
        safepoint_count: 4,
        range: 5,
        slot_counts: [3, 5, 5],
        code_scale: 1,
        slot_scale: 1,
    };

    fn of(layout: Layout) -> Result<Self> {
        match layout.architecture {
            Architecture::X64 => Ok(Self::X64),
            Architecture::Arm64 => Ok(Self::ARM64),
            Architecture::Wasm32 => Ok(Self::WASM),
            Architecture::X86 => Err(Error::Unsupported("x86 GC info")),
        }
    }

    /// The numbers that a fat header with these flags holds after the code length: whether each is signed, and its
    /// chunk width.
    fn fat_fields(self, flags: u32) -> impl Iterator<Item = (bool, u32)> {
        let when = move |mask, signed, base| (flags & mask != 0).then_some((signed, base));
        let prolog_and_epilog = [when(COOKIE | GENERIC_CONTEXT, false, self.prolog), when(COOKIE, false, 3)];
        let special_slots = [COOKIE, PSP_SYMBOL, GENERIC_CONTEXT].map(|slot| when(slot, true, 6));
        (prolog_and_epilog.into_iter().chain(special_slots))
            .chain([when(FRAME_REGISTER, false, self.frame_register)])
            .chain(self.edit_and_continue.iter().map(move |&base| when(EDIT_AND_CONTINUE, false, base)))
            .chain([when(REVERSE_PINVOKE, true, 6), self.outgoing_area.map(|base| (false, base))])
            .flatten()
    }
}

/// What a stack slot's offset counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GcBase {
    /// The stack pointer of the caller.
    CallerStack = 0,
    /// The stack pointer.
    Stack = 1,
    /// The frame register: on wasm, the logical frame.
    Frame = 2,
}

/// Where a reference may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GcPlace {
    /// In a register.
    Register(Register),
    /// On the stack, this many bytes from a base.
    Stack(GcBase, i32),
}

/// A place that the collector looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GcSlot {
    /// The place.
    pub place: GcPlace,
    /// Whether it may point into the middle of an object.
    pub interior: bool,
    /// Whether the object may not be moved.
    pub pinned: bool,
    /// Whether it holds a reference only at times, and not throughout the method.
    pub tracked: bool,
}

impl GcSlot {
    /// An ordinary reference that lives in the frame throughout.
    pub fn in_frame(offset: i32) -> Self {
        Self { place: GcPlace::Stack(GcBase::Frame, offset), interior: false, pinned: false, tracked: false }
    }

    fn flags(self) -> u32 {
        u32::from(self.interior) | u32::from(self.pinned) << 1
    }

    /// Which of the table's three lists it is in.
    fn list(self) -> usize {
        match self.place {
            GcPlace::Register(_) => 0,
            GcPlace::Stack(..) => 2 - usize::from(self.tracked),
        }
    }
}

/// A method's GC info.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GcInfo {
    flags: u32,
    return_kind: u32,
    /// The further numbers of a fat header as they are stored; `None` for a slim one.
    fat_fields: Option<Vec<u32>>,
    /// The length of the root and its funclets: in bytes, or on wasm in virtual IPs.
    pub code_length: u32,
    /// The offsets of the calls at which a collection can happen.
    pub safepoints: Vec<u32>,
    /// The offsets between which it can happen anywhere.
    pub interruptible: Vec<Range<u32>>,
    /// Registers, tracked stack slots, then untracked ones. In each list, those with flags come first, and the rest
    /// ascend.
    pub slots: Vec<GcSlot>,
}

impl GcInfo {
    /// The GC info of a wasm method that spans `virtual_length` virtual IPs, with these slots in any order.
    pub fn wasm(virtual_length: u32, mut slots: Vec<GcSlot>) -> Self {
        slots.sort_by_key(|slot| {
            let number = match slot.place {
                GcPlace::Register(register) => i64::from(register.0),
                GcPlace::Stack(_, offset) => offset.into(),
            };
            (slot.list(), std::cmp::Reverse(slot.flags()), number)
        });
        Self {
            flags: FRAME_REGISTER,
            return_kind: 0,
            fat_fields: Some(vec![crate::contract::STACK_BASE.0]),
            code_length: virtual_length,
            safepoints: Vec::new(),
            interruptible: Vec::new(),
            slots,
        }
    }

    /// Whether native code calls the method directly. On wasm it then takes no hidden arguments.
    pub fn is_reverse_pinvoke(&self) -> bool {
        self.flags & REVERSE_PINVOKE != 0
    }

    /// Reads the GC info at the start of `bytes`, or only its flags and length if the rest has no known layout.
    pub fn read(bytes: &[u8], layout: Layout) -> Result<Self> {
        let encoding = Encoding::of(layout)?;
        let bits = &mut BitReader::new(bytes, WHAT);
        let too_large = || Error::malformed(WHAT, "an offset exceeds 32 bits");
        let scaled =
            |offset: u64| u32::try_from(offset.saturating_mul(encoding.code_scale.into())).map_err(|_| too_large());

        let fat = bits.bits(1)? != 0;
        let flags = if fat { bits.bits(10)? } else { bits.bits(1)? * FRAME_REGISTER };
        let return_kind = bits.bits(return_kind_width(layout, fat))?;
        let length = bits.unsigned(encoding.code_length)?;
        if !layout.has_known_gc_slots() {
            return Ok(Self { flags, fat_fields: None, ..Self::wasm(length, Vec::new()) });
        }
        let field =
            |(signed, base)| if signed { bits.signed(base).map(|value| value as u32) } else { bits.unsigned(base) };
        let fat_fields = fat.then(|| encoding.fat_fields(flags).map(field).collect()).transpose()?;

        let safepoint_count = bits.unsigned(encoding.safepoint_count)?;
        let range_count = if fat { bits.unsigned(1)? } else { 0 };
        if safepoint_count > length {
            return Err(Error::malformed(WHAT, "it has more safepoints than code"));
        }
        let safepoints = (0..safepoint_count).map(|_| scaled(bits.bits(safepoint_width(length))?.into()));
        let safepoints = safepoints.collect::<Result<_>>()?;
        let mut end = 0;
        let interruptible = (0..range_count).map(|_| {
            let start = end + u64::from(bits.unsigned(encoding.range)?);
            end = start + u64::from(bits.unsigned(encoding.range)?) + 1;
            Ok(scaled(start)?..scaled(end)?)
        });
        let interruptible = interruptible.collect::<Result<_>>()?;
        let slots = read_slots(bits, encoding)?;
        Ok(Self {
            flags,
            return_kind,
            fat_fields,
            code_length: scaled(length.into())?,
            safepoints,
            interruptible,
            slots,
        })
    }

    /// The bytes that [`GcInfo::read`] reads, with zeros after the last bit.
    pub fn write(&self, layout: Layout) -> Result<Vec<u8>> {
        let encoding = Encoding::of(layout)?;
        let mut bits = BitWriter::default();
        let fat = self.fat_fields.is_some();
        let length = self.code_length / encoding.code_scale;

        bits.bits(fat.into(), 1);
        if fat {
            bits.bits(self.flags, 10)
        } else {
            bits.bits(self.flags / FRAME_REGISTER, 1)
        }
        bits.bits(self.return_kind, return_kind_width(layout, fat));
        bits.unsigned(length, encoding.code_length);
        for (&value, (signed, base)) in self.fat_fields.iter().flatten().zip(encoding.fat_fields(self.flags)) {
            if signed { bits.signed(value as i32, base) } else { bits.unsigned(value, base) }
        }

        bits.unsigned(self.safepoints.len() as u32, encoding.safepoint_count);
        if fat {
            bits.unsigned(self.interruptible.len() as u32, 1);
        }
        for safepoint in &self.safepoints {
            bits.bits(safepoint / encoding.code_scale, safepoint_width(length));
        }
        let mut previous_end = 0;
        for range in &self.interruptible {
            let (start, end) = (range.start / encoding.code_scale, range.end / encoding.code_scale);
            if !fat || start < previous_end || end <= start {
                return Err(Error::Unencodable("these interruptible ranges"));
            }
            bits.unsigned(start - previous_end, encoding.range);
            bits.unsigned(end - start - 1, encoding.range);
            previous_end = end;
        }
        write_slots(&mut bits, &self.slots, encoding)?;
        Ok(bits.finish())
    }
}

fn return_kind_width(layout: Layout, fat: bool) -> u32 {
    match (layout.version.gc_has_return_kind(), fat) {
        (false, _) => 0,
        (true, false) => 2,
        (true, true) => 4,
    }
}

fn safepoint_width(code_length: u32) -> u32 {
    width_of(code_length.saturating_sub(1))
}

/// A slot is stored whole if it opens its list or follows one with flags, and otherwise as a step from the last.
fn read_slots(bits: &mut BitReader<'_>, encoding: Encoding) -> Result<Vec<GcSlot>> {
    let mut counts = [0; 3];
    for lists in [0..1, 1..3] {
        if bits.bits(1)? != 0 {
            for list in lists {
                counts[list] = bits.unsigned(encoding.slot_counts[list])?;
            }
        }
    }

    let mut slots = Vec::new();
    for (list, count) in counts.into_iter().enumerate() {
        let mut plain_predecessor: Option<i64> = None;
        for _ in 0..count {
            let base = if list == 0 { None } else { Some(bits.bits(2)?) };
            let (number, flags) = match (plain_predecessor, base) {
                (None, None) => (bits.unsigned(3)?.into(), bits.bits(2)?),
                (None, Some(_)) => (bits.signed(6)?.into(), bits.bits(2)?),
                (Some(last), None) => (last + i64::from(bits.unsigned(2)?) + 1, 0),
                (Some(last), Some(_)) => (last + i64::from(bits.unsigned(4)?), 0),
            };
            plain_predecessor = (flags == 0).then_some(number);
            let place = match base {
                None => u32::try_from(number).ok().map(|number| GcPlace::Register(Register(number))),
                Some(base) => {
                    let base = [GcBase::CallerStack, GcBase::Stack, GcBase::Frame].get(base as usize);
                    let offset = i32::try_from(number * i64::from(encoding.slot_scale)).ok();
                    base.zip(offset).map(|(&base, offset)| GcPlace::Stack(base, offset))
                }
            };
            let place = place.ok_or_else(|| Error::malformed(WHAT, "a slot is at no possible place"))?;
            slots.push(GcSlot { place, interior: flags & 1 != 0, pinned: flags & 2 != 0, tracked: list < 2 });
        }
    }
    Ok(slots)
}

fn write_slots(bits: &mut BitWriter, slots: &[GcSlot], encoding: Encoding) -> Result<()> {
    let list = |list| slots.iter().filter(move |slot| slot.list() == list);
    for lists in [0..1, 1..3] {
        let present = lists.clone().any(|index| list(index).next().is_some());
        bits.bits(present.into(), 1);
        for index in lists.filter(|_| present) {
            bits.unsigned(list(index).count() as u32, encoding.slot_counts[index]);
        }
    }

    for index in 0..3 {
        let mut plain_predecessor: Option<i64> = None;
        for slot in list(index) {
            let (number, least_step, step_width) = match slot.place {
                GcPlace::Register(register) => (i64::from(register.0), 1, 2),
                GcPlace::Stack(base, offset) => {
                    bits.bits(base as u32, 2);
                    (i64::from(offset / encoding.slot_scale), 0, 4)
                }
            };
            if let Some(last) = plain_predecessor {
                let step = u32::try_from(number - last - least_step).ok().filter(|_| slot.flags() == 0);
                bits.unsigned(step.ok_or(Error::Unencodable("GC slots in this order"))?, step_width);
            } else {
                if index == 0 {
                    bits.unsigned(number as u32, 3)
                } else {
                    bits.signed(number as i32, 6)
                }
                bits.bits(slot.flags(), 2);
            }
            plain_predecessor = (slot.flags() == 0).then_some(number);
        }
    }
    Ok(())
}
