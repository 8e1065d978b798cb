//! From where a program has its code to decoded modules.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;

use atomscope_sim as sim;

use crate::abi::{Code, Result, Text, Untyped};
use crate::driver::card::Card;
use crate::driver::version;
use crate::image::{self, Refusal, fatbin};

/// Why an image does not load.
pub(crate) type Failure = (Code, String);

fn failure(refusal: Refusal) -> Failure {
    match refusal {
        Refusal::NoPtx(why) => (Code::NO_BINARY_FOR_GPU, why),
        Refusal::Damaged(why) => (Code::INVALID_IMAGE, why),
    }
}

/// Where the program has its code.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Memory(Untyped),
    File(Text),
}

impl Source {
    /// Only the image itself says how long it is.
    fn in_memory(mut start: Untyped, arch: u32) -> Result<image::Result<Vec<Vec<u8>>>> {
        /// Of the struct that nvcc puts around a fatbin, whose second word points to it.
        const WRAPPER: [u8; 4] = 0x4662_43B1_u32.to_le_bytes();
        // None of the magic numbers has a NUL, which may end a short text.
        let has = |start: Untyped, magic: [u8; 4]| {
            (0..4).all(|index| start.at(index).read() == Ok(magic[index]))
        };
        if has(start, WRAPPER) {
            start = start.cast::<Untyped>().at(1).read()?;
        }
        if has(start, image::ELF_MAGIC) {
            return Ok(Err(Refusal::cubin()));
        }
        if !has(start, fatbin::MAGIC) {
            return Ok(image::ptx_in(start.text().bytes()?, Some(arch)));
        }
        Ok(fatbin::size(start.bytes(fatbin::HEADER_BYTES)?).and_then(|size| {
            if size > image::MAX_BINARY_BYTES {
                return Err(image::too_large());
            }
            let cut = |_| Refusal::damaged("fatbin", "it runs past the program's memory");
            image::ptx_in(start.bytes(size as usize).map_err(cut)?, Some(arch))
        }))
    }

    /// Decodes what the card would run. The outer error is for a bad argument.
    pub(crate) fn decode(
        self,
        card: Card,
    ) -> Result<std::result::Result<Vec<sim::Module>, Failure>> {
        let texts = match self {
            Self::Memory(start) => Self::in_memory(start, card.arch)?,
            Self::File(path) => match image::read(OsStr::from_bytes(path.bytes()?).as_ref()) {
                Ok(bytes) => image::ptx_in(&bytes, Some(card.arch)),
                Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(image::too_large()),
                Err(_) => return Err(Code::FILE_NOT_FOUND),
            },
        };
        let decode = |text: Vec<u8>| {
            let module = sim::Module::parse(&text).map_err(|error| {
                let code = error.line().map_or(Code::NO_BINARY_FOR_GPU, |_| Code::INVALID_PTX);
                (code, error.to_string())
            })?;
            if let Some(why) = version::objection_to_ptx(module.version()) {
                return Err((Code::UNSUPPORTED_PTX_VERSION, why));
            }
            card.objection(&module, &text).map_or(Ok(module), |why| Err((Code::INVALID_PTX, why)))
        };
        Ok(texts.map_err(failure).and_then(|texts| texts.into_iter().map(decode).collect()))
    }
}
