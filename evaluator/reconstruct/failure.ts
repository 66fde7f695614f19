import { isTop, type Outline } from './outline.ts';
import type { Answer } from './response.ts';
import type { Step } from './step.ts';
import type { ToolRun } from './tool-runs.ts';

/** Why the run as a whole failed. A failure that it recovered from is not one. */
export function failureOf(
  outline: Outline,
  frames: Step[],
  { call, response }: Answer,
  runs: ToolRun[],
): string | undefined {
  const outermost = frames[0] ?? call?.step ?? outline.subject ?? outline.steps.find(isTop);
  let root = outermost;
  while (root?.parent) root = root.parent;
  const top = root && isTop(root) ? root : undefined;
  // A server span's own message is rarely more than a status code.
  if (top?.error !== undefined) return outermost?.error ?? top.error;
  if (frames[0]?.error !== undefined) return frames[0].error;
  if (response) return undefined;
  // A wrapper may report success whatever became of the agent inside it.
  if (top?.span.status === 'ok' && top !== call?.step)
    return frames.find((frame) => frame.kind === 'agent' && frame.error !== undefined)?.error;
  // Many producers leave the top span's status unset, so an unanswered run failed if its last step did.
  const last = runs.at(-1);
  const stoppedByTool = top && call && last?.askedBy === call ? last.ran?.error : undefined;
  return call?.error ?? frames.find((frame) => frame.error !== undefined)?.error ?? stoppedByTool;
}
