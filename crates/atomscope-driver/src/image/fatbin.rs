//! Fatbins. NVIDIA does not document them: this is the layout that CUDA 12's and 13's tools write.
//!
//! A fatbin has a header (magic, version, the header's size at byte 6, the rest's size at byte 8)
//! and then entries, each with a header of its own and a payload. Numbers are little-endian.
//!
//! | Byte of an entry | Width | Meaning |
//! |---|---|---|
//! | 0 | 2 | 1 for PTX |
//! | 4 | 4 | the header's size |
//! | 8 | 8 | the payload's size, with padding |
//! | 16 | 4 | its compressed size |
//! | 28 | 4 | the architecture |
//! | 40 | 8 | flags |
//! | 56 | 8 | its size once unpacked |

use super::module::{Compression, Packed, Refusal, Result};

pub(crate) const MAGIC: [u8; 4] = 0xBA55_ED50_u32.to_le_bytes();
pub(crate) const HEADER_BYTES: usize = 16;

const PTX: u64 = 1;
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const ARCH_SPECIFIC: u64 = 0x10_0000;

fn cut(bytes: &[u8], at: u64) -> Result<(&[u8], &[u8])> {
    let parts = usize::try_from(at).ok().and_then(|at| bytes.split_at_checked(at));
    parts.ok_or_else(|| {
        Refusal::damaged("fatbin", format_args!("{at} bytes are due, and {} are left", bytes.len()))
    })
}

fn field(header: &[u8], offset: usize, width: usize) -> Result<u64> {
    let bytes = &cut(header, (offset + width) as u64)?.0[offset..];
    Ok(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

/// The size of the fatbin that starts with this header.
pub(crate) fn size(header: &[u8]) -> Result<u64> {
    Ok(field(header, 6, 2)?.saturating_add(field(header, 8, 8)?))
}

/// The PTX of each of the fatbins that lie one after another, as a linker leaves them.
pub(super) fn units(mut bytes: &[u8]) -> Result<Vec<Vec<Packed<'_>>>> {
    let mut units = Vec::new();
    while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
        bytes = &bytes[start..];
        let header_size = field(bytes, 6, 2)?;
        if !bytes.starts_with(&MAGIC) || header_size < HEADER_BYTES as u64 {
            return Err(Refusal::damaged("fatbin", "a header is missing"));
        }
        let (fatbin, rest) = cut(bytes, size(bytes)?)?;
        units.push(modules(cut(fatbin, header_size)?.1)?);
        bytes = rest;
    }
    Ok(units)
}

fn modules(mut bytes: &[u8]) -> Result<Vec<Packed<'_>>> {
    let mut modules = Vec::new();
    while !bytes.is_empty() {
        let (header, rest) = cut(bytes, field(bytes, 4, 4)?)?;
        let (payload, rest) = cut(rest, field(header, 8, 8)?)?;
        bytes = rest;
        if field(header, 0, 2)? != PTX {
            continue;
        }
        let flags = field(header, 40, 8)?;
        let compression = match (flags & ZSTD, flags & LZ4) {
            (0, 0) => Compression::None,
            (0, _) => Compression::Lz4,
            _ => Compression::Zstd,
        };
        let (data, size) = match compression {
            Compression::None => (payload, payload.len() as u64),
            _ => (cut(payload, field(header, 16, 4)?)?.0, field(header, 56, 8)?),
        };
        let (arch, is_specific) = (field(header, 28, 4)? as u32, flags & ARCH_SPECIFIC != 0);
        modules.push(Packed { arch, is_specific, compression, data: data.into(), size });
    }
    Ok(modules)
}
