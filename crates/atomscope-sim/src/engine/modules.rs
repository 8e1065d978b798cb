//! Modules that are loaded on a device.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::memory::{Memory, Purpose};
use crate::ptx::isa::Space;
use crate::ptx::kernel::Kernel;
use crate::ptx::program::{FunctionId, Variable};
use crate::ptx::windows;
use crate::{Error, Module, ModuleId};

#[derive(Debug, Default)]
pub(crate) struct Modules(Vec<Option<Loaded>>);

#[derive(Debug)]
pub(crate) struct Loaded {
    module: Module,
    pub device: u32,
    /// The generic address of each variable, or 0 for a shared one.
    addresses: Vec<u64>,
    /// The addresses of those that the host has bound to its own allocations.
    bound: FxHashMap<usize, u64>,
    kernels: FxHashMap<FunctionId, Rc<Kernel>>,
}

impl Modules {
    pub(crate) fn load(
        &mut self,
        memory: &mut Memory,
        device: u32,
        module: &Module,
    ) -> Result<ModuleId, Error> {
        let mut loaded = Loaded {
            module: module.clone(),
            device,
            addresses: Vec::new(),
            bound: FxHashMap::default(),
            kernels: FxHashMap::default(),
        };
        if let Err(error) = loaded.place_variables(memory) {
            loaded.free(memory);
            return Err(error);
        }
        self.0.push(Some(loaded));
        Ok(ModuleId(self.0.len() - 1))
    }

    pub(crate) fn unload(&mut self, memory: &mut Memory, id: ModuleId) -> Result<(), Error> {
        self.get_mut(id)?.free(memory);
        self.0[id.0] = None;
        Ok(())
    }

    pub(crate) fn get_mut(&mut self, id: ModuleId) -> Result<&mut Loaded, Error> {
        let loaded = self.0.get_mut(id.0).and_then(Option::as_mut);
        loaded.ok_or_else(|| {
            Error::InvalidValue("the module is not loaded on this machine; load it first".into())
        })
    }

    pub(crate) fn address_of(&self, id: ModuleId, name: &str) -> Option<u64> {
        let loaded = self.0.get(id.0)?.as_ref()?;
        loaded.find(name).map(|variable| loaded.address(variable))
    }
}

impl Loaded {
    fn find(&self, name: &str) -> Option<usize> {
        let mut variables = self.module.program().variables.iter().zip(&self.addresses);
        variables.position(|(variable, &address)| variable.name == name && address != 0)
    }

    fn address(&self, variable: usize) -> u64 {
        *self.bound.get(&variable).unwrap_or(&self.addresses[variable])
    }

    pub(crate) fn bind(&mut self, name: &str, address: u64) -> Result<(), Error> {
        let is_global = |&id: &usize| self.module.program().variables[id].space == Space::Global;
        let variable = self.find(name).filter(is_global).ok_or_else(|| {
            Error::InvalidValue(format!("there is no variable `{name}`; name a `.global` one"))
        })?;
        self.bound.insert(variable, address);
        self.kernels.clear();
        Ok(())
    }

    fn place_variables(&mut self, memory: &mut Memory) -> Result<(), Error> {
        let variables = &self.module.program().variables;
        for Variable { name, space, size, align, .. } in variables {
            self.addresses.push(match space {
                Space::Shared => 0,
                Space::Const => {
                    memory.alloc(self.device, *size, *align, Purpose::Constant(name.clone()))?
                }
                _ => memory.alloc(self.device, *size, *align, Purpose::Variable(name.clone()))?,
            });
        }
        for (variable, &address) in
            variables.iter().zip(&self.addresses).filter(|&(_, &address)| address != 0)
        {
            let mut write = |offset: usize, bytes: &[u8]| {
                let (region, range) =
                    memory.range_mut(address + offset as u64, bytes.len() as u64)?;
                region.bytes.write(range.start, bytes);
                Ok::<_, Error>(())
            };
            write(0, &variable.initial)?;
            for relocation in &variable.relocations {
                let target = if relocation.generic {
                    self.addresses[relocation.target]
                } else {
                    self.address_in_own_space(relocation.target)
                };
                write(
                    relocation.offset,
                    &target.wrapping_add_signed(relocation.addend).to_le_bytes()
                        [relocation.bytes.clone()],
                )?;
            }
        }
        Ok(())
    }

    fn address_in_own_space(&self, variable: usize) -> u64 {
        self.address(variable)
            .wrapping_sub(windows::start(self.module.program().variables[variable].space))
    }

    fn free(&self, memory: &mut Memory) {
        self.addresses.iter().rev().for_each(|&address| memory.free(address));
    }

    pub(crate) fn kernel(&mut self, name: &str) -> Result<Rc<Kernel>, Error> {
        let entry = self.module.entry(name).ok_or_else(|| {
            Error::InvalidLaunch(format!(
                "the module has no kernel `{name}`; use the name of an `.entry`"
            ))
        })?;
        let id = entry.id;
        if !self.kernels.contains_key(&id) {
            let kernel = Kernel::new(entry, &|variable| self.address_in_own_space(variable));
            self.kernels.insert(id, Rc::new(kernel));
        }
        Ok(self.kernels[&id].clone())
    }
}
