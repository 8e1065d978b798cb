//! A decoded module and its kernels.

use std::fmt;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::ptx::analysis::Analysis;
use crate::ptx::error::LoadError;
use crate::ptx::program::{Function, FunctionId, Kernel, Program};
use crate::ptx::{decode, limits, syntax, text};

/// A PTX module, decoded once. Clones are cheap, and any number of machines can load it.
#[derive(Clone)]
pub struct Module(Arc<Decoded>);

struct Decoded {
    program: Program,
    kernels: FxHashMap<String, FunctionId>,
    analyses: Vec<Analysis>,
    /// Where each line of the text starts, once a report has needed one.
    line_starts: OnceLock<Vec<usize>>,
}

impl Module {
    /// The size of the largest file that is read.
    pub const MAX_BYTES: usize = limits::FILE_BYTES;

    /// Decodes the bytes of a PTX file.
    ///
    /// # Errors
    ///
    /// If they are not PTX, are malformed, pass a limit, or use what the simulator lacks.
    pub fn parse(bytes: &[u8]) -> Result<Self, LoadError> {
        let text = text::decode(bytes)?;
        let program = decode::decode(&syntax::parse(&text)?)?;
        let program = Program { text, ..program };
        let kernels = program.kernels().map(|(id, f, _)| (f.name.clone(), id)).collect();
        let analyses = program.functions.iter().map(|_| Analysis::default()).collect();
        Ok(Self(Arc::new(Decoded { program, kernels, analyses, line_starts: OnceLock::new() })))
    }

    /// The number in `.target`: 90 for `sm_90`.
    pub fn target(&self) -> u32 {
        self.program().target
    }

    /// The PTX version: 84 for `.version 8.4`.
    pub fn version(&self) -> u32 {
        self.program().version
    }

    /// The kernels, in the order of the text.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.program().kernels().map(|(id, ..)| Entry { module: self.clone(), id })
    }

    /// The kernel of this name.
    pub fn entry(&self, name: &str) -> Option<Entry> {
        self.0.kernels.get(name).map(|&id| Entry { module: self.clone(), id })
    }

    pub(crate) fn program(&self) -> &Program {
        &self.0.program
    }

    /// A line of the PTX, counted from 1.
    pub(crate) fn line_text(&self, line: u32) -> &str {
        let text = &self.program().text;
        let starts = self.0.line_starts.get_or_init(|| {
            std::iter::once(0).chain(text.match_indices('\n').map(|(end, _)| end + 1)).collect()
        });
        let start = starts.get((line as usize).wrapping_sub(1));
        start.and_then(|&start| text[start..].lines().next()).unwrap_or_default()
    }

    pub(crate) fn analysis(&self, function: FunctionId) -> &Analysis {
        &self.0.analyses[function]
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("target", &self.target())
            .field("entries", &self.0.kernels.len())
            .finish_non_exhaustive()
    }
}

/// One kernel of a [`Module`].
#[derive(Clone)]
pub struct Entry {
    pub(crate) module: Module,
    pub(crate) id: FunctionId,
}

impl Entry {
    /// The name, as the PTX spells it.
    pub fn name(&self) -> &str {
        &self.function().name
    }

    /// The parameters, in order.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = Parameter<'_>> {
        self.kernel().parameters.iter().map(|parameter| Parameter {
            name: &parameter.name,
            ty: parameter.ty.name(),
            offset: parameter.offset,
            size: parameter.size,
        })
    }

    /// How many bytes a launch passes: each parameter at its offset.
    pub fn parameter_bytes(&self) -> usize {
        self.kernel().parameter_size
    }

    /// The static shared memory of a block.
    pub fn shared_bytes(&self) -> u64 {
        self.module.program().link(self.id, 0, &|_| 0).static_shared_size
    }

    /// The local memory of a thread, without that of the functions that it calls.
    pub fn local_bytes(&self) -> u64 {
        self.function().local_size
    }

    /// The most threads in a block, if the kernel has `.maxntid`.
    pub fn max_threads(&self) -> Option<u32> {
        self.kernel().max_threads
    }

    /// The block that the kernel must have, if it has `.reqntid`.
    pub fn required_block(&self) -> Option<[u32; 3]> {
        self.kernel().required_block
    }

    /// The cluster that the kernel must have, if it has `.reqnctapercluster`.
    pub fn required_cluster(&self) -> Option<[u32; 3]> {
        self.kernel().required_cluster
    }

    pub(crate) fn function(&self) -> &Function {
        &self.module.program().functions[self.id]
    }

    pub(crate) fn kernel(&self) -> &Kernel {
        self.function().kernel.as_ref().expect("an entry is made only from a kernel")
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Entry").field(&self.name()).finish()
    }
}

/// One parameter of an [`Entry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter<'a> {
    /// The name, as the PTX spells it.
    pub name: &'a str,
    /// The PTX type without its dot, such as `u64`. A struct is an array of `b8`.
    pub ty: &'static str,
    /// Where it lies in a launch's parameter bytes.
    pub offset: usize,
    /// Its size in bytes.
    pub size: usize,
}
