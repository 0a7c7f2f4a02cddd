//! The `spark-submit` command of a driver: with the plug-in, or else on Spark's own Kubernetes backend.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, anyhow, ensure};
use firesteel_conf::SparkConf;

use crate::{Host, Site, spark::python_with_own_stderr};

const LOOKOUT: &str = "org.apache.spark.scheduler.firesteel.Lookout";
/// The operator writes this beside the driver's properties, to be used in their place.
const FALLBACK_PROPERTIES: &str = "fallback.properties";

pub(crate) struct Submit {
    pub(crate) conf: SparkConf,
    pub(crate) is_python: bool,
    arguments: Vec<String>,
    /// The plug-in's jar, or why it cannot be used.
    plugin: Result<PathBuf>,
}

impl Submit {
    /// Takes spark-submit's arguments: options that each have a value, the main file, and the program's own.
    pub(crate) fn new(host: &Host, mut arguments: Vec<String>) -> Result<Self> {
        let options = 2 * arguments.as_chunks::<2>().0.iter().take_while(|[flag, _]| flag.starts_with("--")).count();
        let main_file = arguments.get(options).context("no main file was given")?;
        check_main_file(main_file)?;
        let is_python = main_file.ends_with(".py");

        let at = arguments[..options].iter().position(|argument| argument == "--properties-file");
        let properties = &mut arguments[at.context("no --properties-file was given")? + 1];
        let conf = SparkConf::from_properties(
            &fs::read_to_string(&properties).with_context(|| format!("cannot read {properties}"))?,
        )?;
        let plugin = match conf.get("spark.firesteel.scheduler") {
            Some("spark") if host.site == Site::Pod => Err(anyhow!(
                "{}",
                conf.get("spark.firesteel.scheduler.reason").unwrap_or("spark.firesteel.scheduler is spark")
            )),
            _ => host.plugin().and_then(|jar| host.spark.check_link(&jar).map(|()| jar)),
        };
        let fallback = Path::new(properties).with_file_name(FALLBACK_PROPERTIES);
        match plugin {
            Err(error) if !fallback.exists() => return Err(error),
            Err(_) => *properties = fallback.display().to_string(),
            Ok(_) => {}
        }
        Ok(Self { conf, is_python, arguments, plugin })
    }

    pub(crate) fn fallback_reason(&self) -> Option<String> {
        self.plugin.as_ref().err().map(|error| format!("{error:#}"))
    }

    /// What the official entrypoint runs, with the plug-in first on the class path.
    pub(crate) fn command(&self, host: &Host) -> Result<Command> {
        let mut command = Command::new(host.spark.home.join("bin/spark-submit"));
        let mut settings = Vec::new();
        if let Ok(plugin) = &self.plugin {
            settings.push(self.prepended("spark.driver.extraClassPath", &plugin.to_string_lossy(), ':'));
            settings.push(self.prepended("spark.extraListeners", LOOKOUT, ','));
        }
        if let Ok(address) = env::var("SPARK_DRIVER_BIND_ADDRESS") {
            settings.push(format!("spark.driver.bindAddress={address}"));
            settings.push(format!("spark.executorEnv.SPARK_DRIVER_POD_IP={address}"));
        }
        if host.site == Site::Local {
            let (script, variables) = python_with_own_stderr(host.scratch.path(), &self.conf)?;
            settings.push(format!("spark.pyspark.driver.python={}", script.display()));
            command.envs(variables);
        }
        command.args(["--deploy-mode", "client"]).args(settings.iter().flat_map(|setting| ["--conf", setting]));
        command.args(&self.arguments).envs(host.environment.iter().cloned());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(command)
    }

    fn prepended(&self, key: &str, ours: &str, separator: char) -> String {
        match self.conf.get(key) {
            Some(own) if !own.is_empty() => format!("{key}={ours}{separator}{own}"),
            _ => format!("{key}={ours}"),
        }
    }
}

/// Fails if the main file should be on this machine and is not. Spark would bury that in a stack trace.
pub fn check_main_file(file: &str) -> Result<()> {
    let path =
        ["local://", "file://", "local:", "file:"].iter().find_map(|scheme| file.strip_prefix(scheme)).unwrap_or(file);
    // Spark fetches remote files itself, and decodes escapes. The other name is its word for "no file".
    let is_sparks = path.contains(":/") || path.contains('%') || path == "spark-internal";
    ensure!(
        is_sparks || Path::new(path).exists(),
        "the main file {path} does not exist; correct the path, or put the file there (in a pod: in the image or a volume)"
    );
    Ok(())
}
