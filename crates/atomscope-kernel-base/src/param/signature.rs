//! A hash of a kernel's parameters, which the host and the device each compute.
//!
//! They are two compilations, so `cfg` can give them different types under one name. The device
//! writes its hash in a comment of the PTX, and a launch is refused unless the host's is the same.
//! It is built from layouts, not from type names, which may change with the compiler.

/// One step of an FNV hash.
pub(crate) const fn mix(hash: u64, word: u64) -> u64 {
    (hash ^ word).wrapping_mul(0x0100_0000_01b3).rotate_left(29)
}

pub(crate) const fn of_name(name: &str) -> u64 {
    let (mut hash, mut bytes) = (0, name.as_bytes());
    while let [byte, rest @ ..] = bytes {
        (hash, bytes) = (mix(hash, *byte as u64), rest);
    }
    hash
}

/// The size of an `Option` tells a type that has invalid values, such as `bool`, from its integer.
pub(crate) const fn of_layout<T>() -> u64 {
    // On AMD a `u128` is aligned to 8. What is lent gets 16 if its size allows, whatever its type.
    let align = if align_of::<T>() == 16 { 8 } else { align_of::<T>() };
    // The size is hashed first, or it would cancel against an equal alignment.
    let layout = mix(mix(0, size_of::<T>() as u64), align as u64);
    mix(layout, (size_of::<Option<T>>() > size_of::<T>()) as u64)
}

/// The hash in each `// atomscope signature ENTRY HASH` line, by entry.
#[cfg(not(atomscope_device))]
pub(crate) fn read(ptx: &str) -> std::collections::HashMap<String, u64> {
    let lines = ptx.split("// atomscope signature ").skip(1).filter_map(|rest| {
        let (entry, hash) = rest.lines().next()?.split_once(' ')?;
        Some((entry.to_owned(), hash.trim().parse().ok()?))
    });
    lines.collect()
}

/// The crate in an `// atomscope module PATH` line.
#[cfg(not(atomscope_device))]
pub(crate) fn crate_of(ptx: &str) -> Option<&str> {
    ptx.split_once("// atomscope module ")?.1.lines().next()?.trim().split("::").next()
}

#[cfg(test)]
mod tests {
    use super::of_layout;

    #[test]
    fn layouts_that_differ_have_different_hashes() {
        macro_rules! hashes {
            ($($ty:ty),*) => { [$(of_layout::<$ty>()),*] };
        }
        let hashes = hashes!((), bool, u8, u16, u32, u64, u128, char, [u8; 4], [u16; 2], [u32; 2]);
        assert_eq!(std::collections::HashSet::from(hashes).len(), hashes.len());
    }
}
