//! The `--arch` option.

/// Reads `sm_90`, `sm_90a`, `compute_90` or `90`.
pub(crate) fn parse(text: &str) -> Result<u32, String> {
    let number = ["sm_", "sm", "compute_"].iter().find_map(|prefix| text.strip_prefix(prefix));
    let number = number.unwrap_or(text).trim_end_matches(['a', 'f']);
    number.parse().map_err(|_| "an architecture is written like sm_90".to_owned())
}
