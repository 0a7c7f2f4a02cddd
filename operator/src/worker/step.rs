//! One reconcile: observe, plan, write the status, and act.
//!
//! It begins with no turn, from what is in memory. Most find nothing to do. One that must call the API server stops,
//! names its lane, and is begun again once it has a turn, so that it never acts on a plan that has waited in line.

use std::sync::Arc;

use firesteel_crds::status::{SparkApplicationStatus, State};
use firesteel_scheduler::admission::Stage;
use futures::future::join;
use jiff::Timestamp;
use ring::rand::{self, SystemRandom};

use super::{
    Error, Halt, Next, Worker,
    reading::{Reading, Stored, Subject},
    session::Session,
    writes,
};
use crate::{
    cluster::{longest_wait, reference_to, store_event},
    metrics::{Load, seconds_between},
    plan::{self, Action, Application, Event, Observed, Plan},
    pod::Pod,
    territory::Stance,
    turns::Lane,
    watch::{News, Pods, Sighting},
};

impl Worker {
    pub(super) async fn reconcile(&mut self, News { mut pods, application }: News) -> Result<Next, Halt> {
        self.echoes.complete(&mut pods, Timestamp::now());
        let has_result = pods.values().any(|pod| pod.is_driver() && pod.held && pod.has_ended());
        let usual = if self.reading.is_some() { Lane::Progress } else { Lane::Submission };
        let lane = if has_result { Lane::Ending } else { usual };

        let Reading { subject, stance, .. } = self.read(application, lane).await?;
        let stance = *stance;
        match subject.clone() {
            Subject::Gone if pods.is_empty() => self.let_go(pods, true).await.map(|_| Next::Never),
            Subject::Gone => self.let_go(pods, stance == Stance::Yield).await,
            Subject::Deleting { orphans } => self.let_go(pods, orphans || stance == Stance::Yield).await,
            Subject::Unreadable => Ok(Next::Later(None)),
            Subject::Live(stored) => {
                let status = &stored.app.status;
                let is_our_run = status.firesteel.run.is_some() && !status.application_state.state.is_final();
                if stance == Stance::Yield && !is_our_run {
                    return self.let_go(pods, true).await;
                }
                let seen = Observed { draining: stance != Stance::Serve, ..self.observe(&stored, pods, lane).await? };
                self.advance(stored, &seen).await
            }
        }
    }

    /// Reads the application, unless the last reading will do.
    async fn read(&mut self, latest: Sighting, lane: Lane) -> Result<&Reading, Halt> {
        let is_due = self.wants_fresh && self.turn.is_some();
        if is_due || self.reading.as_ref().is_none_or(|reading| reading.is_behind(&latest)) {
            self.need_turn(lane)?;
            let stance = self.context.territory.stance(&self.cluster.key.namespace).await?;
            let object = self.cluster.application().await?;
            let reference = object.as_ref().map(reference_to);
            let subject = Subject::of(object);
            if let (Err(error), Some(reference)) = (&subject, reference) {
                let message = format!("the status cannot be read, so the application is left as it is: {error}");
                let event = Event { warning: true, reason: "SparkApplicationUnreadable", message };
                store_event(&self.cluster.client, &reference, &event, Timestamp::now()).await;
            }
            let subject = subject.unwrap_or(Subject::Unreadable);
            self.membership.set(if let Subject::Live(stored) = &subject { Some(&stored.app) } else { None });
            (self.reading, self.wants_fresh) = (Some(Reading::new(subject, stance, latest)), false);
        }
        Ok(self.reading.as_ref().expect("there was one, or it has just been made"))
    }

    fn need_turn(&self, lane: Lane) -> Result<(), Halt> {
        self.turn.as_ref().map(drop).ok_or(Halt::NeedsTurn(lane))
    }

    /// The watch can lag without limit, so nothing is done to pods unless the application was just read or written.
    fn need_fresh(&mut self, lane: Lane) -> Result<(), Halt> {
        self.wants_fresh = !self.reading.as_ref().is_some_and(|reading| reading.is_fresh);
        if self.wants_fresh { Err(Halt::NeedsTurn(lane)) } else { self.need_turn(lane) }
    }

    /// For an application that is deleted, or is not this operator's.
    async fn let_go(&mut self, pods: Pods, leave_pods: bool) -> Result<Next, Halt> {
        self.serve(None, &pods);
        self.carry(Load::default());
        let pods = Vec::from_iter(pods.into_values());
        self.end_claim(if leave_pods { &[] } else { &pods });
        let mut plan = plan::let_go(&pods, leave_pods, Timestamp::now());
        self.echoes.drop_repeats(&mut plan.actions);
        if !plan.actions.is_empty() {
            self.need_fresh(Lane::Progress)?;
            self.cluster.remove(&plan.actions, self.leftovers.as_ref()).await?;
            self.echoes.note_taken(plan.actions);
        }
        Ok(Next::Later(plan.wake))
    }

    async fn observe(&mut self, stored: &Stored, mut pods: Pods, lane: Lane) -> Result<Observed, Halt> {
        let (app, is_active) = (&stored.app, stored.app.status.application_state.state.is_active());
        self.serve((is_active && app.status.firesteel.run.is_some()).then(|| app.master_key()), &pods);
        self.carry(Load::of(&app.status));
        let mut seen = Observed {
            fresh_id: new_submission_id(),
            written: self.written,
            max_tracked_executors: self.context.max_tracked_executors,
            ..Observed::default()
        };
        if self.session.as_ref().is_some_and(|session| session.must_draw(&session.view.borrow())) {
            self.need_fresh(lane)?;
            self.draw(stored).await?;
        }
        if let Some(session) = &mut self.session {
            session.is_launched = app.status.firesteel.run.as_ref().is_some_and(|run| !run.driver_uid.is_empty());
            session.created.forget_recorded(&app.status);
            (seen.rules, seen.created) = (session.rules.clone(), session.created.clone());
        }
        for (name, uid) in seen.created.expected_pods(&app.status) {
            if pods.get(name).is_none_or(|pod| uid.is_some_and(|uid| pod.uid != uid)) {
                self.need_turn(lane)?;
                pods.remove(name);
                pods.extend(self.cluster.pod(name).await?.map(|pod| (pod.name.clone(), Arc::new(pod))));
            }
        }
        seen.pods = pods.into_values().collect();
        if let Some(pod) = longest_wait(&mut seen.pods).filter(|_| is_active) {
            self.need_turn(lane)?;
            self.cluster.explain_wait(pod).await?;
        }
        // Last, so that it is no older than the pods: the counts are complete before a driver exits.
        if let Some(session) = &mut self.session {
            seen.view = session.view.borrow_and_update().clone();
            if session.rules.initial_demand.is_some() && session.must_draw(&seen.view) {
                return Err(Halt::NeedsTurn(lane));
            }
            seen.sizes = session.sizes_for(&seen.view);
        }
        self.stake_claim(app, &mut seen);
        Ok(seen)
    }

    async fn draw(&mut self, stored: &Stored) -> Result<(), Error> {
        let (Some(session), Some(object)) = (&mut self.session, &stored.object) else { return Ok(()) };
        session.draw(&self.cluster, object, &stored.app, &self.context).await
    }

    /// Plans, and carries the plan out.
    async fn advance(&mut self, mut stored: Stored, seen: &Observed) -> Result<Next, Halt> {
        let (app, now) = (stored.app.clone(), Timestamp::now());
        let mut plan = plan::plan(&app, seen, now);
        let passed = writes::conclude(&mut plan, &app, seen, now);
        self.echoes.drop_repeats(&mut plan.actions);
        let (is_changed, is_report) = (plan.status != app.status, writes::is_report(&app.status, &plan.status));
        let is_placed = writes::is_placing(&app.status) && !writes::is_placing(&plan.status);
        if let Some(session) = self.session.as_mut().filter(|session| is_report && is_placed && !session.is_placed) {
            session.is_placed = true;
            return Ok(Next::Now);
        }
        if is_report {
            self.tell_master(&mut plan);
        }

        // A report does not hold up actions, unless they let the user's code start. The next plan makes it again.
        let is_put_off = is_changed && is_report && !plan.actions.is_empty() && !is_placed;
        let lane = lane_for(&app.status, &plan, is_report);
        if is_changed && !is_put_off {
            self.need_turn(lane)?;
            let Some(written) = self.store(&stored, passed.as_ref(), &plan.status).await? else { return Ok(Next::Now) };
            stored = written;
            self.tell_master(&mut plan);
        } else if !plan.actions.is_empty() {
            self.need_fresh(lane)?;
        }

        let events = plan.events.into_iter().filter(|_| !is_put_off);
        let (warnings, notes): (Vec<_>, Vec<_>) = events.partition(|event| event.warning);
        if !warnings.is_empty() {
            self.need_turn(lane)?;
        }
        self.context.journal.note(&stored.reference, notes);
        let client = self.cluster.client.clone();
        let warn = async {
            for warning in &warnings {
                store_event(&client, &stored.reference, warning, now).await;
            }
        };
        let (has_created, ()) = join(self.act(&stored, plan.actions), warn).await;
        Ok(match (has_created?, is_changed) {
            (true, _) => Next::Record,
            (false, true) => Next::Now,
            (false, false) => Next::Later(plan.wake),
        })
    }

    fn tell_master(&self, plan: &mut Plan) {
        if let Some(session) = &self.session {
            plan.exits.drain(..).for_each(|exit| session.application.executor_exited(exit));
            plan.reclaims.drain(..).for_each(|executor| session.application.reclaim(executor));
        }
    }

    fn stake_claim(&mut self, app: &Application, seen: &mut Observed) {
        seen.claim = plan::claim(app, seen);
        match &mut seen.claim {
            Some(claim) => {
                if claim.stage == Stage::Placing && self.session.as_ref().is_some_and(|session| session.is_placed) {
                    claim.stage = Stage::Running;
                }
                self.ticket.take_if(|ticket| ticket.has_ended());
                seen.grant = self.ticket.get_or_insert_with(|| self.context.admissions.ticket()).claim(claim.clone());
            }
            None => self.end_claim(&seen.pods),
        }
        self.awaited = None;
    }

    fn end_claim(&mut self, pods: &[Arc<Pod>]) {
        let lingering = plan::lingering(pods);
        self.ticket.take_if(|_| lingering.is_empty());
        if let Some(ticket) = &mut self.ticket {
            ticket.end(lingering);
        }
    }

    /// Gives the application with its new status, or none if it has changed since it was read.
    async fn store(
        &mut self,
        stored: &Stored,
        passed: Option<&SparkApplicationStatus>,
        new: &SparkApplicationStatus,
    ) -> Result<Option<Stored>, Error> {
        let Some(object) = self.cluster.write_status(&stored.metadata, new).await? else {
            self.reading.iter_mut().for_each(Reading::disown);
            return Ok(None);
        };
        // A definition from an older release drops only the newer fields, and so makes the write change nothing.
        let is_same = object.metadata.resource_version == stored.metadata.resource_version;
        if object.data["status"]["firesteel"].is_null() || is_same {
            return Err(Error::Pruned);
        }
        let written = Stored::new(object).map_err(kube::Error::SerdeError)?;
        self.reading.iter_mut().for_each(|reading| reading.replace(written.clone()));
        self.membership.set(Some(&written.app));
        let now = Timestamp::now();
        (self.written, self.wants_fresh) = (Some(now), false);

        let age = stored.metadata.creation_timestamp.as_ref().map_or(0., |created| seconds_between(created.0, now));
        let mut old = &stored.app.status;
        for new in passed.into_iter().chain([new]) {
            self.context.metrics.record(old, new, age);
            if old.application_state.state != new.application_state.state {
                tracing::info!(application = %self.cluster.key, "{:?}", new.application_state.state);
            }
            old = new;
        }
        Ok(Some(written))
    }

    /// Says whether it tried to create anything, which leaves news for the next plan.
    async fn act(&mut self, stored: &Stored, actions: Vec<Action>) -> Result<bool, Error> {
        self.cluster.remove(&actions, self.leftovers.as_ref()).await?;
        if actions.contains(&Action::Expire) {
            self.cluster.expire(&stored.metadata).await?;
        }
        let creates = actions.iter().any(|action| matches!(action, Action::Launch | Action::CreateExecutor(..)));
        if creates && self.session.as_ref().is_some_and(|session| !session.is_drawn()) {
            self.draw(stored).await?;
        }
        if let Some(session) = &mut self.session {
            session.create(&self.cluster, &actions, &mut self.echoes, &mut self.leftovers).await?;
        }
        self.echoes.note_taken(actions);
        Ok(creates && self.session.is_some())
    }

    /// Has the master serve this run, and the last one for as long as its driver may need it.
    fn serve(&mut self, key: Option<String>, pods: &Pods) {
        let ended = self.session.take_if(|session| Some(&session.key) != key.as_ref());
        let displaced = ended.and_then(|ended| self.ending.replace(ended.key));
        let is_done = |_: &mut String| !pods.values().any(|pod| plan::may_yet_run_tasks(pod, Timestamp::now()));
        for key in displaced.into_iter().chain(self.ending.take_if(is_done)) {
            self.context.master.close(&key);
        }
        if let (Some(key), None) = (key, &self.session) {
            self.session = Some(Box::new(Session::new(key.clone(), self.context.master.open(&key))));
        }
    }

    fn carry(&mut self, load: Load) {
        self.context.metrics.shift(std::mem::replace(&mut self.load, load), load);
    }
}

fn lane_for(old: &SparkApplicationStatus, plan: &Plan, is_report: bool) -> Lane {
    let (was, is) = (old.application_state.state, plan.status.application_state.state);
    match was {
        State::New => Lane::Submission,
        _ if was.is_active() && !is.is_active() => Lane::Ending,
        // Whoever waits for an application is helped by what is wrong with it.
        _ if is_report && plan.actions.is_empty() && !plan.events.iter().any(|event| event.warning) => Lane::Report,
        _ => Lane::Progress,
    }
}

/// A random UUID.
fn new_submission_id() -> String {
    let mut bytes: [u8; 16] = rand::generate(&SystemRandom::new()).expect("the system has random numbers").expose();
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&bytes[part])).join("-")
}
