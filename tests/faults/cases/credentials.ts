/** No credential shows in an error, in `Debug` output or in a log at TRACE level, even if the server echoes it. */
import { type Case, HTTP, read, STDIO, write } from '../case.js';

const hides = ['in-a-header', 'in-the-password', 'in-the-query', 'in-a-variable'];
const inspect = { op: 'inspect', hides } as const;

const overHttp = ({ url }) => ({
  url: `${url.replace('//', '//user:in-the-password@')}?key=in-the-query`,
  headers: { 'X-Key': 'Bearer in-a-header' },
});
const overStdio = ({ command, args }) => ({ command, args, env: { FAULTY_KEY: 'in-a-variable' } });
const ECHO = 'bad keys: in-a-header in-the-password in-the-query';

export const cases: Case[] = [
  {
    name: 'credentials stay out of sight over HTTP',
    on: HTTP,
    endpoint: overHttp,
    script: {
      calls: [
        null,
        { do: 'reset' },
        { do: 'status', status: 500, body: ECHO },
        { do: 'status', status: 401, body: ECHO },
        { do: 'error', code: -32603, message: ECHO, data: { seen: [ECHO] } },
      ],
    },
    steps: [
      read(),
      ...['outcome_unknown', 'outcome_unknown', 'auth', 'protocol'].map((error) => write({ error, hides })),
      { op: 'close' },
      inspect,
    ],
  },
  {
    name: 'credentials stay out of sight over stdio',
    on: STDIO,
    endpoint: overStdio,
    script: {
      crashingStarts: 1,
      banner: 'using the key in-a-variable\n',
      calls: [null, { do: 'error', code: -32603, message: 'bad key in-a-variable' }, { do: 'die-during' }],
    },
    steps: [read(), ...['protocol', 'outcome_unknown'].map((error) => write({ error, hides })), inspect],
  },
];
