//! Blueprint's `.compile.ts` files, read and never run.

mod typescript;

use std::fs;
use std::path::{Path, PathBuf};

use super::{Error, Language, Options, PathMapping};
use typescript::Token;

/// What a Blueprint wrapper says to compile.
#[derive(Clone)]
pub struct Wrapper {
    /// The main file: Tolk's `entrypoint`, or the last of FunC's `targets`.
    pub entry: PathBuf,
    /// The options that were given, with the wrapper's own in their place.
    pub options: Options,
}

impl Wrapper {
    /// The contract's name, if `path` is named as a wrapper.
    pub fn contract_name(path: &Path) -> Option<&str> {
        path.file_name()?.to_str()?.strip_suffix(".compile.ts")
    }

    /// Reads a wrapper whose settings are literals. Its paths start at the nearest folder with a `package.json`.
    pub fn read(path: &Path, options: &Options) -> Result<Self, Error> {
        let text = fs::read_to_string(options.locate(path))
            .map_err(|source| Error::Entry { path: path.to_owned(), source })?;
        Self::of_tokens(&typescript::tokens(&text), &project_of(path, options), options.clone())
            .map_err(|reason| Error::Wrapper { path: path.to_owned(), reason })
    }

    fn of_tokens(tokens: &[Token], project: &Path, mut options: Options) -> Result<Self, String> {
        let one = |key| Ok::<_, String>(setting(tokens, key)?.and_then(|values| values.first().copied()));
        for computed in ["sources", "preCompileHook"] {
            if tokens.contains(&Token::Bare(computed)) {
                return Err(format!("it has `{computed}`, which only running it can tell; use `stackmark record`"));
            }
        }
        if let Some(level) = one("optLevel")?.or(one("optimizationLevel")?) {
            options.optimization_level = level.parse().map_err(|_| format!("`{level}` is no optimization level"))?;
        }
        options.experimental_options = one("experimentalOptions")?.map_or(options.experimental_options, str::to_owned);
        let mappings = setting(tokens, "pathMappings")?.unwrap_or_default();
        let mapping = |pair: &[&str]| PathMapping { alias: pair[0].to_owned(), folder: project.join(pair[1]) };
        options.path_mappings.extend(mappings.chunks_exact(2).map(mapping));

        let entry = match one("lang")?.unwrap_or("func") {
            "tolk" => one("entrypoint")?.ok_or("it names no `entrypoint`")?,
            "func" => {
                options.language = Some(Language::Func);
                let targets = setting(tokens, "targets")?.unwrap_or_default();
                let (&entry, preceding) = targets.split_last().ok_or("it names no `targets`")?;
                options.preceding = preceding.iter().map(|target| project.join(target)).collect();
                entry
            }
            other => return Err(format!("its language is {other}, and only Tolk and FunC are supported")),
        };
        Ok(Self { entry: project.join(entry), options })
    }
}

/// The wrapper's project. It is relative if it is inside the options' folder, so that the compiler gets each path as
/// Blueprint would give it.
fn project_of(wrapper: &Path, options: &Options) -> PathBuf {
    let wrapper = options.absolute(wrapper);
    let Some(project) = wrapper.ancestors().skip(1).find(|folder| folder.join("package.json").is_file()) else {
        return PathBuf::new();
    };
    project.strip_prefix(options.absolute_folder()).unwrap_or(project).to_owned()
}

/// The literals in the value of `key`, which is one literal or a flat list or object of them.
fn setting<'a>(tokens: &[Token<'a>], key: &str) -> Result<Option<Vec<&'a str>>, String> {
    let is_key = |at: &usize| matches!(tokens[*at], Token::Bare(name) | Token::Quoted(name) if name == key);
    let found: Vec<usize> = (0..tokens.len()).filter(is_key).collect();
    let computed = || format!("its `{key}` is not one literal value; use `stackmark record`, or name the source file");
    let value = match found[..] {
        [] => return Ok(None),
        [at] if tokens.get(at + 1) == Some(&Token::Bare(":")) => &tokens[at + 2..],
        _ => return Err(computed()),
    };
    let (mut literals, mut depth) = (Vec::new(), 0);
    for &token in value {
        match token {
            Token::Bare("," | "}") if depth == 0 => break,
            Token::Bare("[" | "{" | "(") => depth += 1,
            Token::Bare("]" | "}" | ")") => depth -= 1,
            Token::Bare("," | ":") => {}
            Token::Bare(number) if number.bytes().all(|byte| byte.is_ascii_digit()) => literals.push(number),
            Token::Quoted(text) if !text.contains('\\') && !text.contains("${") => literals.push(text),
            _ => return Err(computed()),
        }
    }
    Ok(Some(literals))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Wrapper, String> {
        Wrapper::of_tokens(&typescript::tokens(text), Path::new(""), Options::default())
    }

    #[test]
    fn types_change_no_setting() {
        let settings = "lang: 'tolk', entrypoint: 'a.tolk', pathMappings: { '@x': 'lib' }, optimizationLevel: 1";
        for (plain, typed) in [
            ("'tolk'", "'tolk' as const"),
            ("'tolk'", "<const>'tolk'"),
            ("'tolk'", "('tolk' satisfies 'func' | 'tolk')"),
            ("'tolk'", "'tolk' as unknown as blueprint.CompilerConfig['lang']"),
            ("'lib' }", "'lib' as string } as Readonly<Record<string, string>>"),
            (": 1", ": 1 as typeof LEVELS[number]"),
            ("};", "} as const satisfies CompilerConfig & { lang: 'tolk', sources?: never }"),
            ("compile =", "compile: Extract<CompilerConfig, { lang: 'tolk' }> ="),
            ("export", "import * as blueprint from '@ton/blueprint'\nconst unused = [] as const\nexport"),
        ] {
            let text = format!("export const compile = {{ {settings} }};").replace(plain, typed);
            let Wrapper { entry, options } = read(&text).unwrap_or_else(|reason| panic!("{text}: {reason}"));
            assert_eq!((entry, options.optimization_level), ("a.tolk".into(), 1), "{text}");
            assert_eq!(options.path_mappings, ["@x=lib".parse().unwrap()], "{text}");
        }
        let func = read("compile = { targets: ['a.fc' as const, 'b.fc'] as readonly string[], optLevel: 0 }").unwrap();
        assert_eq!((func.options.preceding, func.entry), (vec!["a.fc".into()], "b.fc".into()));
    }

    #[test]
    fn a_type_hides_no_computed_value() {
        for value in ["main as string", "'a' as string + '.tolk'", "('a.tolk' as string).trim()", "<string>find('a')"] {
            let reason = read(&format!("compile = {{ lang: 'tolk', entrypoint: {value} }}")).err();
            assert!(reason.is_some_and(|reason| reason.contains("not one literal")), "{value}");
        }
    }
}
