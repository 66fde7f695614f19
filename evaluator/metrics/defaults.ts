import type { Metric } from '../../model/metric.ts';
import { notCutOff } from './checks/not-cut-off.ts';
import { piiFree } from './checks/pii-free.ts';
import { responded } from './checks/responded.ts';
import { retrieved } from './checks/retrieved.ts';
import { contextOverlap } from './grounding/context-overlap.ts';
import { noToolLoop } from './tools/no-tool-loop.ts';
import { toolSuccess } from './tools/tool-success.ts';

/** These run on every trace, so each is synchronous, linear in the size of the case, and free of heavy imports. */
export const DEFAULT_METRICS: Metric[] = [
  responded,
  toolSuccess,
  noToolLoop,
  retrieved,
  contextOverlap,
  notCutOff,
  piiFree,
];
