//! The Spark and the Java that are on this machine or in this image.

mod plugin;

use std::{
    env,
    ffi::OsString,
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use firesteel_conf::SparkConf;

/// An installed Spark.
pub struct Spark {
    /// Its `SPARK_HOME`.
    pub home: PathBuf,
    pub(crate) java: PathBuf,
    /// Such as `3.5.10`.
    version: String,
    /// Such as `(3, 5)`.
    minor: (u32, u32),
    /// Such as `2.12`.
    scala: String,
}

impl Spark {
    /// Finds `SPARK_HOME`, else the `pyspark` that `python3` imports, and the Java that it would use.
    pub fn find() -> Result<Self> {
        let home = set("SPARK_HOME").map(PathBuf::from).or_else(pyspark).context(
            "no Spark was found: SPARK_HOME is not set, and python3 cannot import pyspark; \
             set SPARK_HOME, or run `pip install pyspark`",
        )?;
        let home = std::path::absolute(home)?;
        let jars = fs::read_dir(home.join("jars")).into_iter().flatten().flatten();
        let (scala, version, minor) =
            jars.filter_map(|jar| core_version(jar.file_name().to_str()?)).next().with_context(|| {
                format!(
                    "no Spark is in {}: it has no jars/spark-core_*.jar; set SPARK_HOME to a Spark installation",
                    home.display()
                )
            })?;

        Ok(Self { home, java: java()?, version, minor, scala })
    }

    /// The class path that the official entrypoint gives an executor, after the plug-in.
    pub(crate) fn executor_class_path(&self, plugin: &Path, extra: &str) -> Result<OsString> {
        let from_hadoop = || {
            let listing =
                Command::new(Path::new(&set("HADOOP_HOME")?).join("bin/hadoop")).arg("classpath").output().ok()?;
            Some(String::from_utf8_lossy(&listing.stdout).trim().into())
        };
        let entries = [
            Some(plugin.into()),
            Some(set("SPARK_CONF_DIR").unwrap_or_else(|| self.home.join("conf").into())),
            set("HADOOP_CONF_DIR"),
            (!extra.is_empty()).then(|| extra.into()).or_else(|| set("SPARK_CLASSPATH")),
            Some(self.home.join("jars/*").into()),
            set("SPARK_EXTRA_CLASSPATH"),
            Some(env::current_dir()?.into()),
            set("SPARK_DIST_CLASSPATH").or_else(from_hadoop),
        ];
        Ok(entries.into_iter().flatten().collect::<Vec<OsString>>().join(":".as_ref()))
    }
}

/// Spark merges a Python driver's stderr into its stdout. Run through the script that this writes, the
/// driver uses the JVM's stderr instead. Also returns the variables that the script and Spark then need.
pub(crate) fn python_with_own_stderr(
    scratch: &Path,
    conf: &SparkConf,
) -> Result<(PathBuf, [(&'static str, OsString); 2])> {
    let from_conf = |key| conf.get(key).map(OsString::from);
    let driver = (from_conf("spark.pyspark.driver.python").or_else(|| from_conf("spark.pyspark.python")))
        .or_else(|| set("PYSPARK_DRIVER_PYTHON"))
        .or_else(|| set("PYSPARK_PYTHON"));
    let script = scratch.join("python");
    fs::write(&script, "#!/bin/sh\nexec \"$FIRESTEEL_PYTHON\" \"$@\" 2>\"/proc/$PPID/fd/2\"\n")?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o700))?;
    let or_default = |python: Option<OsString>| python.unwrap_or_else(|| "python3".into());
    Ok((script, [("FIRESTEEL_PYTHON", or_default(driver)), ("PYSPARK_PYTHON", or_default(set("PYSPARK_PYTHON")))]))
}

/// Reads a name such as `spark-core_2.12-3.5.10.jar`.
fn core_version(jar: &str) -> Option<(String, String, (u32, u32))> {
    let (scala, version) = jar.strip_prefix("spark-core_")?.strip_suffix(".jar")?.split_once('-')?;
    let mut numbers = version.split(['.', '-']).map(str::parse);
    Some((scala.to_owned(), version.to_owned(), (numbers.next()?.ok()?, numbers.next()?.ok()?)))
}

fn pyspark() -> Option<PathBuf> {
    // Finding the package is far quicker than importing it.
    let find = "import importlib.util as u; print(u.find_spec('pyspark').submodule_search_locations[0], end='')";
    let found = Command::new("python3").args(["-c", find]).output().ok().filter(|found| found.status.success())?;
    String::from_utf8(found.stdout).ok().map(PathBuf::from)
}

fn java() -> Result<PathBuf> {
    if let Some(home) = set("JAVA_HOME") {
        let java = Path::new(&home).join("bin/java");
        ensure!(java.is_file(), "no Java is at {}; set JAVA_HOME to a Java installation, or unset it", java.display());
        return Ok(java);
    }
    let on_path = env::split_paths(&set("PATH").unwrap_or_default())
        .map(|folder| folder.join("java"))
        .find(|java| java.is_file());
    on_path
        .context("no Java was found on the PATH, and JAVA_HOME is not set; install Java 17 or later, or set JAVA_HOME")
}

/// A variable that is set to something, as Spark's scripts understand that.
fn set(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_core_jar_names_the_versions_even_in_a_vendors_build() {
        assert_eq!(core_version("spark-core_2.12-3.5.10.jar"), Some(("2.12".into(), "3.5.10".into(), (3, 5))));
        assert_eq!(
            core_version("spark-core_2.13-4.0.0-amzn-1.jar"),
            Some(("2.13".into(), "4.0.0-amzn-1".into(), (4, 0)))
        );
        assert_eq!(core_version("spark-sql_2.13-4.0.0.jar"), None);
    }
}
