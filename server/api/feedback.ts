import { agreementOf, kappaOf } from '../../evaluator/stats/agreement.ts';
import type { Agreement, FEEDBACK_ROUTES, Feedback } from '../../model/api/feedback.ts';
import { groupBy } from '../../model/group-by.ts';
import {
  deleteFeedback,
  findUnlabelled,
  readLabelNames,
  readVerdictPairs,
  saveFeedback,
  type VerdictPair,
} from '../../store/online/feedback.ts';
import type { Services } from '../services.ts';
import type { Handlers } from './mount.ts';

export function feedbackHandlers({ db, redactText }: Services): Handlers<typeof FEEDBACK_ROUTES> {
  const save = (feedback: Omit<Feedback, 'createdMs'>): Promise<Record<string, never>> =>
    saveFeedback(db, { ...feedback, comment: feedback.comment && redactText(feedback.comment) }).then(() => ({}));
  return {
    // The author is the app's id for its user, which may be an email address.
    addFeedback: ({ body }) => save({ ...body, author: body.author && redactText(body.author), source: 'user' }),
    addLabel: ({ body }) => save({ ...body, source: 'reviewer' }),
    deleteLabel: ({ params, query }) =>
      deleteFeedback(db, { ...params, ...query, source: 'reviewer' }).then(() => ({})),
    listLabelNames: async () => ({ names: await readLabelNames(db) }),
    getAgreement: async ({ filter, query }) => {
      const pairs = await readVerdictPairs(db, filter, query.labelName);
      const metrics = [...groupBy(pairs, ({ metric, version }) => `${metric}\0${version}`).values()].map(summarise);
      return { metrics: metrics.sort((a, b) => a.metric.localeCompare(b.metric)) };
    },
    getReviewQueue: async ({ filter, query }) => ({
      traceIds: await findUnlabelled(db, filter, query.labelName, query.limit),
    }),
  };
}

function summarise(pairs: VerdictPair[]): Agreement {
  const { metric, version, label } = pairs[0] as VerdictPair;
  const count = (judge: boolean, human: boolean): number =>
    pairs.filter((pair) => pair.judge === judge && pair.human === human).length;
  const confusion = {
    bothPass: count(true, true),
    bothFail: count(false, false),
    onlyJudgePasses: count(true, false),
    onlyHumanPasses: count(false, true),
  };
  const differing = pairs.filter(({ judge, human }) => judge !== human).slice(0, 100);
  return {
    metric,
    version,
    label,
    count: pairs.length,
    confusion,
    agreement: agreementOf(confusion),
    kappa: kappaOf(confusion),
    disagreements: differing.map(({ traceId, judge }) => ({ traceId, judgePassed: judge })),
  };
}
