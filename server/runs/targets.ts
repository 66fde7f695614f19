import { dirname } from 'node:path';
import { openTarget } from '../../evaluator/targets/open.ts';
import type { Target } from '../../evaluator/targets/target.ts';
import type { Destination } from '../../evaluator/targets/traces.ts';
import { UserError } from '../../model/errors.ts';
import { cutText } from '../../model/text.ts';
import type { Config } from '../config.ts';

/** What is known of a target that has been closed again. Its metrics can no longer be called. */
type TargetFacts = Omit<Target, 'run' | 'close'>;

/** The config's targets, which are all that a request can reach. */
export type Targets = {
  /** Where their spans go. It is set once the server listens. */
  destination: Destination;
  /** Loads it afresh, so that a run has the user's latest code. The caller must close it. */
  open(name: string, signal: AbortSignal): Promise<Target>;
  describe(name: string): Promise<TargetFacts>;
};

/** Long enough for the checks of one form, and short enough that an edited schema is soon seen. */
const REMEMBER_MS = 5000;

export function configuredTargets({ targets, file, prices }: Config, stopping: AbortSignal): Targets {
  const destination = { url: '' };
  const described = new Map<string, Promise<TargetFacts>>();

  async function open(name: string, signal: AbortSignal): Promise<Target> {
    const entry = Object.hasOwn(targets, name) ? targets[name] : undefined;
    if (entry) return openTarget(name, entry, { traces: destination, folder: file && dirname(file), signal, prices });
    const known = Object.keys(targets).join(', ') || 'none';
    throw new UserError(`the config has no target ${JSON.stringify(cutText(name, 100))}; it has ${known}`);
  }

  async function load(name: string): Promise<TargetFacts> {
    try {
      const target = await open(name, stopping);
      await target.close();
      setTimeout(() => described.delete(name), REMEMBER_MS).unref();
      return target;
    } catch (error) {
      described.delete(name);
      throw error;
    }
  }

  function describe(name: string): Promise<TargetFacts> {
    const facts = described.get(name) ?? load(name);
    described.set(name, facts);
    return facts;
  }

  return { destination, open, describe };
}
