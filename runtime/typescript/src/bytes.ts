/** Between text and bytes, with only what every platform has. */

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export function bytesOf(text: string): Uint8Array {
  return encoder.encode(text);
}

/** Reads UTF-8. A byte order mark stays, and bytes that are not valid become U+FFFD. */
export function textOf(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}

/** Reads either alphabet of base64 up to the padding, and skips whatever else is in the text. */
export function fromBase64(text: string): Uint8Array {
  const [unpadded = ''] = text.replaceAll('-', '+').replaceAll('_', '/').split('=');
  const digits = unpadded.replace(/[^A-Za-z\d+/]/g, '');
  // One digit after the last whole group is too little for a byte.
  const whole = digits.length % 4 === 1 ? digits.slice(0, -1) : digits;
  return Uint8Array.from(atob(whole), (char) => char.charCodeAt(0));
}
