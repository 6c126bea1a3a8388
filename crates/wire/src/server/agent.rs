//! The service that agents dial.

use sparring_arena::{FaultKind, Reply, Request};
use sparring_game::Seat;
use sparring_learn::Profile;
use tonic::{Response, Status, Streaming};

use super::line::{Line, Outbound};
use super::{Arrival, Dismissal, Door};
use crate::codec::agent::{pack_request, unpack_hello, unpack_reply};
use crate::codec::common::Pieces;
use crate::proto::{AgentMessage, ServerMessage, agent_message, arena_server};

/// The line to an agent in another process. Dropping it ends the stream.
pub struct AgentLine {
    pub seat: Seat,
    pub profile: Profile,
    narrow: bool,
    line: Line<ServerMessage, AgentMessage>,
    pieces: Pieces,
}

impl AgentLine {
    pub fn send(&self, request: Request) {
        for kind in pack_request(request, self.narrow) {
            self.line.send(ServerMessage { kind: Some(kind) });
        }
    }

    /// The agent's next reply. Cancelling it loses nothing.
    pub async fn reply(&mut self) -> Result<Reply, FaultKind> {
        loop {
            if let Some(reply) = unpack_reply(self.line.receive().await?, &mut self.pieces)? {
                return Ok(reply);
            }
        }
    }

    pub fn dismiss(self, dismissal: Dismissal) {
        self.line.dismiss(dismissal);
    }
}

#[tonic::async_trait]
impl arena_server::Arena for Door {
    type PlayStream = Outbound<ServerMessage>;

    async fn play(
        &self,
        request: tonic::Request<Streaming<AgentMessage>>,
    ) -> Result<Response<Self::PlayStream>, Status> {
        Ok(self.open(request, greet))
    }
}

fn greet(
    door: &Door,
    first: AgentMessage,
    line: Line<ServerMessage, AgentMessage>,
) -> Result<Arrival, Status> {
    let Some(agent_message::Kind::Hello(hello)) = first.kind else {
        return Err(Status::invalid_argument("the first message must be a Hello"));
    };
    let seat = Seat::try_from(hello.seat).map_err(Status::invalid_argument)?;
    if !door.tokens.seats[seat].matches(&hello.token) {
        return Err(Status::unauthenticated(format!("wrong token for {seat}")));
    }
    let (profile, narrow) = (unpack_hello(&hello), hello.narrow);
    Ok(Arrival::Agent(AgentLine { seat, profile, narrow, line, pieces: Pieces::default() }))
}
