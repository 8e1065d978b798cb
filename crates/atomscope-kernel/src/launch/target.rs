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
/// # Ok::<(), atomscope_kernel::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// An NVIDIA GPU of this compute capability, such as 90 for `sm_90`.
    Sm(u32),
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let digits = text.strip_prefix("sm_").filter(|n| n.bytes().all(|b| b.is_ascii_digit()));
        digits.and_then(|digits| digits.parse().ok()).map(Self::Sm).ok_or_else(|| {
            Error::invalid(format!(
                "`{text}` is not a known target: write `sm_` and a compute capability, as in sm_90"
            ))
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Sm(capability) = self;
        f.pad(&format!("sm_{capability}"))
    }
}
