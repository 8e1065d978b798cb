//! A record of what a device did with each operation, and its replay on the simulator.
//!
//! Parity holds a device to the host. A record holds the simulator to a device, on machines that
//! have none. It is text: a header, then each call's name with a line for each input, of the cell,
//! the operand, the expected value, what was returned and what was stored, in hexadecimal.

use super::{
    Error,
    alone::{self, Input},
    bench::Bench,
    case::{ALL, Case},
    column::{Code, Source},
    report::Fault,
};
use atomscope::emit::{Lowering, Op, Operation, Order, Scope, Space, Type};
use atomscope_kernel::{Place, Target};
use std::{fmt, str::FromStr};

const FORMAT: &str = "atomscope record 1";

/// The inputs kept for most calls. A float add keeps all, since there the hardware has its own
/// rules. For halves, those of one and of a pair will do.
const SAMPLE: usize = 8;

/// Raw inputs and results, with where they came from.
#[derive(Clone, Debug)]
pub struct Record {
    /// `Gpu` only if it was hardware.
    pub place: Place,
    /// The card's name.
    pub card: String,
    /// The driver's version.
    pub driver: String,
    arch: u32,
    calls: Vec<(&'static Case, Vec<Line>)>,
}

/// An input, and what was returned and stored.
type Line = (Input, [u128; 2]);

/// One of each operation and type; and in shared memory, those that are not loops.
fn is_recorded(case: &Case, arch: u32) -> bool {
    use Operation::{CompareExchange, FetchOp, Swap};
    let lowering = case.request(arch).and_then(|request| request.lowering().ok());
    let is_chosen = match (case.scope, case.space, lowering) {
        (Scope::Device, Space::Global, Some(_)) => true,
        (Scope::Block, Space::Shared, Some(lowering)) => lowering != Lowering::Loop,
        _ => false,
    };
    is_chosen
        && (case.order, case.failure) == (Order::Relaxed, Order::Relaxed)
        && matches!(case.operation, Some(Swap | FetchOp(_)) | Some(CompareExchange))
        && !matches!(case.ty, Some(Type::Usize | Type::Isize))
}

fn emit<'a>(arch: u32, cases: impl Iterator<Item = &'a Case>) -> Code {
    Source::Emitter.code(arch, cases, |ptx| ptx)
}

fn observe(bench: &Bench, code: &Code, case: &Case, inputs: &[Input]) -> Result<Vec<Line>, Fault> {
    let seen = alone::observe(bench, code, case, case.memories()[0], inputs, 0)?;
    Ok(inputs
        .iter()
        .zip(seen)
        .map(|(&input, seen)| (input, [seen.returned, seen.stored]))
        .collect())
}

impl Record {
    /// Makes the calls on the CUDA driver's first device. `driver` describes that driver.
    ///
    /// # Errors
    ///
    /// If there is no such device, or a launch fails.
    pub fn take(driver: String) -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let (_, target @ Target::Sm(arch)) = super::Suite::new().on(Place::Gpu).choose()? else {
            return Err(super::Error::NoRecords.into());
        };
        let bench = Bench::new(Place::Gpu, target)?;
        let cases: Vec<_> = ALL.iter().filter(|case| is_recorded(case, arch)).collect();
        let code = emit(arch, cases.iter().copied());
        let mut calls = Vec::new();
        for case in cases {
            let mut rng = fastrand::Rng::with_seed(case.key.into());
            let mut inputs = alone::inputs(case, &mut rng);
            let is_many_halves = case.size > 4 && case.float().is_some_and(|ty| ty.size() == 2);
            if case.float().is_none() || case.op() != Some(Op::Add) || is_many_halves {
                inputs = rng.choose_multiple(inputs, SAMPLE);
            }
            let lines = observe(&bench, &code, case, &inputs);
            calls.push((case, lines.map_err(|fault| format!("{case}: {}", fault.found))?));
        }
        let info = bench.executor().info();
        Ok(Self { place: info.place, card: info.name.clone(), driver, arch, calls })
    }

    /// How many inputs it holds.
    pub fn inputs(&self) -> usize {
        self.calls.iter().map(|(_, lines)| lines.len()).sum()
    }

    /// Makes the same calls on the simulator, and describes each result that differs. As in parity,
    /// arithmetic may give any NaN.
    ///
    /// # Errors
    ///
    /// If the simulator does not start.
    pub fn replay(&self) -> Result<Vec<String>, Error> {
        let bench = Bench::new(Place::Sim, Target::Sm(self.arch))?;
        let code = emit(self.arch, self.calls.iter().map(|&(case, _)| case));
        let mut differences = Vec::new();
        for (case, lines) in &self.calls {
            let inputs: Vec<_> = lines.iter().map(|&(input, _)| input).collect();
            let simulated = observe(&bench, &code, case, &inputs).unwrap_or_else(|fault| {
                differences.push(format!("{case}: {}", fault.found));
                Vec::new()
            });
            for (&(input, recorded), (_, simulated)) in lines.iter().zip(simulated) {
                let essence =
                    |[returned, stored]: [u128; 2]| (returned, alone::essence(case, input, stored));
                if essence(recorded) != essence(simulated) {
                    differences.push(format!(
                        "{case}: on cell {:x} with value {:x}, the record returns and stores \
                         {recorded:x?}, and the simulator {simulated:x?}",
                        input.old, input.value
                    ));
                }
            }
        }
        Ok(differences)
    }

    /// Adds a call, or an input to the last call.
    fn read_line(&mut self, line: &str) -> Result<(), &'static str> {
        if let Some(name) = line.strip_prefix("call ") {
            let is_named = |case: &&Case| is_recorded(case, self.arch) && case.to_string() == name;
            self.calls
                .push((ALL.iter().find(is_named).ok_or("there is no such call")?, Vec::new()));
            return Ok(());
        }
        let (case, lines) = self.calls.last_mut().ok_or("expected `call` and its name")?;
        let number = |word| u128::from_str_radix(word, 16).ok().filter(|&bits| bits <= case.mask());
        let numbers: Option<Vec<_>> = line.split(' ').map(number).collect();
        let Some(&[old, value, current, returned, stored]) = numbers.as_deref() else {
            return Err("expected five hexadecimal numbers that fit the call's type");
        };
        lines.push((Input { old, value, current }, [returned, stored]));
        Ok(())
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { place, card, driver, arch, calls } = self;
        writeln!(f, "{FORMAT}\nplace {place}\ncard {card}\ndriver {driver}\narch {arch}")?;
        for (case, lines) in calls {
            writeln!(f, "call {case}")?;
            for (Input { old, value, current }, [returned, stored]) in lines {
                writeln!(f, "{old:x} {value:x} {current:x} {returned:x} {stored:x}")?;
            }
        }
        writeln!(f, "end")
    }
}

impl FromStr for Record {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lines: Vec<_> = text.lines().collect();
        let [FORMAT, place, card, driver, arch, body @ .., "end"] = &lines[..] else {
            return Err(format!("a whole record starts with `{FORMAT}` and ends with `end`"));
        };
        fn field<T: FromStr>(line: &str, name: &str) -> Result<T, String> {
            let value = line.strip_prefix(name).and_then(|value| value.trim().parse().ok());
            value.ok_or_else(|| format!("`{line}` does not give the {name}"))
        }
        let mut record = Self {
            place: field(place, "place")?,
            card: field(card, "card")?,
            driver: field(driver, "driver")?,
            arch: field(arch, "arch")?,
            calls: Vec::new(),
        };
        for (number, line) in (6..).zip(body) {
            record.read_line(line).map_err(|cause| format!("line {number}: {cause}"))?;
        }
        if record.calls.is_empty() || record.calls.iter().any(|(_, lines)| lines.is_empty()) {
            return Err("a record needs a call, and each call an input".into());
        }
        Ok(record)
    }
}
