//! The forms that only a typed language has. Where a text could be read in two ways, C#'s rules decide.

use stackmark_map::target::BinaryOperator;

use super::Parser;
use crate::expression::token::Token;
use crate::expression::{Expression, ExpressionError, Form, Pattern};

const ORDERINGS: [BinaryOperator; 4] =
    [BinaryOperator::Less, BinaryOperator::LessOrEqual, BinaryOperator::Greater, BinaryOperator::GreaterOrEqual];

pub(super) fn is_looser_than_type_test(operator: BinaryOperator) -> bool {
    use BinaryOperator::{And, Equal, NotEqual, Or};
    operator.is_bitwise() || matches!(operator, Equal | NotEqual | And | Or)
}

impl Parser<'_> {
    pub(super) fn conditional(&mut self) -> Result<Expression, ExpressionError> {
        let first = self.next;
        let condition = self.coalescing()?;
        if !self.take("?") {
            return Ok(condition);
        }
        let if_true = self.nested(|parser| parser.enclosed(":", "`:`"))?;
        let if_false = self.nested(Self::conditional)?;
        Ok(self.since(first, Form::Conditional([condition, if_true, if_false].into())))
    }

    fn coalescing(&mut self) -> Result<Expression, ExpressionError> {
        let first = self.next;
        let value = self.chain()?;
        if !self.take("??") {
            return Ok(value);
        }
        let otherwise = self.nested(Self::coalescing)?;
        Ok(self.since(first, Form::Coalesce([value, otherwise].into())))
    }

    /// The type of a cast, if one comes next. `(a) - b` is none, unless `a` can only be a type.
    pub(super) fn cast(&mut self) -> Option<String> {
        let language = self.typed?;
        self.attempt(|parser| {
            parser.take("(").then_some(())?;
            let mut ty = parser.type_name()?;
            if parser.take("?") {
                ty.push('?');
            }
            parser.take(")").then_some(())?;
            let is_only_a_type = language.built_in(&ty).is_some() || ty.ends_with(['?', ']', '>']);
            let starts_operand = match parser.peek() {
                Token::Name(_) => !["is", "as", "and", "or"].into_iter().any(|word| parser.is_word(word)),
                Token::Keyword(_) | Token::Literal(_) | Token::Symbol("(" | "~") => true,
                Token::Symbol("-" | "!") => is_only_a_type,
                Token::Symbol(_) | Token::End => false,
            };
            starts_operand.then_some(ty)
        })
    }

    /// `is` or `as` and what follows it. `tested` starts at the token `first`.
    pub(super) fn type_test(&mut self, first: usize, tested: Expression) -> Result<Expression, ExpressionError> {
        let form = if self.take_word("as") {
            let mut ty = self.attempt(Self::type_name).ok_or_else(|| self.expected("a type"))?;
            if self.take_nullable_mark() {
                ty.push('?');
            }
            Form::As(tested.into(), ty)
        } else {
            self.take_word("is");
            Form::Is(tested.into(), self.pattern()?)
        };
        Ok(self.since(first, form))
    }

    /// Takes a `?` after a type, unless it starts the arms of `?:`.
    fn take_nullable_mark(&mut self) -> bool {
        let ends_operand = |token: &Token| matches!(token, Token::End | Token::Symbol(")" | "]" | "??" | "==" | "!="));
        self.tokens.get(self.next + 1).is_some_and(|(after, _)| ends_operand(after)) && self.take("?")
    }

    fn pattern(&mut self) -> Result<Pattern, ExpressionError> {
        let mut alternatives = Vec::new();
        while alternatives.is_empty() || self.take_word("or") {
            let mut parts = vec![self.nested(Self::simple_pattern)?];
            while self.take_word("and") {
                parts.push(self.nested(Self::simple_pattern)?);
            }
            alternatives.push(Pattern::All(parts));
        }
        Ok(Pattern::Any(alternatives))
    }

    fn simple_pattern(&mut self) -> Result<Pattern, ExpressionError> {
        let first = self.next;
        if self.take_word("not") {
            return Ok(Pattern::Not(self.nested(Self::simple_pattern)?.into()));
        }
        if self.take("(") {
            let inner = self.pattern()?;
            return if self.take(")") { Ok(inner) } else { Err(self.expected("`)`")) };
        }
        if let Some(operator) = ORDERINGS.into_iter().find(|operator| self.take(operator.symbol())) {
            return Ok(Pattern::Comparison(operator, self.unary()?.into()));
        }
        let Some(name) = self.attempt(Self::type_name) else {
            return Ok(Pattern::Comparison(BinaryOperator::Equal, self.unary()?.into()));
        };
        let form = match name.rsplit_once('.').filter(|_| !name.ends_with(['>', ']'])) {
            Some((owner, last)) => Form::Field(self.since(first, Form::Name(owner.into())).into(), last.into()),
            None => Form::Name(name),
        };
        Ok(Pattern::Name(self.since(first, form).into()))
    }

    /// The type arguments of the name that has just been read, as in `Cache<int>.Hits`, or else an empty text.
    pub(super) fn arguments_before_dot(&mut self) -> String {
        if self.typed.is_none() {
            return String::new();
        }
        self.attempt(|parser| parser.type_arguments().filter(|_| *parser.peek() == Token::Symbol(".")))
            .unwrap_or_default()
    }

    /// Without spaces. After a failure the parser may be anywhere.
    fn type_name(&mut self) -> Option<String> {
        let mut name = String::new();
        loop {
            let Token::Name(part) = self.peek() else { return None };
            name += part;
            self.next += 1;
            name += &self.attempt(Self::type_arguments).unwrap_or_default();
            if !self.take(".") {
                break;
            }
            name.push('.');
        }
        while let Some(brackets) = self.attempt(Self::brackets) {
            name += &brackets;
        }
        Some(name)
    }

    fn type_arguments(&mut self) -> Option<String> {
        self.take("<").then_some(())?;
        let mut arguments = Vec::new();
        while arguments.is_empty() || self.take(",") {
            let argument = self.nested(|parser| Ok(parser.type_name())).ok()??;
            arguments.push(if self.take("?") { argument + "?" } else { argument });
        }
        self.take(">").then(|| format!("<{}>", arguments.join(",")))
    }

    /// `[]`, `[,]` and so on.
    fn brackets(&mut self) -> Option<String> {
        self.take("[").then_some(())?;
        let mut commas = String::new();
        while self.take(",") {
            commas.push(',');
        }
        self.take("]").then(|| format!("[{commas}]"))
    }

    /// Reads something, or else stays where it is.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = (self.next, self.nesting);
        let found = read(self);
        if found.is_none() {
            (self.next, self.nesting) = before;
        }
        found
    }

    pub(super) fn is_word(&self, word: &str) -> bool {
        matches!(self.peek(), Token::Name(next) if next == word)
    }

    fn take_word(&mut self, word: &str) -> bool {
        let is_next = self.is_word(word);
        self.next += usize::from(is_next);
        is_next
    }
}
