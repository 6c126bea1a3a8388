//! What the match has to send. A request borrows the match's columns, so it is put together only
//! when it is taken.

use std::mem::take;

use sparring_core::hot::refill;
use sparring_core::{Feedback, Peer, Request, Seat, SimulatorRequest, StateAccess, States, Tick};

use super::{DueFromAgent, DueFromSimulator, Match, Output, PendingReply};
use crate::policy_query::PolicyQuery;
use crate::{Record, Results};

pub(super) enum Queued {
    Whole(Output<'static>),
    Tick(Seat),
    /// The next part of the seat's pending policy query.
    PolicyQuery(Seat),
    /// To this seat, the policy that the other played.
    OpponentPolicy(Seat),
    States(Seat),
    Step,
    Pause(Results),
}

impl Match {
    /// The next thing to send or record. Take them all before handling another reply.
    pub fn poll(&mut self) -> Option<Output<'_>> {
        Some(match self.outbox.pop_front()? {
            Queued::Whole(output) => output,
            Queued::Tick(seat) => {
                let buffer = take(&mut self.seats[seat].chosen);
                Output::ToAgent(seat, Request::Act(self.tick(seat), buffer))
            }
            Queued::PolicyQuery(seat) => match &self.seats[seat].pending.as_ref()?.expected {
                DueFromAgent::Policy(query) => Output::ToAgent(seat, query.request()),
                _ => unreachable!("the query stays pending until it is answered"),
            },
            Queued::OpponentPolicy(seat) => {
                let policy = self.seats[seat.other()].played.as_ref()?;
                Output::ToAgent(seat, Request::OpponentPolicy(&policy.probabilities))
            }
            Queued::States(seat) => {
                let states = match self.pairing.state_access(seat) {
                    StateAccess::Drawings => States::Drawings(&self.batch.drawings),
                    _ => States::Saved(self.saved_lanes.as_deref().unwrap_or_default()),
                };
                Output::ToAgent(seat, Request::States(states))
            }
            Queued::Pause(results) => Output::Pause(results, &self.views),
            Queued::Step => {
                let actions = self.actions.each_ref().map(Vec::as_slice);
                let new_lanes = self.pairing.lanes.lanes(self.ticks + 1) - actions[0].len();
                let batch = take(&mut self.batch);
                Output::ToSimulator(SimulatorRequest::Step(actions, new_lanes, batch))
            }
        })
    }

    /// The seat's own part of the latest batch.
    fn tick(&mut self, seat: Seat) -> Tick<'_> {
        let batch = &*self.batch;
        if seat == Seat::Two {
            refill(&mut self.negated_rewards, batch.rewards.iter().map(|reward| -reward));
        }
        let feedback = (!batch.outcomes.is_empty()).then(|| Feedback {
            rewards: [&batch.rewards, &self.negated_rewards][seat],
            outcomes: &batch.outcomes,
            opponent: if self.pairing.settings.blind { &[] } else { &self.actions[seat.other()] },
            cut: &batch.cut[seat],
        });
        Tick { feedback, now: &batch.now[seat], last: self.stop.is_some() }
    }

    pub(super) fn tell(&mut self, seat: Seat, request: Request<'static>) {
        self.outbox.push_back(Queued::Whole(Output::ToAgent(seat, request)));
    }

    pub(super) fn ask(&mut self, seat: Seat, expected: DueFromAgent) {
        if self.abandoned.contains(&Peer::Agent(seat)) {
            return;
        }
        self.outbox.push_back(match expected {
            DueFromAgent::Actions => Queued::Tick(seat),
            DueFromAgent::Policy(_) => Queued::PolicyQuery(seat),
            DueFromAgent::Blob(blob) => Queued::Whole(Output::ToAgent(seat, Request::Fetch(blob))),
        });
        self.seats[seat].pending = Some(PendingReply { expected, asked_at: self.now });
    }

    pub(super) fn continue_query(&mut self, seat: Seat, mut query: Box<PolicyQuery>) {
        query.advance(&self.views);
        self.ask(seat, DueFromAgent::Policy(query));
    }

    pub(super) fn ask_simulator(
        &mut self,
        expected: DueFromSimulator,
        request: SimulatorRequest<'static>,
    ) {
        self.outbox.push_back(Queued::Whole(Output::ToSimulator(request)));
        self.simulator_pending = Some(PendingReply { expected, asked_at: self.now });
    }

    pub(super) fn ask_simulator_to_step(&mut self) {
        self.outbox.push_back(Queued::Step);
        let expected = DueFromSimulator::NextBatch;
        self.simulator_pending = Some(PendingReply { expected, asked_at: self.now });
    }

    pub(super) fn record(&mut self, record: Record) {
        self.outbox.push_back(Queued::Whole(Output::Record(record)));
    }
}
