/** Programs outlive a server's compatible changes, both before and after regenerating. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  buildRust,
  generateSdk,
  readTree,
  run,
  runScript,
  serveMcp,
  succeed,
  toolbind,
  typecheck,
} from '../support/index.js';

const text = { type: 'string' };

/** The later version puts each addition first, where it would most easily shift something. */
function fileTicket(later) {
  const added = (value) => (later ? value : {});
  const values = (...known) => ({ type: 'string', enum: later ? ['blocked', ...known] : known });
  const closed = (properties, required) => ({
    type: 'object',
    properties,
    required: later ? required.toReversed() : required,
    additionalProperties: false,
  });
  const owner = closed({ ...added({ team: text }), name: text }, ['name']);
  return {
    name: 'file_ticket',
    inputSchema: closed({ ...added({ due: text }), title: text, body: text, urgency: values('low', 'high') }, [
      'title',
      'body',
    ]),
    outputSchema: closed({ ...added({ url: text }), id: { type: 'integer' }, state: values('open', 'done'), owner }, [
      ...(later ? ['url'] : []),
      'id',
      'state',
      'owner',
    ]),
  };
}

const SCRIPT = `import { closeMcp } from './client.js';
import * as desk from './servers/desk/index.js';

const { id, state, owner } = await desk.fileTicket({ title: 'T', body: 'B', urgency: 'high' });
console.log(id, state === 'open' ? 'is open' : state, owner.name);
await closeMcp();`;

const PROGRAM = `use desk_mcp::{Client, FileTicketInput, FileTicketOutput, State, Urgency, json};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let input = FileTicketInput::new("T", "B").urgency(Urgency::High);
    let FileTicketOutput { id, state, owner, .. } = Client::new()?.file_ticket(input).await?;
    let state = match state {
        State::Open => json!("is open"),
        other => json!(other),
    };
    println!("{id} {} {}", state.as_str().unwrap(), owner.name);
    Ok(())
}`;

test('a new optional input, output field and enum value, and a reordered `required`, break no program', async (t) => {
  let later = false;
  const received: unknown[] = [];
  const url = await serveMcp(t, {
    'tools/list': () => ({ tools: [fileTicket(later)] }),
    'tools/call': ({ arguments: sent }) => {
      received.push(sent);
      const structuredContent = later
        ? { url: '/7', id: 7, state: 'blocked', owner: { team: 'core', name: 'ada' } }
        : { id: 7, state: 'open', owner: { name: 'ada' } };
      return { content: [], structuredContent };
    },
  });
  const sdk = await generateSdk(['--name', 'desk', '--url', url]);
  let program = await buildRust(sdk, ['desk'], PROGRAM);
  const assertBothPrint = async (line) => {
    assert.equal(await succeed(runScript(sdk, SCRIPT)), line);
    await succeed(typecheck(sdk));
    assert.equal(await succeed(run(program, [])), line);
    assert.deepEqual(received.splice(0), Array(2).fill({ title: 'T', body: 'B', urgency: 'high' }));
  };

  await t.test('as written', () => assertBothPrint('7 is open ada\n'));
  later = true;
  await t.test('before regenerating', () => assertBothPrint('7 blocked ada\n'));
  assert.match(await succeed(toolbind(['diff', '--sdk', sdk])), /^desk: 5 changes, 0 breaking/);
  await generateSdk([], sdk);
  assert.match(readTree(sdk)['typescript/servers/desk/fileTicket.ts'], /due\?: string/);
  program = await buildRust(sdk, ['desk'], PROGRAM);
  await t.test('after regenerating', () => assertBothPrint('7 blocked ada\n'));
});
