//! The service that simulator workers dial.

use std::collections::VecDeque;
use std::ops::Range;

use sparring_arena::{FaultKind, SimulatorReply, SimulatorRequest};
use sparring_game::Info;
use tonic::{Response, Status, Streaming};

use super::line::{Line, Outbound};
use super::{Arrival, Dismissal, Door};
use crate::codec::simulator::{Due, Share, unpack_game, unpack_reply};
use crate::proto::{self, WorkOrder, WorkerMessage, simulation_server, work_order, worker_message};

/// The line to a worker. Every reply that it gives is checked, and answers the question asked.
pub struct WorkerLine {
    /// The game that its hello describes, or what is wrong with that.
    pub game: Result<Info, FaultKind>,
    /// The place that it asks for, from 1; or 0 for any.
    pub number: usize,
    line: Line<WorkOrder, WorkerMessage>,
    share: Share,
    owed: VecDeque<Due>,
    /// How many of the answers that are owed an earlier match asked for.
    stale: usize,
}

impl WorkerLine {
    /// Gives the worker its lanes, ahead of a start.
    pub fn assign(&mut self, game: &Info, lanes: Range<usize>, features: [bool; 2]) {
        self.share = Share::new(game, lanes, features);
    }

    /// Sends the worker's own part of a request for all lanes.
    pub fn send(&mut self, request: &SimulatorRequest) {
        let (orders, due) = self.share.pack(request);
        self.owed.push_back(due);
        orders.into_iter().for_each(|kind| self.line.send(WorkOrder { kind: Some(kind) }));
    }

    pub fn owes(&self) -> bool {
        !self.owed.is_empty()
    }

    /// The match is given up, so the answers that it is owed will be dropped.
    pub fn forgive(&mut self) {
        self.stale = self.owed.len();
    }

    /// The next reply to the current match. Cancelling it loses nothing.
    pub async fn reply(&mut self) -> Result<SimulatorReply, FaultKind> {
        loop {
            let message = self.line.receive().await?;
            let Some(reply) = unpack_reply(message, self.owed.front_mut())? else { continue };
            self.owed.pop_front();
            match self.stale.checked_sub(1) {
                Some(stale) => self.stale = stale,
                None => return Ok(reply),
            }
        }
    }

    /// Without a `dismissal`, it tells the worker that the run has ended in order.
    pub fn dismiss(self, dismissal: Option<Dismissal>) {
        let over = WorkOrder { kind: Some(work_order::Kind::Dismiss(proto::Dismiss {})) };
        match dismissal {
            Some(dismissal) => self.line.dismiss(dismissal),
            None => self.line.send(over),
        }
    }
}

#[tonic::async_trait]
impl simulation_server::Simulation for Door {
    type WorkStream = Outbound<WorkOrder>;

    async fn work(
        &self,
        request: tonic::Request<Streaming<WorkerMessage>>,
    ) -> Result<Response<Self::WorkStream>, Status> {
        Ok(self.open(request, greet))
    }
}

fn greet(
    door: &Door,
    first: WorkerMessage,
    line: Line<WorkOrder, WorkerMessage>,
) -> Result<Arrival, Status> {
    let Some(worker_message::Kind::Hello(hello)) = first.kind else {
        return Err(Status::invalid_argument("the first message must be a WorkerHello"));
    };
    if !door.tokens.workers.matches(&hello.token) {
        return Err(Status::unauthenticated("wrong token for a worker"));
    }
    let (game, number) = (unpack_game(hello.game).map_err(Into::into), hello.number as usize);
    let (share, owed) = Default::default();
    Ok(Arrival::Worker(WorkerLine { game, number, line, share, owed, stale: 0 }))
}
