//! The exact value and NashConv of the two results.

use std::sync::Arc;

use sparring_game::{Policy, Seat, Table};
use sparring_report::Metrics;
use sparring_solve::nash_conv;

use super::{Gauge, Standing, noise_filter};

pub struct Exact(pub Arc<Table>);

impl Gauge for Exact {
    fn measure(&mut self, standing: &Standing, metrics: &mut Metrics) {
        let (table, Some(evaluation)) = (&*self.0, standing.exact) else { return };
        let clean = noise_filter(table);
        metrics.value = Some(clean(evaluation.value));
        metrics.nash_conv = Some(clean(evaluation.nash_conv));
        for seat in Seat::BOTH {
            metrics.set(format!("gain_{}", seat.number()), evaluation.gains[seat]);
            metrics.set(format!("entropy_{}", seat.number()), evaluation.entropy[seat]);
        }
        if standing.last {
            let uniform = Seat::BOTH.map(|seat| Policy::uniform(table, seat));
            metrics.set("uniform_nash_conv", clean(nash_conv(table, uniform.each_ref())));
        }
    }
}
