//! Adding the remedy to a device build's failures. rustc's own words are never changed.

use crate::error::Error;
use crate::target::Target;

const NO_LIBRARY: &str = "no library targets found";

pub(crate) fn lacks_library(stderr: &[u8]) -> bool {
    String::from_utf8_lossy(stderr).contains(NO_LIBRARY)
}

/// The error for a cargo that failed after it had printed `printed`.
pub(crate) fn explain_failure(package: &str, target: Target, printed: &str) -> Error {
    if let Some(error) = bad_machine_code(package, target, printed) {
        return error;
    }
    let help = help(package, printed).map(|help| format!("\nhelp: {help}")).unwrap_or_default();
    // rustc warns of the PTX version that we ask for, which is no concern of the user's.
    let ours = "warning: unstable feature specified for `-Ctarget-feature`";
    let messages = printed.trim_end().split("\n\n").filter(|message| !message.starts_with(ours));
    let printed = messages.collect::<Vec<_>>().join("\n\n");
    Error(format!(
        "{printed}\n\nerror: `{package}` does not compile for the device ({target}){help}"
    ))
}

/// LLVM's complaint of its own code, less the thousands of lines that it prints around it.
fn bad_machine_code(package: &str, target: Target, printed: &str) -> Option<Error> {
    let (fault, rest) = printed.split_once("*** Bad machine code: ")?.1.split_once(" ***")?;
    let function = rest.split_once("- function:")?.1.split_whitespace().next()?;
    Some(Error(format!(
        "error: LLVM made wrong code of `{package}` for {target}, and its own check found it: \
         \"{fault}\" in `{function}`\nhelp: the fault is the compiler's. Give that function \
         another shape, as by passing what an `update` computes through `core::hint::black_box`, \
         or use a later Rust."
    )))
}

fn help(package: &str, printed: &str) -> Option<String> {
    let failed = printed.split_once("could not compile `").and_then(|(_, r)| r.split('`').next());
    let has = |text| printed.contains(text);
    let lacks_std = has("can't find crate for `std`") || has("module or unlinked crate `std`");
    Some(match failed {
        _ if has(NO_LIBRARY) => format!(
            "kernels must be in a library target, and `{package}` has none. Move them to \
             src/lib.rs, and call them from src/main.rs as `{}::NAME`.",
            package.replace('-', "_")
        ),
        Some(dependency) if dependency != package && lacks_std => format!(
            "`{dependency}` needs std, which the device lacks. If only host code uses it, move it \
             (or the dependency that brings it in) under \
             [target.'cfg(not(atomscope_device))'.dependencies] in Cargo.toml. If kernels \
             use it, turn off its `std` feature, usually with `default-features = false`."
        ),
        Some(_) if lacks_std || STD_PRELUDE.iter().any(|name| has(name)) => {
            "the whole library is compiled for the device, which has `core` but no `std`. Mark \
             host-only items with #[cfg(not(atomscope_device))], or move them to src/main.rs."
                .into()
        }
        Some(_) if let Some(remedy) = float_method(printed) => remedy,
        Some(_) if has("rust-lld: error: undefined") => {
            "no crate defines that function, and the device has no C library. For mathematics use \
             the `libm` crate; otherwise define it in Rust."
                .into()
        }
        None if has("--offline") || has("offline mode") => {
            "a build never downloads, and a dependency that only the device uses is missing. Run \
             `cargo fetch`, then build again."
                .into()
        }
        _ => return None,
    })
}

/// The remedy for a method of floats that std has and core lacks.
fn float_method(printed: &str) -> Option<String> {
    printed.lines().find_map(|line| {
        let (name, rest) = line.split_once(" named `")?.1.split_once("` found for ")?;
        let ty = ["f32", "f64", "{float}"].into_iter().find(|ty| rest.contains(&format!("{ty}`")))?;
        let head = format!("`{name}` is in std, which the device lacks.");
        if FLOAT_MATH.split(' ').any(|known| known == name) {
            return Some(format!("{head} `use atomscope_kernel::prelude::*` brings it in."));
        }
        let (_, function) = LIBM.split(' ').find_map(|entry| {
            Some(entry.split_once(':').unwrap_or((entry, entry))).filter(|pair| pair.0 == name)
        })?;
        let suffix = if ty == "f32" { "f" } else { "" };
        Some(format!(
            "{head} Write it with `atomscope_kernel::libm::{function}{suffix}`, which gives the same bits \
             on the host and the device."
        ))
    })
}

/// The methods of `atomscope_kernel::FloatMath`.
const FLOAT_MATH: &str = "floor ceil trunc round round_ties_even sqrt mul_add";

/// std's other methods, each with libm's function if that has another name.
const LIBM: &str = "exp exp2 exp_m1:expm1 ln:log log log2 log10 ln_1p:log1p powf:pow powi:pow cbrt \
    hypot sin cos tan asin acos atan atan2 sin_cos:sincos sinh cosh tanh asinh acosh atanh \
    fract:modf abs_sub:fdim div_euclid:floor rem_euclid:fmod";

/// How rustc reports the commonest names that `std` has and `core` has not.
const STD_PRELUDE: [&str; 8] = [
    "type `Vec`",
    "type `String`",
    "type `Box`",
    "macro `vec`",
    "macro `format`",
    "macro `println`",
    "macro `eprintln`",
    "unresolved import `std",
];
