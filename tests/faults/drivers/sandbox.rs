//! Makes each request from a script in the sandbox.

use serde_json::Value;
use toolbind_runtime::Server;
use toolbind_sandbox::{Binding, Job, Limits, Sandbox};

const SCRIPT: &str = "
    import { McpError, pagedTool, readMcpResource } from './client.js';

    const lists = {
        'resources/list': listMcpResources,
        'resources/templates/list': listMcpResourceTemplates,
        'prompts/list': listMcpPrompts,
    };
    const reply = { value: null, progress: 0 };
    const tool = pagedTool(server, request.tool);
    const { timeoutMs, maxTries, format, ahead } = request;
    const options = { timeoutMs, maxTries, format, ahead, onProgress: () => reply.progress++ };
    try {
        if (request.op === 'call') reply.value = await tool(request.input, options);
        else if (['data', 'text', 'raw'].includes(request.op)) reply.value = await tool[request.op](request.input, options);
        else if (request.op === 'read') reply.value = await readMcpResource(server, request.uri, options);
        else if (request.op === 'list') reply.value = await lists[request.method](server, options);
        else if (request.op === 'prompt') reply.value = await getMcpPrompt(server, request.name, request.input, options);
        else {
            reply.value = [];
            for await (const each of tool[request.op](request.input, options)) {
                if (reply.value.push(each) === request.take) break;
            }
        }
    } catch (error) {
        if (!(error instanceof McpError)) throw error;
        reply.error = { ...error, message: error.message, raw: error.raw, retryable: error.retryable };
    }
    return reply;";

pub async fn answer(server: Server, request: Value) -> Value {
    let script = format!("const server = {}, request = {request};{SCRIPT}", Value::from(server.name()));
    let mut limits = Limits::default();
    limits.output = 64 << 20;
    let job = Job::new(script, [Binding::new(server, Vec::new())]).limits(limits).layer(crate::layers::of(&request));
    let outcome = Sandbox::new().run(job).await;
    assert_eq!(outcome.error, None);
    outcome.result.unwrap().to_value().unwrap()
}
