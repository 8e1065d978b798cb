//! Takes the header off a file that `numpy.save` wrote.

use anyhow::{Context, Result, ensure};

use super::element::Element;

/// The raw values of a `.npy` file, or any other file as it is.
pub(super) fn values(mut bytes: Vec<u8>, element: Element) -> Result<Vec<u8>> {
    let (start, len) = match bytes.strip_prefix(b"\x93NUMPY") {
        None => return Ok(bytes),
        Some(&[1, _, a, b, ..]) => (10, u16::from_le_bytes([a, b]) as usize),
        Some(&[_, _, a, b, c, d, ..]) => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        Some(_) => (usize::MAX, 0),
    };
    let header =
        bytes.get(start..start.saturating_add(len)).context("it is cut short; save it again")?;
    let header = String::from_utf8_lossy(header).replace(' ', "");
    let field = |name: &str, end: char| Some(header.split_once(name)?.1.split_once(end)?.0);

    let letter = match element {
        Element::Unsigned(_) => "u",
        Element::Signed(_) => "i",
        Element::Bf16 => "V",
        _ => "f",
    };
    let wanted = format!("{letter}{}", element.size());
    let found = field("'descr':'", '\'').unwrap_or("a struct");
    ensure!(
        found.strip_prefix(['<', '|']) == Some(&wanted),
        "its type is `{found}`, but {element} is `<{wanted}`; name its own type, or convert it with `astype`"
    );
    ensure!(
        !header.contains("'fortran_order':True"),
        "it is in Fortran order; save it through `numpy.ascontiguousarray`"
    );
    let mut sizes = field("'shape':(", ')').unwrap_or("?").split_terminator(',');
    let size = sizes.try_fold(element.size(), |all, size| all.checked_mul(size.parse().ok()?));
    bytes.drain(..start + len);
    ensure!(
        size == Some(bytes.len()),
        "it is cut short, or does not have its shape; save it again"
    );
    Ok(bytes)
}
