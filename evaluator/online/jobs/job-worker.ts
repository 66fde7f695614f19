import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '../../../model/group-by.ts';
import type { Log } from '../../../model/log.ts';
import { repeat } from '../../../model/repeat.ts';
import { messageOf } from '../../../model/text.ts';
import {
  claimJobs,
  JOB_LEASE_MS,
  type JobRow,
  keyOf,
  lanesWithJobs,
  postponeBackground,
  releaseJob,
  renewJobs,
} from '../../../store/online/jobs.ts';
import { setRulePaused } from '../../../store/online/rules.ts';
import { readKnownScores } from '../../../store/online/scores.ts';
import type { Evaluation } from '../evaluation.ts';
import { type ActiveRule, pausedNamesOf, readActiveRules } from '../rules/active-rules.ts';
import { commitResults } from './commit-results.ts';
import { loadTargets } from './job-targets.ts';
import { type JobResult, runJob } from './run-job.ts';

const FREE_JOBS_AT_ONCE = 2000;
const DRAIN_MS = 5000;

/** Runs the jobs that call models, or those that do not, so that a slow judge never holds up a free metric. */
export class JobWorker {
  readonly #evaluation: Evaluation;
  readonly #paid: boolean;
  readonly #log: Log;
  readonly #capacity: number;
  /** Claimed, and not yet committed or handed back. */
  readonly #held = new Set<JobRow>();
  #finished: JobResult[] = [];
  readonly #interrupt = new AbortController();

  constructor(evaluation: Evaluation, paid: boolean, log: Log) {
    const { judge, embedder } = evaluation.context.models;
    this.#evaluation = evaluation;
    this.#paid = paid;
    this.#log = log;
    // Some more than the model takes at once, so that it never waits for a claim.
    this.#capacity = paid ? 4 * ((judge ?? embedder)?.settings.concurrency ?? 1) : FREE_JOBS_AT_ONCE;
    setMaxListeners(0, this.#interrupt.signal);
  }

  /** Works until `signal` aborts. Then the jobs under way get a few seconds, and the rest are handed back. */
  async run(signal: AbortSignal): Promise<void> {
    const drained = new AbortController();
    const loop = (name: string, everyMs: number, until: AbortSignal, step: () => Promise<unknown>): Promise<void> =>
      repeat({ name, everyMs, signal: until, log: this.#log }, step);
    const chores = Promise.all([
      loop('storing scores', 25, drained.signal, () => this.#commit()),
      loop('renewing jobs', JOB_LEASE_MS / 4, drained.signal, () => this.#renew()),
    ]);
    await loop('claiming jobs', 200, signal, () => this.#claim());
    await this.#untilIdle(DRAIN_MS);
    this.#interrupt.abort();
    await this.#untilIdle(2000);
    drained.abort();
    await chores;
  }

  async #untilIdle(patienceMs: number): Promise<void> {
    for (const deadline = Date.now() + patienceMs; this.#held.size > 0 && Date.now() < deadline; ) await sleep(25);
  }

  async #claim(): Promise<boolean> {
    const { db, context, pacer } = this.#evaluation;
    if (this.#held.size > this.#capacity / 2) return sleep(25, true);
    // Most polls find nothing, and then cost one query.
    if ((await lanesWithJobs(db, { paid: this.#paid, pausedRules: [] })).length === 0) return false;
    const rules = await readActiveRules(db, context);
    await pacer.refresh(rules);
    const queue = { paid: this.#paid, pausedRules: pausedNamesOf(rules) };
    let claimed = 0;
    for (const due of await lanesWithJobs(db, queue)) {
      if (this.#held.size >= this.#capacity) break;
      // Half at a time, so that one half runs while the other is stored.
      const jobs = await claimJobs(db, queue, due, this.#capacity - Math.max(this.#capacity / 2, this.#held.size));
      claimed += jobs.length;
      // Rules are read after the claim, so a job never meets a list that is older than itself.
      if (jobs.length > 0) await this.#start(due.lane, jobs, await readActiveRules(db, context));
    }
    return claimed > 0;
  }

  async #start(lane: number, jobs: JobRow[], rules: ActiveRule[]): Promise<void> {
    const { db, context, pacer } = this.#evaluation;
    const unstarted = new Set(jobs);
    for (const job of jobs) this.#held.add(job);
    try {
      const ids = (ofSessions: boolean): string[] =>
        jobs.filter(({ session }) => Boolean(session) === ofSessions).map(({ trace_id }) => trace_id);
      const scores = await readKnownScores(db, lane, ids(false), ids(true));
      const known = new Map(
        scores.map((score) => [keyOf({ ...score, trace_id: score.session_key ?? score.trace_id }), score]),
      );
      for await (const [job, target] of loadTargets(db, jobs, context.metrics)) {
        const rule = rules.find(({ name }) => name === job.rule);
        const budget = rule && job.task ? pacer.backgroundBudget(rule) : (rule?.budget ?? {});
        unstarted.delete(job);
        runJob(job, target, known.get(keyOf(job)), { db, context, rule, budget, signal: this.#interrupt.signal })
          .then((result) => this.#handle(result, rule))
          .catch((error) => {
            this.#held.delete(job);
            this.#log.error({ metric: job.metric, reason: messageOf(error) }, 'a job failed; it will be tried again');
          });
      }
    } finally {
      // Their leases run out.
      for (const job of unstarted) this.#held.delete(job);
    }
  }

  async #handle(result: JobResult, rule: ActiveRule | undefined): Promise<void> {
    const { db } = this.#evaluation;
    const { job, kind } = result;
    if (kind === 'rule-broken') {
      await setRulePaused(db, job.rule, result.reason);
      this.#log.error({ rule: job.rule, reason: result.reason }, 'a rule was paused');
      await releaseJob(db, job, 0, false);
    } else if (kind === 'interrupted') await releaseJob(db, job, 1000, false);
    // Calls under way reserve their worst case, and most of it comes back.
    else if (kind === 'over-budget' && rule?.budget.usdPerDay && job.attempts < 4)
      await releaseJob(db, job, 2000, true);
    else if (kind === 'over-budget' && job.task) {
      await releaseJob(db, job, 0, false);
      await postponeBackground(db, job.rule);
    } else return void this.#finished.push(result);
    this.#held.delete(job);
  }

  async #commit(): Promise<void> {
    const { db, settings } = this.#evaluation;
    for (const [lane, results] of groupBy(this.#finished, ({ job }) => job.lane)) {
      // If the database is away, results that were paid for are kept and stored later.
      await commitResults(db, lane, results, Boolean(settings.exportScores));
      const done = new Set(results);
      this.#finished = this.#finished.filter((result) => !done.has(result));
      for (const { job } of results) this.#held.delete(job);
    }
  }

  async #renew(): Promise<void> {
    for (const [lane, jobs] of groupBy(this.#held, (job) => job.lane)) await renewJobs(this.#evaluation.db, lane, jobs);
  }
}
