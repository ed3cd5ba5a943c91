//! Which of a project's target frameworks is built. Each runs on the installed class library, as it would when
//! `dotnet` rolls it forward.

use super::MAJOR;

/// What makes one framework a better choice than another, most important first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// Whether it is for no particular system, unlike `net10.0-windows`.
    is_portable: bool,
    /// Whether it is a runtime's, unlike `netstandard2.0`.
    is_runtime: bool,
    version: (u16, u16),
}

/// The best framework of a list such as `net462;netstandard2.0;net8.0`, if any can run.
pub(super) fn best_framework(list: &str) -> Option<&str> {
    list.split(';').map(str::trim).filter(|name| rank(name).is_some()).max_by_key(|name| rank(name))
}

fn rank(name: &str) -> Option<Rank> {
    let name = name.to_ascii_lowercase();
    let (name, is_portable) = name.split_once('-').map_or((name.as_str(), true), |(name, _)| (name, false));
    let (family, version) = name.split_at(name.find(|character: char| character.is_ascii_digit())?);
    // .NET Framework's versions, as in `net48`, usually have no dot.
    let (major, minor) = version.split_once('.')?;
    let version = (major.parse().ok()?, minor.parse().ok()?);
    let is_runtime = match family {
        "net" if (5..=MAJOR).contains(&version.0) => true,
        "netcoreapp" if version.0 <= MAJOR => true,
        "netstandard" => false,
        _ => return None,
    };
    Some(Rank { is_portable, is_runtime, version })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_portable_framework_that_can_run_is_chosen() {
        let cases = [
            ("net462;netstandard2.0;netstandard2.1;net8.0;net10.0", Some("net10.0")),
            (" net11.0 ;\n NET9.0;net8.0;", Some("NET9.0")),
            ("net10.0-android;net8.0", Some("net8.0")),
            ("net10.0-browser", Some("net10.0-browser")),
            ("netstandard2.1;netcoreapp2.0", Some("netcoreapp2.0")),
            ("net48;netstandard1.0;netstandard2.0", Some("netstandard2.0")),
            ("net48;net4.8;net11.0;uap10.0", None),
            ("", None),
        ];
        for (list, best) in cases {
            assert_eq!(best_framework(list), best, "{list}");
        }
    }
}
