//! Finding out how exploitable an agent is, by playing against it.
//!
//! Attackers are trained against it, and the best one is then scored on fresh games. Whatever that one
//! earns, a best response would earn at least as much.

mod attackers;

use serde::Serialize;
use sparring_agents::BuiltinAgent;
use sparring_core::Seat;
use sparring_core::progress::Phase;
use sparring_eval::Interval;

use crate::Error;
use crate::results::StoredPolicy;
use crate::session::SeatConnection;
use crate::side_matches::SideMatches;

/// The shares of the steps that go into the targets' play with each other, into training, into each
/// attacker's trial, and into scoring the best one.
const OWN_PLAY: f64 = 0.07;
const TRAINING: f64 = 0.7;
const TRIAL: f64 = 0.025;
const SCORING: f64 = 0.17;
/// With a table there is one attacker, which learns from fewer steps. The rest score it.
const MODEL_TRAINING: f64 = 0.5;
/// A searching attacker is scored on so many steps at most, since each is slow.
const SEARCH_STEPS: u64 = 20_000;

/// How an attacker came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// A best response to the policy that the agent gave.
    BestResponse,
    /// A best response to the agent's counted actions, by the game's rules.
    OpponentModel,
    /// A table or a network that learned by playing against the agent.
    Table,
    Network,
    Search,
    /// The agent itself in the other seat, since no attacker did better.
    Itself,
}

pub(crate) struct Attacker {
    pub method: Method,
    pub agent: BuiltinAgent,
    pub policy: Option<StoredPolicy>,
}

/// The best that was found for one seat, against the agent in the other.
pub(crate) struct Response {
    /// `None` for the agent itself.
    pub attacker: Option<Attacker>,
    /// In the seat's own reward.
    pub earned: Interval,
}

/// The agents under attack, by their seats.
pub(crate) type Targets = [Option<Target>; 2];

pub(crate) struct Target {
    pub connection: SeatConnection,
    /// If it is one of our own.
    pub builtin: Option<BuiltinAgent>,
}

pub(crate) struct Attack {
    /// Seat 1's return when the targets play each other, if that was measured.
    pub value: Option<Interval>,
    /// By the attacker's seat.
    pub responses: [Option<Response>; 2],
}

impl Attack {
    /// What two attackers gained together, which is at most NashConv. It is `None` unless they surely
    /// gained, even if one agent's luck in the two seats was not independent.
    pub fn gain(&self) -> Option<Interval> {
        let [Some(one), Some(two)] = &self.responses else { return None };
        let any_attacker = one.attacker.is_some() || two.attacker.is_some();
        let is_exact = [one, two].iter().all(|own| own.earned.low == own.earned.high);
        (any_attacker && (is_exact || one.earned.low + two.earned.low > 0.0))
            .then(|| one.earned.plus(two.earned))
    }

    /// That of the attacker in this seat, if it has one to be stored.
    pub fn policy(&self, seat: Seat) -> Option<&StoredPolicy> {
        self.responses[seat].as_ref()?.attacker.as_ref()?.policy.as_ref()
    }
}

/// Few enough that an attacker has many ticks to learn in, and that a slow agent keeps its deadline.
pub(crate) fn attack_lanes(steps: u64) -> usize {
    (steps / 2048).clamp(1, 256) as usize
}

impl SideMatches<'_> {
    /// Attacks each of the targets, in about so many `steps` in all.
    pub(crate) async fn attack(
        &mut self,
        targets: &mut Targets,
        steps: u64,
    ) -> Result<Attack, Error> {
        let mut attack = Attack { value: None, responses: [None, None] };
        // With a table, a best response to the target's actions does about as well as the target itself, at least.
        if let ([Some(one), Some(two)], None) = (&mut *targets, self.session.table()) {
            let _phase = Phase::begin("Scoring the seats against each other");
            attack.value = Some(
                self.score(
                    &mut [&mut one.connection, &mut two.connection],
                    (OWN_PLAY * steps as f64) as u64,
                    None,
                )
                .await?
                .mean,
            );
        }
        let each = steps / targets.iter().flatten().count().max(1) as u64;
        for seat in Seat::BOTH {
            let itself = targets[seat].as_ref().and_then(|own| own.builtin.clone());
            if let Some(Target { connection, .. }) = &mut targets[seat.other()] {
                attack.responses[seat] = Some(
                    self.respond(seat, connection, itself.as_ref(), each, attack.value).await?,
                );
            }
        }
        Ok(attack)
    }

    /// Attacks the `target` from the `seat`, in about so many `steps`. `itself` is the attacked agent in
    /// that seat. An attacker must beat what that earns, if it is known as seat 1's `value`.
    async fn respond(
        &mut self,
        seat: Seat,
        target: &mut SeatConnection,
        itself: Option<&BuiltinAgent>,
        steps: u64,
        value: Option<Interval>,
    ) -> Result<Response, Error> {
        let share = |share: f64| (share * steps as f64).ceil() as u64;
        let has_table = self.session.table().is_some();
        let training = if has_table { MODEL_TRAINING } else { TRAINING };
        let phase = Phase::begin(format!("Training attackers in {seat}"));
        let mut attackers = self.train(seat, target, itself, share(training)).await?;
        drop(phase);

        let _phase = Phase::begin(format!("Scoring the attackers in {seat}"));
        let mut trials = Vec::new();
        for attacker in attackers.iter().filter(|_| !has_table) {
            trials.push(self.score_attacker(seat, attacker, target, share(TRIAL)).await?.estimate);
        }
        let (best, most) = trials
            .into_iter()
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or((0, f64::INFINITY));
        if let Some(own) =
            value.map(|value| value.for_seat(seat)).filter(|own| own.estimate >= most)
        {
            return Ok(Response { attacker: None, earned: own });
        }
        // The best of some trials was also lucky, so it is scored anew.
        let (best, rest) =
            (attackers.swap_remove(best), if has_table { 1.0 - MODEL_TRAINING } else { SCORING });
        let earned = self.score_attacker(seat, &best, target, share(rest)).await?;
        Ok(Response { attacker: Some(best), earned })
    }

    /// In the attacker's own reward.
    async fn score_attacker(
        &mut self,
        seat: Seat,
        attacker: &Attacker,
        target: &mut SeatConnection,
        steps: u64,
    ) -> Result<Interval, Error> {
        let steps = if attacker.method == Method::Search { steps.min(SEARCH_STEPS) } else { steps };
        let mut guest = self.session.guest(&attacker.agent);
        let score = self.score(&mut seat.arrange(&mut guest, target), steps, None).await?;
        Ok(score.mean.for_seat(seat))
    }
}
