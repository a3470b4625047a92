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

/// None if the text is no valid template.
pub fn actions(text: &str) -> Option<Vec<Action>> {
    let (mut all, mut done) = (Vec::new(), 0);
    while let Some(start) = text[done..].find("{{").map(|at| done + at) {
        let trims = text[start + 2..].strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_whitespace));
        let (inside, mut tokens) = (start + 2 + usize::from(trims), Vec::new());
        let mut lexer = Token::lexer(&text[inside..]).spanned();
        done = loop {
            match lexer.next()? {
                (Ok(Token::Close), span) => break inside + span.end,
                (Ok(Token::Comment), _) => {}
                (token, span) => tokens.push((token.ok()?, inside + span.start..inside + span.end)),
            }
        };
        all.push(Action { span: start..done, tokens });
    }
    Some(all)
}

impl Action {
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
        let found =
            Vec::from_iter(actions(text).unwrap().into_iter().map(|action| (&text[action.span], action.tokens.len())));
        assert_eq!(found, [("{{- /* }} {{ */ -}}", 0), (r#"{{ print "}}\"" `{{` -1 }}"#, 4), ("{{-3}}", 1)]);
        assert!(actions("{{ \"open }}").is_none());
    }

    #[test]
    fn an_operand_is_whole() {
        let text = "{{ toYaml (omit (.a) \"b\").c | indent 2 }}";
        assert_eq!(&text[actions(text).unwrap()[0].operand_at(1).unwrap()], "(omit (.a) \"b\").c");
    }
}
