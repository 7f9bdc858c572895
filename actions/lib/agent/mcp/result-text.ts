import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";

const leftOut = (kind: string | undefined) => `[Left out, as it is not text: ${kind ?? "binary data"}]`;

function partText(part: CallToolResult["content"][number]): string {
  switch (part.type) {
    case "text":
      return part.text;
    case "resource":
      return "text" in part.resource ? part.resource.text : leftOut(part.resource.mimeType);
    case "resource_link":
      return `${part.name}: ${part.uri}`;
    default:
      return leftOut(part.mimeType);
  }
}

export function resultText({ content, structuredContent }: CallToolResult): string {
  if (content.length === 0 && structuredContent) return JSON.stringify(structuredContent);
  return content.map(partText).join("\n");
}
