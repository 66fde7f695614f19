import { IconTool } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { FunctionResponse } from '../../../model/content.ts';
import type { Json } from '../../../model/json.ts';
import { Tag } from '../marks.tsx';
import classes from './content.module.css';
import { JsonView } from './plain-text.tsx';

type ToolUseProps = { name: string; args?: Json; result?: FunctionResponse; note?: string };

/** A tool's call, its result, or both. */
export function ToolUse({ name, args, result, note }: ToolUseProps): ReactNode {
  const error = result?.error;
  const rows = {
    Arguments: args,
    Result: error !== undefined && result?.response === null ? undefined : result?.response,
    Error: error,
  };
  return (
    <div className={classes.card} data-tone={error === undefined ? undefined : 'bad'}>
      <div className={classes.cardTitle}>
        <IconTool size={14} aria-hidden />
        <b>{name}</b>
        {error !== undefined && <Tag tone="bad">failed</Tag>}
        {note && <Tag>{note}</Tag>}
      </div>
      <dl className={classes.pairs}>
        {Object.entries(rows).map(
          ([label, value]) =>
            value !== undefined && (
              <div key={label}>
                <dt>{label}</dt>
                <dd>
                  <JsonView value={value} />
                </dd>
              </div>
            ),
        )}
      </dl>
    </div>
  );
}
