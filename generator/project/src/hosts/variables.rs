//! Rewrites each host's variables as `${VAR}`, which the runtimes expand when they connect.

use std::cell::RefCell;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use indexmap::IndexMap;
use toolbind_codegen::model::names::capitals;

use super::document::{Dialect, Document};
use super::{Host, syntax};
use crate::sdk::{DOLLAR, WORKSPACE};

/// How the variables start in which a host hands over VS Code's inputs.
pub(super) const INPUT_PREFIX: &str = "TOOLBIND_INPUT_";

const HOME: &str = if cfg!(windows) { "${USERPROFILE}" } else { "${HOME}" };
const WORKSPACE_NAMES: [&str; 3] = ["${workspaceFolder}", "${workspaceRoot}", "${CLAUDE_PROJECT_DIR}"];
/// Variables of VS Code that only a running editor knows, by how they start.
const EDITOR_STATE: [&str; 8] =
    ["command:", "config:", "workspaceFolder:", "file", "relativeFile", "lineNumber", "selectedText", "execPath"];

enum Piece {
    Text(String),
    /// In the stored form.
    Reference(String),
    Workspace,
    /// The contents of a file, which are taken for a secret.
    Contents(String),
}

/// Errors complete "has a server `name` ...".
pub(super) struct Translator<'a> {
    document: &'a Document,
    /// The variables that the translated texts need, each with the host's own text for its value.
    used: RefCell<IndexMap<String, String>>,
}

impl<'a> Translator<'a> {
    pub(super) fn new(document: &'a Document) -> Self {
        Self { document, used: RefCell::default() }
    }

    pub(super) fn into_used(self) -> IndexMap<String, String> {
        self.used.into_inner()
    }

    /// Whether the workspace is not known yet, since the host will open whichever project the user picks.
    pub(super) fn is_for_any_project(&self) -> bool {
        self.document.is_moving && self.document.project.is_none()
    }

    /// Notes that the host must fill in `name` from `written`.
    fn note(&self, name: &str, written: &str) {
        self.used.borrow_mut().insert(name.to_owned(), written.to_owned());
    }

    pub(super) fn text(&self, text: &str, field: &str) -> Result<String, String> {
        self.join(self.pieces(text, field)?, field, false)
    }

    /// Translates headers or environment values.
    pub(super) fn values(&self, values: &mut IndexMap<String, String>, field: &str) -> Result<(), String> {
        for (name, value) in values {
            let field = format!("{field}.{name}");
            // Accept Gemini's `$VAR` as a whole value, since a Gemini file may have no other sign of which host it is
            // for.
            let lone = value.strip_prefix("Bearer ").unwrap_or(value).strip_prefix('$');
            if let Some(name) = lone.filter(|name| {
                self.document.dialect == Dialect::Common
                    && bare_name(name) == Some(name)
                    && (!self.document.is_moving || self.document.host == Host::Other)
            }) {
                *value = format!("{}{{{name}}}", &value[..value.len() - name.len()]);
            }
            let pieces = self.pieces(value, &field)?;
            // A file's contents are a secret. Allow them only in a value without variables, since only such a value is
            // sure to be replaced before it is stored in an SDK.
            let is_hidden = pieces.iter().all(|piece| matches!(piece, Piece::Text(_) | Piece::Contents(_)));
            *value = self.join(pieces, &field, is_hidden)?;
        }
        Ok(())
    }

    /// Translates a path. If the server starts in the workspace, a file there gets a relative path, so that the SDK can
    /// be committed.
    pub(super) fn path(&self, text: &str, field: &str, in_workspace: bool) -> Result<String, String> {
        match self.within_workspace(text) {
            Some(relative) if in_workspace && self.document.workspace.join(&relative).is_file() => Ok(relative),
            _ => self.text(text, field),
        }
    }

    pub(super) fn folder(&self, text: &str, field: &str) -> Result<String, String> {
        self.text(&self.within_workspace(text).unwrap_or_else(|| self.home(text)), field)
    }

    /// Rewrites a leading `~` as the home variable, for hosts that have editor variables.
    pub(super) fn home(&self, text: &str) -> String {
        match text.strip_prefix('~') {
            Some(rest) if self.has_editor_variables() && (rest.is_empty() || rest.starts_with('/')) => {
                format!("{HOME}{rest}")
            }
            _ => text.to_owned(),
        }
    }

    /// The path of a file that toolbind itself reads now, so its variables are expanded now too.
    pub(super) fn file(&self, text: &str, field: &str, base: &Path) -> Result<PathBuf, String> {
        let home = std::env::home_dir().unwrap_or_default();
        let (base, text) = text.strip_prefix("~/").map_or((base, text), |rest| (&home, rest));
        let mut path = String::new();
        for piece in self.pieces(text, field)? {
            path += &match piece {
                Piece::Text(text) | Piece::Contents(text) => text,
                Piece::Workspace => self.document.workspace.to_string_lossy().into_owned(),
                Piece::Reference(reference) => {
                    let inside = &reference[2..reference.len() - 1];
                    let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, it)| (name, Some(it)));
                    let value = std::env::var(name).ok().or(default.map(str::to_owned));
                    value.ok_or_else(|| format!("whose `{field}` needs the variable {name}, which is not set"))?
                }
            };
        }
        Ok(base.join(path))
    }

    fn has_editor_variables(&self) -> bool {
        matches!(self.document.dialect, Dialect::Common | Dialect::Gemini | Dialect::VsCode)
    }

    fn within_workspace(&self, text: &str) -> Option<String> {
        let rest = WORKSPACE_NAMES.iter().find_map(|name| text.strip_prefix(name))?;
        (self.has_editor_variables() && (rest.is_empty() || rest.starts_with(['/', '\\']))).then(|| format!(".{rest}"))
    }

    fn join(&self, pieces: Vec<Piece>, field: &str, is_hidden: bool) -> Result<String, String> {
        let workspace = self.document.workspace.to_string_lossy();
        let stored = |piece| match piece {
            Piece::Text(text) => Ok(literal(&text)),
            Piece::Reference(reference) => Ok(reference),
            Piece::Workspace if self.is_for_any_project() && self.document.host == Host::ClaudeCode => {
                Ok("${CLAUDE_PROJECT_DIR}".to_owned())
            }
            Piece::Workspace if self.is_for_any_project() => {
                self.note(WORKSPACE, "${workspaceFolder}");
                // The default lets `setup` and `status` start the server outside the host.
                Ok(format!("${{{WORKSPACE}:-{}}}", if workspace.contains('}') { "." } else { &workspace }))
            }
            // A path with `}` can't be a variable's default, since the default would end there.
            Piece::Workspace if workspace.contains('}') => Ok(literal(&workspace)),
            Piece::Workspace => Ok(format!("${{{WORKSPACE}:-{workspace}}}")),
            Piece::Contents(text) if is_hidden => Ok(literal(&text)),
            Piece::Contents(_) => Err(format!(
                "whose `{field}` reads a file, which works only in a header or environment value that has no variable"
            )),
        };
        pieces.into_iter().map(stored).collect()
    }

    fn pieces(&self, text: &str, field: &str) -> Result<Vec<Piece>, String> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (start, _) in text.match_indices(['$', '{']) {
            if start >= done
                && let Some((piece, length)) = self.variable(&text[..start], &text[start..], field)?
            {
                pieces.extend([Piece::Text(text[done..start].to_owned()), piece]);
                done = start + length;
            }
        }
        pieces.push(Piece::Text(text[done..].to_owned()));
        Ok(pieces)
    }

    /// The variable that `rest` starts with, and its length.
    fn variable(&self, before: &str, rest: &str, field: &str) -> Result<Option<(Piece, usize)>, String> {
        let host = self.document.dialect;
        if host == Dialect::Gemini
            && !before.ends_with(char::is_alphanumeric)
            && let Some(name) = rest.strip_prefix('$').and_then(bare_name)
        {
            self.note(name, &format!("${name}"));
            return Ok(Some((reference(name), name.len() + 1)));
        }
        if host == Dialect::Gemini
            && let Some(name) = rest.strip_prefix('$').and_then(any_name)
        {
            // Gemini fills in any other `$name` too. If that is not set, it is more likely a part of a password.
            let piece = match self.document.is_moving {
                true => Some(reference(&format!("{name}:-${name}"))),
                false => std::env::var_os(name).map(|_| reference(name)),
            };
            self.note(name, &format!("${name}"));
            return Ok(piece.map(|piece| (piece, name.len() + 1)));
        }
        let opening = if host == Dialect::Opencode { "{" } else { "${" };
        let Some((inside, _)) = rest.strip_prefix(opening).and_then(|rest| rest.split_once('}')) else {
            return Ok(None);
        };
        let whole = &rest[..opening.len() + inside.len() + 1];
        let (is_moving, program) = (self.document.is_moving, self.document.host);
        let piece = match (host, inside.split_once(':').unwrap_or((inside, ""))) {
            (Dialect::Codex | Dialect::Zed, _) => None,
            // Claude Desktop expands nothing, which leaves `${NAME}` to a program such as mcp-remote.
            _ if is_moving && program == Host::ClaudeDesktop => None,
            (Dialect::Toolbind, _) => {
                (is_reference(inside) || inside.strip_suffix('?').is_some_and(is_name)).then(|| reference(inside))
            }
            // To these two hosts a variable that is not set is empty.
            (Dialect::Opencode | Dialect::VsCode, ("env", name)) if is_moving && is_name(name) => {
                Some(reference(&format!("{name}:-")))
            }
            (_, ("env", inside)) if is_reference(inside) => {
                self.note(name_in(inside), &format!("${{env:{}}}", name_in(inside)));
                Some(reference(inside))
            }
            (_, ("env", _)) => {
                return Err(format!("whose `{field}` has a variable with more than letters, digits and `_`"));
            }
            (_, ("file", path)) if !path.is_empty() => {
                let file = self.file(path, field, &self.document.folder)?;
                let text = syntax::text(&file)
                    .map_err(|problem| format!("whose `{field}` needs {}, which {problem}", file.display()))?;
                Some(Piece::Contents(text.trim().to_owned()))
            }
            (Dialect::Opencode, _) => None,
            _ if WORKSPACE_NAMES.contains(&whole) => Some(Piece::Workspace),
            (_, ("input", id)) if !id.is_empty() => Some(self.input(id)),
            (_, ("userHome", "")) => Some(Piece::Reference(HOME.to_owned())),
            (_, ("pathSeparator" | "/", "")) => Some(Piece::Text(MAIN_SEPARATOR_STR.to_owned())),
            (_, ("workspaceFolderBasename", "")) if self.is_for_any_project() => {
                let name = format!("{INPUT_PREFIX}WORKSPACE_NAME");
                self.note(&name, whole);
                Some(reference(&name))
            }
            (_, ("workspaceFolderBasename", "")) => Some(Piece::Text(
                self.document.workspace.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            )),
            (Dialect::VsCode, ("cwd", "")) => Some(Piece::Workspace),
            (Dialect::VsCode, (kind, _)) if EDITOR_STATE.iter().any(|start| inside.starts_with(start)) => {
                return Err(format!("whose `{field}` has a `{kind}` variable, which only the editor can fill in"));
            }
            // VS Code leaves a `${NAME}` that is not one of its own as it is.
            (Dialect::VsCode, _) if is_moving && program == Host::VsCode && self.document.is_in_place => None,
            _ if is_reference(inside) && inside.contains("${") => {
                return Err(format!("whose `{field}` has a variable inside a default, which is not supported"));
            }
            _ if is_reference(inside) => {
                self.note(name_in(inside), &format!("${{{}}}", name_in(inside)));
                Some(reference(inside))
            }
            _ => None,
        };
        Ok(piece.map(|piece| (piece, whole.len())))
    }

    /// A VS Code input, which the editor would prompt for, is read from a variable: `api-key` from `API_KEY`.
    fn input(&self, id: &str) -> Piece {
        let mut name = capitals(id);
        if self.document.is_moving {
            name.insert_str(0, INPUT_PREFIX);
            self.note(&name, &format!("${{input:{id}}}"));
        } else if !is_name(&name) {
            name.insert(0, '_');
        }
        let input = self.document.inputs.as_array().into_iter().flatten().find(|input| input["id"] == id);
        let default = input.filter(|input| input["password"] != true).and_then(|input| input["default"].as_str());
        match default.filter(|default| !default.contains('}')) {
            Some(default) => reference(&format!("{name}:-{default}")),
            None => reference(&name),
        }
    }
}

/// Escapes `${` in `text`, so that it is not taken for a variable once it is stored.
pub(super) fn literal(text: &str) -> String {
    text.replace("${", &format!("{DOLLAR}{{"))
}

pub(super) fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}

fn is_reference(inside: &str) -> bool {
    is_name(name_in(inside))
}

/// The `NAME` of `NAME:-default`.
fn name_in(inside: &str) -> &str {
    inside.split_once(":-").map_or(inside, |(name, _)| name)
}

fn reference(inside: &str) -> Piece {
    Piece::Reference(format!("${{{inside}}}"))
}

/// The name that `text` starts with, if it is in capitals, and so hardly a part of a password.
fn bare_name(text: &str) -> Option<&str> {
    any_name(text).filter(|name| !name.contains(|it: char| it.is_ascii_lowercase()))
}

fn any_name(text: &str) -> Option<&str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next().filter(|name| is_name(name))
}
