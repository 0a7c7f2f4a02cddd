//! Finding the plug-in for a Spark, or compiling it with the Scala compiler in that Spark's own jars.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use ring::digest::{Context as Digest, SHA256};

use super::{Spark, set};

macro_rules! sources {
    ($folder:literal: $($name:literal),+) => {
        [$(($name, include_str!(concat!("../../spark/", $folder, "/", $name, ".scala")))),+]
    };
}

type Source = (&'static str, &'static str);

const WIRE: Source = ("Wire", include_str!(concat!(env!("OUT_DIR"), "/Wire.scala")));
const COMMON: [Source; 19] = sources!("src":
    "Background", "BarrierWatch", "Describe", "Elasticity", "Encoding", "Exclusions", "KubernetesClusterManager",
    "LinkCheck", "Lookout", "Pipe", "RelayBackend", "RelayScheduler", "RelayedSet", "Results", "Runner", "Serial",
    "Stub", "Surveyor", "Template"
);
const DEVICES: [Source; 2] = sources!("shims": "Devices3", "Devices4");
const PIPELINING: [Source; 2] = sources!("shims": "Unpipelined", "Pipelined");

/// The extension of the file, beside a jar that was compiled ahead of time, that names its Spark release.
const BUILT_FOR: &str = "version";

impl Spark {
    /// The plug-in for a local run: from `FIRESTEEL_PLUGIN_DIR`, or compiled once into the user's cache.
    pub fn cached_plugin(&self) -> Result<PathBuf> {
        let cache = set("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
        let cache = cache.context("there is no folder for the compiled plug-in; set HOME or XDG_CACHE_HOME")?;
        self.plugin(set("FIRESTEEL_PLUGIN_DIR").map(PathBuf::from), &cache.join("firesteel/plugins"))
    }

    /// The jar for this minor version in `prebuilt`, else one for this very Spark in `cache`.
    pub(crate) fn plugin(&self, prebuilt: Option<PathBuf>, cache: &Path) -> Result<PathBuf> {
        ensure!(self.minor >= (3, 5), "Spark {} is older than 3.5, the first that firesteel schedules", self.version);
        if let Some(jar) = prebuilt.map(|folder| folder.join(self.jar_name())).filter(|jar| jar.is_file()) {
            return Ok(std::path::absolute(jar)?);
        }
        let mut digest = Digest::new(&SHA256);
        self.sources().for_each(|(_, text)| digest.update(text.as_bytes()));
        let name = format!("spark-{}_{}-{}.jar", self.version, self.scala, hex::encode(&digest.finish().as_ref()[..8]));
        let jar = std::path::absolute(cache.join(name))?;
        if !jar.is_file() {
            eprintln!("firesteel: compiling the plug-in for Spark {}, once", self.version);
            self.compile(&jar, false)?;
        }
        Ok(jar)
    }

    pub(crate) fn build_plugin(&self, folder: &Path, lint: bool) -> Result<()> {
        let jar = std::path::absolute(folder.join(self.jar_name()))?;
        self.compile(&jar, lint)?;
        Ok(fs::write(jar.with_extension(BUILT_FOR), &self.version)?)
    }

    /// Fails if the jar was compiled ahead of time for another release, and uses something that this one lacks.
    pub(crate) fn check_link(&self, jar: &Path) -> Result<()> {
        let Some(other) = fs::read_to_string(jar.with_extension(BUILT_FOR)).ok().filter(|built| *built != self.version)
        else {
            return Ok(());
        };
        let mut check = Command::new(&self.java);
        check
            .args(["-XX:TieredStopAtLevel=1", "-Xmx256m", "-cp"])
            .arg(env::join_paths([jar, &self.home.join("jars/*")])?);
        let output = check.arg("org.apache.spark.scheduler.firesteel.LinkCheck").arg(jar).output()?;
        ensure!(
            output.status.success(),
            "the plug-in for Spark {other} does not link against this Spark {}: {}",
            self.version,
            String::from_utf8_lossy(&output.stdout).trim(),
        );
        Ok(())
    }

    fn jar_name(&self) -> String {
        format!("spark-{}.{}_{}.jar", self.minor.0, self.minor.1, self.scala)
    }

    fn sources(&self) -> impl Iterator<Item = Source> {
        let shims = [DEVICES[usize::from(self.minor >= (4, 0))], PIPELINING[usize::from(self.minor >= (4, 3))]];
        COMMON.into_iter().chain(shims).chain([WIRE])
    }

    fn compile(&self, jar: &Path, lint: bool) -> Result<()> {
        let folder = jar.parent().context("the plug-in's path has no folder")?;
        // Compiled beside its place and then moved there, so that two runs at once never see half a jar.
        let scratch = (fs::create_dir_all(folder).and_then(|()| tempfile::tempdir_in(folder)))
            .with_context(|| format!("cannot write the plug-in to {}", folder.display()))?;
        let mut scalac = Command::new(&self.java);
        scalac.args(["-XX:TieredStopAtLevel=1", "-Xss4m", "-Xmx512m", "-cp"]).arg(self.home.join("jars/*"));
        scalac.args(["scala.tools.nsc.Main", "-usejavacp", "-d", "plugin.jar"]).current_dir(&scratch);
        // Spark has deprecated the listener events that it still posts itself.
        scalac.args(if lint {
            &["-Xlint", "-feature", "-Xfatal-warnings", "-Wconf:cat=deprecation:s"][..]
        } else {
            &["-nowarn"]
        });
        for (name, text) in self.sources() {
            let file = format!("{name}.scala");
            fs::write(scratch.path().join(&file), text)?;
            scalac.arg(file);
        }
        let output = scalac.output().with_context(|| format!("cannot start {}", self.java.display()))?;
        ensure!(
            output.status.success(),
            "the plug-in does not compile for Spark {} with {}; use Spark 3.5 to 4.3, and a Java that it supports:\n{}{}",
            self.version,
            self.java.display(),
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr),
        );
        Ok(fs::rename(scratch.path().join("plugin.jar"), jar)?)
    }
}
