//! Git Bash turns an argument such as `/data` into `C:/Program Files/Git/data`.

/// `argument` without Git's own folder, if that is in it. `exe_path` is that folder, or its `bin`.
pub(super) fn before_rewriting(argument: &str, exe_path: &str) -> Option<String> {
    let folder = exe_path.replace('\\', "/");
    let folder = folder.trim_end_matches("/bin").trim_end_matches("/usr");
    let (before, path) = argument.split_once(&format!("{folder}/"))?;
    Some(format!("{before}/{path}"))
}

#[cfg(test)]
mod tests {
    use super::before_rewriting;

    #[test]
    fn only_a_path_below_gits_own_folder_was_rewritten() {
        for exe_path in [r"C:\Program Files\Git", r"C:\Program Files\Git\bin"] {
            let typed = before_rewriting("dir=C:/Program Files/Git/data", exe_path);
            assert_eq!(typed.as_deref(), Some("dir=/data"));
            assert_eq!(
                before_rewriting("C:/Program Files/GitHub/data", exe_path),
                None
            );
        }
    }
}
