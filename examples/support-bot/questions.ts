import { ARTICLES } from './handbook.ts';

/** By the title of the article that answers them. */
const QUESTIONS: Record<string, string[]> = {
  Returns: [
    'Can I return an unused stove?',
    'Are returns free?',
    'How do I print a return label?',
    'Is it too late to return a lamp after three weeks?',
  ],
  Refunds: [
    'How long does a refund take?',
    'Where does my money go?',
    'Are gift vouchers refunded in cash?',
    'Why has my refund not come?',
  ],
  Exchanges: [
    'Can I exchange a fleece?',
    'Is it free to swap gloves?',
    'How often may I exchange an item?',
    'When do you send the swap?',
  ],
  Delivery: [
    'What does express delivery cost?',
    'When is shipping free?',
    'How slow is standard delivery?',
    'Will express get here tomorrow?',
  ],
  'Delivery abroad': [
    'Do you ship to France?',
    'Are duties included?',
    'How long does it take to Canada?',
    'Will customs charge me?',
  ],
  Warranty: [
    'How long is the warranty on a backpack?',
    'Does the guarantee cover wear?',
    'A strap broke. Am I covered?',
    'Is my tent covered for accidents?',
  ],
  Repairs: [
    'Can you fix a zip?',
    'How long does a repair take?',
    'My seam is torn. Can you help?',
    'What is the cheapest repair?',
  ],
  Washing: [
    'How hot can I wash my jacket?',
    'May I use softener on a waterproof?',
    'How do I dry a rain shell?',
    'My jacket lost its coating. What now?',
  ],
  'Boot sizes': [
    'Do your boots run large?',
    'Are there wide fittings?',
    'Which boots go with thick socks?',
    'How do your boots fit?',
  ],
  Payment: ['Do you accept PayPal?', 'Is there interest on instalments?', 'Can I use a credit card?', 'How can I pay?'],
};

/** A dataset for `answerQuestion`, with the handbook's own words as each reference. Each question comes twice: tidy, and as typed in haste. */
export const HANDBOOK_EXAMPLES = ARTICLES.flatMap(([title, , reference]) =>
  (QUESTIONS[title] ?? [])
    .flatMap((question) => [question, question.toLowerCase().replace(/[.?]/g, '')])
    .map((question) => ({ input: { question }, reference })),
);
