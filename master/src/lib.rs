//! The gRPC service around the task scheduler. It knows nothing of Kubernetes.
//!
//! A launcher (the operator's controller, or [`local`]) starts drivers and executors. It opens an
//! [`Application`] for each submission, watches its [`View`], and says when an executor has exited.
//! Each application is served by a task of its own, so nothing on a task's path is shared between them.

mod demand;
mod identity;
pub mod local;
mod service;
mod session;
#[cfg(test)]
mod tests;
mod view;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

pub use demand::{Changes, Demand, Existing, Wanted};
pub use firesteel_protocol::{ExecutorExited, ExecutorId, TaskCounts, env, tls};
pub use identity::{Authenticator, Caller, Denial, Role};
pub use service::ServeError;
use session::{Input, Session};
use tokio::{
    net::TcpListener,
    sync::{mpsc, watch},
};
pub use tonic::async_trait;
pub use view::{Description, Driver, View};

/// The master of any number of applications. Clones share them.
#[derive(Clone, Default)]
pub struct Master {
    applications: Arc<Mutex<HashMap<String, Application>>>,
}

impl Master {
    /// Starts serving the application called `key`, or finds it if it is open.
    ///
    /// Until then, its pods are told to try again. Call this within a Tokio runtime.
    pub fn open(&self, key: &str) -> Application {
        self.lock().entry(key.to_owned()).or_insert_with(Application::spawn).clone()
    }

    /// The application called `key`, if it is open.
    pub fn get(&self, key: &str) -> Option<Application> {
        self.lock().get(key).cloned()
    }

    /// Forgets an application and ends its connections.
    pub fn close(&self, key: &str) {
        if let Some(application) = self.lock().remove(key) {
            application.tell(Input::Close);
        }
    }

    /// Accepts drivers and executors over TLS, for as long as the future is polled.
    pub async fn serve(
        self,
        listener: TcpListener,
        authority: &tls::Authority,
        authenticator: Arc<dyn Authenticator>,
    ) -> Result<(), ServeError> {
        service::serve(self, listener, authority, authenticator).await
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Application>> {
        self.applications.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A launcher's handle on one submission.
#[derive(Clone)]
pub struct Application {
    inputs: mpsc::UnboundedSender<Input>,
    view: watch::Receiver<View>,
}

impl Application {
    fn spawn() -> Self {
        let (inputs, inbox) = mpsc::unbounded_channel();
        let (publisher, view) = watch::channel(View::default());
        tokio::spawn(Session::new(publisher).run(inbox));
        Self { inputs, view }
    }

    /// What the master knows. The receiver wakes for every change but those to [`View::tasks`],
    /// which are always current when read, and fails once the application is closed.
    pub fn view(&self) -> watch::Receiver<View> {
        self.view.clone()
    }

    /// Reports that an executor has ended or its pod is gone, released ones too. Repeats do no harm.
    pub fn executor_exited(&self, exit: ExecutorExited) {
        self.tell(Input::Exited(exit));
    }

    /// Takes an executor back. It gets no more tasks, and appears in [`Demand::released`] once it has finished those
    /// that it runs. The wanted count stays as it is. Repeats do no harm, and the driver need not be connected.
    pub fn reclaim(&self, executor: ExecutorId) {
        self.tell(Input::Reclaim(executor));
    }

    fn tell(&self, input: Input) {
        // A closed application has nobody left to tell.
        let _ = self.inputs.send(input);
    }
}
