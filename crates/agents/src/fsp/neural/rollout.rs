//! The play since the networks last learned. Equal views are merged, so that each goes through a
//! network once.

use sparring_core::{ActionId, AgentError, Info, Observations, Rng, Seat, Tick};

use crate::fsp::equations::{explore, softmax};
use crate::network::{Inputs, Mlp};
use crate::saved::{self, FINITE, check_column};
use crate::transitions::{LastActions, Transition, Transitions};
use crate::views::{END, KnownViews};

/// Its rows and slots hold only until it is cleared.
pub struct Rollout {
    pub views: KnownViews,
    pub transitions: Vec<Transition>,
    // By row.
    pub inputs: Inputs,
    /// Whether the row's slots hold its energies and policies yet.
    evaluated: Vec<bool>,
    // By slot.
    /// Centred on 0 in each row.
    pub energy: Vec<f64>,
    /// `π`
    pub policy: Vec<f64>,
    /// `μ`, which adds exploration.
    pub played: Vec<f64>,
    /// The row of each lane in this tick, and those of them that must go through the network.
    now: Vec<u32>,
    unevaluated: Vec<usize>,
}

impl Rollout {
    pub fn new() -> Rollout {
        let mut rollout = Rollout {
            views: KnownViews::hashed(),
            transitions: Vec::new(),
            inputs: Inputs::default(),
            evaluated: Vec::new(),
            energy: Vec::new(),
            policy: Vec::new(),
            played: Vec::new(),
            now: Vec::new(),
            unevaluated: Vec::new(),
        };
        rollout.clear();
        rollout
    }

    /// Begins the next rollout, in which only [`END`] has a row.
    pub fn clear(&mut self) {
        self.views.clear();
        self.transitions.clear();
        self.inputs.clear();
        self.inputs.push(&[]);
        self.evaluated.clear();
        self.evaluated.push(true);
        self.energy.clear();
        self.policy.clear();
        self.played.clear();
    }

    /// Adds the tick's transitions.
    pub fn observe(&mut self, tick: &Tick, lanes: &mut LastActions) -> Result<(), AgentError> {
        let Some(feedback) = tick.feedback else { return Ok(()) };
        // Only a view that a transition leads to joins the rollout here, since this may be its last
        // tick. So the successors come as positions in the tick, and are then turned into rows.
        let (first_now, first_cut) = (END + 1, END + 1 + tick.now.len());
        for transition in lanes.transitions(tick, first_now as u32.., first_cut as u32..)?.iter() {
            let next = match transition.next {
                END => END,
                position if position < first_cut => self.row(tick.now, position - first_now)?,
                position => self.row(feedback.cut, position - first_cut)?,
            };
            self.transitions.push(Transition { next, ..transition });
        }
        Ok(())
    }

    /// Computes the policies in the lanes' views, with a share `epsilon` of uniform play.
    pub fn evaluate(
        &mut self,
        now: &Observations,
        network: &Mlp,
        epsilon: f64,
    ) -> Result<(), AgentError> {
        self.now.clear();
        self.unevaluated.clear();
        for lane in 0..now.len() {
            let row = self.row(now, lane)?;
            self.now.push(row as u32);
            if !std::mem::replace(&mut self.evaluated[row], true) {
                self.unevaluated.push(row);
            }
        }
        let Rollout { views, inputs, energy, policy, played, unevaluated, .. } = self;
        network.evaluate(inputs, unevaluated, |row, outputs| {
            let slots = views.slots(row);
            // The outputs' common level means nothing, and must not decide where an energy is clipped.
            let outputs = slots.clone().map(|slot| f64::from(outputs[views.action(slot).index()]));
            let [low, high] = [f64::min, f64::max].map(|end| outputs.clone().fold(f64::NAN, end));
            let energy = &mut energy[slots.clone()];
            energy.iter_mut().zip(outputs).for_each(|(e, x)| *e = x - f64::midpoint(low, high));
            set_policies(energy, epsilon, &mut policy[slots.clone()], &mut played[slots]);
        });
        Ok(())
    }

    /// Appends an action for each of the lanes that were just evaluated.
    pub fn play(&self, lanes: &mut LastActions, rng: &mut Rng, actions: &mut Vec<ActionId>) {
        let draw = |row| rng.draw(&self.played[self.views.slots(row)]);
        lanes.play(&self.views, &self.now, draw, actions);
    }

    /// The slot of the action that the agent took.
    pub fn slot(&self, transition: &Transition) -> usize {
        self.views.slot(transition.row, transition.rank)
    }

    /// The root mean square of the Euclidean lengths of the views' features.
    pub fn typical_input_length(&self) -> f64 {
        (self.inputs.sum_of_squares() / self.views.rows().len() as f64).sqrt()
    }

    /// The row of one of the `views`, which is added if it is new.
    fn row(&mut self, views: &Observations, position: usize) -> Result<usize, AgentError> {
        let row = self.views.find_or_add(views, position)?;
        if row == self.evaluated.len() {
            self.inputs.push(views.features(position));
            self.evaluated.push(self.views.slots(row).len() == 1);
            self.grow_slots();
        }
        Ok(row)
    }

    /// The new numbers are already right for a view without a choice.
    fn grow_slots(&mut self) {
        self.energy.resize(self.views.slot_count(), 0.0);
        self.policy.resize(self.views.slot_count(), 1.0);
        self.played.resize(self.views.slot_count(), 1.0);
    }

    pub fn save(&self) -> saved::Rollout<'_> {
        let all = || self.transitions.iter();
        saved::Rollout {
            views: self.views.save(),
            features: self.inputs.save(self.views.rows()),
            evaluated: self.evaluated[self.views.rows()].into(),
            energies: (&self.energy).into(),
            transitions: saved::Transitions {
                views: all().map(|t| t.row as u32).collect(),
                ranks: all().map(|t| t.rank as u16).collect(),
                opponent_actions: all().map(|t| t.opponent).collect(),
                rewards: all().map(|t| t.reward).collect(),
                successors: all().map(|t| t.next as u32).collect(),
            },
        }
    }

    /// The rollout was played with that `epsilon`.
    pub fn restore(
        &mut self,
        saved: saved::Rollout,
        game: &Info,
        seat: Seat,
        epsilon: f64,
    ) -> Result<(), AgentError> {
        self.clear();
        self.views.restore(saved.views, game.actions[seat].len())?;
        let count = self.views.rows().len();
        self.inputs.append_saved(saved.features, count, game.features)?;
        check_column("evaluated flags", &saved.evaluated, count, ..)?;
        // Energies that are not finite are reported at the rollout's end, as a network that diverged.
        check_column("energies", &saved.energies, self.views.slot_count(), ..)?;
        self.evaluated.extend_from_slice(&saved.evaluated);
        self.energy = saved.energies.into_owned();
        self.grow_slots();
        for row in self.views.rows().filter(|&row| self.evaluated[row]) {
            let slots = self.views.slots(row);
            if slots.len() > 1 {
                let (energy, policy) =
                    (&self.energy[slots.clone()], &mut self.policy[slots.clone()]);
                set_policies(energy, epsilon, policy, &mut self.played[slots]);
            }
        }

        let saved::Transitions { views: rows, ranks, opponent_actions, rewards, successors } =
            &saved.transitions;
        let opponent_names = ActionId(game.actions[seat.other()].len() as u16);
        self.views.check_ranks(rows, ranks)?;
        check_column("opponent's actions", opponent_actions, rows.len(), ..opponent_names)?;
        check_column("rewards", rewards, rows.len(), FINITE)?;
        check_column("successors", successors, rows.len(), ..self.views.row_count() as u32)?;
        let columns = Transitions {
            rows,
            ranks,
            opponent: opponent_actions,
            rewards,
            next: successors,
            ..Transitions::default()
        };
        self.transitions.extend(columns.iter());
        Ok(())
    }
}

fn set_policies(energy: &[f64], epsilon: f64, policy: &mut [f64], played: &mut [f64]) {
    policy.copy_from_slice(energy);
    softmax(policy);
    played.copy_from_slice(policy);
    explore(played, epsilon);
}
