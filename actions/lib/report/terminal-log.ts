import { createLogUpdate } from "log-update";
import type { Secrets } from "../base/secrets.js";
import { clip } from "../base/text.js";
import { noteStep, openWaits } from "../base/waits.js";
import type { Run } from "../run/schema.js";
import { isAtWork } from "../run/transitions.js";
import { oneLine } from "./escape.js";
import { isLong, onEachChange, redacted, reportWaits, waitLine, type Log } from "./log.js";
import { dotted, duration, progressFigures, statusText } from "./wording.js";

type Terminal = NodeJS.WritableStream & { isTTY?: boolean; columns?: number };

const COLOURS = { bold: 1, dim: 2, red: 31, yellow: 33, cyan: 36 };
type Paint = (colour: keyof typeof COLOURS, text: string) => string;
type Clean = (text: string) => string;

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 120;
const LONGEST_DETAIL = 2000;

/** `keep` prints lines that stay. The other members show the runs' current state, which a live screen redraws. */
interface Screen extends Pick<Log, "activity" | "progress" | "close"> {
  keep(lines: string): void;
}

function plainScreen(stream: Terminal, clean: Clean): Screen {
  const waits = reportWaits(keep, clean);
  function keep(lines: string) {
    stream.write(`${lines}\n`);
    waits.printed();
  }
  return { keep, progress: onEachChange((line) => keep(clean(line))), activity() {}, close: waits.stop };
}

function liveScreen(stream: Terminal, clean: Clean, paint: Paint): Screen {
  // Hiding the cursor would install signal handlers to bring it back.
  const block = createLogUpdate(stream, { showCursor: true });
  const active = new Map<string, { run: Run; since: number; activity: string }>();
  const fit = (text: string) => oneLine(clean(text), (stream.columns || 80) - 3);

  function draw() {
    const now = Date.now();
    const lines = [...active.values()].flatMap(({ run, since, activity }) => {
      const mark = isAtWork(run.status) ? SPINNER.charAt(Math.floor(now / FRAME_MS) % SPINNER.length) : "·";
      const phase = run.status === "reviewing" ? `review round ${run.review_count + 1}` : statusText(run);
      return [
        `${paint("cyan", mark)} ${paint("bold", fit(`${run.issue_id} ${run.title}`))}`,
        `  ${fit(dotted([phase, progressFigures(run), duration(now - since)]))}`,
        ...(activity ? [`  ${paint("dim", fit(activity))}`] : []),
      ];
    });
    for (const wait of openWaits().filter(isLong)) lines.push(`  ${paint("dim", fit(waitLine(wait, clean)))}`);
    if (lines.length > 0) block(lines.join("\n"));
    else block.clear();
  }
  const timer = setInterval(draw, FRAME_MS).unref();

  return {
    keep(lines) {
      block.clear();
      stream.write(`${lines}\n`);
      draw();
    },
    activity(runId, text) {
      const entry = active.get(runId);
      if (entry) entry.activity = text;
      draw();
    },
    progress(run) {
      const entry = active.get(run.issue_id);
      const activity = entry?.run.phase === run.phase && isAtWork(run.status) ? entry.activity : "";
      const goesOn = isAtWork(run.status) || run.status === "queued" || run.status === "retrying";
      if (goesOn) active.set(run.issue_id, { run, since: entry?.since ?? Date.now(), activity });
      else active.delete(run.issue_id);
      draw();
    },
    close() {
      clearInterval(timer);
      active.clear();
      block.clear();
    },
  };
}

export function terminalLog(stream: Terminal, secrets: Secrets, env: NodeJS.ProcessEnv = process.env): Log {
  const isLive = stream.isTTY === true && env.TERM !== "dumb";
  const paint: Paint = (colour, text) => (isLive && !env.NO_COLOR ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text);
  const clean: Clean = (text) => redacted(text, secrets);
  const screen = isLive ? liveScreen(stream, clean, paint) : plainScreen(stream, clean);
  return {
    info(text) {
      noteStep(text);
      screen.keep(clean(text));
    },
    warn: (text) => screen.keep(`${paint("yellow", "warning:")} ${clean(text)}`),
    error: (text) => screen.keep(`${paint("red", "error:")} ${clean(text)}`),
    detail(title, text) {
      const body = clip(clean(text).trimEnd(), LONGEST_DETAIL).replace(/^/gm, "  │ ");
      screen.keep(`${clean(title)}\n${paint("dim", body)}`);
    },
    activity(runId, text) {
      noteStep(text);
      screen.activity(runId, text);
    },
    progress: (run) => screen.progress(run),
    close: () => screen.close(),
  };
}
