//! Lines of two numbers, as graph collections publish them: parted by spaces or tabs, with `#`
//! comments, empty lines and any line ending.

use std::any::type_name;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Calls `take` with each pair of a file. `names` say what the two numbers are.
///
/// # Errors
///
/// If the file cannot be read, `take` fails, or a line is bad, which is then named by its number.
pub fn read<A: FromStr, B: FromStr>(
    path: &Path,
    names: [&str; 2],
    take: impl FnMut(A, B) -> Result<()>,
) -> Result<()> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    read_from(file, &path.display(), names, take)
}

fn read_from<A: FromStr, B: FromStr>(
    source: impl Read,
    path: &impl Display,
    names: [&str; 2],
    mut take: impl FnMut(A, B) -> Result<()>,
) -> Result<()> {
    let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(source);
    let mut number = 0;
    for bytes in BufReader::new(text).split(b'\n') {
        let bytes = bytes.with_context(|| format!("cannot read {path}"))?;
        for line in String::from_utf8_lossy(&bytes).trim_end_matches('\r').split('\r') {
            number += 1;
            let pair = parse(line, names).with_context(|| format!("{path}, line {number}"))?;
            pair.map_or(Ok(()), |(first, second)| take(first, second))?;
        }
    }
    Ok(())
}

fn parse<A: FromStr, B: FromStr>(line: &str, names: [&str; 2]) -> Result<Option<(A, B)>> {
    ensure!(!line.contains('\0'), "this is not UTF-8 text: unpack the file, or save it as UTF-8");
    let data = line.split_once('#').map_or(line, |(data, _comment)| data);
    let mut fields = data.split_whitespace();
    match [fields.next(), fields.next(), fields.next()] {
        [None, ..] => Ok(None),
        [Some(a), Some(b), None] => Ok(Some((field(a, names[0])?, field(b, names[1])?))),
        _ => bail!(
            "expected a {} and a {}, parted by spaces or tabs, but found `{:.60}`. A comment \
             starts with `#`",
            names[0],
            names[1],
            data.trim()
        ),
    }
}

fn field<T: FromStr>(text: &str, name: &str) -> Result<T> {
    let kind = type_name::<T>();
    text.parse().map_err(|_| {
        anyhow!("the {name} `{text:.60}` is not a whole number that fits `{kind}`. A comment starts with `#`")
    })
}

/// Prints a line for each pair.
///
/// # Errors
///
/// If standard output fails, other than by being closed.
pub fn print(pairs: impl IntoIterator<Item = (impl Display, impl Display)>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = pairs.into_iter().try_for_each(|(a, b)| writeln!(out, "{a} {b}"));
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot print the result"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(bytes: &[u8]) -> Result<Vec<(u64, i64)>, String> {
        let mut all = Vec::new();
        let take = |key, value| {
            all.push((key, value));
            Ok(())
        };
        read_from(bytes, &"x", ["key", "value"], take).map_err(|error| format!("{error:#}"))?;
        Ok(all)
    }

    fn utf16(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    #[test]
    fn a_file_reads_alike_however_it_was_saved() {
        let forms: [&[u8]; 6] = [
            b"1 2\n3 -4\n",
            b"# from\tto\r\n\r\n 1\t2 \r\n3  -4",
            b"# old\r1 2\r3 -4\r",
            b"\xef\xbb\xbf1 +2 # first\n\t\n03\xc2\xa0-4\n",
            b"# caf\xe9\n1 2\n3 -4\n",
            &utf16("\u{feff}1 2\r\n3 -4\r\n"),
        ];
        for form in forms {
            assert_eq!(pairs(form), Ok(vec![(1, 2), (3, -4)]), "{}", form.escape_ascii());
        }
    }

    #[test]
    fn a_bad_line_is_named() {
        let cases: [(&[u8], &str); 7] = [
            (b"1 2\n\n# note\n3\n", "line 4: expected a key and a value"),
            (b"1 2\r\n1 2 3\r\n", "line 2: expected a key and a value"),
            (b"1,2\n", "line 1: expected a key and a value, parted by spaces or tabs"),
            (b"1 2\r-1 2", "line 2: the key `-1` is not a whole number that fits `u64`"),
            (b"1 9223372036854775808", "line 1: the value `9223372036854775808`"),
            (b"key value\n1 2\n", "line 1: the key `key`"),
            (&utf16("1 2\n"), "line 1: this is not UTF-8 text"),
        ];
        for (bytes, cause) in cases {
            let error = pairs(bytes).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
