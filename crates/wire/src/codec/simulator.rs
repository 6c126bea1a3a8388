//! The messages of `simulator.proto`. Nothing that a worker sends is trusted.

use std::collections::HashSet;
use std::mem::take;
use std::ops::Range;

use sparring_core::simulator::{Batch, Exploring, Outcome};
use sparring_core::{
    ActionId, FaultKind, Info, Observations, REWARD_LIMIT, Rng, Seat, SimulatorReply,
    SimulatorRequest, Spool, ViewKey,
};

use super::columns::{count_truncated, pack, unpack, unpack_features, unpack_outcomes};
use super::common::{Pieces, split_blob};
use super::{Malformed, one_line};
use crate::proto;
use crate::proto::work_order::Kind as ToWorker;
use crate::proto::worker_message::Kind as FromWorker;

/// In bytes, for games, actions and states alike.
const NAME_LIMIT: usize = 4096;
const FEATURE_LIMIT: usize = 65_536;
/// What all of a game's action names may take, so that a Welcome fits in a message.
const ACTION_BYTES: usize = 3 << 20;

fn ensure(holds: bool, flaw: impl FnOnce() -> String) -> Result<(), Malformed> {
    if holds { Ok(()) } else { Err(Malformed(flaw())) }
}

/// A game that is past a limit has sent no malformed message.
fn limit_exceeded(Malformed(what): Malformed) -> FaultKind {
    FaultKind::Failed(what)
}

fn check_name(what: &str, name: &str) -> Result<(), Malformed> {
    ensure((1..=NAME_LIMIT).contains(&name.len()), || {
        format!("the name of {what} has {} bytes, not 1 to {NAME_LIMIT}", name.len())
    })
}

/// What a worker says of its game.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkerGame {
    pub info: Info,
    /// One line about how it was read.
    pub note: Option<String>,
    /// What it calls the seats.
    pub seats: Option<[String; 2]>,
    /// The game is right only at its own discount.
    pub fixed_discount: bool,
    /// What the two seats' returns add up to.
    pub constant_sum: f64,
}

/// The game of a hello, or why it can't be played.
pub fn unpack_hello(hello: proto::WorkerHello) -> Result<WorkerGame, String> {
    if !hello.refusal.is_empty() {
        return Err(one_line(&hello.refusal));
    }
    let info =
        unpack_game(hello.game).map_err(|flaw| format!("the game can't be played: {flaw}"))?;
    let seats = <[String; 2]>::try_from(hello.seats).ok().map(|names| names.map(|n| one_line(&n)));
    let note = Some(one_line(&hello.note)).filter(|note| !note.is_empty());
    let proto::WorkerHello { fixed_discount, constant_sum, .. } = hello;
    if !constant_sum.is_finite() {
        return Err(format!("the game can't be played: its constant sum is {constant_sum}"));
    }
    Ok(WorkerGame { info, note, seats, fixed_discount, constant_sum })
}

fn unpack_game(game: Option<proto::GameInfo>) -> Result<Info, Malformed> {
    let game = Info::from(game.unwrap_or_default());
    let Info { name, discount, actions, features, .. } = &game;
    check_name("the game", name)?;
    ensure((0.0..=1.0).contains(discount), || format!("the discount {discount} is not 0 to 1"))?;
    ensure(*features <= FEATURE_LIMIT, || {
        format!("the game has {features} features, and the limit is {FEATURE_LIMIT}")
    })?;
    ensure(game.shapes_fit(), || {
        format!("the shapes {:?} do not fit the {features} features", game.shapes)
    })?;
    for seat in Seat::BOTH {
        let (count, mut seen) = (actions[seat].len(), HashSet::new());
        ensure((1..=ActionId::LIMIT).contains(&count), || {
            format!("{seat} has {count} actions, not 1 to {}", ActionId::LIMIT)
        })?;
        for action in &actions[seat] {
            check_name("an action", action)?;
            ensure(seen.insert(action), || format!("{seat} has the action {action:?} twice"))?;
        }
    }
    ensure(actions.iter().flatten().map(String::len).sum::<usize>() <= ACTION_BYTES, || {
        format!("the names of the actions take more than {ACTION_BYTES} bytes")
    })?;
    Ok(game)
}

/// The part of every request that one worker gets.
#[derive(Clone, Debug, Default)]
pub struct LaneShare {
    lanes: Range<usize>,
    actions: [usize; 2],
    /// How many features each seat is shown.
    features: [usize; 2],
    hidden_information: bool,
}

/// An answer that a worker has yet to give, and as much of it as has come.
pub enum Due {
    /// With an entry for each lane that was stepped: its outcome, if it is to be skipped.
    Batch {
        share: LaneShare,
        skips: Vec<Option<Outcome>>,
    },
    Names {
        keys: Vec<ViewKey>,
        names: Vec<String>,
    },
    Saved {
        lanes: usize,
        pieces: Pieces,
    },
    Restored,
}

impl LaneShare {
    pub fn new(game: &Info, lanes: Range<usize>, features: [bool; 2]) -> LaneShare {
        let features = features.map(|wanted| if wanted { game.features } else { 0 });
        let actions = game.actions.each_ref().map(Vec::len);
        LaneShare { lanes, actions, features, hidden_information: game.hidden_information }
    }

    /// Cuts a request for all lanes down to these.
    pub fn pack(&self, request: &SimulatorRequest) -> (Vec<ToWorker>, Due) {
        let lanes = self.lanes.clone();
        let batch = |skips| Due::Batch { share: self.clone(), skips };
        match request {
            SimulatorRequest::Start(setup) => {
                let seed = |lane| Rng::derive(setup.seed, lane as u64).bits();
                let Exploring { restart, scatter, .. } = setup.exploring;
                let (first_lane, seeds) = (lanes.start as u32, pack(lanes.map(seed).collect()));
                let features = self.features != [0; 2];
                let start = proto::Start {
                    seeds,
                    first_lane,
                    features,
                    restart,
                    scatter,
                    draw: setup.draw,
                    packed: true,
                    opening: setup.duplicate.map_or(0, |duplicate| duplicate.opening),
                    horizon: setup.duplicate.map_or(0, |duplicate| duplicate.horizon),
                };
                (vec![ToWorker::Start(start)], batch(Vec::new()))
            }
            SimulatorRequest::Step(actions, new_lanes, _) => {
                assert_eq!(*new_lanes, 0, "a live game's lanes never grow");
                let [actions_1, actions_2] =
                    actions.each_ref().map(|column| pack(column[lanes.clone()].to_vec()));
                let skips = lanes.map(|lane| Outcome::of_skip(actions.map(|column| column[lane])));
                (vec![ToWorker::Step(proto::Step { actions_1, actions_2 })], batch(skips.collect()))
            }
            SimulatorRequest::Names(seat, keys) => {
                let query = proto::NameQuery { keys: pack(keys.clone()), seat: seat.number() };
                let query = ToWorker::NameQuery(query);
                (vec![query], Due::Names { keys: keys.clone(), names: Vec::new() })
            }
            SimulatorRequest::Save => {
                let due = Due::Saved { lanes: lanes.len(), pieces: Pieces::default() };
                (vec![ToWorker::Save(proto::Save {})], due)
            }
            SimulatorRequest::Restore(saved) => {
                let own: Vec<_> = records(saved).take(lanes.end).skip(lanes.start).collect();
                (split_blob(own.concat()).map(ToWorker::Restore).collect(), Due::Restored)
            }
        }
    }

    fn batch(
        &self,
        mut batch: proto::Batch,
        skips: &[Option<Outcome>],
    ) -> Result<Batch, FaultKind> {
        let steps = skips.len();
        let rewards: Vec<f64> = unpack("rewards", &batch.rewards, Some(steps))?;
        for (lane, reward) in self.lanes.clone().zip(&rewards) {
            ensure(reward.abs() <= REWARD_LIMIT, || {
                format!("the reward in lane {lane} is {reward:e}, not within ±{REWARD_LIMIT:e}")
            })
            .map_err(limit_exceeded)?;
        }
        let mut outcomes = Vec::new();
        unpack_outcomes(&batch.outcomes, steps, &mut outcomes)?;
        for ((lane, &skip), (&outcome, &reward)) in
            self.lanes.clone().zip(skips).zip(outcomes.iter().zip(&rewards))
        {
            let fits = skip.map_or(outcome.is_step(), |skip| (outcome, reward) == (skip, 0.0));
            ensure(fits, || {
                let due = if skip.is_some() { "skipped" } else { "played" };
                format!("lane {lane} was to be {due}, but its outcome or its reward says otherwise")
            })?;
        }
        let drawings = batch.now.as_mut().map(|now| take(&mut now.drawings)).unwrap_or_default();
        let fit = [0, self.lanes.len()].contains(&drawings.len())
            && drawings.iter().all(|drawing| drawing.len() <= NAME_LIMIT);
        ensure(fit, || format!("`now.drawings` needs one of at most {NAME_LIMIT} bytes a row"))?;
        let now = self.states("now", batch.now, self.lanes.len())?;
        let cut = self.states("cut", batch.cut, count_truncated(&outcomes))?;
        Ok(Batch { rewards, outcomes, now, cut, drawings })
    }

    fn states(
        &self,
        field: &str,
        states: Option<proto::States>,
        rows: usize,
    ) -> Result<[Observations; 2], Malformed> {
        let states = states.unwrap_or_default();
        let view = |seat: Seat, legal: &[u8]| {
            let (suffix, keys, features) = match seat == Seat::Two && self.hidden_information {
                true => ("_2", &states.keys_2, [&states.features_2[..], &states.feature_bits_2]),
                false => ("", &states.keys, [&states.features[..], &states.feature_bits]),
            };
            let (actions, column) =
                (self.actions[seat], format!("{field}.legal_{}", seat.number()));
            let mut view = Observations::new(actions, self.features[seat]);
            view.keys = unpack(&format!("{field}.keys{suffix}"), keys, Some(rows))?;
            view.legal = unpack(&column, legal, Some(rows * view.mask_len))?;
            if view.feature_len > 0 {
                let column = format!("{field}.features{suffix}");
                unpack_features(&column, features, rows * view.feature_len, &mut view.features)?;
                ensure(view.features.iter().all(|feature| feature.is_finite()), || {
                    format!("`{column}` holds a number that is not finite")
                })?;
            }
            for (row, mask) in view.masks().enumerate() {
                let last = mask.actions().last();
                ensure(last.is_some_and(|action| action.index() < actions), || match last {
                    Some(ActionId(id)) => {
                        format!("`{column}` allows {id}, which is not the id of an action")
                    }
                    None => format!("`{column}` allows no action in row {row}"),
                })?;
            }
            Ok(view)
        };
        Ok([view(Seat::One, &states.legal_1)?, view(Seat::Two, &states.legal_2)?])
    }
}

/// Each lane's record in a saved blob, with its length prefix. It stops at a record that is cut off.
fn records(mut blob: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = u32::from_le_bytes(*blob.first_chunk()?) as usize;
        blob.split_off(..size_of::<u32>() + length)
    })
}

/// The reply that a message completes, if it does.
pub fn unpack_reply(
    message: proto::WorkerMessage,
    due: Option<&mut Due>,
) -> Result<Option<SimulatorReply>, FaultKind> {
    Ok(match (message.kind, due) {
        (Some(FromWorker::Failure(reason)), _) => return Err(FaultKind::Failed(one_line(&reason))),
        (Some(FromWorker::Batch(batch)), Some(Due::Batch { share, skips })) => {
            Some(SimulatorReply::Batch(share.batch(batch, skips)?.into()))
        }
        (Some(FromWorker::Names(given)), Some(Due::Names { keys, names })) => {
            let named: Vec<ViewKey> = unpack("keys", &given.keys, Some(given.names.len()))?;
            ensure(keys[names.len()..].starts_with(&named), || {
                "names for other keys than were asked for".to_owned()
            })?;
            for name in &given.names {
                check_name("a state", name).map_err(limit_exceeded)?;
                ensure(name != "end", || "a state is named \"end\"".to_owned())?;
            }
            names.extend(given.names);
            (names.len() == keys.len()).then(|| SimulatorReply::Names(take(names)))
        }
        (Some(FromWorker::Saved(piece)), Some(Due::Saved { lanes, pieces })) => {
            let Some(blob) = pieces.add(piece)?.map(Spool::into_vec) else { return Ok(None) };
            let found = records(&blob).fold((0, 0), |(n, size), one| (n + 1, size + one.len()));
            ensure(blob.is_empty() || found == (*lanes, blob.len()), || {
                format!("the saved blob is not a record for each of {lanes} lanes")
            })?;
            Some(SimulatorReply::Saved(blob))
        }
        (Some(FromWorker::Restored(proto::Restored { failed })), Some(Due::Restored)) => {
            Some(if failed { SimulatorReply::Lost } else { SimulatorReply::Restored })
        }
        (_, due) => {
            let expected = due.map_or("nothing", |due| match due {
                Due::Batch { .. } => "a Batch",
                Due::Names { .. } => "StateNames",
                Due::Saved { .. } => "a Piece",
                Due::Restored => "Restored",
            });
            return Err(FaultKind::Malformed(format!("it is out of turn: {expected} was due")));
        }
    })
}

#[cfg(test)]
mod tests;
