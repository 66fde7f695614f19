import frameworks from '../../../docs/frameworks.md?raw';
import instrumentation from '../../../docs/instrumentation.md?raw';

import receivers from '../../../docs/receivers.md?raw';

/** `id` is the anchor by which the manual links to it. */
export type Guide = { id: string; title: string; markdown: string };

/** A page's opening and each of its second-level sections. */
function sectionsOf(page: string): Guide[] {
  return page.split(/^## /m).map((section) => {
    const [heading = '', ...lines] = section.split(/\r?\n/);
    const title = heading.replace(/^# /, '');
    const id = title
      .toLowerCase()
      .replaceAll(' ', '-')
      .replace(/[^\w-]/g, '');
    return { id, title, markdown: lines.join('\n') };
  });
}

const receiverGuides = sectionsOf(receivers);

/** A framework that has a receiver of its own is described there, and its section only points to that. */
const frameworkGuides = sectionsOf(frameworks)
  .slice(1)
  .map((guide) => {
    const described = receiverGuides.find(({ id }) => id === guide.id);
    return described ?? guide;
  });
const isGeneral = ({ title }: Guide): boolean => title.startsWith('OpenTelemetry');

/** The manual's own sections, so that each snippet is written once. */
export const GUIDES: Record<string, Guide[]> = {
  'Any app': [
    ...sectionsOf(instrumentation)
      .slice(0, 1)
      .map((guide) => ({ ...guide, title: 'tracegrade for Node' })),
    ...frameworkGuides.filter(isGeneral),
    ...receiverGuides.filter(({ id }) => id === 'python-over-grpc'),
  ],
  Frameworks: frameworkGuides.filter((guide) => !isGeneral(guide)),
};
