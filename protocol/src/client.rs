//! The pod's side of a connection: it tries every master, retries, and in the end gives up.

use std::{error::Error, path::PathBuf, time::Duration};

use futures::{FutureExt, StreamExt, channel::mpsc::UnboundedReceiver, future::BoxFuture};
use tokio::time::{Instant, sleep, timeout};
use tonic::{
    Request, Response, Status, Streaming,
    metadata::AsciiMetadataValue,
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint},
};
use tracing::{info, warn};

use crate::{
    DriverEvent, DriverNotice, ExecutorEvent, ExecutorOrder, env,
    link::{Item, MAX_MESSAGE_BYTES, Outbox, PING_INTERVAL, PING_TIMEOUT, WINDOW_BYTES},
    master_client::MasterClient,
    tls::SERVER_NAME,
};

/// How long a pod goes without a master before it gives up, unless told otherwise.
pub const DEFAULT_PATIENCE: Duration = Duration::from_secs(30 * 60);

const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(5);
const FAREWELL_TIMEOUT: Duration = Duration::from_secs(2);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const COMPLAINT_INTERVAL: Duration = Duration::from_secs(15);

/// Why there is no connection.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    /// The process was not started by a launcher.
    #[error("{0} is not set; this program is started by the firesteel operator or by `firesteel run`")]
    Unconfigured(&'static str),
    /// No master accepted the connection in time.
    #[error(
        "no firesteel master answered for {}s ({failures}); check that the operator is running \
         and that no NetworkPolicy blocks the way to it", waited.as_secs()
    )]
    GaveUp {
        /// How long it tried.
        waited: Duration,
        /// Each address, with its last failure.
        failures: String,
    },
}

/// What a driver or an executor sends, and so which call it makes.
pub trait Role: Item {
    /// What it receives.
    type Reply: Item;

    /// Makes the call.
    fn call(
        client: MasterClient<Channel>,
        request: Request<UnboundedReceiver<Self::Batch>>,
    ) -> impl Future<Output = Result<Response<Streaming<<Self::Reply as Item>::Batch>>, Status>> + Send;
}

impl Role for DriverEvent {
    type Reply = DriverNotice;

    async fn call(
        mut client: MasterClient<Channel>,
        request: Request<UnboundedReceiver<Self::Batch>>,
    ) -> Result<Response<Streaming<crate::ToDriverBatch>>, Status> {
        client.drive(request).await
    }
}

impl Role for ExecutorEvent {
    type Reply = ExecutorOrder;

    async fn call(
        mut client: MasterClient<Channel>,
        request: Request<UnboundedReceiver<Self::Batch>>,
    ) -> Result<Response<Streaming<crate::ToExecutorBatch>>, Status> {
        client.execute(request).await
    }
}

/// Where the masters are, and how to prove things to them.
#[derive(Clone, Debug)]
pub struct Masters {
    /// Each as `host:port`.
    pub addresses: Vec<String>,
    /// See [`env::CA_FILE`].
    pub ca_file: PathBuf,
    /// See [`env::TOKEN_FILE`].
    pub token_file: PathBuf,
    /// How long to keep trying.
    pub patience: Duration,
}

/// A connection to whichever master accepts it, made again whenever it breaks.
pub struct Uplink<R: Role> {
    masters: Masters,
    state: State<R>,
}

enum State<R: Role> {
    Connecting(BoxFuture<'static, Result<Connection<R>, ConnectError>>),
    Connected(Box<Connection<R>>),
}

struct Connection<R: Role> {
    outbox: Outbox<R>,
    inbox: Streaming<<R::Reply as Item>::Batch>,
}

/// What has happened on an [`Uplink`].
pub enum News<R: Role> {
    /// A master has accepted. It knows nothing of what was sent before.
    Connected,
    /// It has sent these.
    Received(Vec<R::Reply>),
    /// The connection has ended.
    Disconnected,
    /// Patience has run out. Asking for more news starts another round of attempts.
    GaveUp(ConnectError),
}

impl<R: Role> Uplink<R> {
    /// Starts to connect.
    pub fn new(masters: Masters) -> Self {
        Self { state: State::Connecting(masters.clone().connect().boxed()), masters }
    }

    /// Waits for news. Nothing is lost if the future is dropped.
    pub async fn news(&mut self) -> News<R> {
        let news = match &mut self.state {
            State::Connecting(connecting) => match connecting.await {
                Ok(connection) => {
                    self.state = State::Connected(Box::new(connection));
                    return News::Connected;
                }
                Err(error) => News::GaveUp(error),
            },
            State::Connected(connection) => match connection.inbox.next().await {
                Some(Ok(batch)) => return News::Received(R::Reply::unbatch(batch)),
                Some(Err(status)) => {
                    warn!("lost the connection to the master ({}); running tasks go on", root_cause(&status));
                    News::Disconnected
                }
                None => News::Disconnected,
            },
        };
        self.reconnect();
        news
    }

    /// Leaves the present master.
    pub fn reconnect(&mut self) {
        let masters = self.masters.clone();
        self.state = State::Connecting(sleep(FIRST_PAUSE).then(|()| masters.connect()).boxed());
    }

    /// Sends items as one batch, or drops them while there is no master.
    pub fn send(&mut self, items: impl Iterator<Item = R>) {
        if let State::Connected(connection) = &mut self.state {
            items.for_each(|item| connection.outbox.push(item));
            connection.outbox.flush();
        }
    }

    /// Ends the stream, and gives the master a moment to show that it has read all of it.
    pub async fn close(self) {
        if let State::Connected(connection) = self.state {
            let Connection { outbox, inbox } = *connection;
            drop(outbox);
            let _ = timeout(FAREWELL_TIMEOUT, inbox.count()).await;
        }
    }
}

impl Masters {
    /// Reads what the launcher has set.
    pub fn from_env(patience: Duration) -> Result<Self, ConnectError> {
        let read = |name| std::env::var(name).map_err(|_| ConnectError::Unconfigured(name));
        Ok(Self {
            addresses: read(env::MASTERS)?.split(',').map(str::to_owned).collect(),
            ca_file: read(env::CA_FILE)?.into(),
            token_file: read(env::TOKEN_FILE)?.into(),
            patience,
        })
    }

    /// Connects to the first master that accepts.
    ///
    /// Even a refusal is tried again: the kubelet may be about to renew the token or the bundle.
    async fn connect<R: Role>(self) -> Result<Connection<R>, ConnectError> {
        let began = Instant::now();
        let mut pause = FIRST_PAUSE;
        let mut complaints = 0;
        loop {
            let mut failures = Vec::new();
            for address in &self.addresses {
                match timeout(ATTEMPT_TIMEOUT, self.attempt(address)).await.unwrap_or_else(|late| Err(late.into())) {
                    Ok(connection) => {
                        if complaints > 0 {
                            info!("reached the master at {address}");
                        }
                        return Ok(connection);
                    }
                    Err(error) => failures.push(format!("{address}: {}", root_cause(&*error))),
                }
            }
            let (waited, failures) = (began.elapsed(), failures.join("; "));
            if waited >= self.patience {
                return Err(ConnectError::GaveUp { waited, failures });
            }
            if waited >= LONGEST_PAUSE + COMPLAINT_INTERVAL * complaints {
                complaints += 1;
                warn!("waiting up to {}s more for a master ({failures})", (self.patience - waited).as_secs());
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn attempt<R: Role>(&self, address: &str) -> Result<Connection<R>, Box<dyn Error + Send + Sync>> {
        let read =
            |path: &PathBuf| std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()));
        let tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read(&self.ca_file)?));
        let channel = Endpoint::from_shared(format!("https://{address}"))?
            .tls_config(tls.domain_name(SERVER_NAME))?
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(PING_TIMEOUT)
            .connect()
            .await?;
        let (outbox, batches) = Outbox::open();
        let mut request = Request::new(batches);
        let mut token: AsciiMetadataValue = format!("Bearer {}", read(&self.token_file)?.trim()).parse()?;
        // Or HTTP/2's header table would keep it in the master's memory for as long as the connection lasts.
        token.set_sensitive(true);
        request.metadata_mut().insert("authorization", token);
        let client = MasterClient::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
        Ok(Connection { outbox, inbox: R::call(client, request).await?.into_inner() })
    }
}

/// The innermost error says "connection refused" where the outermost says "transport error".
fn root_cause(mut error: &(dyn Error + 'static)) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.downcast_ref::<Status>().map_or_else(|| error.to_string(), |status| status.message().to_owned())
}
