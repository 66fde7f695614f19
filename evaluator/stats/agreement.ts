import type { Agreement } from '../../model/api/feedback.ts';
import type { Estimate } from '../../model/api/stats.ts';
import { estimateShare, Z_95 } from './interval.ts';

type Confusion = Agreement['confusion'];

export function agreementOf({ bothPass, bothFail, onlyJudgePasses, onlyHumanPasses }: Confusion): Estimate {
  return estimateShare(bothPass + bothFail, bothPass + bothFail + onlyJudgePasses + onlyHumanPasses);
}

/** Cohen's kappa. Its interval is taken with one more case in each cell, so that a few agreements never look certain. */
export function kappaOf({ bothPass, bothFail, onlyJudgePasses, onlyHumanPasses }: Confusion): Estimate {
  const cells: Cells = [bothPass, onlyJudgePasses, onlyHumanPasses, bothFail];
  const mean = kappaAndError(cells).kappa;
  if (!Number.isFinite(mean)) return { mean: null, low: null, high: null };
  const { kappa, error } = kappaAndError(cells.map((count) => count + 1) as Cells);
  const [low, high] = [kappa - Z_95 * error, kappa + Z_95 * error];
  return { mean, low: Math.max(-1, Math.min(mean, low)), high: Math.min(1, Math.max(mean, high)) };
}

type Cells = [number, number, number, number];

/** The standard error is that of Fleiss, Cohen and Everitt (1969). */
function kappaAndError(cells: Cells): { kappa: number; error: number } {
  const n = cells.reduce((sum, count) => sum + count);
  const [a, b, c, d] = cells.map((count) => count / n) as Cells;
  const [judge, human] = [a + b, a + c];
  const chance = judge * human + (1 - judge) * (1 - human);
  const kappa = (a + d - chance) / (1 - chance);
  const rest = 1 - kappa;
  const agreeing = a * (1 - (judge + human) * rest) ** 2 + d * (1 - (2 - judge - human) * rest) ** 2;
  const differing = rest ** 2 * (b * (human + 1 - judge) ** 2 + c * (judge + 1 - human) ** 2);
  return { kappa, error: Math.sqrt((agreeing + differing - (kappa - chance * rest) ** 2) / n) / (1 - chance) };
}
