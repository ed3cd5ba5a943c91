//! `stackmark show`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use stackmark_driver::Listed;
use stackmark_map::target::Instruction;
use stackmark_report::{MapQuality, json, printable, write_listing_with_stacks, write_program_page};
use stackmark_tools::{Located, SourcePlace, program_name};

use crate::args::{ImageArgs, LibraryArgs, ProgramArgs, SelectionArgs, driver};
use crate::output::{Status, Stdout, json_line, stdout, write_report};

#[derive(clap::Args)]
#[command(mut_args = describe_input)]
pub struct Args {
    /// Only the code of this function, wherever it is inlined
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Write a page where source and instructions light each other up, instead of the listing
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramArgs,
    #[command(flatten)]
    image: ImageArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    libraries: LibraryArgs,
}

fn describe_input(argument: clap::Arg) -> clap::Arg {
    let help = "A source file, a built artifact, a recording or a saved transaction (.json)";
    if argument.get_id() == "program" { argument.help(help) } else { argument }
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let driver = driver(&[&args.program, &args.image, &args.libraries]);
    let request = args.selection.request(&args.program);
    let destinations = driver.destinations(args.html.clone(), &request)?;
    let all = driver.list_run(&request, args.function.as_deref())?;
    for listed in &all {
        destinations.spare_sources_of(&listed.map)?;
    }
    match (&args.html, all.as_slice()) {
        (Some(path), [only]) => write_report(path, |out| write_program_page(out, &only.map, &only.instructions))?,
        (Some(_), _) => bail!("--html shows one program, and {} ran: choose one with --execution", all.len()),
        (None, _) => {}
    }

    let mut out = stdout(json);
    if json {
        all.iter().try_for_each(|listed| write_json(&mut out, listed))?;
    } else if args.html.is_none() {
        for (index, Listed { map, instructions, is_recorded, stacks, .. }) in all.iter().enumerate() {
            if *is_recorded {
                let gap = if index > 0 { "\n" } else { "" };
                writeln!(out, "{gap}{}, with hash {}\n", printable(program_name(map)), map.code_hash)?;
            }
            write_listing_with_stacks(&mut out, map, instructions, stacks)?;
        }
        MapQuality::of(all.iter().map(|listed| &listed.map)).write(&mut out)?;
    }
    out.flush()?;
    Ok(Status::Success)
}

fn write_json(out: &mut Stdout, listed: &Listed) -> Result<()> {
    let Listed { map, code, instructions, is_recorded, stacks } = listed;
    let (quality, hash) = (MapQuality::of([map]), is_recorded.then_some(map.code_hash.as_str()));
    for &Instruction { position, ref text, .. } in instructions {
        let (address, frames) = (code.address(position), SourcePlace::at(map, position));
        let located = Located { position, address, instruction: text.clone(), frames };
        json_line(out, &quality.with(json::Listed { hash, located, stack: stacks.get(&position).map(Into::into) }))?;
    }
    Ok(())
}
