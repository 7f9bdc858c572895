import type { Image } from "../model/chat.js";

/** Claude refuses an image of over 5 MB as Base64, or 8,000 pixels a side. */
export const MAX_IMAGE_BYTES = 3_750_000;
const MAX_SIDE = 8_000;

/**
 * These hold for an opening message, and again for the tool results after it. Together they stay within Gemini's 20 MB
 * a request, and the 20 images past which Claude takes only small ones.
 */
const MOST_IMAGES = 10;
const MOST_BASE64 = 9_000_000;

export function fitTogether(images: readonly Image[]): boolean {
  return images.length <= MOST_IMAGES && images.reduce((sum, { data }) => sum + data.length, 0) <= MOST_BASE64;
}

interface Format {
  mediaType: Image["mediaType"];
  /** Its first bytes, in hex. */
  magic: RegExp;
  /** A provider refuses the whole request for an image that is cut short. */
  isWhole: (bytes: Buffer) => boolean;
  sides: (bytes: Buffer) => number[];
}

const FORMATS: Format[] = [
  {
    mediaType: "image/png",
    magic: /^89504e470d0a1a0a/,
    isWhole: (bytes) => bytes.includes("IEND"),
    sides: (bytes) => [bytes.readUInt32BE(16), bytes.readUInt32BE(20)],
  },
  { mediaType: "image/jpeg", magic: /^ffd8ff/, isWhole: (bytes) => bytes.includes("ffd9", "hex"), sides: jpegSides },
  {
    mediaType: "image/gif",
    magic: /^474946383[79]61/,
    isWhole: (bytes) => bytes.includes("003b", -16, "hex"),
    sides: (bytes) => [bytes.readUInt16LE(6), bytes.readUInt16LE(8)],
  },
  {
    mediaType: "image/webp",
    magic: /^52494646.{8}57454250/,
    isWhole: (bytes) => bytes.length >= bytes.readUInt32LE(4) + 8,
    sides: webpSides,
  },
];

/** The markers C0 to CF start a frame, except these three. */
const NOT_FRAMES = [0xc4, 0xc8, 0xcc];

function jpegSides(bytes: Buffer): number[] {
  for (let at = 2; ;) {
    const marker = bytes.readUInt8(at + 1);
    if (marker >> 4 === 0xc && !NOT_FRAMES.includes(marker)) return [7, 5].map((skip) => bytes.readUInt16BE(at + skip));
    at += marker === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  }
}

function webpSides(bytes: Buffer): number[] {
  const kind = bytes.toString("latin1", 12, 16);
  if (kind === "VP8X") return [24, 27].map((at) => bytes.readUIntLE(at, 3) + 1);
  if (kind === "VP8L") return [0, 14].map((shift) => ((bytes.readUInt32LE(21) >> shift) & 0x3fff) + 1);
  return [26, 28].map((at) => bytes.readUInt16LE(at) & 0x3fff);
}

const formatOf = (bytes: Buffer) => FORMATS.find(({ magic }) => magic.test(bytes.toString("hex", 0, 12)));

export const isImage = (bytes: Buffer) => formatOf(bytes) !== undefined;

/** The image, or why no model is given it, in words that follow "because". */
export function imageOf(bytes: Buffer): Image | string {
  const format = formatOf(bytes);
  if (!format) return "it is no PNG, JPEG, GIF or WebP";
  if (bytes.length > MAX_IMAGE_BYTES) return `it is over ${MAX_IMAGE_BYTES / 1e6} MB`;
  try {
    const sides = format.sides(bytes);
    if (Math.max(...sides) > MAX_SIDE) return `it is over ${MAX_SIDE} pixels a side`;
    if (format.isWhole(bytes) && !sides.includes(0))
      return { mediaType: format.mediaType, data: bytes.toString("base64") };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return "it is damaged";
}
