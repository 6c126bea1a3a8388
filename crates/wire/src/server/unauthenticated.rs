//! Connections that have shown no token yet.
//!
//! Only so many are kept, and the oldest makes way for a new one. So strangers can neither use up
//! the file descriptors that a checkpoint needs, nor keep a real peer out by saying nothing.

use std::collections::VecDeque;
use std::io;
use std::net::{self, Shutdown, SocketAddr};
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::net::{TcpListener, TcpStream};
use tokio_stream::wrappers::TcpListenerStream;
use tokio_stream::{Stream, StreamExt};

const LIMIT: usize = 128;

/// A second handle on each such socket, oldest first.
#[derive(Clone, Default)]
pub struct Unauthenticated(Arc<Mutex<VecDeque<(SocketAddr, net::TcpStream)>>>);

impl Unauthenticated {
    pub fn accept(
        &self,
        listener: TcpListener,
    ) -> impl Stream<Item = io::Result<TcpStream>> + use<> {
        let this = self.clone();
        TcpListenerStream::new(listener).filter_map(move |socket| this.add(socket).ok().map(Ok))
    }

    fn add(&self, socket: io::Result<TcpStream>) -> io::Result<TcpStream> {
        let socket = socket?;
        // In lock-step, Nagle's algorithm would cost 40 ms a tick.
        socket.set_nodelay(true)?;
        let connection = (socket.peer_addr()?, socket.as_fd().try_clone_to_owned()?.into());
        self.evict_down_to(LIMIT - 1);
        self.list().push_back(connection);
        Ok(socket)
    }

    /// The connection from that address has shown its token, and may stay.
    pub fn admit(&self, address: Option<SocketAddr>) {
        self.list().retain(|&(connection, _)| Some(connection) != address);
    }

    pub fn evict_all(&self) {
        self.evict_down_to(0);
    }

    fn evict_down_to(&self, kept: usize) {
        let mut list = self.list();
        let excess = list.len().saturating_sub(kept);
        for (_, socket) in list.drain(..excess) {
            // It fails only if the connection has left already.
            let _ = socket.shutdown(Shutdown::Both);
        }
    }

    fn list(&self) -> MutexGuard<'_, VecDeque<(SocketAddr, net::TcpStream)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
