import { Stack, Text } from '@mantine/core';
import { type Icon, IconSettings, IconSparkles, IconUser } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { Content, Part, Role } from '../../../model/content.ts';
import { IconDisc, type Tone } from '../marks.tsx';
import classes from './content.module.css';
import { Disclosure, Some } from './disclosure.tsx';
import { Markdown } from './markdown.tsx';
import { InlineFile, LinkedFile } from './media.tsx';
import { JsonView } from './plain-text.tsx';
import { ToolUse } from './tool-use.tsx';

type Speaker = { label: string; icon: Icon; tone: Tone };

export const SPEAKERS: Record<Role, Speaker> = {
  user: { label: 'User', icon: IconUser, tone: 'neutral' },
  model: { label: 'Model', icon: IconSparkles, tone: 'accent' },
  system: { label: 'System', icon: IconSettings, tone: 'neutral' },
};

/** One turn or step of a conversation. `aside` stands at the end of its first line. */
export function Turn({
  label,
  icon,
  tone,
  aside,
  children,
}: Speaker & { aside?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className={classes.turn}>
      <IconDisc icon={icon} tone={tone} />
      <header>
        <h3>{label}</h3>
        {aside}
      </header>
      <Stack gap="xs">{children}</Stack>
    </section>
  );
}

export function Message({ content }: { content: Content }): ReactNode {
  return (
    <Turn {...SPEAKERS[content.role]}>
      <Parts parts={content.parts} />
    </Turn>
  );
}

export function Parts({ parts }: { parts: Part[] }): ReactNode {
  if (parts.every((part) => 'text' in part && part.text.trim() === '')) return <Absent>Empty.</Absent>;
  return <Some items={parts}>{(part, i) => <PartView key={i} part={part} />}</Some>;
}

/** Says why something is not there. */
export function Absent({ children }: { children: ReactNode }): ReactNode {
  return (
    <Text size="sm" c="dimmed" fs="italic">
      {children}
    </Text>
  );
}

function PartView({ part }: { part: Part }): ReactNode {
  if ('text' in part) {
    const text = <Markdown text={part.text} />;
    return part.thought ? <Disclosure summary="Reasoning">{text}</Disclosure> : text;
  }
  if ('function_call' in part) return <ToolUse {...part.function_call} />;
  if ('function_response' in part)
    return <ToolUse name={part.function_response.name} result={part.function_response} />;
  if ('inline_data' in part) return <InlineFile type={part.inline_data.mime_type} data={part.inline_data.data} />;
  if ('file_data' in part) return <LinkedFile type={part.file_data.mime_type} uri={part.file_data.file_uri} />;
  return <JsonView value={part.data} />;
}
