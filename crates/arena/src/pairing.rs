//! Two agents, a game and the settings of their match, checked against each other.

use std::sync::Arc;

use sparring_agents::fsp::theorem::{TheoremConstants, agree};
use sparring_core::simulator::{Duplicate, Exploring, Setup, horizon};
use sparring_core::spec::SpecError;
use sparring_core::{
    ActionId, DEFAULT_LANES, Info, LaneSchedule, OpponentAccess, Pace, Profile, Rng, Seat,
    StateAccess, Welcome, lanes_for_short_run, lanes_that_fit,
};
use sparring_game::Table;

use crate::{Lanes, MatchSettings, RoundQueries};

/// The owners of the random streams that derive from the seed. A seat's is its number.
const SIMULATOR: u64 = 0;
const ROUND_SAMPLER: u64 = 3;

/// Where rounds are sampled, this many first ones are all taken, and about as many more each time
/// that the run has tripled in length.
const EARLY_ROUNDS: f64 = 8.0;

/// The most lanes by default where an agent learns a network, which needs many ticks between its
/// updates to see what came of its moves; and where an agent only takes features, which fill the cache.
const NETWORK_LANES: usize = 512;
const FEATURE_LANES: usize = 4096;

/// A live game's restart often costs more steps than the episode that it begins, so there are fewer.
const LIVE_RESTART: f64 = 0.05;

/// All that is fixed for a whole match. Every match is played from one.
#[derive(Clone)]
pub struct Pairing {
    pub(crate) game: Info,
    pub(crate) table: Option<Arc<Table>>,
    pub(crate) profiles: [Profile; 2],
    pub(crate) settings: MatchSettings,
    pub(crate) lanes: LaneSchedule,
    theorem: [Option<TheoremConstants>; 2],
}

impl Pairing {
    /// Refuses agents that can't play this game, or each other. The `table` must be that of the
    /// simulator which the match will be played on.
    pub fn new(
        game: &Info,
        table: Option<Arc<Table>>,
        profiles: [Profile; 2],
        mut settings: MatchSettings,
    ) -> Result<Pairing, SpecError> {
        let profiles = Seat::BOTH.map(|seat| profiles[seat].settled(settings.networks[seat]));
        // The other's actions would show a seat what is hidden.
        settings.blind |= game.hidden_information;
        Pairing::check_access(profiles.each_ref().map(|p| p.opponent_access), table.is_some())?;
        for seat in Seat::BOTH {
            let (own, other) = (&profiles[seat], &profiles[seat.other()]);
            if other.opponent_access != OpponentAccess::Never && !own.gives_policy {
                let other = &other.name;
                return refuse(format!("{other} needs the policy of {seat}, which gives none"));
            }
            if own.drives {
                let is_wide = game.actions.iter().any(|names| names.len() == ActionId::LIMIT);
                if other.drives || settings.deal.is_some() || is_wide {
                    return refuse(format!(
                        "{seat} drives, which only one seat of a run can, and with at most 65,534 actions"
                    ));
                }
                settings.exploring = false;
            } else if own.wants_features && game.features == 0 {
                return refuse(format!("{seat} wants features, and the game has none"));
            }
        }
        let lanes = lane_schedule(game, table.as_deref(), &profiles, &settings)?;
        let theorem = agree(profiles.each_ref().map(|p| p.theorem), game, table.as_deref())?;
        Ok(Pairing { game: game.clone(), table, profiles, settings, lanes, theorem })
    }

    /// Refuses agents that can't be shown the other seat's policy as they ask.
    pub fn check_access(access: [OpponentAccess; 2], has_table: bool) -> Result<(), SpecError> {
        match access {
            [OpponentAccess::Never, OpponentAccess::Never] => Ok(()),
            _ if !has_table => refuse(
                "best-response and critic=exact need a game that can be enumerated and has perfect recall",
            ),
            [OpponentAccess::BeforeActing, OpponentAccess::BeforeActing] => {
                refuse("only one seat can hold best-response: each would wait for the other")
            }
            _ => Ok(()),
        }
    }

    pub fn game(&self) -> &Info {
        &self.game
    }

    pub fn table(&self) -> Option<&Arc<Table>> {
        self.table.as_ref()
    }

    pub fn profiles(&self) -> &[Profile; 2] {
        &self.profiles
    }

    /// Sets [`MatchSettings::trial`], which may depend on the lanes.
    pub fn set_trial(&mut self, trial: [Option<Pace>; 2]) {
        self.settings.trial = trial;
    }

    pub fn lanes(&self) -> LaneSchedule {
        self.lanes
    }

    /// Of each seat that is on the paper's schedule.
    pub fn theorem(&self) -> [Option<TheoremConstants>; 2] {
        self.theorem
    }

    /// Sets what is recorded of each round, for a measurement that was planned from this pairing.
    /// One that needs `whole_episodes` turns exploring starts and restarts off.
    pub fn record_rounds(&mut self, rounds: RoundQueries, whole_episodes: bool) {
        self.settings.queries.rounds = rounds;
        self.settings.exploring &= !whole_episodes;
    }

    pub(crate) fn welcome(&self, seat: Seat) -> Welcome {
        Welcome {
            game: self.game.clone(),
            seat,
            lanes: self.lanes.most,
            seed: Rng::derive(self.settings.seed, seat.number().into()).bits(),
            blind: self.settings.blind,
            stratified: self.is_stratified(),
            network: self.profiles[seat].offers_network && self.profiles[seat].has_network,
            theorem: self.theorem[seat].map(|constants| constants.agreed()),
        }
    }

    fn is_stratified(&self) -> bool {
        self.profiles.iter().all(|profile| profile.stratified_chance)
    }

    pub fn exploring(&self) -> Exploring {
        let may_explore = self.settings.exploring && self.profiles.iter().all(|p| p.markov);
        // Without a table, a discount is the only sign that play may be meant to go on for ever.
        let may_loop = || self.table.as_deref().map_or(self.game.discount < 1.0, Table::has_loops);
        match self.game.hidden_information {
            false if may_explore && self.profiles.iter().any(|profile| profile.has_network) => {
                Exploring::for_networks(self.game.discount)
            }
            false if may_explore => {
                let standard = Exploring::STANDARD;
                let restart = if self.settings.live { LIVE_RESTART } else { standard.restart };
                Exploring { restart, stratified: self.is_stratified(), ..standard }
            }
            true if may_explore && may_loop() => Exploring::rare_restarts(self.game.discount),
            _ => Exploring::default(),
        }
    }

    /// For lanes that begin after so many `ticks`. The seed depends on that number, so that lanes
    /// which could not be restored do not repeat their past.
    pub(crate) fn setup(&self, ticks: u64) -> Setup {
        let (deal, horizon) = (self.settings.deal, horizon(self.game.discount));
        Setup {
            lanes: self.lanes.lanes(ticks),
            seed: deal.map_or(self.stream(SIMULATOR, ticks).bits(), |deal| deal.seed),
            exploring: self.exploring(),
            features: self.profiles.each_ref().map(|p| p.wants_features && self.game.features > 0),
            draw: self.settings.queries.drawings
                || Seat::BOTH.iter().any(|&seat| self.state_access(seat) == StateAccess::Drawings),
            duplicate: deal.map(|deal| Duplicate { opening: deal.opening, horizon }),
        }
    }

    /// A whole state would show a seat what is hidden.
    pub(crate) fn state_access(&self, seat: Seat) -> StateAccess {
        if self.game.hidden_information {
            StateAccess::Never
        } else {
            self.profiles[seat].state_access
        }
    }

    /// Whether the policies of that round are recorded.
    pub(crate) fn samples_round(&self, tick: u64) -> bool {
        self.settings.queries.rounds.policies > 0.0
            && self.stream(ROUND_SAMPLER, tick).chance(self.chance_of_round(tick))
    }

    pub(crate) fn chance_of_round(&self, tick: u64) -> f64 {
        let share_of_run = self.lanes.lanes(tick) as f64 / self.lanes.steps(tick + 1) as f64;
        (EARLY_ROUNDS * share_of_run).max(self.settings.queries.rounds.policies).min(1.0)
    }

    /// Whether a game without a table needs a list of the views that play has reached.
    pub(crate) fn lists_views(&self) -> bool {
        self.settings.queries.drawings
            || self.profiles.iter().any(|profile| profile.wants_names || !profile.ignores_keys)
    }

    /// Whether the other seat is shown this seat's policy.
    pub(crate) fn shows_policy_of(&self, seat: Seat) -> bool {
        self.profiles[seat.other()].opponent_access != OpponentAccess::Never
    }

    fn stream(&self, owner: u64, tick: u64) -> Rng {
        Rng::derive(Rng::derive(self.settings.seed, owner).bits(), tick)
    }
}

fn lane_schedule(
    game: &Info,
    table: Option<&Table>,
    profiles: &[Profile; 2],
    settings: &MatchSettings,
) -> Result<LaneSchedule, SpecError> {
    let features = profiles.iter().any(|profile| profile.wants_features);
    let fit = lanes_that_fit(game, features);
    let useful = match profiles.iter().any(|profile| profile.has_network) {
        true => NETWORK_LANES,
        false if features => FEATURE_LANES,
        false => usize::MAX,
    };
    let useful =
        profiles.iter().flat_map(|profile| profile.pace).map(Pace::lanes).fold(useful, usize::min);
    let suitable = |most: usize| most.min(fit).min(useful).max(1);
    let schedule = match settings.lanes {
        Lanes::Exactly(lanes) => LaneSchedule::fixed(lanes),
        Lanes::AtMost(most) => LaneSchedule::fixed(suitable(most)),
        Lanes::Growing(most) if profiles.iter().all(|profile| profile.growing_lanes) => {
            LaneSchedule { most: suitable(most.min(grown_lanes(table, profiles))), grows: true }
        }
        Lanes::Growing(most) => {
            let usual = DEFAULT_LANES.min(lanes_for_short_run(settings.steps));
            LaneSchedule::fixed(suitable(most.min(usual)))
        }
    };
    match schedule.most {
        0 => refuse("a match needs at least one lane"),
        lanes if lanes > fit => refuse(format!(
            "{lanes} lanes are too many: a message of 4 MiB holds the observations of {fit}"
        )),
        _ => Ok(schedule),
    }
}

/// What lanes grow to. A best response passes over all states in every tick, so against one, a large
/// Markov game gets about a lane for each state. Few states are then met more than once in a tick.
fn grown_lanes(table: Option<&Table>, profiles: &[Profile; 2]) -> usize {
    let responds = profiles.iter().any(|p| p.opponent_access == OpponentAccess::BeforeActing);
    let table = table.filter(|table| responds && !table.info().hidden_information);
    DEFAULT_LANES.max(table.map_or(0, |table| 1 << table.states().ilog2()))
}

fn refuse<T>(why: impl Into<String>) -> Result<T, SpecError> {
    Err(SpecError(why.into()))
}
