import { pause } from './simulation.ts';

export type Article = { id: string; text: string; score: number; metadata: { title: string } };

/** Title, search words and text. */
export const ARTICLES: [string, string, string][] = [
  [
    'Returns',
    'return returns back unused days',
    'Unused items can be returned within 30 days of delivery. Return labels are free, and you can print one from your order page.',
  ],
  [
    'Refunds',
    'refund refunded money back',
    'Refunds go to the original payment method within 5 working days of the parcel reaching our warehouse. Gift cards are refunded as store credit.',
  ],
  [
    'Exchanges',
    'exchange swap size small',
    'You can exchange an item for another size once, at no charge. We send the new size as soon as the carrier scans your parcel.',
  ],
  [
    'Delivery',
    'delivery shipping express cost',
    'Standard delivery takes 3 to 5 working days and is free on orders over $60. Express delivery costs $12 and arrives the next working day.',
  ],
  [
    'Delivery abroad',
    'ship abroad canada customs duties',
    'We ship to Canada, the UK and the EU in 7 to 10 working days. Duties and taxes are included in the price at checkout.',
  ],
  [
    'Warranty',
    'warranty broke guarantee tent',
    'Tents and backpacks have a 5 year warranty against faults in materials and stitching. Normal wear and accidental damage are not covered.',
  ],
  [
    'Repairs',
    'repair zip fix torn',
    'Our workshop repairs zips, seams and poles from $15. Most repairs are finished within 2 weeks.',
  ],
  [
    'Washing',
    'wash dry waterproof jacket',
    'Wash waterproof jackets at 30 degrees with a technical cleaner and no fabric softener. Tumble dry on low for 20 minutes to restore the coating.',
  ],
  [
    'Boot sizes',
    'boots size fit wide',
    'Our boots run half a size small, so order half a size up for thick socks. Wide fittings are available in sizes 7 to 13.',
  ],
  [
    'Payment',
    'pay paypal card instalments',
    'We accept credit cards, PayPal and gift cards. Orders over $150 can be paid in 3 monthly instalments without interest.',
  ],
];

/** A keyword search that stands in for a vector store. */
export async function searchArticles(query: string): Promise<Article[]> {
  await pause(70);
  const asked = new Set(query.toLowerCase().match(/[a-z]+/g));
  return ARTICLES.map(([title, keywords, text]) => {
    const matches = keywords.split(' ').filter((word) => asked.has(word)).length;
    const score = Number((matches / (matches + 0.5)).toFixed(2));
    return { id: title.toLowerCase().replace(' ', '-'), text, score, metadata: { title } };
  })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, 3);
}
