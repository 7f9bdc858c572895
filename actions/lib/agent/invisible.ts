const PICTURE = String.raw`\p{Extended_Pictographic}`;
const JOINING_LETTER = String.raw`(?=[\p{L}\p{M}])[\u0600-\u0DFF]`;

/** Where a reader does see the effect: in emoji, and in the spelling of Arabic and Indic scripts. */
const SEEN = [
  String.raw`(?<=${PICTURE})\uFE0F`,
  String.raw`(?<=[\d#*])\uFE0F\u20E3`,
  String.raw`(?<=${PICTURE}[\uFE0F\p{Emoji_Modifier}]?)\u200D${PICTURE}`,
  String.raw`(?<=${JOINING_LETTER})[\u200C\u200D]${JOINING_LETTER}`,
  String.raw`[\t\n\r]`,
].join("|");

const INVISIBLE_RUN = new RegExp(String.raw`(?:(?=[\p{Default_Ignorable_Code_Point}\p{Cc}])(?!${SEEN}).)+`, "gsu");

/** A longer run could spell out a message, even as code points. */
const LONGEST_SPELLED_RUN = 3;

export function dropInvisible(text: string): string {
  return text.replace(INVISIBLE_RUN, "");
}

export function revealInvisible(text: string): string {
  return text.replace(INVISIBLE_RUN, (run) => {
    const codes = [...run].map((char) => char.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0"));
    if (codes.length > LONGEST_SPELLED_RUN) return `<${codes.length} invisible characters>`;
    return codes.map((code) => `<U+${code}>`).join("");
  });
}
