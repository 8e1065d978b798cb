//! Reading a code object of any AMD architecture: its image, its symbols and its kernels.

mod descriptor;
mod metadata;

use std::ops::Range;

pub(super) use descriptor::{Descriptor, Preloaded};
use elf::endian::LittleEndian;
use elf::note::Note;
use elf::{ElfBytes, ParseError, abi};
pub(super) use metadata::Hidden;
pub use metadata::Kernel;

/// Why a code object cannot be used. The text has the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError(pub(super) String);

impl std::fmt::Display for LoadError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for LoadError {}

impl LoadError {
    fn damaged(cause: impl std::fmt::Display) -> Self {
        Self(format!("the code object is cut short or damaged ({cause}); copy or build it again"))
    }
}

type Elf<'a> = ElfBytes<'a, LittleEndian>;

const ELFOSABI_AMDGPU_HSA: u8 = 64;
const NT_AMDGPU_METADATA: u64 = 32;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_RELATIVE64: u32 = 13;
/// Far above any real one, so that a damaged header cannot ask for all memory.
const MAX_IMAGE_BYTES: u64 = 1 << 30;

/// A code object as a loader lays it out. Places in it are offsets from its start.
#[derive(Debug)]
pub(super) struct Image {
    pub arch: String,
    pub kernels: Vec<Kernel>,
    pub bytes: Vec<u8>,
    /// The machine code.
    pub text: Range<usize>,
    /// All before this is read-only.
    pub writable_from: usize,
    /// Where a pointer stands, and what it points to.
    pub pointers: Vec<(usize, u64)>,
    /// Each function's start and name, in order.
    pub functions: Vec<(usize, String)>,
}

impl Image {
    pub(super) fn read(file: &[u8]) -> Result<Self, LoadError> {
        identify(file)?;
        let elf = Elf::minimal_parse(file).map_err(LoadError::damaged)?;
        let mut image = Self {
            arch: String::new(),
            kernels: Vec::new(),
            bytes: Vec::new(),
            text: 0..0,
            writable_from: usize::MAX,
            pointers: Vec::new(),
            functions: Vec::new(),
        };
        image.lay_out(&elf)?;
        let symbols = symbols(&elf).map_err(LoadError::damaged)?;
        image.relocate(&elf)?;
        let note = metadata_note(&elf).map_err(LoadError::damaged)?;
        let note = note.ok_or_else(|| LoadError::damaged("it has no metadata"))?;
        let descriptor = |name: &str| {
            let (_, symbol) = symbols.iter().find(|(its, _)| *its == name)?;
            Descriptor::read(&image.bytes, symbol.st_value)
        };
        (image.arch, image.kernels) = metadata::read(note, &descriptor)?;
        let functions = symbols.iter().filter(|(_, symbol)| symbol.st_symtype() == abi::STT_FUNC);
        image.functions =
            functions.map(|(name, f)| (f.st_value as usize, (*name).into())).collect();
        image.functions.sort();
        Ok(image)
    }

    /// The function that an offset is in, and how far into it, as in `count+0x1c`.
    pub(super) fn locate(&self, offset: usize) -> String {
        let before = self.functions.partition_point(|&(start, _)| start <= offset);
        match self.functions[..before].last() {
            Some((start, name)) => format!("{name}+{:#x}", offset - start),
            None => format!("{offset:#x}"),
        }
    }

    fn lay_out(&mut self, elf: &Elf<'_>) -> Result<(), LoadError> {
        for segment in elf.segments().into_iter().flatten().filter(|s| s.p_type == abi::PT_LOAD) {
            let data = elf.segment_data(&segment).map_err(LoadError::damaged)?;
            let end = segment.p_vaddr.saturating_add(segment.p_memsz);
            if end > MAX_IMAGE_BYTES || segment.p_filesz > segment.p_memsz {
                return Err(LoadError::damaged("a segment has an impossible size"));
            }
            let start = segment.p_vaddr as usize;
            self.bytes.resize(self.bytes.len().max(end as usize), 0);
            self.bytes[start..][..data.len()].copy_from_slice(data);
            if segment.p_flags & abi::PF_X != 0 {
                self.text = start..start + data.len();
            }
            if segment.p_flags & abi::PF_W != 0 {
                self.writable_from = self.writable_from.min(start);
            }
        }
        Ok(())
    }

    fn relocate(&mut self, elf: &Elf<'_>) -> Result<(), LoadError> {
        let dynamic = elf.dynamic_symbol_table().map_err(LoadError::damaged)?;
        let is_loaded = |flags| flags & u64::from(abi::SHF_ALLOC) != 0;
        let sections = elf.section_headers().into_iter().flatten();
        for section in sections.filter(|s| s.sh_type == abi::SHT_RELA && is_loaded(s.sh_flags)) {
            for entry in elf.section_data_as_relas(&section).map_err(LoadError::damaged)? {
                let base = match (entry.r_type, &dynamic) {
                    (R_AMDGPU_RELATIVE64, _) => 0,
                    (R_AMDGPU_ABS64, Some((symbols, names))) => {
                        let symbol =
                            symbols.get(entry.r_sym as usize).map_err(LoadError::damaged)?;
                        if symbol.is_undefined() {
                            let name = names.get(symbol.st_name as usize).unwrap_or_default();
                            return Err(LoadError(format!(
                                "the code object uses `{name}` and does not define it; link that in"
                            )));
                        }
                        symbol.st_value
                    }
                    (other, _) => return Err(LoadError::damaged(format!("relocation {other}"))),
                };
                if entry.r_offset.saturating_add(8) > self.bytes.len() as u64 {
                    return Err(LoadError::damaged("a relocation is outside it"));
                }
                let target = base.wrapping_add_signed(entry.r_addend);
                self.pointers.push((entry.r_offset as usize, target));
            }
        }
        Ok(())
    }
}

/// Says what a file is if it is not a linked code object of version 5 or 6.
fn identify(file: &[u8]) -> Result<(), LoadError> {
    let refuse = |what: &str, remedy: &str| Err(LoadError(format!("this is {what}; {remedy}")));
    let half = |at: usize| u16::from_le_bytes([file[at], file[at + 1]]);
    let build = "build the kernels for an AMD target, such as gfx942";
    if file.starts_with(b"__CLANG_OFFLOAD_BUNDLE__") || file.starts_with(b"CCOB") {
        let remedy = "compile with --offload-device-only --no-gpu-bundle-output";
        refuse("an offload bundle, not a code object", remedy)
    } else if file.len() < 64 && (abi::ELFMAGIC.starts_with(file) || file.starts_with(b"\x7fELF")) {
        Err(LoadError::damaged(format!("it has only {} bytes", file.len())))
    } else if !file.starts_with(&abi::ELFMAGIC) {
        refuse("not an AMD code object, which is an ELF file", build)
    } else if half(18) != abi::EM_AMDGPU || file[abi::EI_OSABI] != ELFOSABI_AMDGPU_HSA {
        let whose = if half(18) == abi::EM_CUDA { "an NVIDIA GPU" } else { "another machine" };
        refuse(&format!("an ELF file for {whose}, not an AMD code object"), build)
    } else if half(16) != abi::ET_DYN {
        refuse("an AMD object file that is not linked", "link it with `ld.lld -shared`")
    } else if let version @ (..5 | 7..) = u32::from(file[abi::EI_ABIVERSION]) + 2 {
        refuse(&format!("a code object of version {version}"), "build it as version 5 or 6")
    } else {
        Ok(())
    }
}

/// The full symbol table, or the dynamic one of a stripped file.
fn symbols<'a>(elf: &Elf<'a>) -> Result<Vec<(&'a str, elf::symbol::Symbol)>, ParseError> {
    let Some((symbols, names)) = elf.symbol_table()?.or(elf.dynamic_symbol_table()?) else {
        return Ok(Vec::new());
    };
    symbols.iter().map(|symbol| Ok((names.get(symbol.st_name as usize)?, symbol))).collect()
}

fn metadata_note<'a>(elf: &Elf<'a>) -> Result<Option<&'a [u8]>, ParseError> {
    for segment in elf.segments().into_iter().flatten().filter(|s| s.p_type == abi::PT_NOTE) {
        for note in elf.segment_data_as_notes(&segment)? {
            if let Note::Unknown(note) = note
                && note.n_type == NT_AMDGPU_METADATA
            {
                return Ok(Some(note.desc));
            }
        }
    }
    Ok(None)
}
