//! The service that agents dial.

use sparring_core::{FaultKind, Profile, Reply, Request, Seat};
use tonic::{Response, Status, Streaming};

use super::stream::{Outbound, PeerStream};
use super::{CloseReason, NewPeer, Services};
use crate::codec::agent::{ServerCodec, unpack_hello};
use crate::proto::{AgentMessage, ServerMessage, agent_message, arena_server};

/// The connection to an agent in another process. Dropping it ends the stream.
pub struct AgentConnection {
    pub seat: Seat,
    pub profile: Profile,
    stream: PeerStream<ServerMessage, AgentMessage>,
    codec: ServerCodec,
}

impl AgentConnection {
    pub fn send(&mut self, request: Request) {
        for kind in self.codec.pack(request) {
            self.stream.send(ServerMessage { kind: Some(kind) });
        }
    }

    /// The agent's next reply. Cancelling it loses nothing.
    pub async fn reply(&mut self) -> Result<Reply, FaultKind> {
        loop {
            if let Some(reply) = self.codec.unpack(self.stream.receive().await?)? {
                return Ok(reply);
            }
        }
    }

    pub fn close(self, reason: CloseReason) {
        self.stream.close(reason);
    }
}

#[tonic::async_trait]
impl arena_server::Arena for Services {
    type PlayStream = Outbound<ServerMessage>;

    async fn play(
        &self,
        request: tonic::Request<Streaming<AgentMessage>>,
    ) -> Result<Response<Self::PlayStream>, Status> {
        Ok(self.open(request, authenticate))
    }
}

fn authenticate(
    services: &Services,
    first: AgentMessage,
    stream: PeerStream<ServerMessage, AgentMessage>,
) -> Result<NewPeer, Status> {
    let Some(agent_message::Kind::Hello(hello)) = first.kind else {
        return Err(Status::invalid_argument("the first message must be a Hello"));
    };
    let seat = Seat::try_from(hello.seat).map_err(Status::invalid_argument)?;
    if !services.tokens.seats[seat].matches(&hello.token) {
        return Err(Status::unauthenticated(format!("wrong token for {seat}")));
    }
    let (profile, codec) = (unpack_hello(&hello), ServerCodec::new(&hello));
    Ok(NewPeer::Agent(AgentConnection { seat, profile, stream, codec }.into()))
}
