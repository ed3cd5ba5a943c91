//! Random C# programs, for comparing the optimizer with `dotnet` and with unoptimized code.
//!
//! A program ends, and prints the same everywhere: loops count to small bounds, a method calls only earlier ones, and
//! nothing depends on addresses or on the bits of a NaN. It holds many cases, because starting a compiler takes far
//! longer than running one. Each case prints a line with its name and a hash of what it computed.

mod expression;
mod statement;
mod statics;
mod types;

use self::types::{NUMBERS, OTHERS, Type};

/// About how many statements one call may run.
const MOST_STEPS: u32 = 400;

/// The source of a program with `cases` cases.
pub fn generated_program(seed: u64, cases: u32) -> String {
    let mut generator = Generator { random: fastrand::Rng::with_seed(seed), ..Generator::default() };
    generator.text = include_str!("prelude.cs").to_owned();
    (0..cases).for_each(|case| generator.case(case));
    generator.open("static class Program");
    generator.open("static void Main()");
    (0..cases).for_each(|case| generator.line(format!("Sink.Run(\"Case{case}\", Case{case}.Run);")));
    generator.close();
    generator.close();
    generator.text
}

/// A variable, or a part of one.
#[derive(Clone)]
struct Place {
    text: String,
    ty: Type,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    /// A loop's own variable, which nothing else may write.
    Counter,
    /// A `ref`, which a closure cannot capture.
    Reference,
}

#[derive(Clone)]
struct Function {
    name: String,
    /// Each with whether it is passed by reference.
    parameters: Vec<(Type, bool)>,
    /// What it returns, yields, or gives to whoever awaits it.
    result: Type,
    body: Body,
    steps: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Body {
    #[default]
    Plain,
    Iterator,
    Async,
}

/// What the code being written is inside of.
#[derive(Clone, Default)]
struct Context {
    places: Vec<Place>,
    functions: Vec<Function>,
    /// Statements that leave from here: `break`, `continue` and `goto`.
    jumps: Vec<String>,
    /// What `return` or `yield return` takes, where the code may leave its function.
    result: Option<Type>,
    /// How often this code may run in one call.
    repeats: u32,
    body: Body,
    may_await: bool,
    may_yield: bool,
    never_throws: bool,
    in_try: bool,
    depth: u32,
}

#[derive(Default)]
struct Generator {
    random: fastrand::Rng,
    text: String,
    indent: usize,
    names: u32,
    steps: u32,
    context: Context,
}

impl Generator {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend(["    ".repeat(self.indent).as_str(), line.as_ref(), "\n"]);
    }

    fn open(&mut self, head: impl AsRef<str>) {
        self.line(head);
        self.line("{");
        self.indent += 1;
    }

    fn close(&mut self) {
        self.indent -= 1;
        self.line("}");
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.random.u32(..odds) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.u32(..choices.len() as u32) as usize].clone()
    }

    fn any_type(&mut self) -> Type {
        if self.one_in(3) { self.pick(&OTHERS) } else { self.pick(&NUMBERS) }
    }

    fn declare(&mut self, name: &str, ty: Type, kind: Kind) {
        let parts = [("", ty)].into_iter().chain(ty.parts().iter().copied());
        self.context.places.extend(parts.map(|(path, ty)| Place { text: format!("{name}{path}"), ty, kind }));
    }

    /// Writes something whose declarations end with it.
    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context.clone();
        let written = write(self);
        self.context = outer;
        written
    }

    fn case(&mut self, number: u32) {
        (self.context, self.names) = (Context { repeats: 1, ..Context::default() }, 0);
        self.open(format!("static class Case{number}"));
        for _ in 0..self.random.u32(..3) {
            let (name, ty) = (self.name("s"), self.any_type());
            let value = self.expression(ty, 0);
            self.line(format!("static {} {name} = unchecked({value});", ty.name()));
            self.declare(&name, ty, Kind::Plain);
        }
        for _ in 0..self.random.u32(..3) {
            self.class_with_statics();
        }
        for _ in 0..self.random.u32(2..6) {
            let statements = self.pick(&[0, 1, 2, 4, 7]);
            self.function("static ", statements);
        }
        self.open("public static void Run()");
        self.open("unchecked");
        self.steps = 0;
        (0..4).for_each(|_| self.declaration());
        self.statements(10);
        for function in self.context.functions.clone() {
            self.steps = 0;
            if let Some(call) = self.call(&function, 1) {
                self.local(function.result, &call);
            }
        }
        self.steps = 0;
        self.iteration();
        self.observe(1);
        (0..3).for_each(|_| self.close());
    }

    /// Writes a method, or without `modifiers` a local function, and makes it callable.
    fn function(&mut self, modifiers: &str, statements: u32) {
        let (name, result) = (self.name("F"), self.any_type());
        let body = self.pick(&[Body::Plain, Body::Plain, Body::Iterator, Body::Async]);
        let count = self.random.u32(1..5);
        let parameters: Vec<_> = (0..count).map(|_| (self.any_type(), body == Body::Plain && self.one_in(6))).collect();
        let outer_steps = std::mem::take(&mut self.steps);
        self.scoped(|this| {
            this.enter_function(result, body);
            let declared = parameters.iter().map(|&(ty, by_reference)| {
                let name = this.name("p");
                this.declare(&name, ty, if by_reference { Kind::Reference } else { Kind::Plain });
                format!("{}{} {name}", if by_reference { "ref " } else { "" }, ty.name())
            });
            let declared = declared.collect::<Vec<_>>().join(", ");
            let returned = match body {
                Body::Plain => result.name().to_owned(),
                Body::Iterator => format!("IEnumerable<{}>", result.name()),
                Body::Async => format!("async Task<{}>", result.name()),
            };
            this.open(format!("{modifiers}{returned} {name}({declared})"));
            this.open("unchecked");
            this.statements(statements + 2 * u32::from(body != Body::Plain));
            this.observe(8);
            let value = this.expression(result, 2);
            this.line(format!("{}return {value};", if body == Body::Iterator { "yield " } else { "" }));
            this.close();
            this.close();
        });
        let steps = std::mem::replace(&mut self.steps, outer_steps) + 2;
        self.context.functions.push(Function { name, parameters, result, body, steps });
    }

    fn enter_function(&mut self, result: Type, body: Body) {
        self.context.places.retain(|place| place.kind != Kind::Reference);
        self.context.jumps.clear();
        (self.context.result, self.context.repeats, self.context.in_try) = (Some(result), 1, false);
        self.context.body = body;
        (self.context.may_await, self.context.may_yield) = (body == Body::Async, body == Body::Iterator);
    }

    /// Adds one in so many of the variables in scope to the hash.
    fn observe(&mut self, odds: u32) {
        for place in self.context.places.clone() {
            if !place.text.contains(['.', '[']) && self.one_in(odds) {
                self.line(place.ty.mixed(&place.text));
            }
        }
    }
}
