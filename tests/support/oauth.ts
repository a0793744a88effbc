/** An MCP server behind a strict authorisation server, both on loopback. */
import { createHash, randomUUID } from 'node:crypto';
import type http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import type { TestContext } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { root } from './folders.js';
import { serveHttp } from './scripted.js';

export const BROWSER = `'${process.execPath}' '${path.join(root, 'tests/servers/browser.mjs')}'`;
export const OWN_CLIENT = { id: 'own-client', secret: 'own-client-secret' };

export type Reply = [status: number, body?: unknown, headers?: http.OutgoingHttpHeaders];

/** A request to either server. */
export interface Request {
  url: URL;
  body: string;
  headers: http.IncomingHttpHeaders;
}

/** The command that an error's help says to run. */
export function advisedCommand(stderr: string): string | undefined {
  return /run `(toolbind login [^`]*)`/.exec(stderr)?.[1];
}

/** Tests change its public fields to make it behave otherwise. */
export class Provider {
  url = '';
  issuer = '';
  resource = '';
  /** Replaces fields of the authorisation server's metadata. */
  metadata: Record<string, unknown> = {};
  /** Replaces parameters of the redirect. */
  redirect: Record<string, string> = {};
  /** Replaces the token endpoint's reply. */
  tokenReply: Reply | undefined;
  /** Replaces the MCP server's reply. */
  mcpReply: Reply | undefined;
  /** Sees each request first. What it returns replaces the reply, which `usual` would give. */
  intercept: (request: Request, usual: () => Promise<Reply>) => Reply | undefined | Promise<Reply> = () => undefined;
  /** Replaces the check of the client at the token endpoint. */
  knowsClient: ((form: URLSearchParams, authorization: string) => boolean) | undefined;
  /** Whether the MCP server wants a token only for `tools/call`. */
  listsOpenly = false;
  /** What the tool `write` needs. */
  writeScope = 'notes:write';
  /** Each live token, with its scope. A refresh token works once. */
  readonly accessTokens = new Map<string, string>();
  readonly refreshTokens = new Map<string, string>();
  readonly seen = { registrations: 0, refreshes: 0, refusals: 0, links: [] as URLSearchParams[] };
  readonly #codes = new Map<string, URLSearchParams>();

  static async start(t: TestContext): Promise<Provider> {
    const provider = new Provider();
    const serve = (answer: (url: URL, body: string, authorization: string) => Reply | Promise<Reply>) =>
      serveHttp(t, async (request, response) => {
        const url = new URL(request.url ?? '', 'http://127.0.0.1');
        const sent = await text(request);
        const usual = async () => answer(url, sent, request.headers.authorization ?? '');
        const replaced = provider.intercept({ url, body: sent, headers: request.headers }, usual);
        const [status, body, headers] = await (replaced ?? usual());
        response.writeHead(status, { 'content-type': 'application/json', ...headers });
        response.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
      });
    provider.issuer = new URL(await serve((...request) => provider.#authority(...request))).origin;
    provider.url = await serve((...request) => provider.#mcp(...request));
    provider.resource = provider.url;
    return provider;
  }

  #mcp(url: URL, body: string, authorization: string): Reply {
    if (url.pathname === '/about') {
      return [200, { resource: this.resource, authorization_servers: [this.issuer], scopes_supported: ['unused'] }];
    }
    if (url.pathname !== '/mcp' || !body) return [404];
    if (this.mcpReply) return this.mcpReply;
    const isOpen = this.listsOpenly && JSON.parse(body).method !== 'tools/call';
    const scope = isOpen ? '' : this.accessTokens.get(authorization.replace('Bearer ', ''));
    if (scope === undefined) {
      this.seen.refusals++;
      const challenge = `Bearer resource_metadata="${new URL('/about', this.url)}", scope="notes:read"`;
      return [401, `not valid: ${authorization}`, { 'www-authenticate': challenge }];
    }
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return [202];
    if (params?.name === 'write' && !scope.split(' ').includes(this.writeScope)) {
      const challenge = `Bearer error="insufficient_scope", scope="${this.writeScope}"`;
      return [403, `too weak: ${authorization}`, { 'www-authenticate': challenge }];
    }
    const results: Record<string, unknown> = {
      initialize: { protocolVersion: '2025-11-25', capabilities: {}, serverInfo: { name: 'notes', version: '1' } },
      'tools/list': { tools: ['read', 'write'].map((name) => ({ name, inputSchema: { type: 'object' } })) },
      'tools/call': { content: [], structuredContent: { scope } },
    };
    const reply = method in results ? { result: results[method] } : { error: { code: -32601, message: 'unknown' } };
    return [200, { jsonrpc: '2.0', id, ...reply }];
  }

  async #authority(url: URL, body: string, authorization: string): Promise<Reply> {
    const form = new URLSearchParams(body);
    switch (url.pathname) {
      case '/.well-known/oauth-authorization-server':
        return [200, { ...this.#metadata(), ...this.metadata }];
      case '/register':
        return [201, { ...JSON.parse(body), client_id: `client-${++this.seen.registrations}` }];
      case '/authorize': {
        const [code, link] = [randomUUID(), url.searchParams];
        this.seen.links.push(link);
        this.#codes.set(code, link);
        const answer = new URLSearchParams({ code, state: `${link.get('state')}`, iss: this.issuer, ...this.redirect });
        return [302, undefined, { location: `${link.get('redirect_uri')}?${answer}` }];
      }
      case '/token':
        return this.tokenReply ?? this.#token(form, authorization);
      case '/revoke':
        this.refreshTokens.delete(form.get('token') ?? '');
        return [200];
      default:
        return [404];
    }
  }

  #metadata(): object {
    return {
      issuer: this.issuer,
      authorization_endpoint: `${this.issuer}/authorize`,
      token_endpoint: `${this.issuer}/token`,
      registration_endpoint: `${this.issuer}/register`,
      revocation_endpoint: `${this.issuer}/revoke`,
      code_challenge_methods_supported: ['S256'],
      authorization_response_iss_parameter_supported: true,
    };
  }

  async #token(form: URLSearchParams, authorization: string): Promise<Reply> {
    const isOwnClient = authorization === `Basic ${btoa(`${OWN_CLIENT.id}:${OWN_CLIENT.secret}`)}`;
    const isKnown =
      this.knowsClient?.(form, authorization) ?? (isOwnClient || form.get('client_id')?.startsWith('client-'));
    if (!isKnown) return [401, { error: 'invalid_client' }];
    if (form.get('resource') !== this.resource) return [400, { error: 'invalid_target' }];
    const scope = form.has('code') ? this.#redeem(form) : await this.#rotate(form.get('refresh_token') ?? '');
    if (scope === undefined) return [400, { error: 'invalid_grant' }];
    const [access_token, refresh_token] = [`secret-${randomUUID()}`, `secret-${randomUUID()}`];
    this.accessTokens.set(access_token, scope);
    this.refreshTokens.set(refresh_token, scope);
    return [200, { access_token, refresh_token, token_type: 'Bearer', expires_in: 3600 }];
  }

  #redeem(form: URLSearchParams): string | undefined {
    const link = this.#codes.get(form.get('code') ?? '');
    const proof = createHash('sha256')
      .update(`${form.get('code_verifier')}`)
      .digest('base64url');
    const fits = link?.get('code_challenge') === proof && link.get('redirect_uri') === form.get('redirect_uri');
    return fits ? (link.get('scope') ?? '') : undefined;
  }

  async #rotate(token: string): Promise<string | undefined> {
    this.seen.refreshes++;
    const scope = this.refreshTokens.get(token);
    this.refreshTokens.delete(token);
    // Slow, so that other calls and processes come to need the token meanwhile.
    await sleep(300);
    return scope;
  }
}
