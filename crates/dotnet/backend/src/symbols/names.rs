//! Comparing names. A map spells them as the source does and metadata in full, so they are compared word by word.

/// The identifiers in a name.
pub fn words(name: &str) -> impl Iterator<Item = &str> + Clone {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    name.split(move |letter| !is_in_word(letter)).filter(|word| word.starts_with(|first: char| !first.is_ascii_digit()))
}

/// A type's full name without its type arguments, and without their number.
pub fn plain(name: &str) -> String {
    let (mut plain, mut nesting, mut is_in_number) = (String::new(), 0, false);
    for letter in name.chars() {
        is_in_number = letter == '`' || is_in_number && letter.is_ascii_digit();
        nesting += i32::from(letter == '<');
        if nesting == 0 && !is_in_number {
            plain.push(letter);
        }
        nesting -= i32::from(letter == '>');
    }
    plain
}

/// Whether a map's name for a type can stand for the metadata's. One with a type parameter in it can be any, and so can
/// one that Roslyn has made up.
pub fn is_same_type(shown: &str, declared: &str) -> bool {
    if declared.contains('!') || declared.contains("<>") || declared.contains(".<") || declared.starts_with('<') {
        return true;
    }
    // `System.Decimal` is `decimal`. A function pointer is an address, whatever it points to.
    let is_declared = |word: &str| words(declared).any(|it| it.eq_ignore_ascii_case(word));
    let has_signs =
        shown.contains('?') == declared.contains("Nullable<") && shown.contains('[') == declared.contains('[');
    declared.contains("delegate*") || has_signs && words(shown).all(is_declared)
}

/// What the source calls a field: `Name` for `<Name>k__BackingField` or `<Name>5__2`.
pub fn of_field(name: &str) -> &str {
    name.strip_prefix('<').and_then(|rest| rest.rsplit_once('>')).map_or(name, |(own, _)| own)
}

/// The words of the source in a method's name: `Outer` and `Local` in `<Outer>g__Local|0_1`.
pub fn of_method(name: &str) -> Vec<&str> {
    let Some((outer, kind)) = name.strip_prefix('<').and_then(|rest| rest.rsplit_once('>')) else {
        return words(name).collect();
    };
    let mut all = of_method(outer);
    all.extend(kind.strip_prefix("g__").and_then(|local| local.split('|').next()));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_compared_whatever_their_spelling() {
        assert_eq!(plain("Shop.Cart<Shop.Item<int>>.Line"), plain("Shop.Cart`1.Line"));
        assert!(is_same_type("(int, decimal?)", "System.ValueTuple<int, System.Nullable<System.Decimal>>"));
        assert!(!is_same_type("List<uint>", "System.Collections.Generic.List<int>"));
        assert_eq!(of_method("<<Main>$>g__Local|0_1"), ["Main", "Local"]);
    }
}
