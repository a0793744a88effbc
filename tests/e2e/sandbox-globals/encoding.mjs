function attempt(action) {
  try {
    console.log([action()]);
  } catch (error) {
    console.log(error.name, error.code);
  }
}

const encoder = new TextEncoder();
const bytes = encoder.encode('aé日🙂\ud800\0');
console.log(encoder, bytes, encoder.encode(), encoder.encode(12));
for (let size = 0; size < 12; size++) {
  const destination = new Uint8Array(size);
  console.log(encoder.encodeInto('aé日🙂', destination), destination.join());
}

const decoder = new TextDecoder();
console.log(decoder, new TextDecoder(' Latin1 ', { fatal: true }).encoding);
for (const input of [
  bytes,
  bytes.buffer,
  bytes.subarray(2, 7),
  new DataView(bytes.buffer, 1, 2),
  undefined,
  'text',
  [97],
]) {
  attempt(() => decoder.decode(input));
}
console.log([...bytes].map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true })));
console.log([decoder.decode(bytes.subarray(0, 2), { stream: true }), decoder.decode(), decoder.decode(bytes)]);

for (const [label, options, input] of [
  ['utf-8', {}, [0xef, 0xbb, 0xbf, 0x61]],
  ['utf-8', { ignoreBOM: true }, [0xef, 0xbb, 0xbf, 0x61]],
  ['utf-8', { fatal: true }, [0x61, 0xff]],
  ['utf-8', { fatal: true }, [0x61]],
  ['utf-16le', {}, [0xff, 0xfe, 0x61, 0, 0x3d, 0xd8, 0x42, 0xde]],
  ['utf-16be', {}, [0, 0x61]],
  ['latin1', {}, [0x63, 0xe9]],
  ['shift_jis', {}, [0x93, 0xfa, 0x96, 0x7b]],
  ['unknown', {}, []],
]) {
  attempt(() => new TextDecoder(label, options).decode(Uint8Array.from(input)));
}
