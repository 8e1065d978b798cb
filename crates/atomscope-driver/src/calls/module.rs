//! Modules, and their kernels and variables.

use std::ffi::CString;
use std::sync::Arc;

use atomscope_sim as sim;
use rustc_hash::FxHashSet;

use super::source::Source;
use crate::abi::{Code, Pointer, Result, Text, Untyped};
use crate::driver::card::DEFAULT_SHARED_BYTES;
use crate::driver::{Function, Handle, Module, Session, report};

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

pub(super) fn parse(s: &mut Session, source: Source, options: Options) -> Result<Vec<sim::Module>> {
    let card = s.card;
    let parsed = s.unlocked(|| source.decode(card))?;
    options.write_log(Options::INFO_LOG, "")?;
    options.write_log(Options::ERROR_LOG, parsed.as_ref().err().map_or("", |error| &error.1))?;
    parsed.map_err(|(code, why)| {
        // A GPU might have run this, so the program is not to blame and its status says nothing.
        if code == Code::NO_BINARY_FOR_GPU {
            report::unchecked(why);
            return code;
        }
        report::refuse(code, format_args!("cannot load a module: {why}"))
    })
}

pub(super) fn instantiate(
    s: &mut Session,
    context: Handle,
    code: Vec<sim::Module>,
) -> Result<Handle> {
    let device = s.usable(context)?.device;
    let handle =
        s.modules.add(Module { context, parts: Vec::new(), functions: Default::default() });
    for code in code {
        match s.machine.load(device, &code) {
            Ok(id) => s.modules.get_mut(handle)?.parts.push((code, id)),
            Err(error) => return release(s, handle).and(Err(error.into())),
        }
    }
    Ok(handle)
}

fn load_image(s: &mut Session, out: Pointer<Handle>, source: Source, options: Options) -> Result {
    let context = s.current()?;
    out.write_new(|| parse(s, source, options).and_then(|code| instantiate(s, context, code)))
}

pub(crate) fn load(s: &mut Session, out: Pointer<Handle>, image: Untyped) -> Result {
    load_image(s, out, Source::Memory(image), Options::NONE)
}

pub(crate) fn load_file(s: &mut Session, out: Pointer<Handle>, path: Text) -> Result {
    load_image(s, out, Source::File(path), Options::NONE)
}

pub(crate) fn load_with_options(
    s: &mut Session,
    out: Pointer<Handle>,
    image: Untyped,
    count: u32,
    names: Pointer<u32>,
    values: Pointer<Untyped>,
) -> Result {
    load_image(s, out, Source::Memory(image), Options { count, names, values })
}

pub(super) fn release(s: &mut Session, handle: Handle) -> Result {
    let module = s.modules.remove(handle)?;
    for function in module.functions.into_values() {
        s.functions.remove(function)?;
    }
    Ok(module.parts.into_iter().try_for_each(|(_, id)| s.machine.unload(id))?)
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
    let mut parts = s.modules.get(module)?.parts.iter();
    let found = parts.find_map(|(code, id)| Some((code.entry(name)?, *id, code.target())));
    let (entry, part, target) = found.ok_or(Code::NOT_FOUND)?;
    let static_shared = u32::try_from(entry.shared_bytes()).unwrap_or(u32::MAX);
    let function = s.functions.add(Function {
        module,
        part,
        target,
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

/// Each name once, though it may have been compiled for several architectures.
fn entries(s: &Session, module: Handle) -> Result<Vec<sim::Entry>> {
    let mut names = FxHashSet::default();
    let all = s.modules.get(module)?.parts.iter().flat_map(|(code, _)| code.entries());
    Ok(all.filter(|entry| names.insert(entry.name().to_owned())).collect())
}

pub(crate) fn function_count(s: &mut Session, out: Pointer<u32>, module: Handle) -> Result {
    out.write(entries(s, module)?.len() as u32)
}

pub(crate) fn functions(
    s: &mut Session,
    out: Pointer<Handle>,
    count: u32,
    module: Handle,
) -> Result {
    for (index, entry) in entries(s, module)?.iter().take(count as usize).enumerate() {
        out.at(index).write(find_function(s, module, entry.name())?)?;
    }
    Ok(())
}

/// A variable, and the part of the module that has it.
pub(crate) fn variable(
    s: &Session,
    module: Handle,
    name: &str,
) -> Result<(sim::Allocation, sim::ModuleId)> {
    let mut parts = s.modules.get(module)?.parts.iter();
    parts.find_map(|&(_, id)| Some((s.machine.variable(id, name)?, id))).ok_or(Code::NOT_FOUND)
}

pub(crate) fn global(
    s: &mut Session,
    address: Pointer<u64>,
    size: Pointer<u64>,
    module: Handle,
    name: Text,
) -> Result {
    s.modules.get(module)?;
    Code::INVALID_VALUE.unless(!address.is_null() || !size.is_null())?;
    let (variable, _) = variable(s, module, name.name()?)?;
    address.write_if_wanted(variable.address)?;
    size.write_if_wanted(variable.len)
}

pub(crate) fn loading_mode(_: &mut Session, out: Pointer<u32>) -> Result {
    const EAGER: u32 = 1;
    out.write(EAGER)
}
