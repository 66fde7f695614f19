import { ActionIcon, CopyButton } from '@mantine/core';
import { IconCheck, IconCopy } from '@tabler/icons-react';
import { isValidElement, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import content from '../../components/content/content.module.css';
import classes from './connect.module.css';

// A comment that states the default stays as it is, since it would otherwise be untrue.
const DEFAULT_ADDRESS = /(?<=["'=])http:\/\/localhost:4318/g;

const COMPONENTS: Components = {
  // The manual's other pages are not served.
  a: ({ children }) => children,
  pre: ({ children }) => (
    <div className={classes.snippet}>
      <pre>{children}</pre>
      {/* Browsers offer the clipboard only on localhost and over HTTPS. */}
      {isSecureContext && (
        <CopyButton value={isValidElement<{ children: string }>(children) ? children.props.children : ''}>
          {({ copied, copy }) => (
            <ActionIcon variant="default" aria-label={copied ? 'Copied' : 'Copy'} onClick={copy}>
              {copied ? <IconCheck size={14} /> : <IconCopy size={14} />}
            </ActionIcon>
          )}
        </CopyButton>
      )}
    </div>
  ),
};

/** A section of the manual, with this server's address in its snippets. */
export function GuideText({ markdown }: { markdown: string }): ReactNode {
  return (
    <div className={`${content.markdown} ${classes.guide}`}>
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {markdown.replaceAll(DEFAULT_ADDRESS, location.origin)}
      </ReactMarkdown>
    </div>
  );
}
