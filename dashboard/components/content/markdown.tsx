import { CatchBoundary } from '@tanstack/react-router';
import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import classes from './content.module.css';
import { Picture } from './media.tsx';
import { PlainText } from './plain-text.tsx';
import { isCheapMarkdown } from './text-limits.ts';

const PLUGINS = [remarkGfm];
const INLINE_IMAGE = /(!\[[^\]\n]{0,200}\]\()(data:image\/[\w.+-]{1,20};base64,[\w+/=]{200,})/g;

// The page has its own outline, which a message's headings must not join.
const Heading: Components['h1'] = ({ children }) => <p className={classes.heading}>{children}</p>;

const COMPONENTS: Components = {
  ...Object.fromEntries(['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((tag) => [tag, Heading])),
  a: ({ href = '', children }) =>
    /^(https?:\/\/|mailto:)/i.test(href) ? (
      <a href={href} title={href} target="_blank" rel="noopener noreferrer nofollow">
        {children}
      </a>
    ) : (
      <span title={href}>{children}</span>
    ),
  input: ({ checked }) => (checked ? '☑' : '☐'),
  ul: ({ children }) => <ul dir="auto">{children}</ul>,
  ol: ({ children, start }) => (
    <ol dir="auto" start={start}>
      {children}
    </ol>
  ),
};

/** Untrusted Markdown. HTML in it stays text, only web and mail links are links, and no image loads by itself. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  // Inline images are set aside, so that their size does not count against the parser's limit.
  const images: string[] = [];
  const source = text.replace(INLINE_IMAGE, (_, start, uri) => `${start}data:…${images.push(uri) - 1}`);
  if (!isCheapMarkdown(source)) return <PlainText text={text} />;
  const img: Components['img'] = ({ src = '', alt }) => {
    const [, index] = /^data:%E2%80%A6(\d+)$/.exec(src) ?? [];
    return <Picture src={images[Number(index)] ?? src} alt={alt} />;
  };
  return (
    <CatchBoundary getResetKey={() => text} errorComponent={() => <PlainText text={text} />}>
      <div className={classes.markdown}>
        {/* Addresses pass through untouched, since `a` and `img` check them more strictly than the default does. */}
        <ReactMarkdown remarkPlugins={PLUGINS} components={{ ...COMPONENTS, img }} urlTransform={(url) => url}>
          {source}
        </ReactMarkdown>
      </div>
    </CatchBoundary>
  );
});
