//! Libraries and their kernels, which belong to no one context.

use atomscope_sim as sim;

use super::module::{self, Options};
use super::source::Source;
use crate::abi::{Code, Pointer, Result, Text, Untyped};
use crate::driver::{Handle, Kernel, Library, Session};

pub(crate) fn add(s: &mut Session, code: Vec<sim::Module>) -> Handle {
    let (managed, modules, kernels) = Default::default();
    s.libraries.add(Library { code, managed, modules, kernels })
}

fn load_image(s: &mut Session, out: Pointer<Handle>, source: Source, options: Options) -> Result {
    out.write_new(|| module::parse(s, source, options).map(|code| add(s, code)))
}

pub(crate) fn load(
    s: &mut Session,
    out: Pointer<Handle>,
    image: Untyped,
    names: Pointer<u32>,
    values: Pointer<Untyped>,
    count: u32,
) -> Result {
    load_image(s, out, Source::Memory(image), Options { count, names, values })
}

pub(crate) fn load_file(
    s: &mut Session,
    out: Pointer<Handle>,
    path: Text,
    names: Pointer<u32>,
    values: Pointer<Untyped>,
    count: u32,
) -> Result {
    load_image(s, out, Source::File(path), Options { count, names, values })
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

pub(crate) fn find_kernel(s: &mut Session, library: Handle, name: &str) -> Result<Handle> {
    if let Some(&kernel) = s.libraries.get(library)?.kernels.get(name) {
        return Ok(kernel);
    }
    Code::NOT_FOUND
        .unless(s.libraries.get(library)?.code.iter().any(|c| c.entry(name).is_some()))?;
    let kernel = s.kernels.add(Kernel { library, name: name.to_owned() });
    s.libraries.get_mut(library)?.kernels.insert(name.to_owned(), kernel);
    Ok(kernel)
}

pub(crate) fn kernel(s: &mut Session, out: Pointer<Handle>, library: Handle, name: Text) -> Result {
    out.write(find_kernel(s, library, name.name()?)?)
}

pub(crate) fn module_in(s: &mut Session, context: Handle, handle: Handle) -> Result<Handle> {
    let library = s.libraries.get(handle)?;
    if let Some(&module) = library.modules.get(&context).filter(|&&m| s.modules.get(m).is_ok()) {
        return Ok(module);
    }
    let (code, managed) = (library.code.clone(), library.managed.clone());
    let is_first = library.modules.is_empty();
    let module = module::instantiate(s, context, code)?;
    for (name, address) in managed {
        // The compiler drops a variable that no kernel uses.
        let Ok((own, part)) = module::variable(s, module, &name) else { continue };
        if is_first {
            let mut initial = vec![0; own.len as usize];
            s.machine.read(own.address, &mut initial)?;
            s.machine.write(address, &initial)?;
        }
        s.machine.bind(part, &name, address)?;
    }
    s.libraries.get_mut(handle)?.modules.insert(context, module);
    Ok(module)
}

/// The function that a handle stands for. A kernel's is the one in `context`.
pub(crate) fn function_in(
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
