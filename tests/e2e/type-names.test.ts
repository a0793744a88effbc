/** Types get better names, and programs that use the earlier ones keep compiling. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  editConfig,
  generateSdk,
  readTree,
  runRust,
  succeed,
  tempDir,
  toolbind,
  typecheck,
  writeFile,
} from '../support/index.js';

const object = (properties, ...required) => ({ type: 'object', properties, required });
const number = { type: 'number' };
const sound = 'https://sounds.example.com/voicemail/the_long_and_winding_road_orchestral.mp3';
const point = { type: 'array', prefixItems: [number, number], items: false, minItems: 2 };
const person = { $ref: '#/$defs/def29' };
const tools = [
  {
    name: 'list_alerts',
    inputSchema: {
      ...object({ state: { enum: ['open', 'fixed'] }, value: point, owner: person, deputy: person }),
      $defs: { def29: object({ login: { type: 'string' } }, 'login') },
    },
  },
  { name: 'list_calls', inputSchema: object({ state: { enum: ['missed', 'taken'] }, tune: { enum: [sound] } }) },
];

async function generate(rename: object) {
  const sdk = await generateSdk(['--catalog', writeFile(tempDir(), 'desk.json', JSON.stringify(tools))]);
  editConfig(sdk, { settings: { desk: { rename } } });
  return { sdk, outcome: await toolbind(['generate', '--out', sdk]) };
}

test('a program may use the released name of a type, its new name or its rename', async () => {
  const { sdk, outcome } = await generate({ Owner: 'Person', ListAlertsInput: 'AlertQuery', ListAlertsValue: 'Point' });
  assert.equal(outcome.status, 0, outcome.stderr);
  await succeed(toolbind(['generate', '--out', sdk, '--check']));

  writeFile(
    sdk,
    'typescript/program.ts',
    `import type { AlertQuery, Person } from './servers/desk/index.js';
    import type { Def29, ListAlertsInput, Owner } from './servers/desk/listAlerts.js';
    const released: Def29 = { login: 'ada' };
    const people: [Owner, Person] = [released, released];
    const input: ListAlertsInput = { owner: people[1] };
    export const query: AlertQuery = input;
    // @ts-expect-error
    export const wrong: Def29 = { login: 7 };`,
  );
  await succeed(typecheck(sdk));

  const program = `
    use desk_mcp::State::Open;
    use desk_mcp::*;

    fn main() {
        let (state, owner): (ListAlertsState, Owner) = (Open, Def29::new("ada"));
        let (point, deputy): (Point, Person) = (ListAlertsValue(1.5, 2.5), owner.clone());
        let query: AlertQuery = ListAlertsInput::new().state(state).value(point).deputy(deputy);
        let tune = Tune::HttpsSoundsExampleComVoicemailTheLongAndWindingRoadOrchestralMp3;
        assert!(matches!(&tune, Tune::HttpsSoundsExampleComVoicemailTheLongAndWindingRoadOrc));
        println!("{}", json!([query, tune]));
    }`;
  const sent = { state: 'open', value: [1.5, 2.5], deputy: { login: 'ada' } };
  assert.deepEqual(JSON.parse(await succeed(runRust(sdk, ['desk'], program))), [sent, sound]);
});

test("a rename to another type's name fails, and writes nothing", async () => {
  const { sdk, outcome } = await generate({ ListCallsState: 'State' });
  assert.notEqual(outcome.status, 0);
  assert.match(outcome.stderr, /`rename` can't turn "ListCallsState" into "State".*alias of `ListAlertsState`/s);
  assert.doesNotMatch(outcome.stderr, /bug in toolbind/);
  assert.match(`${readTree(sdk)['rust/desk/src/types.rs']}`, /pub enum ListCallsState/);
});

test('a rename of no type is a warning that suggests one', async () => {
  const { outcome } = await generate({ CallsState: 'CallState' });
  assert.equal(outcome.status, 0, outcome.stderr);
  assert.match(outcome.stderr, /no type has that name.*did you mean "ListCallsState"\?/);
});
