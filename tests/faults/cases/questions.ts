/** A server's questions, and the links that it wants the user to open. */
import { type Case, EVERY, HTTP_OLDER, STDIO_OLDER, STDIO_STATELESS, write } from '../case.js';

const LINKS_ARE_NEEDED = -32042;
const LINK = 'https://accounts.example/connect?id=1';
const link = (url: unknown, message = 'Connect your account') => ({ mode: 'url', elicitationId: '1', url, message });
const needs = (elicitations: unknown, more: object = {}) => ({
  do: 'error',
  code: LINKS_ARE_NEEDED,
  message: 'More is needed',
  data: { elicitations },
  ...more,
});
const OPEN = `the user must first open ${LINK} (Connect your account)`;

export const cases: Case[] = [
  {
    name: 'elicitation reaches the handler',
    on: EVERY,
    elicit: { action: 'accept', content: { colour: 'teal' } },
    steps: [{ op: 'call', tool: 'ask', value: { action: 'accept', colour: 'teal' } }],
  },
  {
    name: 'elicitation is declined without a handler',
    on: EVERY,
    steps: [{ op: 'call', tool: 'ask', value: { action: 'decline' } }],
  },
  {
    name: "a question's link reaches the handler",
    on: [HTTP_OLDER, STDIO_STATELESS],
    elicit: { action: 'echo' },
    steps: [
      {
        op: 'call',
        tool: 'ask',
        input: { question: link(LINK) },
        value: { action: 'accept', message: 'Connect your account', url: LINK },
      },
    ],
  },
  {
    name: 'the links of error -32042 are in its message, and whatever else it holds is no link',
    on: [STDIO_OLDER, STDIO_STATELESS],
    script: {
      calls: [
        needs([link(LINK)]),
        needs([null, link(7), link(LINK, ' Two\nlines\u001b '), link(`${LINK}2`, '')]),
        needs(Array.from({ length: 12 }, (_, index) => link(`${LINK}-${index}`, ''))),
        needs('none'),
        needs([link(LINK)], { code: -32000 }),
      ],
    },
    steps: [
      write({ error: 'protocol', says: ['More is needed', OPEN, 'show the link to the user'] }),
      write({ error: 'protocol', says: [`open ${LINK} (Two lines) and ${LINK}2`] }),
      write({ error: 'protocol', says: [`${LINK}-9 and 2 more`] }),
      write({ error: 'protocol', says: ['More is needed'], hides: ['must first open'] }),
      write({ error: 'protocol', says: ['More is needed'], hides: ['must first open'] }),
    ],
    ledger: { received: 5 },
  },
  {
    name: 'the link of error -32042 is kept whatever the HTTP status',
    on: [HTTP_OLDER],
    script: { calls: [200, 400, 403, 500].map((status) => needs([link(LINK)], { status })) },
    steps: ['protocol', 'protocol', 'auth', 'outcome_unknown'].map((error) => write({ error, says: [OPEN] })),
  },
];
