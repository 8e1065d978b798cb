//! Modules from PTX, and their kernels and variables.

use std::ffi::{CString, OsStr};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use atomscope_sim as sim;

use crate::abi::{Code, Pointer, Result, Text, Untyped};
use crate::driver::card::DEFAULT_SHARED_BYTES;
use crate::driver::{Function, Handle, Module, Session, report, version};

/// The compiler's options. Only its logs mean anything here.
#[derive(Clone, Copy)]
pub(super) struct Options {
    pub count: u32,
    pub names: Pointer<u32>,
    pub values: Pointer<Untyped>,
}

impl Options {
    const NONE: Self = Self { count: 0, names: Pointer::NULL, values: Pointer::NULL };
    // Each is followed, in the enumeration, by its size.
    const INFO_LOG: u32 = 3;
    const ERROR_LOG: u32 = 5;

    fn value(self, name: u32) -> Result<Option<Pointer<Untyped>>> {
        for index in 0..self.count as usize {
            if self.names.at(index).read()? == name {
                return Ok(Some(self.values.at(index)));
            }
        }
        Ok(None)
    }

    fn write_log(self, log: u32, text: &str) -> Result {
        let (Some(buffer), Some(size)) = (self.value(log)?, self.value(log + 1)?) else {
            return Ok(());
        };
        let capacity = size.read()?.address() as u32 as usize;
        let written =
            if capacity == 0 { 0 } else { buffer.read()?.write_text(text, capacity)? - 1 };
        size.cast().write(written)
    }
}

pub(super) fn parse(image: &[u8], options: Options) -> Result<sim::Module> {
    let parsed = match sim::Module::parse(image) {
        Ok(module) => version::objection_to_ptx(module.version())
            .map_or(Ok(module), |reason| Err((Code::UNSUPPORTED_PTX_VERSION, reason))),
        Err(error) if error.line().is_some() => Err((Code::INVALID_PTX, error.to_string())),
        Err(error) => Err((Code::NO_BINARY_FOR_GPU, error.to_string())),
    };
    options.write_log(Options::INFO_LOG, "")?;
    options.write_log(Options::ERROR_LOG, parsed.as_ref().err().map_or("", |error| &error.1))?;
    parsed.map_err(|(code, why)| report::refuse(code, format_args!("cannot load a module: {why}")))
}

pub(super) fn read_file(path: Text) -> Result<Vec<u8>> {
    /// More than the simulator takes, which it then says. A device file may have no end.
    const MOST: u64 = 128 << 20;
    let mut image = Vec::new();
    std::fs::File::open(OsStr::from_bytes(path.bytes()?))
        .and_then(|file| file.take(MOST).read_to_end(&mut image))
        .map_err(|_| Code::FILE_NOT_FOUND)?;
    Ok(image)
}

pub(super) fn instantiate(s: &mut Session, context: Handle, code: sim::Module) -> Result<Handle> {
    let device = s.usable(context)?.device;
    let id = s.machine.load(device, &code)?;
    Ok(s.modules.add(Module { context, code, id, functions: Default::default() }))
}

fn load_image(s: &mut Session, out: Pointer<Handle>, image: &[u8], options: Options) -> Result {
    let context = s.current()?;
    out.write_new(|| {
        let code = s.unlocked(|| parse(image, options))?;
        instantiate(s, context, code)
    })
}

pub(crate) fn load(s: &mut Session, out: Pointer<Handle>, image: Text) -> Result {
    load_image(s, out, image.bytes()?, Options::NONE)
}

pub(crate) fn load_file(s: &mut Session, out: Pointer<Handle>, path: Text) -> Result {
    load_image(s, out, &read_file(path)?, Options::NONE)
}

pub(crate) fn load_with_options(
    s: &mut Session,
    out: Pointer<Handle>,
    image: Text,
    count: u32,
    names: Pointer<u32>,
    values: Pointer<Untyped>,
) -> Result {
    load_image(s, out, image.bytes()?, Options { count, names, values })
}

pub(super) fn release(s: &mut Session, handle: Handle) -> Result {
    let module = s.modules.remove(handle)?;
    for function in module.functions.into_values() {
        s.functions.remove(function)?;
    }
    Ok(s.machine.unload(module.id)?)
}

pub(crate) fn unload(s: &mut Session, handle: Handle) -> Result {
    let context = s.modules.get(handle)?.context;
    s.finish_context(context)?;
    release(s, handle)
}

pub(super) fn find_function(s: &mut Session, module: Handle, name: &str) -> Result<Handle> {
    if let Some(&function) = s.modules.get(module)?.functions.get(name) {
        return Ok(function);
    }
    let entry = s.modules.get(module)?.code.entry(name).ok_or(Code::NOT_FOUND)?;
    let static_shared = u32::try_from(entry.shared_bytes()).unwrap_or(u32::MAX);
    let function = s.functions.add(Function {
        module,
        name: Arc::new(CString::new(name).unwrap_or_default()),
        static_shared,
        max_dynamic_shared: DEFAULT_SHARED_BYTES.saturating_sub(static_shared),
        carveout: -1,
        cluster: entry.required_cluster().unwrap_or_default(),
        allows_large_clusters: false,
        cluster_policy: 0,
        entry,
    });
    s.modules.get_mut(module)?.functions.insert(name.to_owned(), function);
    Ok(function)
}

pub(crate) fn function(
    s: &mut Session,
    out: Pointer<Handle>,
    module: Handle,
    name: Text,
) -> Result {
    out.write(find_function(s, module, name.name()?)?)
}

pub(crate) fn function_count(s: &mut Session, out: Pointer<u32>, module: Handle) -> Result {
    out.write(s.modules.get(module)?.code.entries().count() as u32)
}

pub(crate) fn functions(
    s: &mut Session,
    out: Pointer<Handle>,
    count: u32,
    module: Handle,
) -> Result {
    let code = s.modules.get(module)?.code.clone();
    for (index, entry) in code.entries().take(count as usize).enumerate() {
        out.at(index).write(find_function(s, module, entry.name())?)?;
    }
    Ok(())
}

pub(crate) fn global(
    s: &mut Session,
    address: Pointer<u64>,
    size: Pointer<u64>,
    module: Handle,
    name: Text,
) -> Result {
    let id = s.modules.get(module)?.id;
    Code::INVALID_VALUE.unless(!address.is_null() || !size.is_null())?;
    let variable = s.machine.variable(id, name.name()?).ok_or(Code::NOT_FOUND)?;
    address.write_if_wanted(variable.address)?;
    size.write_if_wanted(variable.len)
}

pub(crate) fn loading_mode(_: &mut Session, out: Pointer<u32>) -> Result {
    const EAGER: u32 = 1;
    out.write(EAGER)
}
