//! The code that nvcc's hooks register before `main`: fatbins, and the host's addresses that stand
//! for their kernels and variables. A fatbin is read when something in it is first used.

use std::collections::BTreeMap;

use atomscope_sim as sim;
use parking_lot::Mutex;

use super::errors::{INVALID_FUNCTION, INVALID_SYMBOL};
use crate::abi::{Code, Pointer, Result, Text, Untyped};
use crate::calls::source::Source;
use crate::calls::{library, memory, module};
use crate::driver::{Handle, Session, new_handle, report};

struct Binary {
    image: Untyped,
    /// Once it has been read.
    library: Option<Result<Handle>>,
    managed: Vec<Managed>,
}

struct Managed {
    name: String,
    size: usize,
    /// Where the program keeps its pointer to the variable.
    slot: Pointer<u64>,
}

#[derive(Clone)]
struct Symbol {
    binary: Handle,
    name: String,
    is_kernel: bool,
}

struct Registry {
    binaries: BTreeMap<Handle, Binary>,
    symbols: BTreeMap<u64, Symbol>,
}

/// Apart from the driver, which has not started yet. A call that needs both locks the driver first.
static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { binaries: BTreeMap::new(), symbols: BTreeMap::new() });

pub(crate) fn add_binary(image: Untyped) -> Handle {
    let handle = new_handle();
    REGISTRY.lock().binaries.insert(handle, Binary { image, library: None, managed: Vec::new() });
    handle
}

/// Its modules stay loaded, since queued work may need them.
pub(crate) fn remove_binary(binary: Handle) {
    let mut registry = REGISTRY.lock();
    registry.binaries.remove(&binary);
    registry.symbols.retain(|_, symbol| symbol.binary != binary);
}

/// A template has one address and may be in several fatbins, of which any will do.
pub(crate) fn add_symbol<const IS_KERNEL: bool>(binary: Handle, address: u64, _: u64, name: Text) {
    let name = name.name().unwrap_or_default().to_owned();
    REGISTRY.lock().symbols.entry(address).or_insert(Symbol { binary, name, is_kernel: IS_KERNEL });
}

pub(crate) fn add_managed(
    binary: Handle,
    slot: Pointer<u64>,
    _: u64,
    name: Text,
    _: i32,
    size: usize,
) {
    if let Some(binary) = REGISTRY.lock().binaries.get_mut(&binary) {
        binary.managed.push(Managed { name: name.name().unwrap_or_default().into(), size, slot });
    }
}

fn library_of(s: &mut Session, handle: Handle) -> Result<Handle> {
    let Registry { binaries, symbols } = &mut *REGISTRY.lock();
    let binary = binaries.get_mut(&handle).ok_or(Code::INVALID_HANDLE)?;
    if let Some(library) = binary.library {
        return library;
    }
    // These come first, since the host uses them even if the code does not load.
    let mut managed = Vec::new();
    for Managed { name, size, slot } in &binary.managed {
        let address = memory::for_variable(s, *size)?;
        slot.write(address)?;
        symbols.insert(address, Symbol { binary: handle, name: name.clone(), is_kernel: false });
        managed.push((name.clone(), address));
    }
    let library = match Source::Memory(binary.image).decode(s.card)? {
        Ok(code) => {
            let library = library::add(s, code);
            s.libraries.get_mut(library)?.managed = managed;
            Ok(library)
        }
        // `<<< >>>` returns nothing, so many a program would go on as if all were well.
        Err((code, why)) => {
            report::unchecked(why);
            Err(code)
        }
    };
    *binary.library.insert(library)
}

fn module_of(s: &mut Session, binary: Handle) -> Result<Handle> {
    let (library, context) = (library_of(s, binary)?, s.current()?);
    library::module_in(s, context, library)
}

/// Gives a fatbin's managed variables their addresses and first values.
pub(crate) fn initialize(s: &mut Session, binary: Handle) -> Result {
    module_of(s, binary).map(drop)
}

fn find(address: u64, is_kernel: bool) -> Option<Symbol> {
    REGISTRY.lock().symbols.get(&address).filter(|symbol| symbol.is_kernel == is_kernel).cloned()
}

/// The driver's handle for a kernel's address on the host. A handle stands for itself.
pub(crate) fn kernel(s: &mut Session, function: u64) -> Result<Handle> {
    if let Some(Symbol { binary, name, .. }) = find(function, true) {
        let library = library_of(s, binary)?;
        return library::find_kernel(s, library, &name).map_err(|_| {
            report::unchecked(format_args!(
                "its PTX has no kernel `{name}`; check for code that `__CUDA_ARCH__` leaves out"
            ));
            INVALID_FUNCTION
        });
    }
    let is_handle = s.kernels.get(function).is_ok() || s.functions.get(function).is_ok();
    INVALID_FUNCTION.unless(is_handle).map(|()| function)
}

/// Where a variable is on the current device.
pub(super) fn variable(s: &mut Session, symbol: u64) -> Result<sim::Allocation> {
    let Symbol { binary, name, .. } = find(symbol, false).ok_or(INVALID_SYMBOL)?;
    let module = module_of(s, binary)?;
    module::variable(s, module, &name).map(|(range, _)| range).map_err(|_| INVALID_SYMBOL)
}
