import {
  type ActiveRule,
  activate,
  type RuleContext,
  readActiveRules,
} from '../../evaluator/online/rules/active-rules.ts';
import { budgetStateOf } from '../../evaluator/online/rules/pacer.ts';
import { previewRule, tryRule } from '../../evaluator/online/rules/preview.ts';
import { starterRule } from '../../evaluator/online/rules/starter.ts';
import { affordableShare } from '../../evaluator/stats/pacing.ts';
import type { RULE_ROUTES, RuleView } from '../../model/api/rules.ts';
import { inStatistics } from '../../model/filter.ts';
import type { Rule } from '../../model/rule.ts';
import { abandonJobs, countJobsByRule, resumeBackground } from '../../store/online/jobs.ts';
import { deleteRule, insertRule, replaceRule, setRulePaused } from '../../store/online/rules.ts';
import { readUsage } from '../../store/online/spending.ts';
import { cancelTask, getLatestBackfill, startTask } from '../../store/queue/tasks.ts';
import type { Services } from '../services.ts';
import { changeable, named, nameTaken } from './definitions.ts';
import type { Handlers } from './mount.ts';

export function ruleHandlers({ db, config, metrics, models }: Services): Handlers<typeof RULE_ROUTES> {
  const context: RuleContext = { rules: config.rules, metrics, models };
  const all = (): Promise<ActiveRule[]> => readActiveRules(db, context);
  const existing = async (name: string): Promise<ActiveRule> => named('rule', await all(), name);
  const checked = (rule: Rule): Rule => ({ ...rule, metrics: activate(rule, context).metrics });

  const views = async (rules: ActiveRule[]): Promise<RuleView[]> => {
    const usages = await readUsage(
      db,
      rules.map(({ name }) => name),
    );
    const waiting = await countJobsByRule(db);
    const viewOf = async (rule: ActiveRule): Promise<RuleView> => {
      const { scopeKey: _scopeKey, resolved: _resolved, calls, ...shown } = rule;
      const usage = usages.get(rule.name);
      return {
        ...shown,
        today: { calls: usage?.calls ?? 0, usd: usage?.usd ?? 0 },
        rateShare: usage && calls > 0 ? affordableShare(budgetStateOf(rule, usage, models)) : 1,
        waiting: waiting.get(rule.name) ?? 0,
        backfill: (await getLatestBackfill(db, rule.name)) ?? null,
      };
    };
    return Promise.all(rules.map(viewOf));
  };
  const view = async (name: string): Promise<RuleView> => (await views([await existing(name)]))[0] as RuleView;
  const setPaused = async (name: string, reason: string | null): Promise<RuleView> => {
    await setRulePaused(db, (await existing(name)).name, reason);
    return view(name);
  };

  return {
    listRules: async () => {
      const rules = await all();
      return { rules: await views(rules), starter: starterRule(models, rules) };
    },
    createRule: async ({ body }) => {
      if (config.rules.some(({ name }) => name === body.name) || !(await insertRule(db, checked(body))))
        throw nameTaken('rule', body.name);
      return view(body.name);
    },
    previewRule: ({ body }) => previewRule(db, activate(body, context), context),
    tryRule: async ({ body, query }, { req }) => ({
      results: await tryRule(db, activate(body, context), context, query.limit, req.raw.signal),
    }),
    getRule: ({ params }) => view(params.name),
    replaceRule: async ({ params, body }) => {
      changeable('rule', await all(), params.name, body.name);
      await replaceRule(db, checked(body));
      // The budget may have been raised.
      await resumeBackground(db, body.name);
      return view(body.name);
    },
    pauseRule: ({ params }) => setPaused(params.name, 'It was paused by request.'),
    resumeRule: ({ params }) => setPaused(params.name, null),
    deleteRule: async ({ params: { name } }) => {
      changeable('rule', await all(), name);
      const backfill = await getLatestBackfill(db, name);
      if (backfill) await cancelTask(db, backfill.id);
      await deleteRule(db, name);
      await abandonJobs(db, { rule: name });
      return {};
    },
    backfillRule: async ({ params, body }, { req }) => {
      const { name, filter } = activate(await existing(params.name), context);
      return startTask(db, {
        kind: 'backfill',
        rule: name,
        filter: inStatistics({ ...filter, ...body }),
        signal: req.raw.signal,
      });
    },
  };
}
