//! The service that simulator workers dial.

use std::collections::VecDeque;
use std::ops::Range;

use sparring_core::{FaultKind, Info, SimulatorReply, SimulatorRequest};
use tonic::{Response, Status, Streaming};

use super::stream::{Outbound, PeerStream};
use super::{CloseReason, NewPeer, Services};
use crate::codec::simulator::{Due, LaneShare, WorkerGame, unpack_hello, unpack_reply};
use crate::proto::{self, WorkOrder, WorkerMessage, simulation_server, work_order, worker_message};

/// The connection to a worker. Every reply that it gives is checked, and answers the question asked.
pub struct WorkerConnection {
    /// The game that its hello describes, or why that can't be played.
    pub game: Result<WorkerGame, String>,
    /// The place that it asks for, from 1; or 0 for any.
    pub number: usize,
    stream: PeerStream<WorkOrder, WorkerMessage>,
    share: LaneShare,
    pending: VecDeque<Due>,
    /// How many of the pending answers belong to an earlier match.
    stale: usize,
}

impl WorkerConnection {
    /// Gives the worker its lanes, ahead of a start.
    pub fn assign(&mut self, game: &Info, lanes: Range<usize>, features: [bool; 2]) {
        self.share = LaneShare::new(game, lanes, features);
    }

    /// Sends the worker's own part of a request for all lanes.
    pub fn send(&mut self, request: &SimulatorRequest) {
        let (orders, due) = self.share.pack(request);
        self.pending.push_back(due);
        orders.into_iter().for_each(|kind| self.stream.send(WorkOrder { kind: Some(kind) }));
    }

    pub fn is_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// The match is abandoned, so its pending answers will be dropped when they come.
    pub fn discard_pending(&mut self) {
        self.stale = self.pending.len();
    }

    /// The next reply to the current match. Cancelling it loses nothing.
    pub async fn reply(&mut self) -> Result<SimulatorReply, FaultKind> {
        loop {
            let message = self.stream.receive().await?;
            let Some(reply) = unpack_reply(message, self.pending.front_mut())? else { continue };
            self.pending.pop_front();
            match self.stale.checked_sub(1) {
                Some(stale) => self.stale = stale,
                None => return Ok(reply),
            }
        }
    }

    /// Tells the worker that the run has ended in order.
    pub fn dismiss(self, interrupted: bool) {
        let kind = Some(work_order::Kind::Dismiss(proto::Dismiss { interrupted }));
        self.stream.send(WorkOrder { kind });
    }

    pub fn close(self, reason: CloseReason) {
        self.stream.close(reason);
    }
}

#[tonic::async_trait]
impl simulation_server::Simulation for Services {
    type WorkStream = Outbound<WorkOrder>;

    async fn work(
        &self,
        request: tonic::Request<Streaming<WorkerMessage>>,
    ) -> Result<Response<Self::WorkStream>, Status> {
        Ok(self.open(request, authenticate))
    }
}

fn authenticate(
    services: &Services,
    first: WorkerMessage,
    stream: PeerStream<WorkOrder, WorkerMessage>,
) -> Result<NewPeer, Status> {
    let Some(worker_message::Kind::Hello(hello)) = first.kind else {
        return Err(Status::invalid_argument("the first message must be a WorkerHello"));
    };
    if !services.tokens.workers.matches(&hello.token) {
        return Err(Status::unauthenticated("wrong token for a worker"));
    }
    let (number, game) = (hello.number as usize, unpack_hello(hello));
    let (share, pending) = Default::default();
    Ok(NewPeer::Worker(WorkerConnection { game, number, stream, share, pending, stale: 0 }.into()))
}
