/** No credential shows in an error, in `Debug` output or in a log at TRACE level, even if the server echoes it. */
import { type Case, HTTP, HTTP_OLDER, read, STDIO, STDIO_OLDER, write } from '../case.js';

const hides = ['in-a-header', 'in-the-password', 'in-the-query', 'in-a-variable'];
const inspect = { op: 'inspect', hides } as const;

const overHttp = ({ url }) => ({
  url: `${url.replace('//', '//user:in-the-password@')}?key=in-the-query`,
  headers: { 'X-Key': 'Bearer in-a-header' },
});
const overStdio = ({ command, args }) => ({ command, args, env: { FAULTY_KEY: 'in-a-variable' } });
const ECHO = 'bad keys: in-a-header in-the-password in-the-query';
const STDERR_KEPT = 2048;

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
  {
    name: "a tool's own error shows no credential",
    on: HTTP,
    endpoint: overHttp,
    script: { laterCalls: { do: 'tool-error', message: ECHO } },
    steps: [
      write({ error: 'tool', says: ['bad keys'], hides }),
      { op: 'pages', tool: 'list', error: 'tool', says: ['bad keys'], hides },
    ],
  },
  ...['/', '?', '#', '@x:y/'].map(
    (mark): Case => ({
      name: `a URL that a \`${mark}\` in its password spoils shows no part of the password`,
      on: [HTTP_OLDER],
      endpoint: ({ url }) => ({ url: url.replace('//', `//user:front-half${mark}back-half@`) }),
      steps: [write({ error: 'unreachable', says: ['URL'], hides: ['front-half', 'back-half'] })],
    }),
  ),
  {
    name: 'an `@` in a path or query is not taken for the end of a password',
    on: [HTTP_OLDER],
    script: { everyRequest: { status: 404 } },
    endpoint: ({ url }) => ({ url: `${url}/@scope?key=x@in-the-query` }),
    steps: [write({ error: 'unreachable', says: ['http://127.0.0.1:', '/mcp/@scope'], hides })],
  },
  {
    name: 'the value of a secret flag shows neither in the command nor in an echo',
    on: [STDIO_OLDER],
    script: { crashingStarts: 1000, lastWords: 'refused after-a-flag after-a-sign' },
    // The flags are the shell's, so that the server does not take them for its own.
    endpoint: ({ command, args }) => ({
      command: 'sh',
      args: ['-c', 'exec "$0" "$1" "$2"', command, ...args, '--api-key', 'after-a-flag', '--token=after-a-sign'],
    }),
    steps: [write({ error: 'unreachable', says: ['refused', '--api-key'], hides: ['after-a-flag', 'after-a-sign'] })],
  },
  ...Object.entries({
    'is cut inside it': ['in-a-variable', `in-a-variable${' no'.repeat(STDERR_KEPT).slice(0, STDERR_KEPT - 10)}`],
    'is cut inside it, and is one word': ['in-a-variable', `in-a-variable${'.'.repeat(STDERR_KEPT - 10)}`],
    'has only its later lines': [`${'x'.repeat(STDERR_KEPT)}\nin-a-variable`],
  }).map(
    ([how, [secret, lastWords = secret]]): Case => ({
      name: `no end of a secret shows when the tail of stderr ${how}`,
      on: [STDIO_OLDER],
      script: { crashingStarts: 1000, lastWords },
      endpoint: (real) => ({ ...real, env: { FAULTY_KEY: secret } }),
      steps: [write({ error: 'unreachable', says: ['exited'], hides: ['a-variable'] })],
    }),
  ),
];
