//! Listens for peers, checks their tokens, and hands them on.

mod agent;
mod stream;
mod unauthenticated;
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

pub use agent::AgentConnection;
pub use stream::CloseReason;
use unauthenticated::Unauthenticated;
pub use worker::WorkerConnection;

use crate::proto::arena_server::ArenaServer;
use crate::proto::simulation_server::SimulationServer;
use crate::{FRAME_SIZE, Token, WINDOW_SIZE, root_cause};

const DESCRIPTORS: &[u8] = include_bytes!("generated/descriptors.bin");
const STREAMS_PER_CONNECTION: u32 = 8;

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
pub enum NewPeer {
    Agent(Box<AgentConnection>),
    Worker(Box<WorkerConnection>),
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
struct Services {
    tokens: Arc<Tokens>,
    unauthenticated: Unauthenticated,
    new_peers: mpsc::UnboundedSender<NewPeer>,
}

pub struct Server {
    services: Services,
    new_peers: mpsc::UnboundedReceiver<NewPeer>,
    listeners: JoinSet<Result<(), tonic::transport::Error>>,
    closing: watch::Sender<()>,
}

impl Server {
    /// A server that listens nowhere yet.
    pub fn new(tokens: Tokens) -> Server {
        let (sender, new_peers) = mpsc::unbounded_channel();
        let services = Services {
            tokens: tokens.into(),
            unauthenticated: Unauthenticated::default(),
            new_peers: sender,
        };
        Server { services, new_peers, listeners: JoinSet::new(), closing: watch::Sender::new(()) }
    }

    pub fn tokens(&self) -> &Tokens {
        &self.services.tokens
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
        health.set_serving::<ArenaServer<Services>>().await;
        health.set_serving::<SimulationServer<Services>>().await;
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let router = builder
            .add_service(ArenaServer::new(self.services.clone()))
            .add_service(SimulationServer::new(self.services.clone()))
            .add_service(health_service)
            .add_service(reflection().build_v1()?)
            .add_service(reflection().build_v1alpha()?);

        let refused = |error| ServerError::Bind(address, error);
        let listener = TcpListener::bind(address).await.map_err(refused)?;
        let bound = listener.local_addr().map_err(refused)?;
        let mut closing = self.closing.subscribe();
        let closed = async move { drop(closing.changed().await) };
        let connections = self.services.unauthenticated.accept(listener);
        self.listeners.spawn(router.serve_with_incoming_shutdown(connections, closed));
        Ok(bound)
    }

    /// Waits for the next peer. Cancelling it loses nobody.
    pub async fn next_peer(&mut self) -> NewPeer {
        self.new_peers.recv().await.expect("the services hold a sender")
    }

    /// Stops listening, and lets the last messages of closed connections reach their peers
    /// within the `deadline`.
    pub async fn close(self, deadline: Duration) {
        self.closing.send_replace(());
        drop(self.new_peers);
        self.services.unauthenticated.evict_all();
        let _ = tokio::time::timeout(deadline, self.listeners.join_all()).await;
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
