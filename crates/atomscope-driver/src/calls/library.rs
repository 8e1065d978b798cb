//! Libraries and their kernels, which belong to no one context.

use super::module::{self, Options};
use crate::abi::{Code, Pointer, Result, Text, Untyped};
use crate::driver::{Handle, Kernel, Library, Session};

fn load_image(s: &mut Session, out: Pointer<Handle>, image: &[u8], options: Options) -> Result {
    out.write_new(|| {
        let code = s.unlocked(|| module::parse(image, options))?;
        Ok(s.libraries.add(Library {
            code,
            modules: Default::default(),
            kernels: Default::default(),
        }))
    })
}

pub(crate) fn load(
    s: &mut Session,
    out: Pointer<Handle>,
    image: Text,
    names: Pointer<u32>,
    values: Pointer<Untyped>,
    count: u32,
) -> Result {
    load_image(s, out, image.bytes()?, Options { count, names, values })
}

pub(crate) fn load_file(
    s: &mut Session,
    out: Pointer<Handle>,
    path: Text,
    names: Pointer<u32>,
    values: Pointer<Untyped>,
    count: u32,
) -> Result {
    load_image(s, out, &module::read_file(path)?, Options { count, names, values })
}

pub(crate) fn unload(s: &mut Session, handle: Handle) -> Result {
    let library = s.libraries.remove(handle)?;
    s.kernels.remove_all(|kernel| kernel.library == handle);
    for module in library.modules.into_values() {
        // It has gone if its context has.
        if s.modules.get(module).is_ok() {
            module::unload(s, module)?;
        }
    }
    Ok(())
}

pub(crate) fn kernel(s: &mut Session, out: Pointer<Handle>, library: Handle, name: Text) -> Result {
    let name = name.name()?;
    s.libraries.get(library)?.code.entry(name).ok_or(Code::NOT_FOUND)?;
    let known = s.libraries.get(library)?.kernels.get(name).copied();
    let kernel = known.unwrap_or_else(|| s.kernels.add(Kernel { library, name: name.to_owned() }));
    s.libraries.get_mut(library)?.kernels.insert(name.to_owned(), kernel);
    out.write(kernel)
}

fn module_in(s: &mut Session, context: Handle, handle: Handle) -> Result<Handle> {
    let library = s.libraries.get(handle)?;
    if let Some(&module) = library.modules.get(&context).filter(|&&m| s.modules.get(m).is_ok()) {
        return Ok(module);
    }
    let code = library.code.clone();
    let module = module::instantiate(s, context, code)?;
    s.libraries.get_mut(handle)?.modules.insert(context, module);
    Ok(module)
}

/// The function that a handle stands for. A kernel's is the one in `context`.
pub(super) fn function_in(
    s: &mut Session,
    context: Result<Handle>,
    handle: Handle,
) -> Result<Handle> {
    let Ok(Kernel { library, name }) = s.kernels.get(handle).cloned() else {
        return s.functions.get(handle).map(|_| handle);
    };
    let module = module_in(s, context?, library)?;
    module::find_function(s, module, &name)
}

pub(crate) fn module(s: &mut Session, out: Pointer<Handle>, library: Handle) -> Result {
    out.write(s.current().and_then(|context| module_in(s, context, library))?)
}

pub(crate) fn global(
    s: &mut Session,
    address: Pointer<u64>,
    size: Pointer<u64>,
    library: Handle,
    name: Text,
) -> Result {
    let module = s.current().and_then(|context| module_in(s, context, library))?;
    module::global(s, address, size, module, name)
}

pub(crate) fn function(s: &mut Session, out: Pointer<Handle>, kernel: Handle) -> Result {
    s.kernels.get(kernel)?;
    let context = s.current();
    out.write(function_in(s, context, kernel)?)
}
