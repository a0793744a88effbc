//! Puts a run's prompts to the user.

use std::time::Duration;

use tokio::sync::mpsc;
use toolbind_gateway::prompt::Prompt;

use super::printer::Printer;
use crate::cli::asking::Terminal;

/// How long a prompt waits for the script's earlier output to be printed. The reader of a pipe may never take it.
const PRINTING_PATIENCE: Duration = Duration::from_secs(1);

/// Asks about each prompt in turn, and returns only with one that nobody answered in time.
///
/// Keep that prompt until the run has ended. Dropping it would deny its call, and the script could catch that and go on.
pub(super) async fn answer_all(terminal: &Terminal, prompts: &mut mpsc::Receiver<Prompt>, printer: &Printer) -> Prompt {
    loop {
        let Some(prompt) = prompts.recv().await else { return std::future::pending().await };
        // The script goes on while it waits. What it prints must not push the question off the screen, or imitate it.
        let _held = printer.hold(PRINTING_PATIENCE).await;
        if !prompt.is_withdrawn()
            && let Err(unanswered) = answer(terminal, prompt).await
        {
            return *unanswered;
        }
    }
}

/// Gives the prompt back if nobody answered it. Sending an answer fails only if the call has ended meanwhile.
async fn answer(terminal: &Terminal, prompt: Prompt) -> Result<(), Box<Prompt>> {
    match prompt {
        Prompt::Approval(mut prompt) => {
            let (name, question) = (prompt.name(), prompt.question());
            let decision = tokio::select! {
                decision = terminal.approve(&name, &question) => decision,
                () = prompt.reply.closed() => return Ok(()),
            };
            let Some(decision) = decision else { return Err(Box::new(Prompt::Approval(prompt))) };
            drop(prompt.reply.send(decision));
        }
        Prompt::Question(mut prompt) => {
            let answer = tokio::select! {
                answer = terminal.ask(&prompt.server, &prompt.question) => answer,
                () = prompt.reply.closed() => return Ok(()),
            };
            let Some(answer) = answer else { return Err(Box::new(Prompt::Question(prompt))) };
            drop(prompt.reply.send(answer));
        }
    }
    Ok(())
}
