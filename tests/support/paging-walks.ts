/** Pages through tools whose replies a test decides, with generated code, in Rust, on Node and in the sandbox. */
import type { TestContext } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Outcome, run, succeed, until } from './process.js';
import { runInSandbox } from './run.js';
import { buildRust } from './rust.js';
import { serveMcp } from './scripted.js';
import { editConfig, generateSdk } from './toolbind.js';
import { runScript } from './typescript.js';

/** The option `ahead` of the second pass over the tools. The first is lazy. */
export const AHEAD = 4;
const NUMBER = { type: 'integer' };
/** Time for a request to arrive that should never have been sent. */
const GRACE_MS = 100;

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
  /** The loop waits at its first item, and then ends. With `ahead`, it waits until the tool has had so many requests. */
  stopsAfter?: number;
  /** The result for a request, which is sent as text. */
  answer(sent: object): unknown;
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

/** What one runtime did in each pass, with an entry for each tool. */
export interface Passes {
  lazy: Walked[];
  ahead: Walked[];
}

/** Gives the passes of each runtime. */
export async function walkEverywhere(t: TestContext, tools: PagedTool[]): Promise<Record<string, Passes>> {
  let requests: Walked['requests'][] = [];
  const listed = tools.map(({ input: properties, outputSchema }, index) => ({
    name: `list${index}`,
    inputSchema: { type: 'object', properties },
    outputSchema,
    annotations: { readOnlyHint: true },
  }));
  const hold = { name: 'hold', inputSchema: { type: 'object', properties: { tool: NUMBER, count: NUMBER } } };
  const url = await serveMcp(t, {
    'tools/list': () => ({ tools: [...listed, hold] }),
    'tools/call': async ({ name, arguments: given }, _, json) => {
      if (name === hold.name) {
        const { tool, count } = given as { tool: number; count: number };
        await until(`${count} requests`, () => requests[tool].length >= count);
        await sleep(GRACE_MS);
        return { content: [] };
      }
      const [index, sent] = [Number(String(name).slice('list'.length)), given as object];
      requests[index].push({ sent, json });
      const result = tools[index].answer(sent);
      return { content: [{ type: 'text', text: typeof result === 'string' ? result : JSON.stringify(result) }] };
    },
  });
  const sdk = await generateSdk(['--name', 'api', '--url', url]);
  const settings = Object.fromEntries(tools.map(({ setting }, index) => [`list${index}`, { paging: setting }]));
  editConfig(sdk, { settings: { api: { tools: settings } } });
  await generateSdk([], sdk);

  const rust = await buildRust(sdk, ['api'], program(tools));
  const runtimes = {
    Node: (ahead: number) => runScript(sdk, script(tools, ahead)),
    sandbox: (ahead: number) => runInSandbox(script(tools, ahead), ['--sdk', sdk, '--max-output', '10MB']),
    Rust: (ahead: number) => run(rust, [String(ahead)]),
  };
  async function pass(start: () => Promise<Outcome>): Promise<Walked[]> {
    requests = tools.map(() => []);
    const outcome = start();
    const lines = (await succeed(outcome)).trimEnd().split('\n');
    const logged = (await outcome).stderr.split('\n');
    return tools.map(({ calls }, index) => ({
      walks: lines.splice(0, calls.length).map((line) => JSON.parse(line)),
      requests: requests[index],
      warnings: logged.flatMap((line) => line.split(`api.list${index}: `).slice(1)),
    }));
  }
  const results: Record<string, Passes> = {};
  for (const [runtime, start] of Object.entries(runtimes)) {
    results[runtime] = { lazy: await pass(() => start(0)), ahead: await pass(() => start(AHEAD)) };
  }
  return results;
}

const method = ({ byPages }: PagedTool): string => (byPages ? 'pages' : 'items');

function script(tools: PagedTool[], ahead: number): string {
  const loops = tools.map(
    (tool, index) => `for (const input of ${JSON.stringify(tool.calls)}) {
      await report(api.list${index}.${method(tool)}(input, { ahead: ${ahead} }), ${index}, ${tool.stopsAfter ?? 0});
    }`,
  );
  return `import * as api from './servers/api/index.js';
    async function report(walk, tool, count) {
      const outcome = { items: [] };
      try {
        for await (const item of walk) {
          outcome.items.push(item);
          if (count === 0) continue;
          await api.hold({ tool, count: ${ahead} > 0 ? count : 1 });
          break;
        }
      }
      catch (error) { Object.assign(outcome, { error: error.kind, message: error.message }); }
      console.log(JSON.stringify(outcome));
    }
    ${loops.join('\n')}`;
}

function program(tools: PagedTool[]): string {
  const loops = tools.map(
    (tool, index) => `for input in from_str::<Vec<Value>>(r#"${JSON.stringify(tool.calls)}"#)? {
        let walk = api.list${index}(from_value(input)?).on_warning(warn).ahead(ahead).${method(tool)}();
        walks.push((walk, ${index}, ${tool.stopsAfter ?? 0}));
    }`,
  );
  return `use api_mcp::{Value, json, runtime::{CallStream, serde_json::{from_str, from_value}}};
    use futures::StreamExt;

    fn warn(warning: &str) {
        eprintln!("{warning}");
    }

    async fn report(api: &api_mcp::Client, mut walk: CallStream<Value>, hold: Option<Value>) {
        let mut outcome = json!({ "items": [] });
        while let Some(next) = walk.next().await {
            match next {
                Ok(item) => outcome["items"].as_array_mut().unwrap().push(item),
                Err(error) => (outcome["error"], outcome["message"]) = (json!(error.kind()), json!(error.to_string())),
            }
            if let Some(hold) = &hold {
                api.hold(from_value(hold.clone()).unwrap()).await.unwrap();
                break;
            }
        }
        println!("{outcome}");
    }

    #[tokio::main]
    async fn main() -> Result<(), Box<dyn std::error::Error>> {
        let api = api_mcp::Client::new()?;
        let ahead: usize = std::env::args().nth(1).unwrap().parse()?;
        let mut walks = Vec::new();
        ${loops.join('\n')}
        for (walk, tool, count) in walks {
            let hold = json!({ "tool": tool, "count": if ahead > 0 { count } else { 1 } });
            report(&api, walk, (count > 0).then_some(hold)).await;
        }
        Ok(())
    }`;
}
