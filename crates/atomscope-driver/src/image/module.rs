//! One PTX module in an image, and why an image gives none.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;

/// What the simulator takes in one module.
pub(super) const MAX_PTX_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("{0}")]
    NoPtx(String),
    #[error("{0}")]
    Damaged(String),
}

pub(crate) type Result<T> = std::result::Result<T, Refusal>;

impl Refusal {
    pub(super) fn no_ptx(cause: &str) -> Self {
        Self::NoPtx(format!(
            "{cause}, and the simulator runs only PTX; build it with `-arch=compute_90` (in CMake \
             `CUDA_ARCHITECTURES 90-virtual`), and without `-rdc` or `-dlto`"
        ))
    }

    pub(crate) fn cubin() -> Self {
        Self::NoPtx(
            "this is a cubin, which is machine code; pass PTX: use `nvcc -ptx`, NVRTC with \
             `-arch=compute_90`, or in Numba `cuda.compile_ptx` and then `atomscope check`"
                .into(),
        )
    }

    pub(crate) fn damaged(what: &str, cause: impl fmt::Display) -> Self {
        Self::Damaged(format!("the {what} is cut short or damaged ({cause}); make it again"))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Compression {
    None,
    Lz4,
    Zstd,
}

pub(super) struct Packed<'a> {
    pub arch: u32,
    /// Whether it is for this architecture alone, as `sm_90a` is.
    pub is_specific: bool,
    pub compression: Compression,
    pub data: Cow<'a, [u8]>,
    /// Once it is unpacked.
    pub size: u64,
}

impl Packed<'_> {
    pub(super) fn runs_on(&self, arch: u32) -> bool {
        self.arch == arch || self.arch < arch && !self.is_specific
    }

    pub(super) fn unpack(self) -> Result<Vec<u8>> {
        if self.size > MAX_PTX_BYTES {
            return Err(Refusal::Damaged(format!(
                "a module unpacks to more than {} MiB; split it, or compile it without `-G`",
                MAX_PTX_BYTES >> 20
            )));
        }
        let damaged = |error: &dyn fmt::Display| Refusal::damaged("compressed PTX", error);
        let mut text = Vec::new();
        match self.compression {
            Compression::None => return Ok(self.data.into_owned()),
            Compression::Lz4 => {
                text.resize(self.size as usize, 0);
                let written = lz4_flex::block::decompress_into(&self.data, &mut text);
                text.truncate(written.map_err(|error| damaged(&error))?);
            }
            Compression::Zstd => {
                let decoder = ruzstd::decoding::StreamingDecoder::new(&self.data[..]);
                let mut decoder = decoder.map_err(|error| damaged(&error))?.take(self.size + 1);
                decoder.read_to_end(&mut text).map_err(|error| damaged(&error))?;
            }
        }
        if text.len() as u64 != self.size {
            return Err(damaged(&"its size is not what its header says"));
        }
        Ok(text)
    }
}
