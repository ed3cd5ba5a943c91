//! What the tables' layouts depend on: the format version and the architecture.

use std::fmt;

use crate::{Error, Result};

/// A ReadyToRun format version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// Changes when old runtimes can no longer read the image.
    pub major: u16,
    /// Changes with compatible additions.
    pub minor: u16,
}

impl Version {
    /// What .NET 8 writes.
    pub const NET_8: Self = Self { major: 9, minor: 1 };
    /// What .NET 10 writes.
    pub const NET_10: Self = Self { major: 16, minor: 0 };
    /// What .NET 11 writes.
    pub const NET_11: Self = Self { major: 26, minor: 1 };
    /// The oldest major version that is read.
    pub const OLDEST_MAJOR: u16 = Self::NET_8.major;
    /// The newest major version that is read. Those after .NET 11's are of .NET 12's development.
    pub const NEWEST_MAJOR: u16 = 34;

    /// Refuses a version whose layouts are not known.
    pub fn supported(self) -> Result<Self> {
        match self.major {
            ..Self::OLDEST_MAJOR => Err(Error::TooOld(self)),
            Self::OLDEST_MAJOR..=Self::NEWEST_MAJOR => Ok(self),
            _ => Err(Error::TooNew(self)),
        }
    }

    /// How many flag bits a bit-packed bound has; `None` where bounds are nibbles.
    pub(crate) fn bound_flag_bits(self) -> Option<u32> {
        match self.major {
            ..16 => None,
            16 => Some(2),
            _ => Some(3),
        }
    }

    /// Whether a first size of 0 announces six sizes.
    pub(crate) fn has_fat_debug_header(self) -> bool {
        self.major >= 17
    }

    /// How many variable numbers lie below 0.
    pub(crate) fn special_variables(self) -> u32 {
        match self.major {
            ..20 => 4,
            20..22 => 5,
            _ => 6,
        }
    }

    /// Whether a variable record opens with its variable, and not with its range.
    pub(crate) fn variable_comes_first(self) -> bool {
        self.major >= 22
    }

    /// Whether the signature of a call's import cell follows the map of the references among the call's arguments.
    pub(crate) fn has_reference_maps_in_signatures(self) -> bool {
        self.major >= 33
    }

    /// Whether GC info says what kind of reference the method returns, as its versions before 4 do.
    pub(crate) fn gc_has_return_kind(self) -> bool {
        self.major < 11
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// The machine that an image's code is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    /// 32-bit x86.
    X86,
    /// x86-64.
    X64,
    /// AArch64.
    Arm64,
    /// WebAssembly with a 32-bit memory.
    Wasm32,
}

impl Architecture {
    /// The architecture of a PE machine, which ReadyToRun stores xor-ed with a number for the operating system.
    pub fn of_machine(machine: u16) -> Result<Self> {
        // Windows, Linux, Apple, FreeBSD, NetBSD, SunOS.
        const SYSTEMS: [u16; 6] = [0, 0x7B79, 0x4644, 0xADC4, 0x1993, 0x1992];
        let architecture = SYSTEMS.into_iter().find_map(|system| match machine ^ system {
            0x014C => Some(Self::X86),
            0x8664 => Some(Self::X64),
            0xAA64 => Some(Self::Arm64),
            _ => None,
        });
        architecture.ok_or(Error::UnknownMachine(machine))
    }

    /// The bytes in a pointer.
    pub fn pointer_size(self) -> u32 {
        match self {
            Self::X86 | Self::Wasm32 => 4,
            Self::X64 | Self::Arm64 => 8,
        }
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::X86 => "x86",
            Self::X64 => "x64",
            Self::Arm64 => "arm64",
            Self::Wasm32 => "wasm32",
        })
    }
}

/// All that a codec needs to know of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The format version.
    pub version: Version,
    /// The machine.
    pub architecture: Architecture,
}

impl Layout {
    /// Whether the way to a method's GC slots is known. x86 has a format of its own. Wasm lost its interruptible ranges
    /// at some version after 27, and no source that could be read says which fields went with them.
    pub fn has_known_gc_slots(self) -> bool {
        match self.architecture {
            Architecture::X86 => false,
            Architecture::Wasm32 => self.version.major <= 27,
            Architecture::X64 | Architecture::Arm64 => true,
        }
    }
}
