import type {
  AuthProvider,
  ElicitRequest,
  ElicitResult,
  OAuthClientProvider,
  Transport,
} from '@modelcontextprotocol/client';
import type { Layer } from './types.js';

/** What a program can set for one server. Each wins over what was generated. */
export interface ServerOptions {
  url?: string | undefined;
  /** Added to the generated headers. */
  headers?: Record<string, string> | undefined;
  command?: string | undefined;
  args?: string[] | undefined;
  /** Added to the generated environment. */
  env?: Record<string, string> | undefined;
  /** A relative path starts at the SDK folder. */
  cwd?: string | undefined;
  /** Any transport of the official client. To allow reconnecting, pass a function that makes a new one each time. */
  transport?: Transport | (() => Transport | Promise<Transport>) | undefined;
  timeoutMs?: number | undefined;
  /** Set to false for a server whose state would be lost, such as a browser. */
  reconnect?: boolean | undefined;
  /** Layers for every call to this server, outermost first. A new list replaces the old one. */
  layers?: readonly Layer[] | undefined;
  authProvider?: AuthProvider | OAuthClientProvider | undefined;
  /** Called when a connection that was lost has been made again. */
  onReconnect?: ((event: { server: string; reason: string }) => void) | undefined;
  /** Answers a server that asks the user for input. Without it, such requests are declined. */
  onElicit?: ((request: ElicitRequest['params']) => ElicitResult | Promise<ElicitResult>) | undefined;
}
