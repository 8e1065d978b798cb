//! The formatting of device-side `printf`, which follows C's.

/// The most bytes of one string, and the widest field: a bound on a missing NUL or a wild width.
const LONGEST: usize = 1 << 16;

/// Formats one call of `vprintf`, and counts the arguments that it used, which `vprintf` returns.
///
/// `read` gives the byte at a generic address; its first error ends the call.
pub(crate) fn printf<E>(
    format: u64,
    arguments: u64,
    read: &mut dyn FnMut(u64) -> Result<u8, E>,
) -> Result<(String, u32), E> {
    if format == 0 {
        return Ok((String::new(), -1i32 as u32));
    }
    let mut call = Call { read, next: arguments, used: 0 };
    let format = call.string(format, LONGEST)?;
    let (mut rest, mut out) = (&format[..], Vec::new());
    while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
        out.extend(&rest[..percent]);
        let whole = &rest[percent..];
        rest = &whole[1..];
        let spec = call.specification(&mut rest)?;
        match call.convert(&spec)? {
            Some(text) => out.extend(text),
            None => out.extend(&whole[..whole.len() - rest.len()]),
        }
    }
    out.extend(rest);
    Ok((String::from_utf8_lossy(&out).into_owned(), call.used))
}

/// What follows one `%`.
struct Specification {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    /// The width of an integer argument's type.
    bits: u32,
    conversion: u8,
}

impl Specification {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match () {
            () if is_negative => "-",
            () if self.has(b'+') => "+",
            () if self.has(b' ') => " ",
            () => "",
        }
    }

    /// Fills the field: zeros go between the prefix and the body, and blanks outside them.
    fn pad(&self, prefix: &str, body: &[u8], allows_zeros: bool) -> Vec<u8> {
        let (prefix, missing) =
            (prefix.as_bytes(), self.width.saturating_sub(prefix.len() + body.len()));
        let mut field = if self.has(b'-') {
            [prefix, body, &vec![b' '; missing]].concat()
        } else if allows_zeros && self.has(b'0') {
            [prefix, &vec![b'0'; missing], body].concat()
        } else {
            [&vec![b' '; missing], prefix, body].concat()
        };
        if self.conversion.is_ascii_uppercase() {
            field.make_ascii_uppercase();
        }
        field
    }

    fn integer(&self, argument: u64) -> Vec<u8> {
        let spare = 64 - self.bits;
        let (signed, value) = ((argument << spare) as i64 >> spare, argument << spare >> spare);
        let (prefix, mut digits) = match self.conversion {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", value.to_string()),
            b'o' => ("", format!("{value:o}")),
            _ => (if self.has(b'#') && value != 0 { "0x" } else { "" }, format!("{value:x}")),
        };
        if let Some(precision) = self.precision {
            digits = format!("{:0>precision$}", digits.trim_start_matches('0'));
        }
        if self.conversion == b'o' && self.has(b'#') && !digits.starts_with('0') {
            digits.insert(0, '0');
        }
        self.pad(prefix, digits.as_bytes(), self.precision.is_none())
    }

    fn float(&self, value: f64) -> Vec<u8> {
        let (sign, size) = (self.sign(value.is_sign_negative()), value.abs());
        if !value.is_finite() {
            return self.pad(sign, if value.is_nan() { b"nan" } else { b"inf" }, false);
        }
        let conversion = self.conversion.to_ascii_lowercase();
        let precision = self.precision.unwrap_or(6);
        let fixed = |precision: usize| (format!("{size:.precision$}"), String::new());
        let exponential = |precision| {
            let (digits, exponent) = scientific(size, precision);
            (digits, format!("e{exponent:+03}"))
        };
        let (mut digits, suffix) = match conversion {
            b'f' => fixed(precision),
            b'e' => exponential(precision),
            b'a' => hexadecimal(size, self.precision),
            _ => {
                let fraction = precision.saturating_sub(1);
                match scientific(size, fraction).1 {
                    exponent @ -4.. if exponent <= fraction as isize => {
                        fixed(fraction.saturating_add_signed(-exponent))
                    }
                    _ => exponential(fraction),
                }
            }
        };
        if self.has(b'#') && !digits.contains('.') {
            digits.push('.');
        } else if !self.has(b'#') && conversion == b'g' && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        let prefix = format!("{sign}{}", if conversion == b'a' { "0x" } else { "" });
        self.pad(&prefix, (digits + &suffix).as_bytes(), true)
    }
}

fn scientific(value: f64, precision: usize) -> (String, isize) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}

/// The digits and the exponent of `%a`.
fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_DIGITS: usize = 13;
    let (biased, fraction) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) as i64 - 1023 };
    let mut significand = u64::from(biased != 0) << 52 | fraction;
    let dropped = 4 * precision.map_or(0, |digits| FRACTION_DIGITS.saturating_sub(digits));
    if dropped > 0 {
        significand += (1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
    }
    let all = format!("{significand:014x}");
    let kept = match precision {
        Some(digits) => format!("{:0<digits$.digits$}", &all[1..]),
        None => all[1..].trim_end_matches('0').to_owned(),
    };
    let point = if kept.is_empty() { "" } else { "." };
    (format!("{}{point}{kept}", &all[..1]), format!("p{exponent:+}"))
}

/// Takes the longest run of accepted bytes from the front of `text`.
fn take<'a>(text: &mut &'a [u8], accepted: &[u8]) -> &'a [u8] {
    let (run, rest) = text.split_at(text.iter().take_while(|byte| accepted.contains(byte)).count());
    *text = rest;
    run
}

/// The memory of one call. Each argument is aligned to its own size.
struct Call<'a, E> {
    read: &'a mut dyn FnMut(u64) -> Result<u8, E>,
    next: u64,
    used: u32,
}

impl<E> Call<'_, E> {
    fn argument(&mut self, size: u64) -> Result<u64, E> {
        let start = self.next.wrapping_add(size - 1) & !(size - 1);
        (self.next, self.used) = (start.wrapping_add(size), self.used + 1);
        (0..size).try_fold(0, |value, i| Ok(value | u64::from((self.read)(start + i)?) << (8 * i)))
    }

    fn string(&mut self, address: u64, longest: usize) -> Result<Vec<u8>, E> {
        (0..longest as u64)
            .map(|i| (self.read)(address.wrapping_add(i)))
            .take_while(|byte| !matches!(byte, Ok(0)))
            .collect()
    }

    /// A width or a precision: digits, or `*` for an argument.
    fn count(&mut self, text: &mut &[u8]) -> Result<i32, E> {
        const MOST: i32 = 1 << 14;
        if !take(text, b"*").is_empty() {
            return Ok((self.argument(4)? as i32).clamp(-MOST, MOST));
        }
        let digits = take(text, b"0123456789").iter();
        Ok(digits.fold(0, |count, digit| (10 * count + i32::from(digit - b'0')).min(MOST)))
    }

    fn specification(&mut self, text: &mut &[u8]) -> Result<Specification, E> {
        let mut flags = take(text, b"-+ #0").to_vec();
        let width = self.count(text)?;
        flags.extend((width < 0).then_some(b'-'));
        let has_precision = !take(text, b".").is_empty();
        let precision = if has_precision { self.count(text)?.try_into().ok() } else { None };
        let bits = match take(text, b"hlLzjt") {
            b"" => 32,
            b"h" => 16,
            b"hh" => 8,
            _ => 64,
        };
        let conversion = text.split_off_first().copied().unwrap_or(0);
        Ok(Specification {
            flags,
            width: width.unsigned_abs() as usize,
            precision,
            bits,
            conversion,
        })
    }

    /// `None` for a conversion that C does not have, which is printed as it stands.
    fn convert(&mut self, spec: &Specification) -> Result<Option<Vec<u8>>, E> {
        Ok(Some(match spec.conversion {
            b'%' => vec![b'%'],
            b'c' => spec.pad("", &[self.argument(4)? as u8], false),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                spec.integer(self.argument(if spec.bits == 64 { 8 } else { 4 })?)
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                spec.float(f64::from_bits(self.argument(8)?))
            }
            b'p' => match self.argument(8)? {
                0 => spec.pad("", b"(nil)", false),
                address => spec.pad("0x", format!("{address:x}").as_bytes(), true),
            },
            b's' => match self.argument(8)? {
                0 => spec.pad("", b"(null)", false),
                address => {
                    spec.pad("", &self.string(address, spec.precision.unwrap_or(LONGEST))?, false)
                }
            },
            _ => return Ok(None),
        }))
    }
}
