//! Loopback ports that are ours until this process ends.

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::{LazyLock, Mutex},
};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::TcpSocket;

static HELD: LazyLock<Mutex<Vec<TcpSocket>>> = LazyLock::new(|| {
    // A run of the tests holds about as many ports as the usual soft limit allows files.
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).expect("a soft limit can be raised");
    Mutex::default()
});

/// An address that refuses connections until a server listens on it, with `SO_REUSEADDR` as servers do.
///
/// A socket stays bound to it without listening, so Linux gives the port to nobody else, even while the
/// server restarts. Trying a port with a listener would not do: a child that another thread forks at that
/// moment keeps the listener open until it has exec'd.
pub fn free_address() -> SocketAddr {
    let mut held = HELD.lock().expect("no holder panics");
    let socket = TcpSocket::new_v4().expect("a socket opens");
    socket.set_reuseaddr(true).expect("a socket takes the option");
    socket.bind((Ipv4Addr::LOCALHOST, 0).into()).expect("loopback has a free port");
    let address = socket.local_addr().expect("it is bound");
    held.push(socket);
    address
}
