//! Listens for peers, checks their tokens, and hands them on.

mod agent;
mod guests;
mod line;
mod worker;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tonic::transport::{Identity, ServerTlsConfig};

pub use agent::AgentLine;
use guests::Guests;
pub use line::Dismissal;
pub use worker::WorkerLine;

use crate::proto::arena_server::ArenaServer;
use crate::proto::simulation_server::SimulationServer;
use crate::{FRAME_SIZE, Token, WINDOW_SIZE, root_cause};

const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
const STREAMS_PER_CONNECTION: u32 = 8;
/// How long the last messages may take to leave.
const FAREWELL: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct Tokens {
    pub seats: [Token; 2],
    pub workers: Token,
}

/// The PEM files of the server's certificate chain and of its private key.
#[derive(Clone, Debug)]
pub struct Tls {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// A peer that has shown the right token.
pub enum Arrival {
    Agent(AgentLine),
    Worker(WorkerLine),
}

#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("can't listen on {0}: {1}")]
    Bind(SocketAddr, io::Error),
    #[error("can't set up TLS: {0}")]
    Tls(String),
    #[error("can't serve reflection: {0}")]
    Reflection(#[from] tonic_reflection::server::Error),
}

/// What the services share.
#[derive(Clone)]
struct Door {
    tokens: Arc<Tokens>,
    guests: Guests,
    arrivals: mpsc::UnboundedSender<Arrival>,
}

pub struct Server {
    door: Door,
    arrivals: mpsc::UnboundedReceiver<Arrival>,
    listeners: JoinSet<Result<(), tonic::transport::Error>>,
    closing: watch::Sender<()>,
}

impl Server {
    /// A server that listens nowhere yet.
    pub fn new(tokens: Tokens) -> Server {
        let (sender, arrivals) = mpsc::unbounded_channel();
        let door = Door { tokens: tokens.into(), guests: Guests::default(), arrivals: sender };
        Server { door, arrivals, listeners: JoinSet::new(), closing: watch::Sender::new(()) }
    }

    pub fn tokens(&self) -> &Tokens {
        &self.door.tokens
    }

    /// Serves the protocol, gRPC health and reflection, and returns the address that it got.
    pub async fn listen(
        &mut self,
        address: SocketAddr,
        tls: Option<&Tls>,
    ) -> Result<SocketAddr, ServerError> {
        let mut builder = tonic::transport::Server::builder()
            .max_frame_size(FRAME_SIZE)
            .initial_stream_window_size(WINDOW_SIZE)
            .initial_connection_window_size(WINDOW_SIZE)
            .max_concurrent_streams(STREAMS_PER_CONNECTION);
        if let Some(tls) = tls {
            let config = ServerTlsConfig::new().identity(tls.identity()?);
            builder = builder.tls_config(config).map_err(|e| ServerError::Tls(root_cause(&e)))?;
        }
        let (health, health_service) = tonic_health::server::health_reporter();
        health.set_serving::<ArenaServer<Door>>().await;
        health.set_serving::<SimulationServer<Door>>().await;
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let router = builder
            .add_service(ArenaServer::new(self.door.clone()))
            .add_service(SimulationServer::new(self.door.clone()))
            .add_service(health_service)
            .add_service(reflection().build_v1()?)
            .add_service(reflection().build_v1alpha()?);

        let refused = |error| ServerError::Bind(address, error);
        let listener = TcpListener::bind(address).await.map_err(refused)?;
        let bound = listener.local_addr().map_err(refused)?;
        let mut closing = self.closing.subscribe();
        let closed = async move { drop(closing.changed().await) };
        let connections = self.door.guests.accept(listener);
        self.listeners.spawn(router.serve_with_incoming_shutdown(connections, closed));
        Ok(bound)
    }

    /// Waits for the next peer. Cancelling it loses nobody.
    pub async fn arrival(&mut self) -> Arrival {
        self.arrivals.recv().await.expect("the door holds a sender")
    }

    /// Stops listening, and lets what was sent on lines that are now dropped reach its peers.
    pub async fn close(self) {
        self.closing.send_replace(());
        drop(self.arrivals);
        self.door.guests.evict_all();
        let _ = tokio::time::timeout(FAREWELL, self.listeners.join_all()).await;
    }
}

impl Tls {
    fn identity(&self) -> Result<Identity, ServerError> {
        let read = |path: &PathBuf| {
            fs::read(path).map_err(|error| ServerError::Tls(format!("{}: {error}", path.display())))
        };
        Ok(Identity::from_pem(read(&self.certificate)?, read(&self.key)?))
    }
}
