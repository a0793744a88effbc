//! `--typecheck`: refuses a script that misuses a tool's types, before it has had any effect.
//!
//! Models write loose JavaScript, and tsc complains about much that runs well. So only the kinds of complaint that show
//! a real mistake count, and most of those only if they go away when the tools are untyped.

mod diagnostic;
mod project;
mod tsc;
mod verdict;

use toolbind_sandbox::{Parsed, ScriptError, ScriptErrorKind};

use self::diagnostic::Diagnostic;
use self::project::{Project, Tools};
pub(super) use self::tsc::Compiler;
use self::verdict::Verdict;
use super::pool::Pool;

/// How many mistakes are listed after the first.
const MORE_SHOWN: usize = 5;

impl Compiler {
    /// Fails if the script misuses a type. `script` is the original text, which the error quotes.
    pub(super) async fn check(&self, script: &str, parsed: &Parsed, servers: &Pool) -> Result<(), ScriptError> {
        let mistakes = self.mistakes(parsed, servers).await.map_err(|problem| {
            ScriptError::new(ScriptErrorKind::Type, format!("the script could not be type-checked: {problem}"))
        })?;
        let Some((first, more)) = mistakes.split_first() else { return Ok(()) };
        let mut error = ScriptError::new(ScriptErrorKind::Type, first.summary()).at(script, first.line, first.units);
        let mut help = vec!["the type check failed, so nothing was run".to_owned()];
        let shown = more.iter().take(MORE_SHOWN);
        help.extend(shown.map(|it| format!("also line {}, column {}: {}", it.line, it.column, it.summary())));
        help.extend((more.len() > MORE_SHOWN).then(|| format!("and {} more", more.len() - MORE_SHOWN)));
        error.help = Some(help.join("\n  "));
        Err(error)
    }

    async fn mistakes(&self, parsed: &Parsed, servers: &Pool) -> Result<Vec<Diagnostic>, String> {
        let project = Project::write(parsed, servers).await?;
        let complaints = self.complaints(&project, Tools::Typed, &parsed.source).await?;
        let judged = complaints.into_iter().map(|it| (verdict::on(&it, &parsed.source), it));
        let mut judged: Vec<_> = judged.filter(|(verdict, _)| *verdict != Verdict::Harmless).collect();
        if judged.iter().any(|(verdict, _)| *verdict == Verdict::MistakeIfAboutTools) {
            let own = self.complaints(&project, Tools::Untyped, &parsed.source).await?;
            let own: std::collections::HashSet<_> = own.iter().map(|it| (it.offset, it.code)).collect();
            judged.retain(|(verdict, it)| *verdict == Verdict::Mistake || !own.contains(&(it.offset, it.code)));
        }
        Ok(judged.into_iter().map(|(_, mistake)| mistake).collect())
    }

    /// What tsc says about the script, and about no other file.
    async fn complaints(&self, project: &Project, tools: Tools, source: &str) -> Result<Vec<Diagnostic>, String> {
        let output = self.run(project.dir(), tools.config()).await?;
        let complaints = diagnostic::parse(&output, project::SCRIPT, source);
        if output.lines().any(|line| line.starts_with(project::CANARY)) {
            return Ok(complaints);
        }
        Err(match complaints.first() {
            Some(it) => format!("tsc can't parse line {}, column {}: {}", it.line, it.column, it.summary()),
            None => format!("{self} did not check it, and may not be TypeScript 7's tsc"),
        })
    }
}
