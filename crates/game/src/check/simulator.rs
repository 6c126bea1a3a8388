//! Checks that a simulator follows a game's table.

use std::collections::HashMap;

use sparring_core::simulator::{Batch, Exploring, Outcome, Setup};
use sparring_core::{Observations, Rng, Seat, Simulator};

use super::{Flaw, ensure, flaw};
use crate::Table;

/// Plays at random, and compares each step with the table. A state is known by its two views, so a
/// step is checked only if no other state has both of them.
pub fn check_simulator(table: &Table, simulator: &mut dyn Simulator) -> Result<(), Flaw> {
    let mut numbers: HashMap<_, Vec<_>> = HashMap::new();
    for state in 0..table.states() {
        let views = Seat::BOTH.map(|seat| table.view_name(table.view_of(state, seat), seat));
        numbers.entry(views).or_default().push(state);
    }
    let setup = Setup {
        lanes: 32,
        seed: 1,
        exploring: Exploring::STANDARD,
        features: [true; 2],
        ..Setup::default()
    };
    let (mut rng, mut deviation) = (Rng::new(2), Deviation::default());
    let (mut batch, mut again) = (Batch::default(), Batch::default());
    simulator.start(&setup, &mut batch).map_err(flaw)?;
    let mut states = identify(table, &numbers, simulator, &batch.now)?;
    for _ in 0..50 {
        let actions = batch.now.each_ref().map(|views| {
            Vec::from_iter(views.masks().map(|legal| legal.nth(rng.below(legal.count()))))
        });
        let joint = actions.each_ref().map(Vec::as_slice);
        let saved = simulator.save().map_err(flaw)?;
        simulator.step(joint, 0, &mut batch).map_err(flaw)?;
        simulator.restore(&saved).map_err(flaw)?;
        simulator.step(joint, 0, &mut again).map_err(flaw)?;
        ensure!(again == batch, "a restored simulator plays otherwise");

        let now = identify(table, &numbers, simulator, &batch.now)?;
        let (mut cut, end) =
            (identify(table, &numbers, simulator, &batch.cut)?.into_iter(), [table.end()]);
        for (lane, candidates) in states.into_iter().enumerate() {
            let next = match batch.outcomes[lane] {
                Outcome::Continued => now[lane],
                Outcome::Truncated => cut.next().unwrap_or_default(),
                Outcome::Ended => &end,
                Outcome::Held | Outcome::Abandoned => unreachable!("no lane was skipped"),
            };
            let &[state] = candidates else { continue };
            let cell = table.cell(state, joint.map(|actions| actions[lane])).expect("it is legal");
            let (successors, chances) = table.successors(cell);
            let fits = |position: usize| next.contains(&(successors[position] as usize));
            let possible =
                (0..successors.len()).any(fits) && batch.rewards[lane] == table.rewards()[cell];
            ensure!(possible, "`{}`: a simulator took an impossible step", table.state_name(state));
            if !table.info().hidden_information {
                deviation.add(fits(0), chances[0]);
            }
        }
        states = now;
    }
    ensure!(deviation.is_plausible(), "a simulator does not follow the probabilities");
    Ok(())
}

/// For each row, the states that have both of its views.
fn identify<'a>(
    table: &Table,
    numbers: &'a HashMap<[String; 2], Vec<usize>>,
    simulator: &mut dyn Simulator,
    shown: &[Observations; 2],
) -> Result<Vec<&'a [usize]>, Flaw> {
    let [ones, twos] =
        Seat::BOTH.map(|seat| simulator.names(seat, &shown[seat].keys).map_err(flaw));
    let states =
        ones?.into_iter().zip(twos?).map(|views| Some(&numbers.get::<[_; 2]>(&views.into())?[..]));
    let states: Vec<_> = states.collect::<Option<_>>().ok_or(flaw("a simulator left the game"))?;
    for seat in Seat::BOTH {
        let mut expected = Observations::default();
        let views = states.iter().map(|candidates| table.view_of(candidates[0], seat));
        table.observe(views, seat, true, &mut expected);
        let same = expected.legal == shown[seat].legal && expected.features == shown[seat].features;
        ensure!(same, "a simulator shows {seat} the wrong actions or features");
    }
    Ok(states)
}

/// How far the count of some events is from what their probabilities predict.
#[derive(Default)]
struct Deviation {
    excess: f64,
    variance: f64,
}

impl Deviation {
    fn add(&mut self, happened: bool, probability: f64) {
        self.excess += f64::from(happened) - probability;
        self.variance += probability * (1.0 - probability);
    }

    /// Within six standard deviations, and a few events more for when they are rare.
    fn is_plausible(&self) -> bool {
        self.excess.abs() <= 6.0 * self.variance.sqrt() + 6.0
    }
}
