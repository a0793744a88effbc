use fastrand::Rng;
use serde_json::{Value, json};

use super::{Edit, apply, parse, undo};

fn path(dotted: &str) -> Vec<String> {
    dotted.split('.').map(str::to_owned).collect()
}

fn read(text: &str) -> Value {
    parse(text).unwrap()
}

/// The file once these servers of the table `servers` have moved.
fn moved(text: &str, keys: &[&str]) -> String {
    let mut edits: Vec<_> = keys.iter().map(|key| Edit::Remove { path: path(&format!("servers.{key}")) }).collect();
    let entry = json!({ "command": "C:\\toolbind", "args": ["serve"], "env": { "A": "1" } });
    edits.push(Edit::Set { path: path("servers.toolbind"), value: entry });
    edits.push(Edit::Append { path: path("allowed"), value: json!("toolbind") });
    apply(text, &edits).unwrap_or_else(|problem| panic!("{problem}\n{text}"))
}

#[test]
fn new_text_takes_the_style_of_the_file() {
    let json =
        "{\n\t\"allowed\": [\"a\"],\n\t\"servers\": {\n\t\t// above\n\t\t\"a\": {}, // beside\n\t\t\"b\": {},\n\t},\n}";
    let wanted =
        "{\n\t\"allowed\": [\"a\", \"toolbind\"],\n\t\"servers\": {\n\t\t// above\n\t\t// beside\n\t\t\"b\": {},
\t\t\"toolbind\": {\n\t\t\t\"command\": \"C:\\\\toolbind\",\n\t\t\t\"args\": [\n\t\t\t\t\"serve\"\n\t\t\t],
\t\t\t\"env\": {\n\t\t\t\t\"A\": \"1\"\n\t\t\t}\n\t\t},\n\t},\n}";
    assert_eq!(moved(json, &["a"]), wanted);

    let toml =
        "x = 1 # one\n\n# above\n[servers.a]\n# old = 'key'\nurl = 'u' # beside\n[servers.a.env]\nK = 'v'\n\n[z]\n";
    let wanted = "x = 1 # one\nallowed = [\"toolbind\"]\n\n# above\n\n[z]\n\n[servers.toolbind]
command = \"C:\\\\toolbind\"\nargs = [\"serve\"]\n\n[servers.toolbind.env]\nA = \"1\"\n";
    assert_eq!(moved(toml, &["a"]), wanted);
}

#[test]
fn an_edit_that_does_not_fit_is_refused_without_quoting_the_file() {
    for text in
        [r#"{"servers": "secret"}"#, r#"{"servers": {"a": "secret""#, "servers = secret", "servers = ['secret']"]
    {
        let problem = apply(text, &[Edit::Set { path: path("servers.toolbind"), value: json!({}) }]).unwrap_err();
        assert!(!problem.contains("secret"), "{problem}");
    }
}

#[test]
fn a_server_that_was_added_again_stays_and_is_reported() {
    let before = r#"{"servers": {"a": {"url": "old"}, "b": {"url": "b"}}}"#;
    let after = moved(before, &["a", "b"]);
    let now = apply(&after, &[Edit::Set { path: path("servers.a"), value: json!({ "url": "new" }) }]).unwrap();
    let undone = undo(before, &after, &now).unwrap();
    assert_eq!(read(&undone.text), json!({ "servers": { "a": { "url": "new" }, "b": { "url": "b" } } }));
    assert!(matches!(&undone.conflicts[..], [only] if only.starts_with("`servers.a` was added again")));
}

#[test]
fn undo_follows_a_file_that_was_rewritten() {
    let before = "[servers.a]\nurl = 'a' # note\n";
    let after = moved(before, &["a"]);
    for (now, wanted, conflicts) in [
        // The host has deleted the entry, and the table with it.
        ("x = 1\n", json!({ "x": 1, "servers": { "a": { "url": "a" } } }), 0),
        // The entry is changed, and the old header does not fit beside an inline table.
        ("servers = { toolbind = { command = 'mine' } }", json!({ "servers": { "a": { "url": "a" } } }), 2),
    ] {
        let undone = undo(before, &after, now).unwrap();
        assert_eq!((read(&undone.text), undone.conflicts.len()), (wanted, conflicts));
    }

    let before = "{\"servers\": {\"a\": {/* note */}, \"b\": {}}}";
    let undone = undo(before, &moved(before, &["a"]), "{\"x\": 1}").unwrap();
    assert_eq!(read(&undone.text), json!({ "x": 1, "servers": { "a": {} } }));
    assert!(undone.text.contains("/* note */"));
}

#[test]
fn a_comment_that_the_user_wrote_into_our_entry_outlasts_it() {
    for (before, comment) in [("{\n  \"servers\": {\"a\": {}}\n}", "/* mine */"), ("[servers.a]\nx = 1\n", "# mine\n")]
    {
        let after = moved(before, &["a"]);
        let now = after.replace("\"serve\"", &format!("\"serve\" {comment}"));
        let undone = undo(before, &after, &now).unwrap();
        assert!(undone.text.contains(comment.trim()), "{}", undone.text);
        assert_eq!(read(&undone.text), read(before));
    }
}

const KEYS: [&str; 4] = ["a", "b", "c", "d"];

/// Writes a file at random. A comment outside the servers says `note`, and all that is inside the server `a` says
/// `secret-a`.
struct Writer<'a> {
    random: &'a mut Rng,
    notes: usize,
}

impl Writer<'_> {
    /// A comment between `start` and `end`, or nothing.
    fn note(&mut self, start: &str, end: &str) -> String {
        self.notes += 1;
        if self.random.u8(..3) == 0 { format!("{start} note<{}>{end}", self.notes) } else { String::new() }
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn json(&mut self) -> String {
        let step = self.pick(&["\t", "  ", "    "]);
        let is_one_line = self.random.u8(..4) == 0;
        let line = if is_one_line { " ".to_owned() } else { format!("\n{step}{step}") };
        let (start, end) = if is_one_line || self.random.bool() { ("/*", " */") } else { ("//", "") };
        let mut servers = String::new();
        for key in KEYS {
            let comma = if key == "d" { self.pick(&["", ","]) } else { "," };
            let blank = self.pick(&["", "", "\n"]);
            let (above, beside) = (self.note(&format!("{line}{start}"), end), self.note(&format!(" {start}"), end));
            let value = format!("{{ \"env\": {{/* secret-{key} */ \"K\": \"secret-{key} // }}\"}} }}");
            servers += &format!("{above}{blank}{line}\"{key}\": {value}{comma}{beside}");
        }
        let (top, list) = (self.note("//", "\n"), self.pick(&["", "\"allowed\": [],", "\"allowed\": [\"a\",],"]));
        let comma = self.pick(&["", ","]);
        format!("{top}{{\n{step}\"theme\": \"dark\",{list}\n{step}\"servers\": {{{servers}\n{step}}}{comma}\n}}")
    }

    fn toml(&mut self) -> String {
        let list = self.pick(&["", "\nallowed = []", "\nallowed = [\n  'a',\n]"]);
        let mut text = format!("{}theme = \"dark\"\nwhen = 1979-05-27 07:32:00.5{list}", self.note("#", "\n"));
        let form = self.random.u8(..4);
        let mut later = String::new();
        text += ["", "\n[servers]", "", "\nservers = {"][usize::from(form)];
        for key in KEYS {
            text += &(self.note("\n#", "") + self.pick(&["\n", "\n\n", "\n  "]));
            let secret = format!("secret-{key}");
            text += &match form {
                0 => format!("[servers.\"{key}\"] # {secret}\n# {secret}\nargs = [\n  '''\n[{secret}]''',\n]"),
                1 => format!("{key} = {{ env.K = '{secret}' }} # {secret}"),
                2 => format!("servers.{key}.url = '{secret}'\nservers . {key}.n = 1.5"),
                _ => format!("{key} = {{ K = '{secret}' }},"),
            };
            if form == 0 && self.random.bool() {
                later += &format!("\n[[other]]\nn = 1\n[servers.{key}.env]\nK = '{secret}'");
            }
        }
        text + if form == 3 { "\n}" } else { "" } + &later + &self.note("\n#", "")
    }
}

#[test]
fn any_file_keeps_the_rest_and_comes_back_with_later_edits() {
    let random = &mut Rng::with_seed(16);
    for _ in 0..400 {
        let mut writer = Writer { random, notes: 0 };
        let text = if writer.random.bool() { writer.json() } else { writer.toml() };
        let (bom, end, newline) =
            (writer.pick(&["", "\u{feff}"]), writer.pick(&["", "\n"]), writer.pick(&["\n", "\r\n"]));
        let before = format!("{bom}{text}{end}").replace('\n', newline);
        let keys: Vec<_> = KEYS.into_iter().filter(|_| random.u8(..3) > 0).collect();
        let after = moved(&before, &keys);
        let case = format!("{keys:?}\n{before}\n-----\n{after}");

        for key in KEYS {
            let count = |text: &str| text.matches(&format!("secret-{key}")).count();
            assert_eq!(count(&after), if keys.contains(&key) { 0 } else { count(&before) }, "{case}");
        }
        let notes =
            |text: &str| Vec::from_iter(text.split("note<").skip(1).map(|it| it[..it.find('>').unwrap()].to_owned()));
        assert_eq!(notes(&after), notes(&before), "{case}");
        assert!(after.starts_with(bom) && after.ends_with('\n') == before.ends_with('\n'), "{case}");
        assert!(!after.replace(newline, "").contains(['\r', '\n']), "{case}");
        assert_eq!(moved(&after, &keys), after, "{case}");

        // An edit elsewhere gives what it would have given in the first file.
        let undone = undo(&before, &after, &after.replace("dark", "light")).unwrap();
        assert_eq!((undone.text, undone.conflicts), (before.replace("dark", "light"), Vec::new()), "{case}");

        // A new server stays, and the first file is back once that server is taken out.
        let server = json!({ "url": "new" });
        let now = apply(&after, &[Edit::Set { path: path("servers.new"), value: server.clone() }]).unwrap();
        let undone = undo(&before, &after, &now).unwrap();
        assert_eq!((&read(&undone.text)["servers"]["new"], undone.conflicts), (&server, Vec::new()), "{case}");
        assert_eq!(apply(&undone.text, &[Edit::Remove { path: path("servers.new") }]).unwrap(), before, "{case}");
    }
}
