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

/// How the steps are shared out: the targets' play against each other, the attackers' training,
/// each attacker's trial, and the scoring of the best one.
const OWN_PLAY: f64 = 0.07;
const TRAINING: f64 = 0.7;
const TRIAL: f64 = 0.025;
const SCORING: f64 = 0.17;
/// The share for training in a game with a table, where one attacker is enough. The other steps
/// score it.
const MODEL_TRAINING: f64 = 0.5;
/// The most steps on which a searching attacker is scored, since each of its moves is slow.
const SEARCH_STEPS: u64 = 20_000;

/// How an attacker was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum AttackMethod {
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
    pub method: AttackMethod,
    pub agent: BuiltinAgent,
    pub policy: Option<StoredPolicy>,
}

/// The strongest play that was found for one seat, against the target in the other.
pub(crate) struct Response {
    /// `None` if no attacker beat the target's own play in this seat.
    pub attacker: Option<Attacker>,
    /// In the seat's own reward.
    pub earned: Interval,
}

/// The agents under attack, by their seats.
pub(crate) type Targets = [Option<Target>; 2];

pub(crate) struct Target {
    pub connection: SeatConnection,
    /// `None` for a foreign agent.
    pub builtin: Option<BuiltinAgent>,
}

pub(crate) struct Attack {
    /// Seat 1's return when the targets play each other, if that was measured.
    pub value: Option<Interval>,
    /// By the attacker's seat.
    pub responses: [Option<Response>; 2],
}

impl Attack {
    /// The sum of both attackers' returns, which is a lower bound on NashConv. It is `None` unless
    /// the sum is exact or the low ends of the two intervals add up to more than 0. That test holds
    /// even if the two seats' errors are correlated.
    pub fn gain(&self) -> Option<Interval> {
        let [Some(one), Some(two)] = &self.responses else { return None };
        let any_attacker = one.attacker.is_some() || two.attacker.is_some();
        let is_exact = [one, two].iter().all(|own| own.earned.low == own.earned.high);
        (any_attacker && (is_exact || one.earned.low + two.earned.low > 0.0))
            .then(|| one.earned.plus(two.earned))
    }

    /// The policy of the attacker in this seat, unless it has none to store, as a search has not.
    pub fn policy(&self, seat: Seat) -> Option<&StoredPolicy> {
        self.responses[seat].as_ref()?.attacker.as_ref()?.policy.as_ref()
    }
}

/// The lanes of an attack: few enough that an attacker has many ticks to learn in, and that a slow
/// agent keeps its deadline.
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
        // With a table this is not needed: the attacker is a best response, so it does about as
        // well as the target or better.
        if let ([Some(one), Some(two)], None) = (&mut *targets, self.session.table()) {
            let _phase = Phase::begin("Scoring the seats against each other");
            let guests = &mut [&mut one.connection, &mut two.connection];
            let score = self.score(guests, (OWN_PLAY * steps as f64) as u64, None).await?;
            attack.value = Some(score.mean);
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

    /// Attacks the `target` from the `seat`, in about this many `steps`. `itself` is the agent that
    /// the target would play in that seat. If seat 1's `value` in that pairing is known, an
    /// attacker is kept only if it earns more.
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
        let mut best = 0;
        if !has_table {
            let mut most = f64::NEG_INFINITY;
            for (number, attacker) in attackers.iter().enumerate() {
                let trial = self.score_attacker(seat, attacker, target, share(TRIAL)).await?;
                if trial.estimate >= most {
                    (best, most) = (number, trial.estimate);
                }
            }
            if let Some(own) = value.map(|value| value.for_seat(seat))
                && own.estimate >= most
            {
                return Ok(Response { attacker: None, earned: own });
            }
        }
        // Picking the best trial favours luck, so the winner is scored again on new games.
        let best = attackers.swap_remove(best);
        let scoring = if has_table { 1.0 - MODEL_TRAINING } else { SCORING };
        let earned = self.score_attacker(seat, &best, target, share(scoring)).await?;
        Ok(Response { attacker: Some(best), earned })
    }

    /// The attacker's mean return against the target.
    async fn score_attacker(
        &mut self,
        seat: Seat,
        attacker: &Attacker,
        target: &mut SeatConnection,
        steps: u64,
    ) -> Result<Interval, Error> {
        let steps =
            if attacker.method == AttackMethod::Search { steps.min(SEARCH_STEPS) } else { steps };
        let mut guest = self.session.guest(&attacker.agent);
        let score = self.score(&mut seat.arrange(&mut guest, target), steps, None).await?;
        Ok(score.mean.for_seat(seat))
    }
}
