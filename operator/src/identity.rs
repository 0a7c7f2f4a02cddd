//! Which pod is calling the master, and what it may do.
//!
//! A TokenReview says which pod a token is bound to. The pod's label only suggests an application: that
//! application's status must name the pod's uid, which no other pod can have. Workers share the statuses that
//! they hold, so the pod and the application are read only for a pod that none of those names.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use firesteel_crds::status::SparkApplicationStatus;
use firesteel_master::{Authenticator, Caller, Denial, Role, async_trait, env::TOKEN_AUDIENCE};
use k8s_openapi::api::{
    authentication::v1::{TokenReview, TokenReviewSpec, TokenReviewStatus},
    core::v1::Pod,
};
use kube::{Api, Client, ResourceExt};

use crate::{plan::Application, render::labels, watch::Key};

pub struct PodAuthenticator {
    pub client: Client,
    pub members: Members,
    /// None means all.
    pub namespaces: Vec<String>,
}

#[async_trait]
impl Authenticator for PodAuthenticator {
    async fn authenticate(&self, token: &str) -> Result<Caller, Denial> {
        let (token, audiences) = (token.to_owned(), Some(vec![TOKEN_AUDIENCE.to_owned()]));
        let review = TokenReview { spec: TokenReviewSpec { token: Some(token), audiences }, ..TokenReview::default() };
        let review = Api::all(self.client.clone()).create(&Default::default(), &review).await.map_err(unavailable)?;
        let bearer = review.status.and_then(Bearer::of).ok_or_else(|| {
            Denial::Refused(format!("the token is not a live pod's, with the audience {TOKEN_AUDIENCE}"))
        })?;
        if !self.namespaces.is_empty() && !self.namespaces.contains(&bearer.namespace) {
            return Err(bearer.stranger());
        }

        let app = match self.members.application_of(&bearer) {
            Some(app) => app,
            None => self.read_application_of(&bearer).await?.into(),
        };
        Ok(Caller { role: bearer.role_in(&app.status)?, application: app.master_key() })
    }
}

impl PodAuthenticator {
    async fn read_application_of(&self, bearer: &Bearer) -> Result<Application, Denial> {
        let pod = Api::<Pod>::namespaced(self.client.clone(), &bearer.namespace).get_metadata_opt(&bearer.name).await;
        let key = pod.map_err(unavailable)?.and_then(|pod| {
            Some(Key { namespace: bearer.namespace.clone(), name: pod.labels().get(labels::APP_NAME)?.clone() })
        });
        let key = key.filter(|key| !key.name.is_empty()).ok_or_else(|| bearer.stranger())?;
        let object = key.applications(&self.client).get_opt(&key.name).await.map_err(unavailable)?;
        object.and_then(|object| Application::read(&object).ok()).ok_or_else(|| bearer.stranger())
    }
}

/// Active applications, by the uid of each pod that their statuses name.
#[derive(Clone, Default)]
pub struct Members(Arc<Mutex<HashMap<Box<str>, Arc<Application>>>>);

/// One application's entries in [`Members`], which go when it is dropped.
pub struct Membership {
    members: Members,
    app: Option<Arc<Application>>,
}

impl Members {
    pub fn membership(&self) -> Membership {
        Membership { members: self.clone(), app: None }
    }

    fn application_of(&self, bearer: &Bearer) -> Option<Arc<Application>> {
        // A status can name any uid, but speaks only for its own namespace.
        self.lock().get(&*bearer.uid).filter(|app| app.namespace == bearer.namespace).cloned()
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Box<str>, Arc<Application>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Membership {
    pub fn set(&mut self, app: Option<&Arc<Application>>) {
        let mut members = self.members.lock();
        for (uid, _) in self.app.iter().flat_map(|old| roles(&old.status)) {
            members.remove(uid);
        }
        self.app = app.cloned();
        if let Some(app) = app {
            let created = roles(&app.status).filter(|(uid, _)| !uid.is_empty());
            members.extend(created.map(|(uid, _)| (uid.into(), app.clone())));
        }
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.set(None);
    }
}

/// The uid of each pod of a run under way. It is empty for one whose creation is not on record.
fn roles(status: &SparkApplicationStatus) -> impl Iterator<Item = (&str, Role)> {
    let run = status.firesteel.run.iter().filter(|_| status.application_state.state.is_active());
    run.flat_map(|run| {
        let executors = run.executors.iter().map(|executor| (&*executor.uid, Role::Executor(executor.id)));
        executors.chain([(&*run.driver_uid, Role::Driver)])
    })
}

fn unavailable(error: kube::Error) -> Denial {
    tracing::warn!("cannot check a token: {error}");
    Denial::Unavailable("the master cannot check tokens; the operator's log says why".to_owned())
}

/// The pod that a token is bound to.
struct Bearer {
    namespace: String,
    name: String,
    uid: String,
}

impl Bearer {
    fn of(review: TokenReviewStatus) -> Option<Self> {
        // An authenticator that knows nothing of audiences accepts tokens meant for others, and names none of ours.
        let is_for_us = review.audiences?.iter().any(|audience| audience == TOKEN_AUDIENCE);
        let user = review.user.filter(|_| is_for_us && review.authenticated == Some(true))?;
        let (namespace, _) = user.username.as_ref()?.strip_prefix("system:serviceaccount:")?.split_once(':')?;
        let claim = |name| user.extra.as_ref()?.get(name)?.first().filter(|value| !value.is_empty()).cloned();
        Some(Self {
            namespace: namespace.to_owned(),
            name: claim("authentication.kubernetes.io/pod-name")?,
            uid: claim("authentication.kubernetes.io/pod-uid")?,
        })
    }

    fn role_in(&self, status: &SparkApplicationStatus) -> Result<Role, Denial> {
        match roles(status).find(|(uid, _)| *uid == self.uid) {
            Some((_, role)) => Ok(role),
            // A pod can start in the moment between its creation and the record of it.
            None if roles(status).any(|(uid, _)| uid.is_empty()) => {
                Err(Denial::Unavailable(format!("pod {} is not on record yet", self.name)))
            }
            None => Err(self.stranger()),
        }
    }

    fn stranger(&self) -> Denial {
        Denial::Refused(format!("pod {}/{} is no part of a running application", self.namespace, self.name))
    }
}
