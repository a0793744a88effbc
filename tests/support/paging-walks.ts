/** Pages through tools whose replies a test decides, with generated code, in Rust, on Node and in the sandbox. */
import type { TestContext } from 'node:test';
import { succeed } from './process.js';
import { runInSandbox } from './run.js';
import { runRust } from './rust.js';
import { serveMcp } from './scripted.js';
import { editConfig, generateSdk } from './toolbind.js';
import { runScript } from './typescript.js';

export interface PagedTool {
  /** The properties of the tool's input. */
  input: object;
  /** The tool's `paging` in toolbind.json. */
  setting?: object;
  outputSchema?: object;
  /** Walks `pages`, so that `items` holds whole pages. */
  byPages?: boolean;
  /** The caller's arguments, for one walk each. */
  calls: object[];
  /** The result for a request, which is sent as text. `index` counts the tool's requests from one runtime. */
  answer(sent: object, index: number): unknown;
}

export interface Walk {
  items: unknown[];
  error?: string;
  message?: string;
}

/** What one runtime did with one tool. */
export interface Walked {
  walks: Walk[];
  /** Each request's arguments, and its whole message as it was written. */
  requests: { sent: object; json: string }[];
  warnings: string[];
}

/** Gives, for each runtime, an entry for each tool. */
export async function walkEverywhere(t: TestContext, tools: PagedTool[]): Promise<Record<string, Walked[]>> {
  let requests: Walked['requests'][] = [];
  const url = await serveMcp(t, {
    'tools/list': () => ({
      tools: tools.map(({ input: properties, outputSchema }, index) => ({
        name: `list${index}`,
        inputSchema: { type: 'object', properties },
        outputSchema,
      })),
    }),
    'tools/call': ({ name, arguments: given }, _, json) => {
      const [index, sent] = [Number(String(name).slice('list'.length)), given as object];
      const result = tools[index].answer(sent, requests[index].push({ sent, json }) - 1);
      return { content: [{ type: 'text', text: typeof result === 'string' ? result : JSON.stringify(result) }] };
    },
  });
  const sdk = await generateSdk(['--name', 'api', '--url', url]);
  const settings = Object.fromEntries(tools.map(({ setting }, index) => [`list${index}`, { paging: setting }]));
  editConfig(sdk, { settings: { api: { tools: settings } } });
  await generateSdk([], sdk);

  const runtimes = {
    Node: () => runScript(sdk, script(tools)),
    sandbox: () => runInSandbox(script(tools), ['--sdk', sdk, '--max-output', '10MB']),
    Rust: () => runRust(sdk, ['api'], program(tools)),
  };
  const results: Record<string, Walked[]> = {};
  for (const [runtime, run] of Object.entries(runtimes)) {
    requests = tools.map(() => []);
    const outcome = run();
    const lines = (await succeed(outcome)).trimEnd().split('\n');
    const logged = (await outcome).stderr.split('\n');
    results[runtime] = tools.map(({ calls }, index) => ({
      walks: lines.splice(0, calls.length).map((line) => JSON.parse(line)),
      requests: requests[index],
      warnings: logged.flatMap((line) => line.split(`api.list${index}: `).slice(1)),
    }));
  }
  return results;
}

const method = ({ byPages }: PagedTool): string => (byPages ? 'pages' : 'items');

function script(tools: PagedTool[]): string {
  const loops = tools.map(
    (tool, index) =>
      `for (const input of ${JSON.stringify(tool.calls)}) await report(api.list${index}.${method(tool)}(input));`,
  );
  return `import * as api from './servers/api/index.js';
    async function report(walk) {
      const outcome = { items: [] };
      try { for await (const item of walk) outcome.items.push(item); }
      catch (error) { Object.assign(outcome, { error: error.kind, message: error.message }); }
      console.log(JSON.stringify(outcome));
    }
    ${loops.join('\n')}`;
}

function program(tools: PagedTool[]): string {
  const loops = tools.map(
    (tool, index) => `for input in from_str::<Vec<Value>>(r#"${JSON.stringify(tool.calls)}"#)? {
        walks.push(api.list${index}(from_value(input)?).on_warning(warn).${method(tool)}());
    }`,
  );
  return `use api_mcp::{Value, json, runtime::{CallStream, serde_json::{from_str, from_value}}};
    use futures::StreamExt;

    fn warn(warning: &str) {
        eprintln!("{warning}");
    }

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
        let mut walks = Vec::new();
        ${loops.join('\n')}
        for walk in walks {
            report(walk).await;
        }
        Ok(())
    }`;
}
