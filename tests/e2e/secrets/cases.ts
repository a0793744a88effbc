/** The one table of what is a secret. Generation and both runtimes are held to it. */

export const KEY = 'Hush-hush-7';
const base64 = (text: string) => Buffer.from(text).toString('base64');

/** A command's arguments, with `|` between them. Each secret is between `«` and `»`, and nothing else is one. */
export const ARGUMENTS = [
  ...'--pat --passwd --passphrase --bearer --cookie --auth --credentials --stripe-key --clientSecret --api-key-2 --session-id'
    .split(' ')
    .map((flag) => `${flag}|«${KEY}»|next`),
  `--token=«${KEY};a=b c»`,
  `--password|«-${KEY}»`,
  `-Ddb.password=«${KEY}»`,
  `-e|OPENAI_KEY=«${KEY}»|-e|LOG=debug`,
  `-e|DB_PASS=«${KEY}»`,
  `--env=PGPASSWORD=«${KEY}»`,
  '-e|ACME=«Hush0123456789value»',
  `-H|Authorization: «Bearer ${KEY}»`,
  `--header|X-Tenant: «${KEY}»|--header|Accept: text/plain`,
  `--header=Cookie: «a=${KEY}; theme=dark»`,
  `--headers|X-Api-Key|«${KEY}»|next|-H|X-Tenant|«${KEY}»|--headers|Accept|text/plain`,
  `--set|apiKey|«${KEY}»|--set|region|north|--set|token|-v`,
  '--env|API_KEY|«Hush0123456789value»|-e|GITHUB_TOKEN|ghcr.io/org/image|-e|API_KEY|image',
  `[{"name":"API_KEY","value":"«${KEY}»"},{"name":"REGION","value":"north"}]`,
  `[{"value": "north", "name": "REGION"}, {"Value": "«${KEY}}»", "Name": "db.password"}]`,
  `--webhook|«https://h.invalid/T1/${KEY}»|SLACK_WEBHOOK_URL=«https://h.invalid/${KEY}»|--webhook-port|8080`,
  `--mnemonic|«${KEY} apple river»|{"walletMnemonic":"«${KEY} apple river»"}`,
  `-u|me:«${KEY}»`,
  `--config|{"apiKey":"«${KEY}»","region":"north"}`,
  `--config|{"db": {"password": "«a\\"${KEY}»"}, "pin": «12345678»}`,
  `--config|{"auth":«{"user":"me","value":"Hush0123456789value"}»,"n":1}`,
  `{"args":["--token","«${KEY}»"],"env":["API_KEY=«${KEY}»"]}`,
  `{"inner":"{\\"token\\":\\"«${KEY}»\\"}"}`,
  `--config|«${base64(`{"apiKey":"${KEY}"}`).replaceAll('=', '')}»`,
  `--config|«${encodeURIComponent(`{"apiKey":"${KEY}"}`)}»`,
  `--connection-string|Server=h;User Id=sa;Password=«${KEY} x»;Encrypt=yes`,
  `Driver=x;Pwd=«{a;${KEY}}»;Database=d`,
  `Endpoint=sb://h/;SharedAccessKeyName=root;SharedAccessKey=«${KEY}=»`,
  `host=h user=u password=«${KEY}» dbname=d`,
  `host=h password = '«a ${KEY}»' dbname=d`,
  `jdbc:sqlserver://h;user=a;password=«${KEY}»`,
  `jdbc:oracle:thin:me/«${KEY}»@h:1521/d`,
  `h:6379,password=«${KEY}»,ssl=true`,
  `me:«${KEY}»@tcp(h:3306)/d`,
  `postgres://me:«${KEY}»@h/d`,
  `postgres://me:«123/${KEY}»@h/d`,
  `postgres://me:«p@s/${KEY}»@h/d`,
  `redis://:«${KEY}%21»@h`,
  `https://«${KEY}»@h.invalid/1`,
  `https://h.invalid/mcp?v=2&access_token=«${KEY}»&w=3`,
  'https://h.invalid/«ghp_Hush0123456789abcdef»/mcp',
  `run --token «${KEY}» --verbose`,
  '--max-tokens|500000|--token-file|token.txt|--sort-key|created|--no-auth|server.js|--auth|oauth|--author|somebody',
  'ssh://git@h/r|http://localhost:3000/a@b|https://h.invalid:8443/@scope/x|npm:pkg@1.2.3|org/token:latest|-u|1000:1000',
];

/** Where a secret is given, and what a server then says that must be hidden. */
export const ECHOES: { headers?: Record<string, string>; login?: string; query?: string; says: string[] }[] = [
  { headers: { Cookie: `session=${KEY}; other="second-7"` }, says: [KEY, 'second-7'] },
  { headers: { Authorization: `Basic ${base64(`me:${KEY}`)}` }, says: [KEY, base64(`me:${KEY}`).slice(0, -2)] },
  { login: `me:${KEY}%21@`, says: [`${KEY}!`, base64(`me:${KEY}!`)] },
  { query: `?key=${KEY}%3D`, says: [`${KEY}=`, `${KEY}%3D`, `${KEY}%3d`, `${KEY}%253D`] },
  {
    headers: { 'X-Api-Key': 'Ab/1"c&d+e' },
    says: ['Ab\\/1\\"c\\u0026d+e', 'Ab/1&quot;c&amp;d+e', 'Ab%2F1%22c%26d%2Be', 'Ab/1"c&d e'],
  },
  {
    headers: { 'X-Api-Key': KEY },
    says: [base64(KEY).slice(0, 14), base64(`k${KEY}`).slice(2), base64(`k=${KEY}`).slice(3, 17)],
  },
];
