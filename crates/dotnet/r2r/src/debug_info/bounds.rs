//! Bounds: the IL offset of the code from each native offset on.

use std::fmt;

use stackmark_cil::IlOffset;

use super::NativeOffset;
use crate::encoding::bits::{BitReader, BitWriter, width_of};
use crate::encoding::nibble::{NibbleReader, NibbleWriter};
use crate::{Error, Result, Version};

const WHAT: &str = "bounds";

/// What a stretch of native code came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IlPlace {
    /// The IL from this offset on.
    At(IlOffset),
    /// Nothing in the IL.
    Unmapped,
    /// The prolog of the root or of a funclet.
    Prolog,
    /// An epilog.
    Epilog,
}

impl IlPlace {
    fn from_stored(stored: u32) -> Self {
        match stored {
            0 => Self::Epilog,
            1 => Self::Prolog,
            2 => Self::Unmapped,
            _ => Self::At(IlOffset(stored - 3)),
        }
    }

    fn stored(self) -> Result<u32> {
        match self {
            Self::Epilog => Ok(0),
            Self::Prolog => Ok(1),
            Self::Unmapped => Ok(2),
            Self::At(offset) => offset.0.checked_add(3).ok_or(Error::Unencodable("an IL offset this large")),
        }
    }

    /// The IL offset, if there is one.
    pub fn offset(self) -> Option<IlOffset> {
        if let Self::At(offset) = self { Some(offset) } else { None }
    }
}

impl fmt::Display for IlPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(offset) => offset.fmt(f),
            Self::Unmapped => f.write_str("no-mapping"),
            Self::Prolog => f.write_str("prolog"),
            Self::Epilog => f.write_str("epilog"),
        }
    }
}

/// Why a bound was recorded, in the runtime's `SourceTypes` numbering whatever the version stores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BoundFlags(pub u32);

impl BoundFlags {
    /// The IL evaluation stack is empty.
    pub const STACK_EMPTY: Self = Self(0x02);
    /// The bound is at a call instruction.
    pub const CALL_INSTRUCTION: Self = Self(0x10);
    /// The code suspends or resumes an async method.
    pub const ASYNC: Self = Self(0x20);

    /// The flags that the packed form keeps, by bit.
    const PACKED: [Self; 3] = [Self::CALL_INSTRUCTION, Self::STACK_EMPTY, Self::ASYNC];

    /// The name of each flag that is set.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let names = ["sequence-point", "stack-empty", "call-site", "end-unknown", "call", "async"];
        (0..).zip(names).filter(move |(bit, _)| self.0 >> bit & 1 != 0).map(|(_, name)| name)
    }

    fn unpack(packed: u32) -> Self {
        Self((0..).zip(Self::PACKED).map(|(bit, flag)| (packed >> bit & 1) * flag.0).sum())
    }

    fn pack(self, bits: u32) -> Result<u32> {
        let packed = (0..bits).zip(Self::PACKED).map(|(bit, flag)| u32::from(self.0 & flag.0 != 0) << bit).sum();
        if Self::unpack(packed) == self {
            Ok(packed)
        } else {
            Err(Error::Unencodable("a bound's flags in this version"))
        }
    }
}

/// The origin of the code from one native offset up to the next bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    /// Where the code starts.
    pub native: NativeOffset,
    /// What it came from.
    pub il: IlPlace,
    /// Why the bound was recorded.
    pub flags: BoundFlags,
}

pub(super) fn read(bytes: &[u8], version: Version) -> Result<Vec<Bound>> {
    if bytes.is_empty() {
        return Ok(Vec::new());
    }
    let mut nibbles = NibbleReader::new(bytes, WHAT);
    let count = nibbles.count(4)?;
    let mut bounds = Vec::with_capacity(count);
    let mut native = 0_u32;
    let mut push = |delta, il, flags| {
        native = native.checked_add(delta).ok_or_else(|| Error::malformed(WHAT, "an offset exceeds 32 bits"))?;
        bounds.push(Bound { native: NativeOffset(native), il: IlPlace::from_stored(il), flags });
        Ok::<_, Error>(())
    };

    if let Some(flag_bits) = version.bound_flag_bits() {
        let (delta_bits, il_bits) = (nibbles.unsigned()?.saturating_add(1), nibbles.unsigned()?.saturating_add(1));
        if delta_bits.max(il_bits) > 32 {
            return Err(Error::malformed(WHAT, "a field is wider than 32 bits"));
        }
        // What follows the last entry is not looked at: crossgen2 pads narrow entries with up to 32 zero bytes.
        let mut bits = BitReader::new(nibbles.rest(), WHAT);
        for _ in 0..count {
            let flags = BoundFlags::unpack(bits.bits(flag_bits)?);
            push(bits.bits(delta_bits)?, bits.bits(il_bits)?, flags)?;
        }
    } else {
        for _ in 0..count {
            push(nibbles.unsigned()?, nibbles.unsigned()?, BoundFlags(nibbles.unsigned()?))?;
        }
        nibbles.finish()?;
    }
    Ok(bounds)
}

pub(super) fn write(bounds: &[Bound], version: Version) -> Result<Vec<u8>> {
    if bounds.is_empty() {
        return Ok(Vec::new());
    }
    let previous = [0].into_iter().chain(bounds.iter().map(|bound| bound.native.0));
    let entries = bounds.iter().zip(previous).map(|(bound, previous)| {
        let delta = bound.native.0.checked_sub(previous).ok_or(Error::Unencodable("bounds that are out of order"))?;
        Ok((delta, bound.il.stored()?, bound.flags))
    });
    let entries = entries.collect::<Result<Vec<_>>>()?;

    let mut nibbles = NibbleWriter::default();
    nibbles.unsigned(bounds.len() as u32);
    let Some(flag_bits) = version.bound_flag_bits() else {
        entries.iter().flat_map(|&(delta, il, flags)| [delta, il, flags.0]).for_each(|field| nibbles.unsigned(field));
        return Ok(nibbles.finish());
    };
    let (deltas, ils) = entries.iter().fold((1, 1), |(deltas, ils), (delta, il, _)| (deltas | delta, ils | il));
    let (delta_bits, il_bits) = (width_of(deltas), width_of(ils));
    nibbles.unsigned(delta_bits - 1);
    nibbles.unsigned(il_bits - 1);
    let mut bits = BitWriter::default();
    for (delta, il, flags) in entries {
        bits.bits(flags.pack(flag_bits)?, flag_bits);
        bits.bits(delta, delta_bits);
        bits.bits(il, il_bits);
    }
    Ok([nibbles.finish(), bits.finish()].concat())
}
