//! Variables as the text that a user reads.

use stackmark_map::target::State;
use stackmark_report::{known_text, label_text};
use stackmark_tools::{ShownValue, Stepper};

pub struct Shown {
    pub name: String,
    pub state: State,
    /// Absent if it is not known.
    pub value: Option<String>,
    pub fields: Vec<Shown>,
}

impl Shown {
    /// The variables of the innermost frame.
    pub fn variables(stepper: &Stepper) -> Vec<Self> {
        let frame = stepper.frames().next().unwrap();
        Self::all(&ShownValue::all(stepper.machine(), stepper.variables(&frame).unwrap()))
    }

    pub fn all(values: &[ShownValue]) -> Vec<Self> {
        let shown = |ShownValue { label, value, fields }: &ShownValue| Self {
            name: label_text(label),
            state: value.state,
            value: known_text(value),
            fields: Self::all(fields),
        };
        values.iter().map(shown).collect()
    }
}
