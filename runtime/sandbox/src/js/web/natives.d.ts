/** What worker/web.rs provides. Every string passed in must be well-formed. */
declare module 'toolbind:web' {
  export type UrlPart =
    'href' | 'protocol' | 'username' | 'password' | 'host' | 'hostname' | 'port' | 'pathname' | 'search' | 'hash';
  export type UrlParts = Record<UrlPart | 'origin', string>;

  /** Gives undefined for an invalid URL. */
  export function parseUrl(input: string, base: string | undefined): UrlParts | undefined;
  /** A value that the part can't take changes nothing. */
  export function updateUrl(href: string, part: Exclude<UrlPart, 'href'>, value: string): UrlParts;
  export function parseQuery(query: string): [string, string][];
  export function serializeQuery(pairs: [string, string][]): string;

  export interface Decoder {
    encoding: string;
    /** Gives undefined if the decoder is fatal and the bytes are malformed. */
    decode(bytes: Uint8Array, last: boolean): string | undefined;
  }
  /** Gives undefined for an unknown label. */
  export function createDecoder(label: string, fatal: boolean, keepBom: boolean): Decoder | undefined;
  export function encodeUtf8(text: string): Uint8Array;
  export function displayWidth(text: string): number;

  /** The built-in kind of an object, such as `Map` or `Error`, whatever its prototype claims. */
  export function kindOf(value: object): string;
  export function proxyTarget(value: object): object | undefined;
  export function promiseState(promise: object): ['pending' | 'fulfilled' | 'rejected', unknown];
}

// QuickJS has these, though the language does not.
declare class DOMException extends Error {
  constructor(message?: string, name?: string);
}
declare function queueMicrotask(callback: () => void): void;
