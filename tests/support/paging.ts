/** Pages through scripted exchanges, with generated code, in Rust, on Node and in the sandbox. */
import assert from 'node:assert/strict';
import type { TestContext } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { succeed } from './process.js';
import { runInSandbox } from './run.js';
import { runRust } from './rust.js';
import { serveMcp } from './scripted.js';
import { editConfig, generateSdk } from './toolbind.js';
import { runScript } from './typescript.js';

export interface PagingCase {
  name: string;
  /** The properties of the tool's input. */
  input: object;
  /** The caller's arguments. */
  call?: object;
  /** The tool's `paging` in toolbind.json. */
  setting?: object;
  outputSchema?: object;
  /** Every request that must be made, in order. Each result is sent as text. */
  exchanges: { arguments: object; result: unknown }[];
  /** Walks `pages`, so that `items` holds whole pages. */
  byPages?: boolean;
  items?: unknown[];
  error?: string;
  /** Words in the error. */
  says?: string;
}

export async function assertPaging(t: TestContext, cases: PagingCase[]): Promise<void> {
  const requests = cases.map((): unknown[] => []);
  const url = await serveMcp(t, {
    'tools/list': () => ({
      tools: cases.map(({ input: properties, outputSchema }, index) => ({
        name: `list${index}`,
        inputSchema: { type: 'object', properties },
        outputSchema,
      })),
    }),
    'tools/call': ({ name, arguments: sent }) => {
      const index = Number(String(name).slice('list'.length));
      const exchange = cases[index].exchanges[requests[index].push(sent) - 1];
      const result = isDeepStrictEqual(exchange?.arguments, sent) ? exchange.result : 'an unexpected request';
      return { content: [{ type: 'text', text: typeof result === 'string' ? result : JSON.stringify(result) }] };
    },
  });
  const sdk = await generateSdk(['--name', 'api', '--url', url]);
  const tools = Object.fromEntries(cases.map(({ setting }, index) => [`list${index}`, { paging: setting }]));
  editConfig(sdk, { settings: { api: { tools } } });
  await generateSdk([], sdk);

  const inputs = cases.map(({ call = {} }) => JSON.stringify(call));
  const walks = cases.map(({ byPages }) => (byPages ? 'pages' : 'items'));
  const script = `import * as api from './servers/api/index.js';
    for (const walk of [${inputs.map((input, index) => `api.list${index}.${walks[index]}(${input})`)}]) {
      const outcome = { items: [] };
      try { for await (const item of walk) outcome.items.push(item); }
      catch (error) { Object.assign(outcome, { error: error.kind, message: error.message }); }
      console.log(JSON.stringify(outcome));
    }`;
  const program = `use api_mcp::{Value, json, runtime::{CallStream, serde_json::from_str}};
    use futures::StreamExt;

    async fn report(mut walk: CallStream<Value>) {
        let mut outcome = json!({ "items": [] });
        while let Some(next) = walk.next().await {
            match next {
                Ok(item) => outcome["items"].as_array_mut().unwrap().push(item),
                Err(error) => (outcome["error"], outcome["message"]) = (json!(error.kind()), json!(error.to_string())),
            }
        }
        println!("{outcome}");
    }

    #[tokio::main]
    async fn main() -> Result<(), Box<dyn std::error::Error>> {
        let api = api_mcp::Client::new()?;
        ${inputs.map((input, index) => `report(api.list${index}(from_str(r#"${input}"#)?).${walks[index]}()).await;`).join('\n')}
        Ok(())
    }`;
  const runtimes = {
    Node: () => runScript(sdk, script),
    sandbox: () => runInSandbox(script, ['--sdk', sdk]),
    Rust: () => runRust(sdk, ['api'], program),
  };

  let onNode;
  for (const [runtime, run] of Object.entries(runtimes)) {
    for (const made of requests) made.length = 0;
    const outcomes = (await succeed(run()))
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    onNode ??= outcomes;
    for (const [index, expected] of cases.entries()) {
      await t.test(`${runtime}: ${expected.name}`, () => {
        const { items, error, message } = outcomes[index];
        assert.deepEqual(
          requests[index],
          expected.exchanges.map((exchange) => exchange.arguments),
          message,
        );
        assert.equal(error, expected.error, message);
        if (expected.items) assert.deepEqual(items, expected.items);
        if (error) assert.ok(message.includes(expected.says ?? '') && message.includes('"paging":'), message);
        assert.deepEqual(outcomes[index], onNode[index]);
      });
    }
  }
}
