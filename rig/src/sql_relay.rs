//! Stands between the provider and a database server, to count its connections and statements and to break chosen ones.
//!
//! The bytes are encrypted, so it goes by turns: once a client has signed in, all that it says before the server answers is
//! one statement.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex},
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    task::{JoinHandle, block_in_place},
};

use crate::{Call, Fault, http::RUNTIME, proxy::Interceptor};

/// A goodbye is shorter, as a TLS record, and so is TLS's own.
const SHORTEST_STATEMENT: usize = 30;

/// The local server's addresses are 127.128.0.0 and above. A relay has the same with that bit cleared.
const SERVERS_BIT: u32 = 128 << 16;

pub struct SqlRelay {
    pub address: Ipv4Addr,
    interceptor: Arc<Mutex<Interceptor>>,
    server: JoinHandle<()>,
}

/// The tests' own clients get a relay's address in their Secrets, and go round it.
pub(crate) fn behind(endpoint: &str) -> String {
    match endpoint.parse::<Ipv4Addr>() {
        Ok(address) if address.is_loopback() && address != Ipv4Addr::LOCALHOST => {
            Ipv4Addr::from_bits(address.to_bits() | SERVERS_BIT).to_string()
        }
        _ => endpoint.into(),
    }
}

impl SqlRelay {
    pub fn to(server: Ipv4Addr, port: u16) -> Self {
        let address = Ipv4Addr::from_bits(server.to_bits() & !SERVERS_BIT);
        let listener = RUNTIME.block_on(TcpListener::bind((address, port))).expect("the address is free");
        let interceptor: Arc<Mutex<Interceptor>> = Arc::new(Mutex::new(Arc::new(|_| None)));
        let shared = interceptor.clone();
        let server = RUNTIME.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, (server, port).into(), shared.clone()));
            }
        });
        Self { address, interceptor, server }
    }

    /// As a proxy's, with the methods `CONNECT` and `SQL`. Any fault but a lost reply cuts the connection first.
    pub fn intercept(&self, decide: impl Fn(&Call) -> Option<Fault> + Send + Sync + 'static) {
        *self.interceptor.lock().expect("no holder panics") = Arc::new(decide);
    }
}

impl Drop for SqlRelay {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn relay(
    mut client: TcpStream,
    target: SocketAddr,
    interceptor: Arc<Mutex<Interceptor>>,
) -> io::Result<()> {
    let fault_for = |method: &str| {
        let decide = interceptor.lock().expect("no holder panics").clone();
        block_in_place(|| decide(&Call { method: method.into(), path: target.to_string(), body: ().into() }))
    };
    let mut loses_reply = match fault_for("CONNECT") {
        Some(Fault::LoseReply) => true,
        Some(_) => return Ok(()),
        None => false,
    };
    let mut server = TcpStream::connect(target).await?;
    [&client, &server].into_iter().try_for_each(|socket| socket.set_nodelay(true))?;
    // The fewest turns that TLS and a password take.
    let mut turns_to_sign_in = if target.port() == 3306 { 2 } else { 5 };
    let (mut said, mut answered, mut is_clients_turn) = (vec![0; 1 << 16], vec![0; 1 << 16], false);
    loop {
        tokio::select! {
            length = client.read(&mut said) => {
                let length = length?;
                if length == 0 {
                    // A statement lands even if its sender has just been killed.
                    server.shutdown().await?;
                    return tokio::io::copy(&mut server, &mut tokio::io::sink()).await.map(drop);
                }
                if !is_clients_turn && turns_to_sign_in > 0 {
                    turns_to_sign_in -= 1;
                } else if !is_clients_turn && length >= SHORTEST_STATEMENT {
                    match fault_for("SQL") {
                        Some(Fault::LoseReply) => loses_reply = true,
                        Some(_) => return Ok(()),
                        None => {}
                    }
                }
                is_clients_turn = true;
                server.write_all(&said[..length]).await?;
            }
            length = server.read(&mut answered) => {
                let length = length?;
                if length == 0 || loses_reply {
                    return Ok(());
                }
                is_clients_turn = false;
                client.write_all(&answered[..length]).await?;
            }
        }
    }
}
