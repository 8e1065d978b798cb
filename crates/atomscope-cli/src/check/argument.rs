//! The `--arg`s, matched to a kernel's parameters.

use anyhow::{Context, Result, anyhow, bail, ensure};
use atomscope_sim::{Entry, Machine, Parameter};

use super::element::Element;

const FORMS: &str =
    "write a scalar as u32=5, a buffer as u32[64], u32[]=1,2,3 or u32[]=@file, or `device`";

#[derive(Debug)]
pub(super) struct Buffer {
    /// Which `--arg` it is from, counted from 1.
    pub number: usize,
    pub element: Element,
    /// In bytes.
    pub len: u64,
    /// Empty if it starts as zeros.
    initial: Vec<u8>,
}

#[derive(Debug)]
enum Field {
    Scalar(Element, Vec<u8>),
    /// An index into [`Arguments::buffers`].
    Buffer(usize),
    Device,
}

impl Field {
    fn size(&self) -> usize {
        match self {
            Self::Scalar(element, _) => element.size(),
            Self::Buffer(_) => 8,
            Self::Device => 4,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Arguments {
    pub buffers: Vec<Buffer>,
    /// Each with its offset in the parameter bytes.
    fields: Vec<(usize, Field)>,
    parameter_bytes: usize,
    /// How many more bytes the buffers may take.
    room: u64,
}

impl Arguments {
    pub(super) fn parse(specs: &[String], entry: &Entry, max_memory: u64) -> Result<Self> {
        let wanted = entry.parameters().len();
        if specs.len() != wanted {
            let list: Vec<_> = entry.parameters().map(|parameter| describe(&parameter)).collect();
            bail!(
                "`{}({})` needs {wanted} --arg, but got {}; give one for each parameter",
                entry.name(),
                list.join(", "),
                specs.len()
            );
        }
        let mut arguments =
            Self { parameter_bytes: entry.parameter_bytes(), room: max_memory, ..Self::default() };
        for ((number, spec), parameter) in (1..).zip(specs).zip(entry.parameters()) {
            let shown: String = spec.chars().take(60).collect();
            arguments
                .add(number, spec.trim(), &parameter)
                .with_context(|| format!("argument {number}, `{shown}`"))?;
        }
        Ok(arguments)
    }

    fn add(&mut self, number: usize, spec: &str, parameter: &Parameter<'_>) -> Result<()> {
        let structure = spec.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        let (mut size, mut align) = (0usize, 1);
        for spec in structure.map_or(vec![spec], |fields| fields.split(';').collect()) {
            let field = self.field(number, spec.trim())?;
            let is_float = matches!(field, Field::Scalar(element, _) if element.is_float());
            // Compilers declare a float as `.f32` or as untyped bits, and an integer never as a float.
            ensure!(
                is_float == parameter.ty.starts_with('f') || parameter.ty.starts_with('b'),
                "the parameter is `{}`; give {}",
                describe(parameter),
                if is_float { "an integer or a buffer" } else { "a float" }
            );
            let offset = size.next_multiple_of(field.size());
            (size, align) = (offset + field.size(), field.size().max(align));
            self.fields.push((parameter.offset + offset, field));
        }
        let size = size.next_multiple_of(align);
        ensure!(
            size == parameter.size,
            "it takes {size} bytes, but the parameter `{}` has {}; give {}",
            describe(parameter),
            parameter.size,
            match parameter.size {
                8 => "a buffer or a 64-bit scalar",
                1 | 2 | 4 => "a scalar of that size",
                _ => "a struct of that size, such as {f32[64];u64=64}",
            }
        );
        Ok(())
    }

    fn field(&mut self, number: usize, spec: &str) -> Result<Field> {
        if spec == "device" {
            return Ok(Field::Device);
        }
        let (left, values) =
            spec.split_once('=').map_or((spec, None), |(l, r)| (l.trim(), Some(r.trim())));
        let unknown = || anyhow!("it has no known form; {FORMS}");
        let Some((name, count)) = left.strip_suffix(']').and_then(|left| left.split_once('['))
        else {
            let (value, element) = (values.ok_or_else(unknown)?, Element::from_name(left)?);
            let mut bytes = Vec::new();
            element.parse(value, &mut bytes)?;
            return Ok(Field::Scalar(element, bytes));
        };

        let element = Element::from_name(name.trim())?;
        let count = Some(count.trim()).filter(|count| !count.is_empty()).map(|count| {
            count
                .parse::<u64>()
                .map_err(|_| anyhow!("`{count}` is not a length; give a whole number of elements"))
        });
        let stated = count.transpose()?.map(|count| count.saturating_mul(element.size() as u64));
        let initial = values.map(|values| self.contents(element, values)).transpose()?;
        let given = initial.as_ref().map(|bytes| bytes.len() as u64);
        let len = stated.or(given).ok_or_else(unknown)?;
        if let Some(given) = given.filter(|&given| given != len) {
            let size = element.size() as u64;
            bail!(
                "it has {} values for a length of {}; leave the length out",
                given / size,
                len / size
            );
        }
        self.room = self.room.checked_sub(len).ok_or_else(too_large)?;
        self.buffers.push(Buffer { number, element, len, initial: initial.unwrap_or_default() });
        Ok(Field::Buffer(self.buffers.len() - 1))
    }

    fn contents(&self, element: Element, values: &str) -> Result<Vec<u8>> {
        let Some(path) = values.strip_prefix('@') else {
            let mut bytes = Vec::new();
            let list = values.strip_suffix(',').unwrap_or(values);
            list.split(',').try_for_each(|value| element.parse(value.trim(), &mut bytes))?;
            return Ok(bytes);
        };
        if std::fs::metadata(path).is_ok_and(|file| file.len() > self.room) {
            return Err(too_large());
        }
        let bytes = super::file::read(path.as_ref(), self.room)?;
        ensure!(bytes.len() as u64 <= self.room, too_large());
        let bytes = super::npy::values(bytes, element)
            .with_context(|| format!("{path} is a NumPy .npy file"))?;
        ensure!(
            bytes.len().is_multiple_of(element.size()),
            "{path} has {} bytes, which is no whole number of {element}; give raw little-endian values, not text",
            bytes.len()
        );
        Ok(bytes)
    }

    /// Allocates and fills the buffers, and returns their addresses.
    pub(super) fn upload(&self, machine: &mut Machine) -> Result<Vec<u64>> {
        let upload = |buffer: &Buffer| {
            let address = machine.alloc(0, buffer.len)?;
            machine.set_name(address, &format!("argument {}", buffer.number))?;
            machine.write(address, &buffer.initial)?;
            Ok(address)
        };
        self.buffers.iter().map(upload).collect()
    }

    pub(super) fn bytes(&self) -> u64 {
        self.buffers.iter().map(|buffer| buffer.len).sum()
    }

    pub(super) fn download(&self, machine: &Machine, addresses: &[u64]) -> Result<Vec<Vec<u8>>> {
        let download = |(buffer, &address): (&Buffer, &u64)| {
            let mut bytes = vec![0; usize::try_from(buffer.len)?];
            machine.read(address, &mut bytes)?;
            Ok(bytes)
        };
        self.buffers.iter().zip(addresses).map(download).collect()
    }

    /// The parameter bytes for a launch on `device`.
    pub(super) fn parameters(&self, addresses: &[u64], device: u32) -> Vec<u8> {
        let mut all = vec![0; self.parameter_bytes];
        for (offset, field) in &self.fields {
            let bytes: &[u8] = match field {
                Field::Scalar(_, bytes) => bytes,
                Field::Buffer(index) => &addresses[*index].to_le_bytes(),
                Field::Device => &device.to_le_bytes(),
            };
            all[*offset..][..bytes.len()].copy_from_slice(bytes);
        }
        all
    }
}

fn too_large() -> anyhow::Error {
    anyhow!("the buffers pass the memory limit; use smaller ones, or raise --max-memory")
}

fn describe(parameter: &Parameter<'_>) -> String {
    let Parameter { ty, name, size, .. } = parameter;
    if ty.ends_with('8') && *ty != "b128" && *size > 1 {
        format!(".{ty} {name}[{size}]")
    } else {
        format!(".{ty} {name}")
    }
}
