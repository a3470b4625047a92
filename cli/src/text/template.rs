//! The tokens of a Go template, by the rules of `text/template`.

use std::ops::Range;

use logos::Logos;

/// What stands between `{{` and `}}`.
#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"\s+")]
pub enum Token {
    #[regex(r"-?\}\}")]
    Close,
    #[token("/*", |lexer| lexer.remainder().find("*/").map(|end| lexer.bump(end + 2)))]
    Comment,
    #[regex(r#""([^"\\\n]|\\.)*"|`[^`]*`|'([^'\\\n]|\\.)*'"#)]
    Quoted,
    #[token("(")]
    Open,
    #[token(")")]
    Shut,
    #[token("|")]
    Pipe,
    #[regex(r":?=|,")]
    Sign,
    /// A keyword, a function, a number, or a variable with its fields.
    #[regex(r"[$.\w]+|[-+][.\w]+")]
    Word,
}

pub struct Action {
    /// With its braces.
    pub span: Range<usize>,
    pub tokens: Vec<(Token, Range<usize>)>,
}

/// They end where the text stops being a valid template.
pub fn actions(text: &str) -> impl Iterator<Item = Action> {
    std::iter::successors(Action::first(text, 0), |last| Action::first(text, last.span.end))
}

impl Action {
    fn first(text: &str, from: usize) -> Option<Self> {
        let start = from + text[from..].find("{{")?;
        let trims = text[start + 2..].strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_whitespace));
        let (inside, mut tokens) = (start + 2 + usize::from(trims), Vec::new());
        for (token, span) in Token::lexer(&text[inside..]).spanned() {
            match token.ok()? {
                Token::Close => return Some(Self { span: start..inside + span.end, tokens }),
                Token::Comment => {}
                token => tokens.push((token, inside + span.start..inside + span.end)),
            }
        }
        None
    }

    /// From its first token to its last. None for a comment.
    pub fn code(&self) -> Option<Range<usize>> {
        Some(self.tokens.first()?.1.start..self.tokens.last()?.1.end)
    }

    /// What is piped into the command after this token, from the last assignment or open parenthesis on.
    pub fn pipeline_before(&self, pipe: usize) -> Option<Range<usize>> {
        let mut depth = 0;
        let is_inside = |(token, _): &&(Token, _)| {
            depth += i32::from(*token == Token::Shut) - i32::from(*token == Token::Open);
            depth >= 0 && *token != Token::Sign
        };
        let (_, first) = self.tokens[..pipe].iter().rev().take_while(is_inside).last()?;
        Some(first.start..self.tokens[pipe - 1].1.end)
    }

    /// The value that starts at this token: a word, or all of a pair of parentheses with the fields after them.
    pub fn operand_at(&self, first: usize) -> Option<Range<usize>> {
        let mut depth = 0;
        for (index, (token, span)) in self.tokens.iter().enumerate().skip(first) {
            match token {
                Token::Open => depth += 1,
                Token::Shut if depth > 0 => depth -= 1,
                Token::Word => {}
                _ if depth > 0 => {}
                _ => return None,
            }
            if depth == 0 {
                let fields =
                    self.tokens.get(index + 1).filter(|(next, it)| *next == Token::Word && it.start == span.end);
                return Some(self.tokens[first].1.start..fields.map_or(span.end, |(_, it)| it.end));
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_in_texts_and_comments_end_no_action() {
        let text = r#"a {{- /* }} {{ */ -}} b {{ print "}}\"" `{{` -1 }} {{-3}}"#;
        let found = Vec::from_iter(actions(text).map(|action| (&text[action.span], action.tokens.len())));
        assert_eq!(found, [("{{- /* }} {{ */ -}}", 0), (r#"{{ print "}}\"" `{{` -1 }}"#, 4), ("{{-3}}", 1)]);
        assert!(actions("{{ \"open }}").next().is_none());
    }

    #[test]
    fn an_operand_is_whole() {
        let text = "{{ toYaml (omit (.a) \"b\").c | indent 2 }}";
        assert_eq!(&text[actions(text).next().unwrap().operand_at(1).unwrap()], "(omit (.a) \"b\").c");
    }
}
