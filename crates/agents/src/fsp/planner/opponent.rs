//! What kind of opponent the planner faces. It is never told, so it judges by the counts.

use crate::saved::OpponentEvidence;

/// Against a fixed opponent, one test in 10¹⁰ would raise the sum of the statistics this high.
const ALARM: f64 = 60.0;

impl OpponentEvidence {
    /// Given how often the opponent has played each of its actions in a state, tests whether the new
    /// ones are spread like those that were `tested` before. This is Pearson's χ², and a CUSUM over
    /// all states.
    pub fn test<'a>(
        &mut self,
        counts: &[f64],
        earlier: f64,
        tested: impl Iterator<Item = &'a mut f64>,
    ) {
        let (samples, freedom) = (counts.iter().sum::<f64>(), counts.len() as f64 - 1.0);
        if self.has_changed() || samples < earlier + (earlier / 16.0).max(8.0 + 2.0 * freedom) {
            return;
        }
        let mut statistic = 0.0;
        for (tested, &count) in tested.zip(counts) {
            let expected = count * earlier / samples;
            let weight = 1.0 / expected.max(1.0) + 1.0 / (count - expected).max(1.0);
            statistic += weight * (*tested - expected).powi(2);
            *tested = count;
        }
        if earlier > 0.0 {
            self.change = (self.change + statistic - 2.0 * freedom).max(0.0);
        }
    }

    pub fn has_changed(&self) -> bool {
        self.change > ALARM
    }

    /// Its play has never been seen to change, and a response has been seen to gain by it.
    pub fn is_fixed(&self) -> bool {
        self.exploitable && !self.has_changed()
    }

    /// Notes what a response would gain over the equilibrium in a state with that many samples.
    pub fn add_gain(&mut self, gain: f64, stakes: f64, samples: f64) {
        self.excess_gain += gain * samples - 4.0 * stakes * samples.sqrt();
    }

    /// Notes the chance that a state's equilibrium leads to a cell that was never seen.
    pub fn add_guess(&mut self, chance: f64) {
        self.excess_guessing += chance - 0.01;
    }

    pub fn end_sweep(&mut self) {
        self.exploitable |= std::mem::take(&mut self.excess_gain) > 0.0;
        self.withholds = std::mem::take(&mut self.excess_guessing) > 0.5;
    }
}
