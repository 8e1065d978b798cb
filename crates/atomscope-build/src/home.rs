//! The per-user directory that set-up installs into.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Context, Error, Result};
use crate::process::variable;

/// `ATOMSCOPE_HOME`, or `atomscope` in the user's cache directory. It is safe to delete.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// Works out where it is. It need not exist.
    pub fn locate() -> Result<Self> {
        let cache = || {
            let named = variable("XDG_CACHE_HOME").or_else(|| variable("LOCALAPPDATA"));
            named.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")))
        };
        let path = variable("ATOMSCOPE_HOME").map(PathBuf::from);
        match path.or_else(|| Some(cache()?.join("atomscope"))) {
            Some(path) if path.is_absolute() => Ok(Self(path)),
            // Cargo runs each build script in its own directory, so no two would agree.
            _ => Err(Error("set ATOMSCOPE_HOME to an absolute path".into())),
        }
    }

    /// The directory itself.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A file that changes whenever something is installed, for a build script to watch.
    ///
    /// Cargo counts a missing file as changed on every build, so this makes it, dated long ago.
    pub fn stamp(&self) -> PathBuf {
        let stamp = self.0.join("stamp");
        // If the directory is read-only, the only cost is those needless builds.
        let _ = fs::create_dir_all(&self.0)
            .and_then(|()| File::create_new(&stamp)?.set_modified(SystemTime::UNIX_EPOCH));
        stamp
    }

    /// Makes `destination`, unless it exists, by having `fill` make a directory that is then
    /// renamed. So an install that is interrupted, or run twice at once, is never seen half done.
    pub fn install(
        &self,
        destination: &Path,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        let name = destination.file_name().unwrap_or_default().to_string_lossy();
        let parent = destination.parent().unwrap_or(&self.0);
        let _lock = lock(&parent.join(format!(".{name}.lock")))?;
        if destination.exists() {
            return Ok(());
        }
        let staging = parent.join(format!(".{name}.partial"));
        let _ = fs::remove_dir_all(&staging);
        let filled = fill(&staging).and_then(|()| {
            fs::rename(&staging, destination).cannot(format_args!("make {}", destination.display()))
        });
        let _ = fs::remove_dir_all(&staging);
        filled?;
        write(&self.stamp(), &name)
    }
}

/// Waits for an exclusive lock on `path`, which lasts as long as the returned file.
pub(crate) fn lock(path: &Path) -> Result<File> {
    make_parent(path)?;
    let file = File::create(path).cannot(format_args!("write {}", path.display()))?;
    file.lock().cannot(format_args!("lock {}", path.display()))?;
    Ok(file)
}

/// Writes a file, and its directory if need be.
pub fn write(path: &Path, text: &str) -> Result<()> {
    make_parent(path)?;
    fs::write(path, text).cannot(format_args!("write {}", path.display()))
}

/// The text of a file.
pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).cannot(format_args!("read {}", path.display()))
}

/// The paths in a directory, or none if it cannot be read.
pub fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn make_parent(path: &Path) -> Result<()> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).cannot(format_args!("make {}", parent.display()))
}
