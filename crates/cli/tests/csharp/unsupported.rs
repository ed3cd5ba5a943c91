//! What the class library cannot do for some arguments is warned of at the user's call, and what it can do is not.

use stackmark_testbed::{Run, Trial, trials, wasi_on_node};

use crate::{folder_of, stackmark};

pub fn trials() -> Vec<Trial> {
    trials![each_call_that_throws_has_a_warning_and_no_other_has]
}

const THROWING: [&str; 12] = [
    "new Tag().GetType().GetFields()",
    "typeof(List<>).GetGenericArguments()",
    "typeof(List<>).GetInterfaces()",
    "typeof(Derived<>).BaseType",
    "Array.CreateInstance(new Tag().GetType(), 1, 1)",
    "Array.CreateInstance(typeof(Tag), new[] { 1, 1 })",
    "new Tag().Equals(new Tag())",
    "new Action(Console.WriteLine).Method.GetParameters()",
    "new Action(Console.WriteLine).Method.ReturnType",
    "new Action(Console.WriteLine).Method.GetCustomAttribute<Tag>()",
    "typeof(Level).GetField(\"Low\").FieldHandle",
    "System.Security.Cryptography.SHA3_256.HashData(new byte[1])",
];

const WORKING: [&str; 7] = [
    "typeof(List<int>.Enumerator).DeclaringType",
    "typeof(List<>).BaseType",
    "typeof(List<int>).GetGenericArguments()",
    "Array.CreateInstance(typeof(Tag), 1)",
    "new Action(Console.WriteLine).Method.Name",
    "typeof(Level).GetCustomAttributes(typeof(Attribute), false).Single()",
    "System.Security.Cryptography.SHA3_256.IsSupported",
];

fn each_call_that_throws_has_a_warning_and_no_other_has() {
    let cases: Vec<_> = THROWING.iter().chain(&WORKING).collect();
    let (mut calls, mut methods) = (String::new(), String::new());
    for (index, code) in cases.iter().enumerate() {
        calls += &format!("Try(Cases.Case{index:02});\n");
        methods += &format!("public static object Case{index:02}() => {code};\n");
    }
    let source = format!(
        "#nullable disable
        using System.Reflection;
        {calls}
        static void Try(Func<object> call)
        {{
            try {{ call(); Console.WriteLine(false); }} catch (PlatformNotSupportedException) {{ Console.WriteLine(true); }}
        }}
        class Cases {{ {methods} }}
        class Tag : Attribute;
        class Derived<T> : List<T>;
        [Tag] enum Level {{ Low }}"
    );
    let folder = folder_of(&[("App.cs", &source)]);
    let warnings = stackmark(folder.path(), "build -O0 App.cs --explain-unsupported").run().succeeds().stderr;
    let ran = wasi_on_node(&folder.path().join("build/App.wasm")).run().succeeds();
    let outcomes: Vec<_> = ran.stdout.lines().collect();
    for (index, code) in cases.iter().enumerate() {
        let throws = index < THROWING.len();
        assert_eq!(outcomes[index] == "True", throws, "{code}");
        assert_eq!(warnings.contains(&format!("Cases.Case{index:02}")), throws, "{code}: {warnings}");
    }
}
