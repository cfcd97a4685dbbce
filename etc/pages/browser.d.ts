// What browsers have, and Debian 12's TypeScript does not yet know.
declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: "deflate");
}
