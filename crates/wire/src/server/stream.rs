//! The server's end of one bidirectional stream.

use std::time::Duration;

use sparring_core::{FaultKind, MESSAGE_LIMIT};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Code, Request, Response, Status, Streaming};

use super::{NewPeer, Services};
use crate::describe;

/// How long a new stream may say nothing.
const HELLO_DEADLINE: Duration = Duration::from_secs(10);
/// A status travels in a header, which peers keep small.
const STATUS_LIMIT: usize = 1000;

pub type Outbound<Out> = UnboundedReceiverStream<Result<Out, Status>>;

/// Why the server ends a stream before the match has ended in order.
#[derive(Clone, Debug)]
pub enum CloseReason {
    /// The place that the peer asked for is taken.
    Taken(String),
    /// The match is over, by a fault.
    Aborted(String),
    /// The peer failed, but the match waits for it to dial again, or for a replacement.
    Dropped(String),
}

pub struct PeerStream<Out, In> {
    outbound: mpsc::UnboundedSender<Result<Out, Status>>,
    inbound: Streaming<In>,
}

impl<Out, In> PeerStream<Out, In> {
    /// Never waits: play is in lock-step, so little can pile up. A peer that is gone shows in
    /// [`PeerStream::receive`].
    pub fn send(&self, message: Out) {
        let _ = self.outbound.send(Ok(message));
    }

    /// Cancelling it loses nothing.
    pub async fn receive(&mut self) -> Result<In, FaultKind> {
        match self.inbound.message().await {
            Ok(Some(message)) => Ok(message),
            Ok(None) => Err(FaultKind::Disconnected("its stream ended".to_owned())),
            Err(status) if status.code() == Code::OutOfRange => Err(FaultKind::Malformed(format!(
                "it is larger than the limit of {MESSAGE_LIMIT} bytes"
            ))),
            Err(status) if status.message().contains("decode") => {
                Err(FaultKind::Malformed(describe(&status)))
            }
            Err(status) => Err(FaultKind::Disconnected(describe(&status))),
        }
    }

    pub fn close(self, reason: CloseReason) {
        let (code, why) = match reason {
            CloseReason::Taken(why) => (Code::AlreadyExists, why),
            CloseReason::Aborted(why) => (Code::Aborted, why),
            CloseReason::Dropped(why) => (Code::Unavailable, why),
        };
        let why: String = why.chars().take(STATUS_LIMIT).collect();
        let _ = self.outbound.send(Err(Status::new(code, why)));
    }
}

impl Services {
    /// Answers a new stream. `authenticate` checks its first message, and turns the stream into a peer.
    ///
    /// The response goes out before that message is awaited, since a client may not send until it
    /// has the response's headers.
    pub(super) fn open<Out: Send + 'static, In: Send + 'static>(
        &self,
        request: Request<Streaming<In>>,
        authenticate: impl FnOnce(&Services, In, PeerStream<Out, In>) -> Result<NewPeer, Status>
        + Send
        + 'static,
    ) -> Response<Outbound<Out>> {
        let (services, address) = (self.clone(), request.remote_addr());
        let (outbound, response) = mpsc::unbounded_channel();
        let mut stream = PeerStream { outbound: outbound.clone(), inbound: request.into_inner() };
        tokio::spawn(async move {
            let peer = match tokio::time::timeout(HELLO_DEADLINE, stream.receive()).await {
                Ok(Ok(hello)) => authenticate(&services, hello, stream),
                Ok(Err(fault)) => Err(Status::invalid_argument(format!("the client {fault}"))),
                Err(_) => Err(Status::deadline_exceeded(format!("no hello in {HELLO_DEADLINE:?}"))),
            };
            match peer {
                Ok(peer) => {
                    services.unauthenticated.admit(address);
                    let _ = services.new_peers.send(peer);
                }
                Err(status) => {
                    tracing::info!(?address, "refused a client: {}", status.message());
                    let _ = outbound.send(Err(status));
                }
            }
        });
        Response::new(response.into())
    }
}
