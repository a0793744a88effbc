/** The variables that a stdio server inherits, and headers and variables that are sent only if there is a value. */
import { type Case, HTTP_OLDER, type Request, read, STDIO_OLDER, write } from '../case.js';

/** Asks the server for these variables. `null` means that it lacks one. */
function sees(variables: Record<string, string | null>): Request {
  const input = { names: Object.keys(variables) };
  return { op: 'call', tool: 'surroundings', input, value: { env: Object.values(variables), folder: 'work' } };
}

const inWork = (env: object) => (real) => ({ ...real, cwd: '../work', env });
const NETWORK = {
  HTTPS_PROXY: 'http://127.0.0.1:1',
  http_proxy: 'http://127.0.0.1:2',
  no_proxy: 'inside.example',
  NODE_USE_SYSTEM_CA: '0',
  REQUESTS_CA_BUNDLE: '/company.pem',
};
const HOST = { FIRST: 'one', SECOND: 'two', TOOLBIND_TOKEN: 'ours', TOOLBIND_HOME: '/state' };
const SECRETS = {
  FAULTY_API_KEY: 'by-its-name',
  FAULTY_DATABASE: 'postgres://me:in-a-url@127.0.0.1/db',
  FAULTY_OTHER: 'x9f3k2m8q7w1z5',
  DESKTOP_SESSION: 'ubuntu',
  FAULTY_STAGE: 'production',
};
const hides = ['by-its-name', 'in-a-url', 'x9f3k2m8q7w1z5'];

export const cases: Case[] = [
  {
    name: 'proxy and CA variables reach the server, in either case',
    on: [STDIO_OLDER],
    endpoint: inWork({}),
    env: () => ({ ...NETWORK, ...HOST }),
    steps: [sees({ ...NETWORK, FIRST: null })],
  },
  {
    name: "a server's own proxy replaces the inherited one in both cases",
    on: [STDIO_OLDER],
    endpoint: inWork({ HTTP_PROXY: '' }),
    env: () => NETWORK,
    steps: [sees({ HTTP_PROXY: '', http_proxy: null, HTTPS_PROXY: NETWORK.HTTPS_PROXY })],
  },
  {
    name: "`inheritEnv: true` gives every variable but toolbind's own, and `env` wins",
    on: [STDIO_OLDER],
    manifest: { inheritEnv: true },
    endpoint: inWork({ SECOND: 'own' }),
    env: () => HOST,
    steps: [sees({ ...HOST, SECOND: 'own', TOOLBIND_TOKEN: null })],
  },
  {
    name: '`inheritEnv` with names gives those that are set',
    on: [STDIO_OLDER],
    manifest: { inheritEnv: ['FIRST', 'FAULTY_UNSET', 'TOOLBIND_TOKEN'] },
    endpoint: inWork({}),
    env: () => ({ ...HOST, LANG: 'C' }),
    steps: [sees({ FIRST: 'one', SECOND: null, FAULTY_UNSET: null, TOOLBIND_TOKEN: null, LANG: 'C' })],
  },
  ...Object.entries({ all: true, named: ['FAULTY_API_KEY', 'FAULTY_DATABASE', 'FAULTY_OTHER'] }).map(
    ([which, inheritEnv]): Case => ({
      name: `inherited secrets stay out of sight, and everyday words do not: ${which}`,
      on: [STDIO_OLDER],
      manifest: { inheritEnv },
      script: { laterCalls: { do: 'error', code: -32603, message: `${hides.join(' ')} on ubuntu in production` } },
      env: () => SECRETS,
      steps: [write({ error: 'protocol', says: ['on ubuntu in production'], hides }), { op: 'inspect', hides }],
    }),
  ),
  {
    name: "a proxy's password stays out of a server's last words",
    on: [STDIO_OLDER],
    script: { crashingStarts: 1000, lastWords: 'no way through first-password or second-password' },
    env: () => ({ HTTPS_PROXY: 'http://me:first-password@127.0.0.1:1', http_proxy: 'me:second-password@127.0.0.1:1' }),
    steps: [write({ error: 'unreachable', says: ['no way through'], hides: ['first-password', 'second-password'] })],
  },
  {
    name: 'a variable whose `${VAR?}` is unset or blank is left out',
    on: [STDIO_OLDER],
    endpoint: inWork({ A: 'is ${FIRST?}', B: '${FIRST?} ${FAULTY_UNSET?}', C: '${BLANK?}', D: '${1?}' }),
    env: () => ({ ...HOST, BLANK: ' ' }),
    steps: [sees({ A: 'is one', B: null, C: null, D: '${1?}' })],
  },
  {
    name: 'a header whose `${VAR?}` is unset is left out, and the others are sent',
    on: [HTTP_OLDER],
    script: { authorization: 'Bearer one' },
    // The line break would make this header an error, if it were sent.
    endpoint: ({ url }) => ({ url, headers: { Authorization: 'Bearer ${FIRST?}', 'X-Key': 'a\nb${FAULTY_UNSET?}' } }),
    env: () => HOST,
    steps: [read()],
  },
];
