//! Creates the objects of one submission, in a way that can be cut short and done again.

use std::sync::Arc;

use firesteel_crds::{
    SparkApplication,
    status::{DriverInfo, Executor},
};
use firesteel_master::Wanted;
use firesteel_scheduler::admission::Size;
use k8s_openapi::api::core::v1::{self as core, ConfigMap, PersistentVolumeClaim};
use kube::{Resource, ResourceExt, api::DynamicObject};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    cluster::{Cluster, ENDS_WITH, Leftovers, Obstacle, Setback, kind_of},
    plan::{Launched, Rules, Terms},
    pod::{FINALIZER, Pod},
    render::{self, Submission, labels},
    size::{Defaults, size_of},
    worker::Context,
};

pub struct Blueprint {
    pub rules: Rules,
    /// It was drawn from a ConfigMap as well as from the spec.
    pub reads_config_map: bool,
    submission: Submission,
    warnings: Vec<String>,
    container_defaults: Defaults,
    id: String,
    deletes_driver_service: bool,
    driver_owns_claims: bool,
    executors_have_claims: bool,
}

/// What came of a launch.
pub struct Launch {
    pub record: Launched,
    pub driver: Pod,
    pub leftovers: Leftovers,
}

impl Blueprint {
    pub async fn draw(cluster: &Cluster, object: &DynamicObject, id: &str, context: &Context) -> Result<Self, Setback> {
        let app: SparkApplication = firesteel_crds::read(json!(object)).map_err(Obstacle::hopeless)?;
        let defaults = match app.spec.spark_config_map.as_deref().filter(|name| !name.is_empty()) {
            Some(name) => spark_defaults(cluster, name).await?,
            None => None,
        };
        Ok(Self::new(&app, id, context, defaults.as_deref()).map_err(Obstacle::hopeless)?)
    }

    fn new(app: &SparkApplication, id: &str, context: &Context, defaults: Option<&str>) -> Result<Self, render::Error> {
        let submission = Submission::new(app, id, &context.options, defaults)?;
        let executor = submission.executor(1, &Wanted::default(), "")?;
        let mut warnings = submission.warnings().to_vec();
        let container_defaults = context.admissions.defaults(&app.namespace().unwrap_or_default());
        let terms = submission.gang().cloned().map(|gang| {
            let priority = gang.priority_class.as_ref().map_or(0, |class| {
                context.admissions.priority(class).unwrap_or_else(|| {
                    warnings.push(format!("there is no PriorityClass named {class}, so it queued with priority 0"));
                    0
                })
            });
            let [driver, executor] = [submission.driver_pod(), &executor.pod].map(|pod| size(pod, &container_defaults));
            Terms { gang, priority, driver, executor }
        });
        let conf = submission.conf();
        let is_on = |key| conf.boolean(key).map(|value| value.unwrap_or(true));
        let driver_owns_claims = is_on("spark.kubernetes.driver.ownPersistentVolumeClaim")?;
        let reuse_claims = driver_owns_claims
            && is_on("spark.kubernetes.driver.reusePersistentVolumeClaim")?
            && !executor.claims.is_empty();
        Ok(Self {
            rules: Rules { reuse_claims, terms, ..Rules::new(conf, submission.demand())? },
            deletes_driver_service: is_on("spark.kubernetes.driver.service.deleteOnTermination")?,
            driver_owns_claims,
            executors_have_claims: !executor.claims.is_empty(),
            reads_config_map: app.spec.spark_config_map.is_some(),
            submission,
            warnings,
            container_defaults,
            id: id.to_owned(),
        })
    }

    /// Gives none for sizes that cannot be rendered. Creating the executor then says why.
    pub fn executor_size(&self, wanted: &Wanted) -> Option<Arc<Size>> {
        Some(size(&self.submission.executor(1, wanted, "").ok()?.pod, &self.container_defaults))
    }

    pub async fn launch(&self, cluster: &Cluster) -> Result<Launch, Setback> {
        if let Some(group) = self.submission.pod_group() {
            self.ensure(cluster, group).await?;
        }
        let mut driver = untyped(self.submission.driver_pod());
        driver.finalizers_mut().push(FINALIZER.to_owned());
        let driver = self.ensure(cluster, &driver).await?;
        let driver = Pod::from(&core::Pod::deserialize(json!(driver)).map_err(kube::Error::SerdeError)?);
        let uid = driver.uid.clone();
        let mut leftovers =
            Leftovers { driver_uid: uid.clone(), services: Vec::new(), has_claims: self.executors_have_claims };

        let mut info = DriverInfo { pod_name: driver.name.clone(), ..DriverInfo::default() };
        for mut companion in self.submission.companions(&uid) {
            let kind = kind_of(&companion).kind;
            let is_headless = companion.data["spec"]["clusterIP"] == "None";
            let is_ending_service = is_headless && self.deletes_driver_service;
            let is_ending_claim = kind == "PersistentVolumeClaim" && self.driver_owns_claims;
            if is_ending_service || is_ending_claim {
                self.end_with_run(&mut companion);
            }
            let made = self.ensure(cluster, &companion).await?;
            leftovers.services.extend(made.uid().filter(|_| is_ending_service).map(|uid| (made.name_any(), uid)));
            leftovers.has_claims |= is_ending_claim;
            if let Some(ui) = self.submission.ui().filter(|ui| kind == "Service" && ui.service_name == made.name_any())
            {
                let ip = made.data["spec"]["clusterIP"].as_str().unwrap_or_default();
                let host = if ip.contains(':') { format!("[{ip}]") } else { ip.to_owned() };
                info.web_ui_address = format!("{host}:{}", ui.port);
                info.web_ui_port = ui.port;
                info.web_ui_service_name = ui.service_name.clone();
                info.web_ui_ingress_name = ui.ingress_name.clone().unwrap_or_default();
                info.web_ui_ingress_address = ui.ingress_url.clone().unwrap_or_default();
            }
        }
        let (application_id, warnings) = (self.submission.app_id().to_owned(), self.warnings.clone());
        Ok(Launch { record: Launched { uid, application_id, info, warnings }, driver, leftovers })
    }

    pub async fn create_executor(
        &self,
        cluster: &Cluster,
        executor: &Executor,
        wanted: &Wanted,
        driver_uid: &str,
    ) -> Result<core::Pod, Setback> {
        let render = |id| self.submission.executor(id, wanted, driver_uid).map_err(Obstacle::hopeless);
        let mut rendered = render(executor.id)?;
        if let Some(earlier) = executor.claims_of {
            let inherited = render(earlier)?.claims;
            swap_claims(&mut rendered.pod, &rendered.claims, &inherited);
            rendered.claims = inherited;
        }
        let mut claims: Vec<_> = rendered.claims.iter().map(untyped).collect();
        if self.driver_owns_claims {
            for mut claim in claims.drain(..) {
                self.end_with_run(&mut claim);
                self.ensure(cluster, &claim).await?;
            }
        }
        let pod = cluster.api::<core::Pod>().create(&Default::default(), &rendered.pod).await?;
        for mut claim in claims {
            *claim.owner_references_mut() = Vec::from_iter(pod.controller_owner_ref(&()));
            self.ensure(cluster, &claim).await?;
        }
        Ok(pod)
    }

    fn end_with_run(&self, object: &mut DynamicObject) {
        object.labels_mut().insert(ENDS_WITH.to_owned(), self.id.clone());
    }

    /// Creates an object, adopts the one that an interrupted attempt made, or replaces one left by an earlier run.
    async fn ensure(&self, cluster: &Cluster, object: &DynamicObject) -> Result<DynamicObject, Setback> {
        let (kind, name) = (kind_of(object), object.name_any());
        let api = cluster.api_of(&kind);
        let refusal = match api.create(&Default::default(), object).await {
            // A kind that is not served gets a bare 404, which names nothing.
            Err(kube::Error::Api(status)) if status.code == 404 && kind.kind == "PodGroup" => {
                let message = format!(
                    "the cluster has no {} in {}; install its scheduler, or change spec.batchScheduler",
                    kind.kind, kind.api_version
                );
                return Err(Obstacle::hopeless(message).into());
            }
            Err(refusal @ kube::Error::Api(_)) => refusal,
            answer => return Ok(answer?),
        };
        // Whatever the refusal, look: a quota that the object itself has filled answers before "already exists" can.
        let Some(found) = api.get_opt(&name).await? else { return Err(refusal.into()) };
        let shares = |label| found.labels().get(label) == object.labels().get(label);
        let owner = |object: &DynamicObject| object.owner_references().first().map(|owner| owner.uid.clone());
        if shares(labels::SUBMISSION_ID) && owner(&found) == owner(object) {
            Ok(found)
        } else if !shares(labels::APP_NAME) || owner(&found).is_none() {
            let message =
                format!("{} {name} exists and is not this application's; delete it, or use another name", kind.kind);
            Err(Obstacle::hopeless(message).into())
        } else if kind.kind == "Pod" {
            Err(refusal.into())
        } else {
            cluster.delete(&api, &found).await?;
            Ok(api.create(&Default::default(), object).await?)
        }
    }
}

pub async fn spark_defaults(cluster: &Cluster, name: &str) -> Result<Option<String>, Setback> {
    let missing =
        || Obstacle::uncertain(format!("spec.sparkConfigMap is {name:?}, but there is no such ConfigMap; create it"));
    let config_map = cluster.api::<ConfigMap>().get_opt(name).await?.ok_or_else(missing)?;
    Ok(config_map.data.and_then(|mut files| files.remove("spark-defaults.conf")))
}

fn size(pod: &core::Pod, defaults: &Defaults) -> Arc<Size> {
    pod.spec.as_ref().map(|spec| size_of(spec, defaults)).unwrap_or_default().into()
}

fn swap_claims(pod: &mut core::Pod, from: &[PersistentVolumeClaim], to: &[PersistentVolumeClaim]) {
    let volumes = pod.spec.iter_mut().flat_map(|spec| spec.volumes.iter_mut().flatten());
    for source in volumes.filter_map(|volume| volume.persistent_volume_claim.as_mut()) {
        if let Some((_, claim)) = from.iter().zip(to).find(|(own, _)| own.name_any() == source.claim_name) {
            source.claim_name = claim.name_any();
        }
    }
}

fn untyped(object: &impl Serialize) -> DynamicObject {
    serde_json::from_value(json!(object)).expect("a Kubernetes object has a kind and metadata")
}
