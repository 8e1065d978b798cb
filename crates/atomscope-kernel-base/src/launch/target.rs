//! The name of a GPU architecture.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A GPU architecture. It parses from, and prints as, its vendor's name for it.
///
/// ```
/// use atomscope_kernel::Target;
///
/// assert_eq!("sm_90".parse::<Target>()?, Target::Sm(90));
/// assert_eq!(Target::Sm(75).to_string(), "sm_75");
/// assert_eq!("gfx90a".parse::<Target>()?, Target::Gfx(0x90a));
/// # Ok::<(), atomscope_kernel::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// An NVIDIA GPU of this compute capability, such as 90 for `sm_90`.
    Sm(u32),
    /// An AMD GPU, by the digits of its name, which are hexadecimal: `0x942` for `gfx942`.
    Gfx(u32),
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let number = |prefix: &str, radix| {
            let digits = text.strip_prefix(prefix).filter(|digits| !digits.starts_with('+'))?;
            u32::from_str_radix(digits, radix).ok()
        };
        number("sm_", 10).map(Self::Sm).or(number("gfx", 16).map(Self::Gfx)).ok_or_else(|| {
            Error::invalid(format!(
                "`{text}` is not a known target: write `sm_` and a compute capability, as in \
                 sm_90, or AMD's name, as in gfx942"
            ))
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Sm(capability) => format!("sm_{capability}"),
            Self::Gfx(number) => format!("gfx{number:x}"),
        })
    }
}
