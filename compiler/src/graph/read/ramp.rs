//! Colour ramps, laid out for `node_color_ramp`.

use super::json::Item;
use crate::graph::Result;
use crate::graph::limits::MAX_RAMP_STOPS;

/// The keys that choose how stops are blended, and their values, the default first.
pub const MODES: [(&str, &[&str]); 3] = [
    ("color_mode", &["rgb", "hsv", "hsl"]),
    ("interpolation", &["linear", "ease", "cardinal", "b_spline", "constant"]),
    ("hue_interpolation", &["near", "far", "cw", "ccw"]),
];

/// A position, then a colour.
type Stop = [f32; 5];

pub struct Ramp {
    /// The chosen value for each of [`MODES`].
    pub modes: [usize; 3],
    stops: Vec<Stop>,
}

impl Default for Ramp {
    fn default() -> Ramp {
        Ramp { modes: [0; 3], stops: vec![[0.0, 0.0, 0.0, 0.0, 1.0], [1.0; 5]] }
    }
}

impl Ramp {
    pub fn read(item: Item) -> Result<Ramp> {
        let object = item.record(&[MODES[0].0, MODES[1].0, MODES[2].0, "elements"])?;
        let mut ramp = Ramp::default();
        for (mode, (key, values)) in ramp.modes.iter_mut().zip(MODES) {
            *mode = object.read_or(key, 0, |item| item.choice(values))?;
        }
        if let Some(elements) = object.get("elements") {
            ramp.stops = elements.list()?.into_iter().map(read_stop).collect::<Result<_>>()?;
            if !(1..=MAX_RAMP_STOPS).contains(&ramp.stops.len()) {
                return Err(elements.error(format!("a ramp has from 1 to {MAX_RAMP_STOPS} elements")).into());
            }
            ramp.stops.sort_by(|a, b| a[0].total_cmp(&b[0]));
        }
        Ok(ramp)
    }

    pub fn is_opaque(&self) -> bool {
        self.stops.iter().all(|stop| stop[4] == 1.0)
    }

    pub fn table(&self) -> Vec<f32> {
        let last = self.stops.len() - 1;
        let mut padding = self.stops[last];
        padding[0] = 1.0;
        let offset_of_last = (1 + last * padding.len()) as f32;
        [&[offset_of_last], self.stops.as_flattened(), &padding, &padding].concat()
    }
}

fn read_stop(item: Item) -> Result<Stop> {
    let object = item.record(&["position", "color"])?;
    let (position, color) = (object.require("position")?, object.require("color")?);
    let at = position.number_within([0.0, 1.0])?;
    match color.numbers()?[..] {
        [red, green, blue] => Ok([at, red, green, blue, 1.0].map(|number| number as f32)),
        [red, green, blue, alpha] => Ok([at, red, green, blue, alpha].map(|number| number as f32)),
        _ => Err(color.error("a colour has 3 or 4 numbers").into()),
    }
}
