//! What `cuobjdump` prints: sections that each start with a line such as `Fatbin ptx code:`.

use super::module::{Compression, MAX_PTX_BYTES, Packed, Refusal, Result};

/// A file with more would have its line numbers cost too much: see below.
const MAX_PADDED_MODULES: usize = 64;

/// The modules, or `None` if this is no such listing.
pub(super) fn modules(bytes: &[u8]) -> Result<Option<Vec<Packed<'static>>>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let is_heading = |line: &str| line.starts_with("Fatbin ") && line.ends_with(" code:");
    let lines = || text.split_inclusive('\n').map(|line| line.trim_end());
    // Before the first heading there may be a line that names an archive's member.
    if !lines().filter(|line| !line.is_empty()).take(4).any(is_heading) {
        return Ok(None);
    }
    if bytes.len() as u64 > MAX_PTX_BYTES {
        return Err(Refusal::Damaged(format!(
            "the listing is larger than {} MiB; pass the file that it was made from",
            MAX_PTX_BYTES >> 20
        )));
    }

    let mut modules: Vec<Packed<'_>> = Vec::new();
    let (mut is_ptx, mut has_begun, mut arch) = (false, false, "");
    for (number, line) in lines().enumerate() {
        if is_heading(line) || line.starts_with("member ") && line.ends_with(':') {
            (is_ptx, has_begun) = (line == "Fatbin ptx code:", false);
        } else if let (false, Some(name)) = (has_begun, line.strip_prefix("arch = sm_")) {
            arch = name;
        } else if is_ptx && !has_begun && line.trim_start().starts_with(".version") {
            has_begun = true;
            // Empty lines make a report's line numbers those of the file.
            let padding = if modules.len() < MAX_PADDED_MODULES { number } else { 0 };
            modules.push(Packed {
                arch: arch.trim_end_matches(['a', 'f']).parse().unwrap_or(0),
                is_specific: arch.ends_with('a'),
                compression: Compression::None,
                data: vec![b'\n'; padding].into(),
                size: padding as u64,
            });
        }
        if let (true, Some(module)) = (has_begun, modules.last_mut()) {
            module.data.to_mut().extend(line.bytes().chain([b'\n']));
            module.size += line.len() as u64 + 1;
        }
    }
    Ok(Some(modules))
}
