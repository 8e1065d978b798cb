//! A PTX module decoded for execution.
//!
//! Everything that can be settled before a launch is settled here: names become indices,
//! modifiers become enums, arithmetic becomes a function pointer, and virtual registers are packed
//! into few rows. One PTX instruction may become several [`Instruction`]s with the same line.

mod instruction;
mod link;

pub(crate) use instruction::*;
pub(crate) use link::Linked;

use super::isa::{Reg, Space, Type};

/// An index into [`Program::functions`].
pub(crate) type FunctionId = usize;
/// An index into [`Program::variables`].
pub(crate) type VariableId = usize;
/// An index into [`Program::locations`].
pub(crate) type LocationId = u32;

/// One decoded module.
#[derive(Debug, Default)]
pub(crate) struct Program {
    /// `.version`, as ten times the major number plus the minor: 84 for 8.4.
    pub version: u32,
    /// The number in `.target`: 90 for `sm_90` and `sm_90a`.
    pub target: u32,
    /// Every function with a body, kernels included.
    pub functions: Vec<Function>,
    /// Global, constant and shared variables, including those declared inside a function.
    pub variables: Vec<Variable>,
    pub locations: Vec<Location>,
    /// The module's text, for reports.
    pub text: String,
}

impl Program {
    /// The kernels, in the order of the text.
    pub(crate) fn kernels(&self) -> impl Iterator<Item = (FunctionId, &Function, &Kernel)> {
        self.functions.iter().enumerate().filter_map(|(id, f)| Some((id, f, f.kernel.as_ref()?)))
    }

    /// A source location and then each call that it was inlined into, innermost first.
    pub(crate) fn inline_chain(&self, id: Option<LocationId>) -> impl Iterator<Item = &Location> {
        let get = |id: Option<LocationId>| self.locations.get(id? as usize);
        std::iter::successors(get(id), move |location| get(location.inlined_at))
    }

    /// The function that a function pointer names.
    pub(crate) fn function_at(&self, address: u64) -> Option<FunctionId> {
        let id = usize::try_from(address.checked_sub(FIRST_FUNCTION_ADDRESS)?).ok()?;
        self.functions.get(id)?.kernel.is_none().then_some(id)
    }
}

/// Function pointers count up from here, so that null and small integers name no function.
pub(crate) const FIRST_FUNCTION_ADDRESS: u64 = 0xF000_0000;

/// A kernel or a device function.
#[derive(Debug, Default)]
pub(crate) struct Function {
    pub name: String,
    pub line: u32,
    /// Set for an `.entry`.
    pub kernel: Option<Kernel>,
    /// Always ends in an unguarded [`Op::Return`].
    pub code: Vec<Instruction>,
    /// How many rows a frame needs. They must start as zeros.
    pub rows: usize,
    /// Where a call's arguments go: `.param` space of a device function is kept in rows.
    pub parameters: Vec<Reg>,
    /// What a return copies to the caller's [`Call::results`].
    pub results: Vec<Reg>,
    /// Bytes of local memory per thread in a frame, which starts at [`Special::LocalBase`].
    pub local_size: u64,
    pub local_align: u64,
    /// What the constant [`Src`]s stand for. [`Program::link`] makes rows of them.
    pub constants: Vec<Constant>,
    /// For each row.
    pub holds_predicate: Vec<bool>,
}

impl Function {
    #[inline]
    pub(crate) fn is_predicate(&self, reg: Reg) -> bool {
        self.holds_predicate[reg.index()]
    }
}

/// What only an `.entry` has.
#[derive(Debug, Default)]
pub(crate) struct Kernel {
    pub parameters: Vec<Parameter>,
    /// The size of [`Space::Param`].
    pub parameter_size: usize,
    /// `.maxntid`: a bound on the product of the block's dimensions.
    pub max_threads: Option<u32>,
    /// `.reqntid`.
    pub required_block: Option<[u32; 3]>,
    /// `.reqnctapercluster`.
    pub required_cluster: Option<[u32; 3]>,
    /// `.explicitcluster`: a launch must give a cluster size.
    pub explicit_cluster: bool,
    /// `.maxclusterrank`.
    pub max_cluster_blocks: Option<u32>,
}

/// One parameter of a kernel.
#[derive(Debug)]
pub(crate) struct Parameter {
    pub name: String,
    /// The element type: `B8` for a struct.
    pub ty: Type,
    /// Its address in [`Space::Param`].
    pub offset: usize,
    pub size: usize,
}

/// A variable in global, constant or shared memory.
#[derive(Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub space: Space,
    pub size: u64,
    pub align: u64,
    /// An `.extern .shared` array, which names the launch's dynamic shared memory.
    pub dynamic: bool,
    /// The first bytes of its initial value. The rest are zero.
    pub initial: Vec<u8>,
    /// Addresses to write over `initial` once variables have their places.
    pub relocations: Vec<Relocation>,
}

impl Variable {
    pub(crate) fn new(name: &str, space: Space, size: u64, align: u64) -> Self {
        let (initial, relocations) = (Vec::new(), Vec::new());
        Self { name: name.to_owned(), space, size, align, dynamic: false, initial, relocations }
    }
}

/// Bytes of an initialiser that hold the address of a global or constant variable.
#[derive(Debug)]
pub(crate) struct Relocation {
    /// Where in the initialised variable.
    pub offset: usize,
    pub target: VariableId,
    pub addend: i64,
    /// Whether it is the generic address, or the one in the target's own space.
    pub generic: bool,
    /// Which bytes of the little-endian address go to `offset`.
    pub bytes: std::ops::Range<usize>,
}

/// A place in the source that the PTX was compiled from.
#[derive(Debug)]
pub(crate) struct Location {
    pub file: std::sync::Arc<str>,
    pub line: u32,
    pub column: u32,
    /// Always an earlier location.
    pub inlined_at: Option<LocationId>,
}

/// An operand that is the same in every lane for a whole launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Constant {
    Bits(u64),
    /// A variable's address in its own space, plus an offset.
    Variable(VariableId, i64),
    Function(FunctionId),
}
