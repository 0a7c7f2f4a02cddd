//! The service and the client together, over real TLS on loopback.

use std::{fs, iter, sync::Arc, time::Duration};

use firesteel_protocol::{
    client::{Masters, News, Role as Speaker, Uplink},
    *,
};
use tempfile::TempDir;
use tokio::net::TcpListener;

use crate::{Application, Authenticator, Caller, Demand, Denial, Driver, Existing, Master, Role, tls::Authority};

struct ByName;

#[tonic::async_trait]
impl Authenticator for ByName {
    async fn authenticate(&self, token: &str) -> Result<Caller, Denial> {
        let role = match token {
            "driver" => Role::Driver,
            "executor" => Role::Executor(1),
            _ => return Err(Denial::Refused("a stranger".into())),
        };
        Ok(Caller { application: "app".into(), role })
    }
}

struct Served {
    master: Master,
    application: Application,
    address: String,
    folder: TempDir,
}

impl Served {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, folder) = (listener.local_addr().unwrap().to_string(), tempfile::tempdir().unwrap());
        let (master, authority) = (Master::default(), Authority::generate().unwrap());
        fs::write(folder.path().join("ca"), &authority.certificate).unwrap();
        let serving = master.clone();
        tokio::spawn(async move { serving.serve(listener, &authority, Arc::new(ByName)).await });
        Self { application: master.open("app"), master, address, folder }
    }

    fn masters(&self, token: &str) -> Masters {
        let (token_file, ca_file) = (self.folder.path().join(token), self.folder.path().join("ca"));
        fs::write(&token_file, token).unwrap();
        Masters { addresses: vec![self.address.clone()], ca_file, token_file, patience: Duration::from_millis(200) }
    }

    async fn register(&self, settings: &[(&str, &str)]) -> Uplink<DriverEvent> {
        self.replay(settings, Vec::new()).await
    }

    /// Connects as a driver that wants one executor, and knows `record` besides.
    async fn replay(&self, settings: &[(&str, &str)], record: Vec<DriverEvent>) -> Uplink<DriverEvent> {
        let mut driver = Uplink::new(self.masters("driver"));
        assert!(matches!(driver.news().await, News::Connected));
        let settings = settings.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        let profiles = vec![Profile { count: 1, cores: 3, ..Profile::default() }];
        let events = [
            DriverEvent::Registration(Registration {
                context: 1,
                name: "pi".into(),
                settings,
                ..Registration::default()
            }),
            DriverEvent::ExecutorsWanted(ExecutorsWanted { profiles }),
            DriverEvent::TaskIds(TaskIds { first: 0, end: 1 << 20 }),
        ];
        driver.send(events.into_iter().chain(record).chain([DriverEvent::CaughtUp(CaughtUp {})]));
        driver
    }

    async fn demand(&self, is_awaited: impl Fn(&Demand) -> bool) -> Demand {
        let mut view = self.application.view();
        let seen = view.wait_for(|view| view.demand.as_ref().is_some_and(&is_awaited));
        let seen = tokio::time::timeout(Duration::from_secs(60), seen).await.expect("the demand never came");
        seen.unwrap().demand.clone().unwrap()
    }
}

async fn reason_for_giving_up<R: Speaker>(masters: Masters) -> String {
    let News::GaveUp(error) = Uplink::<R>::new(masters).news().await else { panic!("the connection was accepted") };
    error.to_string()
}

async fn next<R: Speaker>(uplink: &mut Uplink<R>) -> R::Reply {
    let News::Received(mut replies) = uplink.news().await else { panic!("the connection ended") };
    replies.remove(0)
}

#[tokio::test]
async fn strangers_and_pods_in_the_wrong_role_are_told_why_they_are_refused() {
    let served = Served::start().await;
    assert!(reason_for_giving_up::<DriverEvent>(served.masters("guess")).await.contains("a stranger"));
    assert!(reason_for_giving_up::<DriverEvent>(served.masters("executor")).await.contains("cannot act as a driver's"));
    assert!(
        reason_for_giving_up::<ExecutorEvent>(served.masters("driver")).await.contains("cannot act as an executor's")
    );
}

#[tokio::test]
async fn a_master_that_another_authority_signed_is_not_trusted() {
    let served = Served::start().await;
    fs::write(served.folder.path().join("ca"), Authority::generate().unwrap().certificate).unwrap();
    assert!(reason_for_giving_up::<DriverEvent>(served.masters("driver")).await.contains("certificate"));
}

#[tokio::test]
async fn a_client_tries_every_master_and_names_each_when_it_gives_up() {
    let served = Served::start().await;
    let closed = TcpListener::bind("127.0.0.1:0").await.unwrap().local_addr().unwrap().to_string();
    let mut masters = served.masters("driver");
    masters.addresses.insert(0, closed.clone());
    assert!(matches!(Uplink::<DriverEvent>::new(masters.clone()).news().await, News::Connected));

    served.master.close("app");
    let reason = reason_for_giving_up::<DriverEvent>(masters).await;
    assert!(reason.contains(&format!("{closed}: Connection refused")), "{reason}");
    assert!(reason.contains(&format!("{}: this master is not serving", served.address)), "{reason}");
}

#[tokio::test]
async fn an_early_executor_is_started_once_the_driver_registers_and_released_when_it_stops() {
    let served = Served::start().await;
    let mut executor = Uplink::new(served.masters("executor"));
    assert!(matches!(executor.news().await, News::Connected));
    executor.send(iter::once(ExecutorEvent::Hello(Hello::default())));

    let mut driver = served.register(&[]).await;
    assert!(matches!(next(&mut executor).await, ExecutorOrder::Start(Start { cores: 3, .. })));
    driver.send(iter::once(DriverEvent::ContextStopped(ContextStopped {})));
    assert!(matches!(next(&mut executor).await, ExecutorOrder::Stop(_)));

    let view = served.application.view().borrow().clone();
    assert_eq!((view.driver, view.description.unwrap().name), (Driver::Stopped, "pi".into()));
    assert_eq!(view.demand.unwrap().released, [1].into());
}

#[tokio::test]
async fn a_malformed_setting_is_refused_by_name() {
    let mut driver = Served::start().await.register(&[("spark.locality.wait", "soon")]).await;
    let DriverNotice::Refused(refused) = next(&mut driver).await else { panic!("the context was accepted") };
    assert!(refused.message.contains("spark.locality.wait") && refused.message.contains("soon"), "{}", refused.message);
}

/// Executor 1 runs the first of a set's two tasks.
fn busy_executor() -> (Vec<DriverEvent>, Attempt) {
    let attempt = Attempt { task_id: 1 << 30, set: 1, executor: 1, ..Attempt::default() };
    let progress = Some(Progress { running: vec![attempt.clone()], ..Progress::default() });
    let record = vec![
        DriverEvent::ExecutorJoined(ExecutorJoined { executor: 1, cores: 3, ..ExecutorJoined::default() }),
        DriverEvent::TaskSet(TaskSet { id: 1, size: 2, cpus: WHOLE, progress, ..TaskSet::default() }),
    ];
    (record, attempt)
}

async fn hear<R: Speaker>(uplink: &mut Uplink<R>, is_awaited: impl Fn(&R::Reply) -> bool) -> R::Reply {
    loop {
        let News::Received(replies) = uplink.news().await else { panic!("the connection ended") };
        if let Some(reply) = replies.into_iter().find(&is_awaited) {
            return reply;
        }
    }
}

#[tokio::test]
async fn an_executor_reclaimed_before_the_driver_reconnects_is_released_once_its_task_ends() {
    let served = Served::start().await;
    served.application.reclaim(1);
    let (record, attempt) = busy_executor();
    let mut driver = served.replay(&[], record).await;
    let mut executor = Uplink::new(served.masters("executor"));
    assert!(matches!(executor.news().await, News::Connected));
    executor.send(iter::once(ExecutorEvent::Hello(Hello { context: 1, generation: 1, ..Hello::default() })));
    assert!(matches!(next(&mut executor).await, ExecutorOrder::Welcome(_)));
    let running = vec![Started { attempt: Some(attempt.clone()), elapsed_micros: 0 }];
    executor.send(iter::once(ExecutorEvent::Holdings(Holdings { running, ended: Vec::new() })));
    hear(&mut driver, |notice| matches!(notice, DriverNotice::Started(_))).await;

    served.application.reclaim(1);
    let demand = served.demand(|demand| demand.leaving.contains(&1)).await;
    assert_eq!((demand.wanted[0].count, demand.wanted[0].needed, demand.released.len()), (1, 1, 0));
    let changes = demand.plan(&[Existing { id: 1, profile: 0, shape: String::new() }]);
    assert_eq!((changes.create.len(), changes.remove.len()), (1, 0));

    let outcome = Some(Outcome { verdict: Verdict::Succeeded.into(), ..Outcome::default() });
    let ended = Ended { attempt: Some(attempt), outcome, sequence: 1, ..Ended::default() };
    executor.send(iter::once(ExecutorEvent::Ended(ended)));
    // The other task was not sent to it first.
    assert!(matches!(next(&mut executor).await, ExecutorOrder::Stop(_)));
    served.demand(|demand| demand.released.contains(&1) && demand.leaving.is_empty()).await;
    let is_exit = |notice: &_| matches!(notice, DriverNotice::ExecutorExited(exit) if !exit.caused_by_application);
    hear(&mut driver, is_exit).await;
}

#[tokio::test]
async fn a_task_whose_reclaimed_pod_was_deleted_while_the_driver_was_away_has_not_failed() {
    let served = Served::start().await;
    served.application.reclaim(1);
    served.application.executor_exited(ExecutorExited { executor: 1, exit_code: 137, ..ExecutorExited::default() });
    let mut driver = served.replay(&[], busy_executor().0).await;
    hear(&mut driver, |notice| matches!(notice, DriverNotice::ExecutorExited(_))).await;
    driver.send(iter::once(DriverEvent::ExecutorLost(ExecutorLost { executor: 1, ..ExecutorLost::default() })));
    hear(&mut driver, |notice| matches!(notice, DriverNotice::Ended(_))).await;
    assert_eq!(served.application.view().borrow().tasks, TaskCounts { killed: 1, ..TaskCounts::default() });
}

#[tokio::test]
async fn a_reclaimed_executor_that_never_joined_is_released_at_once() {
    let served = Served::start().await;
    let _driver = served.register(&[]).await;
    served.demand(|demand| demand.released.is_empty()).await;
    served.application.reclaim(7);
    served.demand(|demand| demand.released.contains(&7)).await;
    served.application.executor_exited(ExecutorExited { executor: 7, ..ExecutorExited::default() });
    served.demand(|demand| demand.released.is_empty()).await;
}
