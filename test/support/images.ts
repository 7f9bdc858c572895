/** A PNG of one pixel. Its header can claim another width, which also tells two apart. */
export function png(width = 1) {
  const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const bytes = Buffer.from(pixel, "base64");
  bytes.writeUInt32BE(width, 16);
  return bytes;
}

/** The widths of the PNGs in a request to the scripted model. */
export function widthsIn({ wire }) {
  return [...wire.matchAll(/image\/png;base64,([^"]+)/g)].map(([, data]) =>
    Buffer.from(data, "base64").readUInt32BE(16),
  );
}
