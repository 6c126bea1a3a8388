//! An agent's end of the wire.

use std::path::PathBuf;
use std::time::Duration;

use sparring_core::{AgentError, Player, Request, Seat};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout};
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};
use tonic::{Code, Status};

use crate::codec::agent::{AgentCodec, pack_hello};
use crate::proto::AgentMessage;
use crate::proto::agent_message::Kind;
use crate::proto::arena_client::ArenaClient;
use crate::{FRAME_SIZE, Token, WINDOW_SIZE, describe, root_cause};

const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const LONGEST_BACKOFF: Duration = Duration::from_secs(2);
/// How long one attempt to connect may take, and how long a server may be silent before a ping.
const PROBE: Duration = Duration::from_secs(5);
/// How long the server may take over a ping. It answers between ticks, which may be slow.
const PING_DEADLINE: Duration = Duration::from_secs(20);
/// How many messages may wait to be sent. The pieces of a large blob take turns.
const OUTBOUND_MESSAGES: usize = 2;

/// Where and how an agent takes its seat.
#[derive(Clone, Debug)]
pub struct ConnectOptions {
    /// `HOST:PORT`.
    pub address: String,
    pub seat: Seat,
    pub token: Token,
    /// A PEM file with the certificate that the server's must chain to. Without it there is no TLS.
    pub trust: Option<PathBuf>,
    /// How long to keep dialling a server that is not there, or has no free seat. Zero also
    /// turns off the pings that notice a silent server, for a player whose fate is tied to it.
    pub patience: Duration,
}

/// A match that ended in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finished {
    pub steps: u64,
    pub interrupted: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("{0}")]
    BadOptions(String),
    #[error("no server at {0}")]
    Unreachable(String),
    #[error("the server refused the seat: {0}")]
    Refused(String),
    #[error("the server refused the seat: {0}")]
    Taken(String),
    #[error("the server ended the match: {0}")]
    Aborted(String),
    #[error("the server sent a malformed message: {0}")]
    Malformed(String),
    #[error(transparent)]
    Agent(#[from] AgentError),
}

impl From<Status> for ClientError {
    fn from(status: Status) -> ClientError {
        let why = describe(&status);
        match status.code() {
            Code::Unauthenticated | Code::InvalidArgument | Code::Unimplemented => {
                ClientError::Refused(why)
            }
            Code::AlreadyExists => ClientError::Taken(why),
            Code::Aborted => ClientError::Aborted(why),
            // A killed server shows as `Unknown`, not `Unavailable`.
            _ => ClientError::Unreachable(why),
        }
    }
}

/// Plays until the match is over, and dials again whenever the server is lost.
pub async fn play(mut player: Player, options: &ConnectOptions) -> Result<Finished, ClientError> {
    let endpoint = options.endpoint()?;
    let (mut lost_at, mut backoff) = (Instant::now(), FIRST_BACKOFF);
    loop {
        let mut seated = false;
        let ConnectOptions { address, patience, .. } = options;
        let failure = match play_stream(&endpoint, options, &mut player, &mut seated).await {
            // That is how a TLS alert reads as HTTP/2.
            Err(ClientError::Unreachable(why)) if why.contains("frame with invalid size") => {
                ClientError::Unreachable(format!("{address}: {why}; if it has TLS, give --tls-ca"))
            }
            Err(ClientError::Unreachable(why)) => {
                ClientError::Unreachable(format!("{address}: {why}"))
            }
            // Whoever holds the seat may be frozen or gone, which the server has yet to notice.
            Err(taken @ ClientError::Taken(_)) => taken,
            outcome => return outcome,
        };
        if seated {
            (lost_at, backoff) = (Instant::now(), FIRST_BACKOFF);
        }
        if lost_at.elapsed() >= *patience {
            return Err(failure);
        }
        if backoff == FIRST_BACKOFF {
            tracing::warn!("{failure}; dialling for up to {patience:?}");
        }
        sleep(backoff).await;
        backoff = LONGEST_BACKOFF.min(2 * backoff);
    }
}

/// One stream, from its hello to its end. `seated` is set once the server has taken the hello.
async fn play_stream(
    endpoint: &Endpoint,
    options: &ConnectOptions,
    player: &mut Player,
    seated: &mut bool,
) -> Result<Finished, ClientError> {
    let channel = endpoint.connect().await.map_err(|e| ClientError::Unreachable(root_cause(&e)))?;
    let (outbound, stream) = mpsc::channel(OUTBOUND_MESSAGES);
    // A stream that has broken shows when the next request is awaited.
    let send = async |kind| drop(outbound.send(AgentMessage { kind: Some(kind) }).await);
    send(Kind::Hello(pack_hello(options.seat, &options.token, player.profile()))).await;
    let response = ArenaClient::new(channel).play(ReceiverStream::new(stream)).await?;
    let (mut inbound, mut codec) = (response.into_inner(), AgentCodec::new(player.profile()));
    let opened = Instant::now();
    loop {
        let message = inbound.message().await;
        // A refusal comes at once, so a long wait was spent in the seat, waiting for the other.
        *seated |= matches!(message, Ok(Some(_))) || opened.elapsed() > PROBE;
        let message = message?.ok_or(ClientError::Unreachable("the stream ended".to_owned()))?;
        let Some(request) = codec.unpack(message).map_err(|e| ClientError::Malformed(e.0))? else {
            continue;
        };
        if let Request::Finish { steps, interrupted } = request {
            return Ok(Finished { steps, interrupted });
        }
        match player.answer(request) {
            Ok(None) => {}
            Ok(Some(reply)) => {
                for message in codec.pack(reply) {
                    send(message).await;
                }
            }
            Err(error) => {
                send(Kind::Failure(error.to_string())).await;
                // The reason has arrived when the server hangs up.
                let hung_up = async { while let Ok(Some(_)) = inbound.message().await {} };
                let _ = timeout(PROBE, hung_up).await;
                return Err(error.into());
            }
        }
    }
}

impl ConnectOptions {
    fn endpoint(&self) -> Result<Endpoint, ClientError> {
        let scheme = if self.trust.is_some() { "https" } else { "http" };
        let endpoint = Endpoint::from_shared(format!("{scheme}://{}", self.address)).ok();
        let mut endpoint = endpoint
            .filter(|endpoint| endpoint.uri().port().is_some())
            .ok_or_else(|| ClientError::BadOptions(format!("`{}` is not HOST:PORT", self.address)))?
            .connect_timeout(PROBE)
            .max_frame_size(FRAME_SIZE)
            .initial_stream_window_size(WINDOW_SIZE)
            .initial_connection_window_size(WINDOW_SIZE);
        if !self.patience.is_zero() {
            endpoint = endpoint.http2_keep_alive_interval(PROBE).keep_alive_timeout(PING_DEADLINE);
        }
        let Some(path) = &self.trust else { return Ok(endpoint) };
        let unusable = |why| ClientError::BadOptions(format!("{}: {why}", path.display()));
        let pem = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
        let tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)).timeout(PROBE);
        endpoint.tls_config(tls).map_err(|error| unusable(root_cause(&error)))
    }
}
