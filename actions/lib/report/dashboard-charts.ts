import type { Overview } from "../run/overview.js";
import { rolesOf, shortDate } from "./dashboard-wording.js";
import { diagram, mermaidText } from "./mermaid.js";

const DAYS_DRAWN = 14;
const FEWEST_DAYS = 3;
/** Both stand out from a light page and from a dark one. */
const BLUE = "#4184e4";
const PURPLE = "#986ee2";

/** The amounts are in the labels, since beside a scale Mermaid draws a bar even for zero. */
function barChart(title: string, colour: string, bars: { name: string; dollars: number }[]): string | null {
  const highest = Math.max(0, ...bars.map(({ dollars }) => dollars));
  if (highest < 0.01) return null;
  const xyChart = {
    width: 700,
    height: 50 + 26 * bars.length,
    titleFontSize: 16,
    xAxis: { showTick: false, showAxisLine: false, labelPadding: 8 },
    yAxis: { showTick: false, showAxisLine: false, showLabel: false },
  };
  const themeVariables = { xyChart: { backgroundColor: "transparent", plotColorPalette: colour } };
  return diagram({ xyChart, themeVariables }, [
    "xychart-beta horizontal",
    `title "${title}"`,
    `x-axis [${bars.map(({ name, dollars }) => `"${mermaidText(name, 20)} · $${dollars.toFixed(2)}"`).join(", ")}]`,
    `y-axis 0 --> ${highest.toFixed(3)}`,
    `bar [${bars.map(({ dollars }) => dollars.toFixed(3)).join(", ")}]`,
  ]);
}

/** Newest first, back to the first day that cost anything. */
export function costByDayChart({ days }: Overview): string | null {
  const bars = days.slice(-DAYS_DRAWN).map(({ date, cost_usd }) => ({ name: shortDate(date), dollars: cost_usd }));
  const first = bars.findIndex(({ dollars }) => dollars > 0);
  return barChart("Cost by day", BLUE, bars.slice(Math.min(first, bars.length - FEWEST_DAYS)).reverse());
}

export function costByRoleChart({ lastDays, days }: Overview): string | null {
  const bars = rolesOf(lastDays).map(([name, { cost_usd }]) => ({ name, dollars: cost_usd }));
  return barChart(`Cost by role, last ${days.length} days`, PURPLE, bars);
}
