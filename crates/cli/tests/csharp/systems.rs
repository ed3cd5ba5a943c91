//! A module is the same on whichever system it is built.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use stackmark_testbed::{Run, Trial, dotnet, trials};

use crate::projects::NO_SOURCES;
use crate::{folder_of, stackmark};

const PACK: &str = "microsoft.netcore.app.runtime.linux-x64";
const SOURCE: &str = "Console.WriteLine(Convert.ToHexString(System.Security.Cryptography.SHA256.HashData([1])));";

pub fn trials() -> Vec<Trial> {
    trials![another_systems_dotnet_gives_the_same_module]
}

/// A `dotnet` in `root` that runs the real SDK, but whose runtime has nothing but the headers of Windows' core library.
fn install_foreign_dotnet(root: &Path) {
    const WINDOWS_X64: u16 = 0x8664;
    let mut core = fs::read(dotnet().framework.join("System.Private.CoreLib.dll")).unwrap();
    core.truncate(1024);
    let machine = core.windows(4).position(|bytes| bytes == b"PE\0\0").unwrap() + 4;
    core[machine..machine + 2].copy_from_slice(&WINDOWS_X64.to_le_bytes());
    let version = &dotnet().runtime_version;
    fs::create_dir_all(root.join(version)).unwrap();
    fs::write(root.join(version).join("System.Private.CoreLib.dll"), core).unwrap();

    let script = format!(
        r#"#!/bin/sh
        [ "$1" = --list-runtimes ] && echo "Microsoft.NETCore.App {version} [$DOTNET_ROOT]" && exit
        export DOTNET_ROOT='{}'
        exec "$DOTNET_ROOT/dotnet" "$@""#,
        dotnet().root().display()
    );
    fs::write(root.join("dotnet"), script).unwrap();
    fs::set_permissions(root.join("dotnet"), fs::Permissions::from_mode(0o755)).unwrap();
}

/// The installed class library, as NuGet keeps a runtime pack that it has downloaded.
fn install_pack(packages: &Path) {
    let version = &dotnet().runtime_version;
    let pack = packages.join(PACK).join(version);
    fs::create_dir_all(pack.join("runtimes/linux-x64/lib")).unwrap();
    symlink(&dotnet().framework, pack.join("runtimes/linux-x64/lib/net10.0")).unwrap();
    let description = format!("<package><metadata><id>{PACK}</id><version>{version}</version></metadata></package>");
    fs::write(pack.join(format!("{PACK}.nuspec")), description).unwrap();
    fs::write(pack.join(".nupkg.metadata"), r#"{"version": 2, "contentHash": ""}"#).unwrap();
}

fn another_systems_dotnet_gives_the_same_module() {
    let folder = folder_of(&[("App.cs", SOURCE), NO_SOURCES]);
    let path = |name: &str| folder.path().join(name);
    install_foreign_dotnet(&path("foreign"));
    let build_there = || {
        let mut build = stackmark(folder.path(), "build -O0 App.cs --out there");
        build.env("DOTNET_ROOT", path("foreign")).env("NUGET_PACKAGES", path("packages"));
        build.env("STACKMARK_CACHE_DIR", path("cache")).run()
    };
    build_there().assert_ends(2, &["cannot get Microsoft.NETCore.App.Runtime.linux-x64", "NU1100"]);

    install_pack(&path("packages"));
    assert_eq!(build_there().succeeds().stderr, "");
    stackmark(folder.path(), "build -O0 App.cs --out here").run().succeeds();
    assert!(fs::read(path("here/App.wasm")).unwrap() == fs::read(path("there/App.wasm")).unwrap());

    // NuGet is asked only once.
    fs::remove_dir_all(path("packages")).unwrap();
    build_there().succeeds();
}
