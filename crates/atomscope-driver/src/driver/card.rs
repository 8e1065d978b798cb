//! The limits of the card that the simulated device claims to be. It has few multiprocessors, so
//! that grids which are sized to fill it stay quick.

use atomscope_sim as sim;

pub(crate) const MULTIPROCESSORS: u32 = 8;
/// What a block can have without asking for more.
pub(crate) const DEFAULT_SHARED_BYTES: u32 = 48 << 10;

#[derive(Clone, Copy)]
pub(crate) struct Card {
    pub arch: u32,
    /// What one multiprocessor holds.
    pub blocks: u32,
    pub threads: u32,
    pub shared_bytes: u32,
    /// What each resident block takes besides its own.
    pub reserved_shared_bytes: u32,
    /// What a block can have if it asks.
    pub block_shared_bytes: u32,
}

impl Card {
    /// By the table of compute capabilities in NVIDIA's programming guide. One that is not in it
    /// gets its nearest relative's limits.
    pub(crate) fn new(arch: u32) -> Self {
        let (kibibytes, blocks, threads) = match arch {
            52 | 61 | 70..=74 => (96, 32, 2048),
            ..70 => (64, 32, 2048),
            75..80 => (64, 16, 1024),
            80 => (164, 32, 2048),
            87 => (164, 16, 1536),
            81..89 => (100, 16, 1536),
            89 | 120..130 => (100, 24, 1536),
            101 | 110 => (228, 24, 1536),
            _ => (228, 32, 2048),
        };
        let shared_bytes = kibibytes << 10;
        let reserved_shared_bytes = if arch >= 80 { 1024 } else { 0 };
        let block_shared_bytes =
            if arch >= 70 { shared_bytes - reserved_shared_bytes } else { DEFAULT_SHARED_BYTES };
        Self { arch, blocks, threads, shared_bytes, reserved_shared_bytes, block_shared_bytes }
    }

    /// Why the card's compiler would refuse a module, of which `text` is the PTX.
    pub(crate) fn objection(self, module: &sim::Module, text: &[u8]) -> Option<String> {
        let (target, text) = (module.target(), String::from_utf8_lossy(text));
        let line = text.lines().find(|line| line.trim_start().starts_with(".target"));
        let is_specific = line.is_some_and(|line| line.contains(&format!("sm_{target}a")));
        if is_specific && target < self.arch {
            return Some(format!(
                "it is for sm_{target}a alone, but the device is sm_{}; build it for sm_{target}",
                self.arch
            ));
        }
        let most_shared = if is_specific { self.block_shared_bytes } else { DEFAULT_SHARED_BYTES };
        // The simulator holds every module to the larger limit, of 32,764 bytes.
        let takes_large_parameters = module.version() >= 81 && target >= 70;
        module.entries().find_map(|entry| {
            let (name, shared, bytes) =
                (entry.name(), entry.shared_bytes(), entry.parameter_bytes());
            if shared > most_shared.into() {
                return Some(format!(
                    "`{name}` has {shared} bytes of static shared memory, and the most is \
                     {most_shared}; use dynamic shared memory for more"
                ));
            }
            (bytes > 4352 && !takes_large_parameters).then(|| {
                format!(
                    "`{name}` has {bytes} bytes of parameters, and more than 4352 need sm_70 and \
                     PTX 8.1; compile for those, or pass a pointer"
                )
            })
        })
    }
}
