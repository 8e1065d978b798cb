//! A code object that has been read, and is decoded when first needed.

use std::sync::{Arc, OnceLock};

use super::decode;
use super::object::{Image, Kernel, LoadError};
use super::program::Program;

/// The kernels that a compiler built for one AMD architecture. A clone shares its data.
#[derive(Clone)]
pub struct CodeObject(Arc<Contents>);

struct Contents {
    image: Image,
    program: OnceLock<Result<Arc<Program>, LoadError>>,
}

impl CodeObject {
    /// The one architecture that a [`Machine`](super::Machine) runs.
    pub const INTERPRETED: &str = "gfx942";

    /// Reads a code object of version 5 or 6, for any architecture.
    ///
    /// # Errors
    ///
    /// If the file is cut short, damaged, or something else.
    pub fn parse(file: &[u8]) -> Result<Self, LoadError> {
        Ok(Self(Arc::new(Contents { image: Image::read(file)?, program: OnceLock::new() })))
    }

    /// What it was built for, such as `gfx942`.
    pub fn arch(&self) -> &str {
        &self.0.image.arch
    }

    /// Its kernels.
    pub fn kernels(&self) -> &[Kernel] {
        &self.0.image.kernels
    }

    /// The kernel of that name.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels().iter().find(|kernel| kernel.name() == name)
    }

    /// Each instruction's address, with its mnemonic and operands as the interpreter reads them.
    /// Most modifiers are left out.
    ///
    /// # Errors
    ///
    /// If it is for another architecture, or has an instruction that the interpreter lacks.
    pub fn instructions(&self) -> Result<Vec<(u64, String)>, LoadError> {
        let text = |offset: u32| (offset.into(), decode::text(self.image(), offset as usize));
        Ok(self.program()?.instructions.iter().map(|found| text(found.offset)).collect())
    }

    pub(super) fn image(&self) -> &Image {
        &self.0.image
    }

    pub(super) fn program(&self) -> Result<Arc<Program>, LoadError> {
        let decode = || {
            if self.arch() != Self::INTERPRETED {
                return Err(LoadError(format!(
                    "the code object is for {}, and the interpreter runs only gfx942; build it \
                     for that",
                    self.arch()
                )));
            }
            decode::program(self.image()).map(Arc::new)
        };
        self.0.program.get_or_init(decode).clone()
    }

    /// Where an instruction is and what it says, for a report.
    pub(super) fn quote(&self, offset: u32) -> String {
        let (image, offset) = (self.image(), offset as usize);
        format!("{}: {}", image.locate(offset), decode::text(image, offset))
    }
}

impl std::fmt::Debug for CodeObject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CodeObject").field("arch", &self.arch()).finish_non_exhaustive()
    }
}
