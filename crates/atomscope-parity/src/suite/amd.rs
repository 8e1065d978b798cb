//! The code object that rustc made of the calls, and where in it each one is.

use super::{Error, case::ALL};
use atomscope_kernel::{Executor, Grid, Module, Target};
use std::{collections::HashMap, sync::Arc};

static BUILT: &[(&str, Result<&[u8], &str>)] = include!(env!("ATOMSCOPE_CODE_OBJECTS"));

#[derive(Clone)]
pub(super) struct Object {
    pub module: Arc<Module>,
    /// What the harness takes for each key.
    pub places: Arc<HashMap<u32, u32>>,
}

impl Object {
    /// Has the device list the calls, after `tamper` has edited them.
    pub(super) fn load(
        on: &Executor,
        target: Target,
        tamper: fn(&mut [u8]),
    ) -> Result<Self, Error> {
        let no_code = |reason: String| Error::NoCode { target, reason };
        let built = BUILT.iter().find(|built| built.0 == target.to_string()).ok_or_else(|| {
            no_code(format!(
                "run `atomscope setup {target}`, then build this program again with \
                 ATOMSCOPE_AMD={target}"
            ))
        })?;
        let mut file = built.1.map_err(|reason| no_code(reason.into()))?.to_vec();
        tamper(&mut file);
        let module = Module::from_code_object(file);
        // Some calls are listed twice.
        let room = 2 * ALL.len();
        let mut entries = on.zeros::<[u32; 2]>(room)?;
        let list = module.call("parity_list").output(&mut entries).value(room);
        // SAFETY: these are its parameters.
        on.launch(Grid::new(1, 1), unsafe { list.finish() })?;
        let places = entries.download()?.into_iter().map(|[key, place]| (key, place));
        let places = places.chain([(0, 0)]).collect();
        Ok(Self { module: module.into(), places: Arc::new(places) })
    }
}
