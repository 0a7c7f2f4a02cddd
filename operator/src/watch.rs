//! Watches applications and pods, and gives each application a worker of its own.
//!
//! Pods are cached, in brief. Of applications only the metadata is watched, to know when to read one: so no
//! spec is held in memory, and no object can be unreadable to the watch.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt,
    pin::pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use firesteel_crds::SparkApplication;
use futures::{Stream, StreamExt, future};
use k8s_openapi::{NamespaceResourceScope, api::core::v1 as core};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{ApiResource, DynamicObject, PartialObjectMeta},
    runtime::{
        WatchStreamExt,
        watcher::{Config, Event, watcher},
    },
};
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use crate::{
    admissions::Awaited,
    lean::LeanPod,
    pod::Pod,
    render::labels,
    worker::{Context, Worker},
};

/// Names an application, which may not exist.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn kind() -> ApiResource {
        ApiResource::erase::<SparkApplication>(&())
    }

    /// Untyped, so that a spec which cannot be decoded still arrives.
    pub fn applications(&self, client: &Client) -> Api<DynamicObject> {
        Api::namespaced_with(client.clone(), &self.namespace, &Self::kind())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.namespace, self.name)
    }
}

/// An application's pods by name.
pub type Pods = BTreeMap<String, Arc<Pod>>;

/// What the watches know of an application. Every send wakes its worker.
#[derive(Clone, Default)]
pub struct News {
    pub application: Sighting,
    pub pods: Pods,
}

/// What tells a worker whether to read its application again.
#[derive(Clone, Default, PartialEq)]
pub struct Sighting {
    pub version: String,
    /// Counts the changes that no version shows: a deletion, a broken watch, or a change of territory.
    pub doubts: u32,
}

impl News {
    fn doubt(&mut self) -> bool {
        self.application.doubts = self.application.doubts.wrapping_add(1);
        true
    }
}

/// A namespace, or all of them.
pub type Scope = Option<String>;

pub fn api_in<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(client: &Client, scope: &Scope) -> Api<K> {
    match scope {
        Some(namespace) => Api::namespaced(client.clone(), namespace),
        None => Api::all(client.clone()),
    }
}

/// A watch that logs its failures and mends itself.
pub fn events<K>(api: Api<K>, config: Config) -> impl Stream<Item = Event<K>>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + fmt::Debug + Send + 'static,
{
    // A page of whole pods is the most that the operator ever holds, so pages are small.
    watcher(api, config.page_size(100)).default_backoff().filter_map(|event| {
        future::ready(event.inspect_err(|error| tracing::warn!("watching {}: {error}", K::plural(&()))).ok())
    })
}

pub struct Watcher {
    context: Arc<Context>,
    scopes: Vec<Scope>,
    workers: Mutex<HashMap<Key, watch::Sender<News>>>,
    /// One for each watch that has yet to get through its first list.
    unlisted: Mutex<Vec<Awaited>>,
    /// The scopes whose pods have been listed.
    pods_known: watch::Sender<HashSet<Scope>>,
}

impl Watcher {
    pub fn new(context: Arc<Context>, scopes: Vec<Scope>) -> Arc<Self> {
        let unlisted = Mutex::new((0..2 * scopes.len()).map(|_| context.admissions.wait_for_caller()).collect());
        Arc::new(Self { context, unlisted, scopes, workers: Mutex::default(), pods_known: watch::Sender::default() })
    }

    /// Whether every watch has got through its first list.
    pub fn has_listed(&self) -> bool {
        self.unlisted().is_empty() && self.context.territory.is_known()
    }

    pub async fn run(self: &Arc<Self>) {
        let watches =
            self.scopes.iter().map(|scope| future::join(self.watch_pods(scope), self.watch_applications(scope)));
        future::join(future::join_all(watches), self.watch_territory()).await;
    }

    async fn watch_territory(&self) {
        let mut changes = self.context.territory.changes();
        while changes.changed().await.is_ok() {
            self.update_all(&None, News::doubt);
        }
    }

    async fn watch_applications(self: &Arc<Self>, scope: &Scope) {
        let mut events = pin!(self.events::<PartialObjectMeta<SparkApplication>>(scope, Config::default()));
        let key_of =
            |app: &PartialObjectMeta<_>| Key { namespace: app.namespace().unwrap_or_default(), name: app.name_any() };
        while let Some(event) = events.next().await {
            match event {
                Event::Init => {}
                Event::InitApply(app) | Event::Apply(app) => self.update(key_of(&app), |news| {
                    news.application.version = app.resource_version().unwrap_or_default();
                    true
                }),
                Event::Delete(app) => self.update(key_of(&app), News::doubt),
                // Any that is missing from the list was deleted while the watch was broken.
                Event::InitDone => self.update_all(scope, News::doubt),
            }
        }
    }

    async fn watch_pods(self: &Arc<Self>, scope: &Scope) {
        let selector = format!("{}=true,{}", labels::LAUNCHED, labels::APP_NAME);
        let mut events = pin!(self.events::<LeanPod>(scope, Config::default().labels(&selector)));
        let mut listed = HashSet::new();
        while let Some(event) = events.next().await {
            match event {
                Event::Init => listed.clear(),
                Event::InitApply(LeanPod(pod)) => {
                    listed.extend(pod.uid());
                    self.cache(&pod, Some(Pod::from(&pod)));
                }
                Event::InitDone => {
                    self.update_all(scope, |news| {
                        news.pods.extract_if(.., |_, pod| !listed.contains(&pod.uid)).count() > 0
                    });
                    listed = HashSet::new();
                    self.pods_known.send_if_modified(|known| known.insert(scope.clone()));
                }
                Event::Apply(LeanPod(pod)) => self.cache(&pod, Some(Pod::from(&pod))),
                Event::Delete(LeanPod(pod)) => self.cache(&pod, None),
            }
        }
    }

    fn events<K>(&self, scope: &Scope, config: Config) -> impl Stream<Item = Event<K>>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
        K: Clone + DeserializeOwned + fmt::Debug + Send + 'static,
    {
        let mut has_listed = false;
        events(api_in(&self.context.client, scope), config).inspect(move |event| {
            if matches!(event, Event::InitDone) && !std::mem::replace(&mut has_listed, true) {
                self.unlisted().pop();
            }
        })
    }

    fn cache(self: &Arc<Self>, pod: &core::Pod, brief: Option<Pod>) {
        let Some(name) = pod.labels().get(labels::APP_NAME).filter(|name| !name.is_empty()) else { return };
        self.update(
            Key { namespace: pod.namespace().unwrap_or_default(), name: name.clone() },
            |News { pods, .. }| {
                match brief {
                    Some(mut brief) => {
                        // Executors are mostly of one size, which is most of a brief's memory.
                        if let Some(sibling) = pods.values().rev().take(2).find(|sibling| sibling.size == brief.size) {
                            brief.size = sibling.size.clone();
                        }
                        pods.insert(pod.name_any(), Arc::new(brief))
                    }
                    None => pods.remove(&pod.name_any()),
                };
                true
            },
        );
    }

    /// Wakes the application's worker if `change` says so, starting one if there is none.
    fn update(self: &Arc<Self>, key: Key, change: impl FnOnce(&mut News) -> bool) {
        let mut workers = self.workers();
        let news = workers.entry(key).or_insert_with_key(|key| {
            let (sender, news) = watch::channel(News::default());
            let awaited = (!self.has_listed()).then(|| self.context.admissions.wait_for_caller());
            tokio::spawn(self.clone().work(key.clone(), news, awaited));
            sender
        });
        news.send_if_modified(change);
    }

    fn update_all(&self, scope: &Scope, change: impl Fn(&mut News) -> bool) {
        for (key, news) in self.workers().iter() {
            if scope.as_ref().is_none_or(|namespace| *namespace == key.namespace) {
                news.send_if_modified(&change);
            }
        }
    }

    async fn work(self: Arc<Self>, key: Key, mut news: watch::Receiver<News>, awaited: Option<Awaited>) {
        // Sooner, it would ask for each of its pods, and tell admission that it has none.
        let scopes = [None, Some(key.namespace.clone())];
        _ = self.pods_known.subscribe().wait_for(move |known| scopes.iter().any(|scope| known.contains(scope))).await;
        let mut worker = Worker::new(self.context.clone(), key.clone(), awaited);
        loop {
            worker.run_until_nothing_is_left(&mut news).await;
            // Under the lock, no change can slip in between the look and the removal.
            let mut workers = self.workers();
            if !news.has_changed().unwrap_or(false) {
                workers.remove(&key);
                return;
            }
        }
    }

    fn unlisted(&self) -> MutexGuard<'_, Vec<Awaited>> {
        self.unlisted.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn workers(&self) -> MutexGuard<'_, HashMap<Key, watch::Sender<News>>> {
        self.workers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
