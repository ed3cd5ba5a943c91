//! The frames that a .NET runtime itself prints for managed code.
//!
//! ```text
//! at Shop.Cart.Add(Item item)                                     .NET, on Mono and on CoreCLR
//! at Shop.Cart.Add(Item item) in Shop.dll:token 0x6000009+0x17    the same with the switch ShowILOffsets
//! at Shop.Cart.Items()+MoveNext()                                 within an iterator
//! at Shop.Cart.Add (Shop.Item item) [0x00017] in <MVID>:0         older Mono, and Mono's native code
//! ```

use stackmark_cil::{IlOffset, Token};

/// A frame that has no line yet.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ManagedFrame<'t> {
    /// The type's and the method's names, joined by dots and without type arguments.
    pub name: String,
    /// What stands between the parentheses.
    pub parameters: &'t str,
    /// The method of an iterator's class that ran, if `name` is that of the iterator.
    pub iterator_method: Option<&'t str>,
    /// The module's file name, and the method's token in it.
    pub token: Option<(&'t str, Token)>,
    /// The module's id, as 32 hexadecimal digits.
    pub mvid: Option<&'t str>,
    pub il: Option<IlOffset>,
}

/// The frame on a line. A console or a logger may have put something before it.
pub fn parse(line: &str) -> Option<ManagedFrame<'_>> {
    let starts_word = |&(at, _): &(usize, &str)| !line[..at].ends_with(char::is_alphanumeric);
    line.match_indices("at ").filter(starts_word).find_map(|(at, word)| frame(line[at + word.len()..].trim_end()))
}

fn frame(text: &str) -> Option<ManagedFrame<'_>> {
    let (name, rest) = method_name(text)?;
    let is_monos_form = rest.starts_with(' ');
    let (parameters, mut rest) = rest.trim_start().strip_prefix('(')?.split_once(')')?;
    let mut frame = ManagedFrame { name, parameters, ..ManagedFrame::default() };
    if is_monos_form {
        // JavaScript's frames look the same up to here. Mono gives an address where it has no IL offset.
        match rest.strip_prefix(" [0x") {
            Some(offset) => frame.il = Some(IlOffset(hexadecimal(offset.split_once(']')?.0)?)),
            None if rest.starts_with(" <0x") => {}
            None => return None,
        }
        if let Some((_, place)) = rest.split_once(" in ") {
            // Anything else is a file and a line.
            let module = place.replace("&lt;", "<").starts_with('<').then_some(place)?;
            let mut digits = module.split(|character: char| !character.is_ascii_hexdigit());
            frame.mvid = digits.find(|digits| digits.len() == 32);
        }
        return Some(frame);
    }
    if let Some((method, after)) = rest.strip_prefix('+').and_then(|rest| rest.split_once("()")) {
        (frame.iterator_method, rest) = (Some(method), after);
    }
    if let Some(place) = rest.strip_prefix(" in ") {
        let (module, numbers) = place.rsplit_once(":token 0x")?;
        let (token, offset) = numbers.split_once("+0x")?;
        frame.token = Some((module, Token(hexadecimal(token)?)));
        frame.il = Some(IlOffset(hexadecimal(offset)?));
    } else if !rest.is_empty() {
        return None;
    }
    Some(frame)
}

fn hexadecimal(text: &str) -> Option<u32> {
    u32::from_str_radix(text.split(|character: char| !character.is_ascii_hexdigit()).next()?, 16).ok()
}

/// The name that a text starts with, and what follows it. Type arguments are in square brackets. What is in angle
/// brackets is part of a name: that of a lambda's method, or of the interface that a method implements.
fn method_name(text: &str) -> Option<(String, &str)> {
    let (mut name, mut square, mut angle) = (String::new(), 0_u32, 0_u32);
    for (at, character) in text.char_indices() {
        match character {
            '[' if angle == 0 => square += 1,
            ']' if angle == 0 => square = square.checked_sub(1)?,
            _ if square > 0 => {}
            '(' | ' ' if angle == 0 => return name.contains('.').then(|| (name, &text[at..])),
            '+' | '/' if angle == 0 => name.push('.'),
            _ => {
                angle = (angle + u32::from(character == '<')).saturating_sub(u32::from(character == '>'));
                name.push(character);
            }
        }
    }
    None
}

impl ManagedFrame<'_> {
    /// The simple name of each parameter's type, without type arguments: ``List`1[]`` or `Int32&`.
    pub fn parameter_types(&self) -> Vec<String> {
        let (mut types, mut current, mut depth) = (Vec::new(), String::new(), 0_u32);
        for (at, character) in self.parameters.char_indices() {
            match character {
                '[' | '<' => {
                    let is_array = self.parameters[at + 1..].trim_start_matches(',').starts_with(']');
                    if depth == 0 && is_array {
                        current.push_str("[]");
                    }
                    depth += 1;
                }
                ']' | '>' => depth = depth.saturating_sub(1),
                ',' if depth == 0 => types.push(std::mem::take(&mut current)),
                _ if depth == 0 => current.push(character),
                _ => {}
            }
        }
        if !self.parameters.trim().is_empty() {
            types.push(current);
        }
        let simple = |parameter: &String| {
            let full = parameter.split_whitespace().next().unwrap_or_default();
            full.rsplit(['.', '+', '/']).next().unwrap_or_default().to_owned()
        };
        types.iter().map(simple).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runtimes_form_is_read() {
        let frame = parse("app.js:1    at A.B`1[[System.Int32, Core]].<Run>g__F|1_0[T](Byte[,] , Span`1& s)").unwrap();
        assert_eq!((frame.name.as_str(), frame.il), ("A.B`1.<Run>g__F|1_0", None));
        assert_eq!(frame.parameter_types(), ["Byte[]", "Span`1&"]);

        let frame = parse("   at A.Items()+MoveNext() in My App.dll:token 0x6000009+0x17").unwrap();
        assert_eq!(frame.token, Some(("My App.dll", Token(0x0600_0009))));
        assert_eq!((frame.iterator_method, frame.il), (Some("MoveNext"), Some(IlOffset(0x17))));
        assert!(frame.parameter_types().is_empty());

        let mvid = "0123456789abcdef0123456789abcdef";
        let line = format!("  at A+B..ctor (A+C c, System.Func`2[T,U] f) [0x0009b] in <{mvid}>:0 ");
        let frame = parse(&line).unwrap();
        assert_eq!((frame.name.as_str(), frame.mvid, frame.il), ("A.B..ctor", Some(mvid), Some(IlOffset(0x9B))));
        assert_eq!(frame.parameter_types(), ["C", "Func`2"]);
    }

    #[test]
    fn scripts_prose_and_frames_with_lines_are_not() {
        let lines = [
            "    at Object.<anonymous> (http://localhost/app.js:3:27)",
            "see that Cart.Add(item)",
            "it fails at Cart.Add(item) sometimes",
            "   at Cart.Add(Item item) in /src/Cart.cs:line 4",
            "  at Cart.Add (Item item) [0x00001] in /src/Cart.cs:4",
            "  at (wrapper managed-to-native) Cart.Add (int) [0x00011] in <filename unknown>:0",
        ];
        for line in lines {
            assert_eq!(parse(line), None, "{line}");
        }
    }
}
