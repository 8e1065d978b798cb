//! PTX and AMD code objects for one or more architectures, and the choice among them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use atomscope_sim::amd::CodeObject;

use super::lock;
use crate::param::signature;
use crate::{Error, ErrorKind, Target};

/// No GPU before this compute capability has orders and scopes.
pub(crate) const OLDEST_CAPABILITY: u32 = 70;

const NARROW_ALIGNMENT: &str = ". On AMD a `u128` is aligned to 8 bytes, so a type that holds one \
                                beside other fields may be smaller there: use `[u64; 2]`";

/// What `atomscope-build` made: PTX by compute capability, or why there is none.
pub(crate) type Built = Result<&'static [(u32, &'static str)], &'static str>;

/// Each AMD architecture that it built for, with the code object or why there is none. An
/// empty name stands for all.
type CodeObjects = &'static [(&'static str, Result<&'static [u8], &'static str>)];

/// The PTX and code objects of a crate's kernels, or any other PTX text or code object.
///
/// [`embed_ptx!`](crate::embed_ptx) defines one as `PTX`. An executor loads it on first use.
pub struct Module {
    source: Source,
    code_objects: CodeObjects,
    /// The crate whose `embed_ptx!` made it, and so whose kernels are launched from it.
    embedder: &'static str,
    /// Tells modules apart in an executor's cache, and shows when one has been dropped.
    identity: OnceLock<Arc<()>>,
    /// The device's hash of each entry's parameters, by architecture.
    signatures: OnceLock<HashMap<Target, HashMap<String, u64>>>,
}

enum Source {
    Built(Built),
    Text(String),
    CodeObject(Vec<u8>),
}

/// The module of a crate's own kernels.
pub const fn embed(embedder: &'static str, images: Built, code_objects: CodeObjects) -> Module {
    Module::new(embedder, Source::Built(images), code_objects)
}

impl Module {
    const fn new(embedder: &'static str, source: Source, code_objects: CodeObjects) -> Self {
        Self {
            embedder,
            source,
            code_objects,
            identity: OnceLock::new(),
            signatures: OnceLock::new(),
        }
    }

    /// A module of PTX from anywhere. The text is not read until a launch needs it.
    pub fn from_ptx(text: impl Into<String>) -> Self {
        Self::new("", Source::Text(text.into()), &[])
    }

    /// A module of one AMD code object from anywhere. It is not read until a launch needs it.
    pub fn from_code_object(file: impl Into<Vec<u8>>) -> Self {
        Self::new("", Source::CodeObject(file.into()), &[])
    }

    /// The best PTX for a device of this compute capability, such as 90: that of the newest
    /// architecture that is not newer.
    ///
    /// # Errors
    ///
    /// If there is none. The message says how to get some.
    pub fn ptx(&self, capability: u32) -> Result<&str, Error> {
        self.image(capability).map(|(_, text)| text)
    }

    /// The code object for an AMD architecture, such as `gfx942`. It runs on no other.
    ///
    /// # Errors
    ///
    /// If there is none. The message says how to get one.
    pub fn code_object(&self, arch: &str) -> Result<&[u8], Error> {
        let built = self.code_objects.iter().find(|built| built.0 == arch || built.0.is_empty());
        let reason = match (built, &self.source) {
            (Some((_, Ok(object))), _) => return Ok(object),
            (Some((_, Err(reason))), _) => (*reason).into(),
            (None, Source::CodeObject(file)) => return Ok(file),
            (None, Source::Text(_)) => "the module is PTX, which only NVIDIA's GPUs run".into(),
            (None, Source::Built(_)) => format!(
                "build with ATOMSCOPE_AMD={arch}, or add it to `targets` in the crate's build.rs"
            ),
        };
        Err(Error::new(ErrorKind::NoCode, format!("there is no code for {arch}: {reason}")))
    }

    /// The compute capabilities that the PTX was compiled for.
    pub fn capabilities(&self) -> Vec<u32> {
        self.images().into_iter().map(|(arch, _)| arch).collect()
    }

    /// The best PTX for a device of this target, as [`ptx`](Self::ptx) picks it.
    ///
    /// # Errors
    ///
    /// If there is none. The message says how to get some.
    pub fn code(&self, target: Target) -> Result<&str, Error> {
        match target {
            Target::Sm(capability) => self.ptx(capability),
            Target::Gfx(_) => Err(Error::invalid(format!(
                "the code for {target} is not text: ask for its `code_object`"
            ))),
        }
    }

    /// What the module was compiled for.
    pub fn targets(&self) -> Vec<Target> {
        let built = self.code_objects.iter().filter(|built| built.1.is_ok());
        let mut amd: Vec<Target> = built.filter_map(|built| built.0.parse().ok()).collect();
        if let Source::CodeObject(file) = &self.source {
            amd.extend(
                CodeObject::parse(file).ok().and_then(|code| code.arch().parse::<Target>().ok()),
            );
        }
        self.capabilities().into_iter().map(Target::Sm).chain(amd).collect()
    }

    /// Whether `atomscope-build` made it, so that its layout is known.
    pub(crate) fn is_built(&self) -> bool {
        matches!(self.source, Source::Built(_))
    }

    fn images(&self) -> Vec<(u32, &str)> {
        match &self.source {
            Source::Built(images) => images.unwrap_or_default().to_vec(),
            Source::Text(text) => vec![(target_of(text), text)],
            Source::CodeObject(_) => Vec::new(),
        }
    }

    pub(crate) fn image(&self, capability: u32) -> Result<(u32, &str), Error> {
        let runnable = self.images().into_iter().filter(|&(arch, _)| arch <= capability);
        runnable.max_by_key(|&(arch, _)| arch).ok_or_else(|| {
            let archs: Vec<_> =
                self.capabilities().iter().map(|arch| format!("sm_{arch}")).collect();
            let have = archs.join(", ");
            let reason = match self.source {
                Source::Built(_) if capability < OLDEST_CAPABILITY => format!(
                    "scoped atomics need sm_{OLDEST_CAPABILITY} or later. Use a newer GPU, or the host"
                ),
                Source::Built(Err(reason)) => reason.to_owned(),
                Source::Built(_) => {
                    format!("it was built for {have}. Add {capability} to `archs` in build.rs")
                }
                Source::Text(_) => format!("its target is {have}"),
                Source::CodeObject(_) => "the module is an AMD code object".into(),
            };
            Error::new(ErrorKind::NoCode, format!("there is no PTX for sm_{capability}: {reason}"))
        })
    }

    /// Refuses a kernel whose parameters are not the same in the two builds.
    pub(crate) fn check_signature(&self, on: Target, entry: &str, ours: u64) -> Result<(), Error> {
        // Other code came through an `unsafe` call, whose caller vouches for its parameters.
        if !matches!(self.source, Source::Built(_)) {
            return Ok(());
        }
        let arch = match on {
            Target::Sm(capability) => Target::Sm(self.image(capability)?.0),
            Target::Gfx(_) => self.code_object(&on.to_string()).map(|_| on)?,
        };
        // A doctest or an example gets its library's code, where its kernel may have a namesake.
        let is_ours = |text: &str| signature::crate_of(text).is_none_or(|it| it == self.embedder);
        let read = |target: Target| {
            // A code object has the same lines as PTX, among its constants.
            let binary = || self.code_object(&target.to_string()).map(String::from_utf8_lossy);
            let text = self.code(target).map(Cow::from).or_else(|_| binary()).unwrap_or_default();
            (target, signature::read(if is_ours(&text) { &text } else { "" }))
        };
        let all = self.signatures.get_or_init(|| self.targets().into_iter().map(read).collect());
        match all[&arch].get(entry) {
            Some(&theirs) if theirs == ours => Ok(()),
            Some(_) => Err(Error::invalid(format!(
                "its parameters have one layout on the host and another on {arch}: look for a \
                 type, a field or a length that `cfg` defines differently, and make the two agree{}",
                if matches!(arch, Target::Gfx(_)) { NARROW_ALIGNMENT } else { "" }
            ))),
            None => Err(self.missing_entry()),
        }
    }

    /// Refuses a cluster launch of PTX that cannot tell which cluster it is in.
    pub(crate) fn check_clusters(&self, capability: u32) -> Result<(), Error> {
        match self.image(capability)? {
            (arch @ ..90, _) if matches!(self.source, Source::Built(_)) => Err(Error::new(
                ErrorKind::NoCode,
                format!(
                    "a cluster launch needs PTX for sm_90, and the best here is for sm_{arch}. \
                     Add 90 to `archs` in build.rs"
                ),
            )),
            _ => Ok(()),
        }
    }

    pub(crate) fn missing_entry(&self) -> Error {
        let remedy = match self.source {
            Source::Built(_) => {
                "only the library is compiled for the device, without its doctests or `cfg(test)`: \
                 move the kernel there"
            }
            Source::Text(_) => "check the name against its `.entry` lines",
            Source::CodeObject(_) => {
                return Error::new(ErrorKind::NoCode, "the code object has no such kernel");
            }
        };
        Error::new(ErrorKind::NoCode, format!("the PTX has no such entry; {remedy}"))
    }
}

/// The number in `.target sm_90`. Text without one gets 0, and the loader says what is wrong.
fn target_of(text: &str) -> u32 {
    let target = text.lines().find_map(|line| line.trim_start().strip_prefix(".target"));
    let number = target.and_then(|target| target.split_once("sm_")).map_or("", |(_, rest)| rest);
    number.split(|c: char| !c.is_ascii_digit()).next().and_then(|n| n.parse().ok()).unwrap_or(0)
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("targets", &self.targets()).finish_non_exhaustive()
    }
}

/// One device's loaded form of each module.
pub(crate) struct Loaded<T>(Mutex<HashMap<usize, Entry<T>>>);

/// A module's identity, and its loaded form.
type Entry<T> = (Weak<()>, Arc<T>);

impl<T> Loaded<T> {
    pub(crate) fn new() -> Self {
        Self(Mutex::default())
    }

    /// Loads the module once, however many threads ask, and forgets those that were dropped.
    pub(crate) fn get_or_load(
        &self,
        module: &Module,
        load: impl FnOnce() -> Result<T, Error>,
    ) -> Result<Arc<T>, Error> {
        let identity = module.identity.get_or_init(Arc::default);
        // The `Weak` keeps this address from being given to another module.
        let key = Arc::as_ptr(identity).addr();
        let mut modules = lock(&self.0);
        if let Some((_, loaded)) = modules.get(&key) {
            return Ok(Arc::clone(loaded));
        }
        modules.retain(|_, (identity, _)| identity.strong_count() > 0);
        let loaded = Arc::new(load()?);
        modules.insert(key, (Arc::downgrade(identity), Arc::clone(&loaded)));
        Ok(loaded)
    }
}
