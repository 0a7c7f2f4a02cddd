//! One application's task in the master. It owns the connections and the scheduler, and feeds one to the other.
//!
//! There is one way to recover, whatever broke: the driver connects again and replays what it knows into a
//! new scheduler, and the executors connect again and report what they hold.

mod link;
mod roster;

use std::{collections::BTreeMap, mem};

use firesteel_protocol::{link::Outbox, *};
use firesteel_scheduler::{Command, Scheduler, Settings};
use futures::{FutureExt, StreamExt, stream::SelectAll};
use link::{Incoming, Link};
use roster::Roster;
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, sleep_until},
};
use tonic::Streaming;

use crate::{Driver, View, view::clipped};

/// How many inputs may be taken in before the scheduler places tasks.
const INPUTS_PER_ROUND: usize = 64;

pub(crate) enum Input {
    DriverConnected(Box<Streaming<FromDriverBatch>>, Outbox<DriverNotice>),
    /// `None` when the connection has ended.
    Driver(Option<Vec<DriverEvent>>),
    ExecutorConnected(ExecutorId, Box<Streaming<FromExecutorBatch>>, Outbox<ExecutorOrder>),
    Executor(ExecutorId, Option<Vec<ExecutorEvent>>),
    Exited(ExecutorExited),
    Reclaim(ExecutorId),
    Close,
}

pub(crate) struct Session {
    origin: Instant,
    incoming: SelectAll<Incoming>,
    driver: Option<Link<DriverNotice>>,
    /// Present while the driver is connected and has a context.
    scheduler: Option<Scheduler>,
    roster: Roster,
    /// Exits that came while there was no driver to tell.
    untold_exits: BTreeMap<ExecutorId, ExecutorExited>,
    tasks: TaskCounts,
    publisher: watch::Sender<View>,
}

impl Session {
    pub(crate) fn new(publisher: watch::Sender<View>) -> Self {
        Self {
            origin: Instant::now(),
            incoming: SelectAll::new(),
            driver: None,
            scheduler: None,
            roster: Roster::default(),
            untold_exits: BTreeMap::new(),
            tasks: TaskCounts::default(),
            publisher,
        }
    }

    pub(crate) async fn run(mut self, mut inputs: mpsc::UnboundedReceiver<Input>) {
        loop {
            let deadline = self.scheduler.as_ref().and_then(Scheduler::next_deadline);
            tokio::select! {
                input = inputs.recv() => match input {
                    None | Some(Input::Close) => return,
                    Some(input) => self.handle(input),
                },
                Some(input) = self.incoming.next() => self.handle(input),
                () = sleep_until(self.origin + deadline.unwrap_or_default()), if deadline.is_some() => {}
            }
            for _ in 0..INPUTS_PER_ROUND {
                let Some(Some(input)) = self.incoming.next().now_or_never() else { break };
                self.handle(input);
            }
            self.finish_round();
        }
    }

    fn handle(&mut self, input: Input) {
        let now = self.origin.elapsed();
        match input {
            Input::DriverConnected(inbox, outbox) => {
                self.lose_driver();
                self.driver = Some(Link::open(*inbox, outbox, &mut self.incoming, Input::Driver));
            }
            Input::Driver(Some(events)) => events.into_iter().for_each(|event| self.handle_driver(event)),
            Input::Driver(None) => self.lose_driver(),
            Input::ExecutorConnected(id, inbox, outbox) => {
                self.handle(Input::Executor(id, None));
                let link = Link::open(*inbox, outbox, &mut self.incoming, move |events| Input::Executor(id, events));
                self.roster.connect(id, link);
            }
            Input::Executor(id, Some(events)) => {
                for event in events {
                    match (event, &mut self.scheduler) {
                        (ExecutorEvent::Hello(hello), scheduler) => self.roster.hello(id, hello, scheduler.as_ref()),
                        (event, Some(scheduler)) => scheduler.handle_executor(now, id, event),
                        (_, None) => {}
                    }
                }
            }
            Input::Executor(id, None) => {
                // What was meant for the old connection must not reach a new one.
                self.dispatch();
                self.roster.disconnect(id);
                if let Some(scheduler) = &mut self.scheduler {
                    scheduler.executor_disconnected(now, id);
                }
            }
            Input::Exited(exit) => {
                self.handle(Input::Executor(exit.executor, None));
                self.roster.exited(exit.executor);
                if self.roster.is_serving() {
                    self.tell_exit(exit);
                } else {
                    self.untold_exits.insert(exit.executor, exit);
                }
            }
            Input::Reclaim(id) => {
                if self.roster.reclaimed.insert(id) {
                    self.reclaim(id);
                }
            }
            Input::Close => {}
        }
    }

    fn handle_driver(&mut self, event: DriverEvent) {
        match event {
            DriverEvent::Follow(follow) => {
                self.roster.generation = follow.generation;
                self.tasks = follow.tasks.unwrap_or_default();
            }
            DriverEvent::Registration(registration) => self.register(registration),
            DriverEvent::ContextStopped(_) => self.end_context(Driver::Stopped),
            DriverEvent::WentElsewhere(went) if went.master.is_empty() => {
                self.end_context(Driver::FellBack { reason: clipped(&went.fallback_reason) });
            }
            DriverEvent::WentElsewhere(went) => self.end_context(Driver::Elsewhere { master: clipped(&went.master) }),
            event => {
                let Some(scheduler) = &mut self.scheduler else { return };
                if let DriverEvent::Fetched(Fetched { lost: true, .. }) = event {
                    self.tasks.result_lost();
                }
                let caught_up = matches!(event, DriverEvent::CaughtUp(_));
                let joined =
                    if let DriverEvent::ExecutorJoined(joined) = &event { Some(joined.executor) } else { None };
                scheduler.handle_driver(self.origin.elapsed(), event);
                if let Some(id) = joined {
                    self.roster.joined(id, scheduler);
                    if self.roster.reclaimed.contains(&id) {
                        scheduler.reclaim(self.origin.elapsed(), id);
                    }
                }
                if caught_up {
                    self.roster.serve(scheduler);
                    for exit in mem::take(&mut self.untold_exits).into_values() {
                        self.tell_exit(exit);
                    }
                    self.roster.reclaimed.clone().into_iter().for_each(|id| self.reclaim(id));
                }
            }
        }
    }

    /// Until the driver has finished its replay, an executor that it has not named may yet be running tasks.
    fn reclaim(&mut self, id: ExecutorId) {
        match &mut self.scheduler {
            Some(scheduler) if scheduler.knows(id) => scheduler.reclaim(self.origin.elapsed(), id),
            _ if self.roster.is_serving() => self.roster.release_unused(id),
            _ => {}
        }
    }

    fn tell_exit(&mut self, exit: ExecutorExited) {
        self.roster.reclaimed.remove(&exit.executor);
        self.notify(DriverNotice::ExecutorExited(exit));
    }

    fn register(&mut self, registration: Registration) {
        match Settings::of(&registration) {
            Ok(settings) => self.scheduler = Some(Scheduler::new(settings)),
            Err(error) => return self.notify(DriverNotice::Refused(Refused { message: error.to_string() })),
        }
        self.publisher.send_modify(|view| {
            view.driver = Driver::Registered;
            view.description = Some((&registration).into());
        });
        self.roster.open_context(registration.context, registration.recipe);
    }

    fn end_context(&mut self, driver: Driver) {
        self.dispatch();
        self.scheduler = None;
        self.roster.close_context();
        self.publisher.send_modify(|view| view.driver = driver);
    }

    fn lose_driver(&mut self) {
        // The driver waits for its stream to end before it exits, so the last count is published first.
        self.dispatch();
        self.publish();
        self.driver = None;
        if self.scheduler.take().is_some() {
            self.roster.hang_up();
        }
    }

    fn notify(&mut self, notice: DriverNotice) {
        match &notice {
            DriverNotice::Ended(ended) => self.tasks.add(ended.verdict()),
            DriverNotice::Retire(retire) => self.roster.leaving(retire.executor),
            _ => {}
        }
        if let Some(driver) = &mut self.driver {
            driver.outbox.push(notice);
        }
    }

    fn dispatch(&mut self) {
        while let Some(command) = self.scheduler.as_mut().and_then(Scheduler::poll_command) {
            match command {
                Command::Notify(notice) => self.notify(notice),
                Command::Order(id, order) => self.roster.order(id, order),
                Command::Dismiss { executor, reason, on_purpose } => self.roster.dismiss(executor, reason, on_purpose),
            }
        }
    }

    fn finish_round(&mut self) {
        if let Some(scheduler) = &mut self.scheduler {
            scheduler.advance(self.origin.elapsed());
            if let Some(allotments) = scheduler.poll_allotments() {
                self.roster.want(allotments, scheduler);
            }
        }
        self.dispatch();
        self.roster.flush();
        if let Some(driver) = &mut self.driver {
            driver.outbox.flush();
        }
        self.publish();
    }

    fn publish(&mut self) {
        let demand = self.roster.changed_demand();
        self.publisher.send_if_modified(|view| {
            view.tasks = self.tasks;
            let changed = demand.is_some() && view.demand != demand;
            if changed {
                view.demand = demand;
            }
            changed
        });
    }
}
