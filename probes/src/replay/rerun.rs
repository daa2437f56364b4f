//! The command that runs one probe again.

/// The flags that say what is tested and how it is reached. The others choose probes or outputs.
const KEPT_FLAGS: &[&str] = &["--url", "--var", "--allow-host", "--proxy"];

/// The words for `probe` of `spec`, in a run that was started with the words of `command`.
pub(crate) fn rerun<'a>(command: &'a [String], spec: &'a str, probe: &'a str) -> Vec<&'a str> {
    let mut words = vec!["fencepost", "run", spec, "--only", probe];
    let pairs = command.iter().zip(command.iter().skip(1));
    let kept = pairs.filter(|(before, word)| {
        let flag = word.split('=').next().unwrap_or_default();
        KEPT_FLAGS.contains(&before.as_str()) || KEPT_FLAGS.contains(&flag)
    });
    words.extend(kept.map(|(_, word)| word.as_str()));
    words
}
