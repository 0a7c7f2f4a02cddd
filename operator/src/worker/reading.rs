//! An application as it was last read or written, and whether that still holds.

use std::sync::Arc;

use k8s_openapi::api::core::v1::ObjectReference;
use kube::{
    ResourceExt,
    api::{DynamicObject, ObjectMeta},
};

use crate::{cluster::reference_to, plan::Application, territory::Stance, watch::Sighting};

pub struct Reading {
    pub subject: Subject,
    pub stance: Stance,
    /// Nothing has been waited for since. Only then may pods be created or deleted on the strength of it.
    pub is_fresh: bool,
    version: Option<String>,
    /// What the watch had seen before the read was sent. None if the reading is known to be behind.
    before: Option<Sighting>,
}

#[derive(Clone)]
pub enum Subject {
    Gone,
    Deleting { orphans: bool },
    Unreadable,
    Live(Stored),
}

#[derive(Clone)]
pub struct Stored {
    pub app: Arc<Application>,
    /// Goes back with each new status.
    pub metadata: Arc<ObjectMeta>,
    pub reference: Arc<ObjectReference>,
    /// The whole object, while the reading is fresh. No spec is held in memory for longer.
    pub object: Option<Arc<DynamicObject>>,
}

impl Stored {
    pub fn new(mut object: DynamicObject) -> Result<Self, serde_json::Error> {
        object.metadata.managed_fields = None;
        Ok(Self {
            app: Application::read(&object)?.into(),
            metadata: object.metadata.clone().into(),
            reference: reference_to(&object).into(),
            object: Some(object.into()),
        })
    }
}

impl Subject {
    pub fn of(object: Option<DynamicObject>) -> Result<Self, serde_json::Error> {
        Ok(match object {
            None => Self::Gone,
            Some(object) if object.metadata.deletion_timestamp.is_some() => {
                Self::Deleting { orphans: object.finalizers().iter().any(|finalizer| finalizer == "orphan") }
            }
            Some(object) => Self::Live(Stored::new(object)?),
        })
    }
}

impl Reading {
    pub fn new(subject: Subject, stance: Stance, before: Sighting) -> Self {
        let version = match &subject {
            Subject::Live(stored) => stored.metadata.resource_version.clone(),
            _ => None,
        };
        Self { subject, stance, is_fresh: true, version, before: Some(before) }
    }

    /// Takes the object that our own write returned.
    pub fn replace(&mut self, stored: Stored) {
        self.version = stored.metadata.resource_version.clone();
        (self.subject, self.is_fresh) = (Subject::Live(stored), true);
    }

    /// Whether the watch has seen something that this does not account for.
    pub fn is_behind(&self, latest: &Sighting) -> bool {
        let covers = |ours: &String| *ours == latest.version || is_older(&latest.version, ours);
        let is_covered = self.version.as_ref().is_some_and(covers);
        self.before.as_ref().is_none_or(|before| before != latest && (before.doubts != latest.doubts || !is_covered))
    }

    /// Has the application read again, whatever the watch says.
    pub fn disown(&mut self) {
        self.before = None;
    }

    pub fn age(&mut self) {
        self.is_fresh = false;
        if let Subject::Live(stored) = &mut self.subject {
            stored.object = None;
        }
    }
}

/// The versions of one resource are increasing numbers. Any that is not only costs a read.
fn is_older(version: &str, than: &str) -> bool {
    version.parse::<u128>().ok().zip(than.parse().ok()).is_some_and(|(version, than)| version < than)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn sighting(version: &str, doubts: u32) -> Sighting {
        Sighting { version: version.to_owned(), doubts }
    }

    #[test]
    fn only_a_later_version_or_a_doubt_calls_for_another_read() {
        let object =
            serde_json::from_value(json!({"apiVersion": "a/v1", "kind": "A", "metadata": {"resourceVersion": "100"}}))
                .unwrap();
        let reading = Reading::new(Subject::of(Some(object)).unwrap(), Stance::Serve, sighting("90", 0));
        for (version, doubts, expected) in
            [("90", 0, false), ("99", 0, false), ("100", 0, false), ("101", 0, true), ("x", 0, true), ("90", 1, true)]
        {
            assert_eq!(reading.is_behind(&sighting(version, doubts)), expected, "{version} {doubts}");
        }
    }

    #[test]
    fn any_news_of_an_application_that_was_gone_calls_for_a_read() {
        let reading = Reading::new(Subject::Gone, Stance::Serve, sighting("90", 1));
        assert!(!reading.is_behind(&sighting("90", 1)));
        assert!(reading.is_behind(&sighting("91", 1)));
    }
}
