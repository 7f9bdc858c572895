import type { Overview } from "../run/overview.js";
import { rolesOf, shortDate } from "./dashboard-wording.js";
import { diagram, mermaidText } from "./mermaid.js";

/** As many dates as fit side by side. */
export const DAYS_DRAWN = 14;
const WIDTH = 820;
/** Both stand out from a light page and from a dark one. */
const BLUE = "#4184e4";
const PURPLE = "#986ee2";

interface Chart {
  title: string;
  bars: { label: string; dollars: number }[];
  colour: string;
  horizontal?: boolean;
}

function barChart({ title, bars, colour, horizontal }: Chart): string | null {
  const highest = Math.max(0, ...bars.map(({ dollars }) => dollars));
  if (highest < 0.01) return null;
  const config = {
    xyChart: { width: WIDTH, height: horizontal ? 80 + 34 * bars.length : 280, titleFontSize: 16 },
    themeVariables: { xyChart: { backgroundColor: "transparent", plotColorPalette: colour } },
  };
  return diagram(config, [
    `xychart-beta${horizontal ? " horizontal" : ""}`,
    `title "${title}"`,
    `x-axis [${bars.map(({ label }) => `"${label}"`).join(", ")}]`,
    `y-axis 0 --> ${(highest * 1.1).toFixed(3)}`,
    `bar [${bars.map(({ dollars }) => dollars.toFixed(3)).join(", ")}]`,
  ]);
}

export function costByDayChart({ days }: Overview): string | null {
  const bars = days.slice(-DAYS_DRAWN).map(({ date, cost_usd }) => ({ label: shortDate(date), dollars: cost_usd }));
  return barChart({ title: "US dollars by day", bars, colour: BLUE });
}

export function costByRoleChart({ lastDays, days }: Overview): string | null {
  const bars = rolesOf(lastDays).map(([role, { cost_usd }]) => ({ label: mermaidText(role, 20), dollars: cost_usd }));
  return barChart({ title: `US dollars by role, last ${days.length} days`, bars, colour: PURPLE, horizontal: true });
}
