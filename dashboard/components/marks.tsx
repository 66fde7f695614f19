import { type Icon, IconAlertTriangle, IconCheck, IconInfoCircle } from '@tabler/icons-react';
import type { ComponentProps, ReactNode } from 'react';
import classes from './marks.module.css';

export type Tone = 'good' | 'bad' | 'warn' | 'accent' | 'neutral';

type TagProps = ComponentProps<'span'> & { tone?: Tone; icon?: Icon; quiet?: boolean };

export function Tag({ tone = 'neutral', icon: Mark, quiet, children, ...rest }: TagProps): ReactNode {
  return (
    <span className={classes.tag} data-tone={tone} data-quiet={quiet} {...rest}>
      {Mark && <Mark size={12} stroke={2.5} aria-hidden />}
      <span>{children}</span>
    </span>
  );
}

export function IconDisc({ icon: Mark, tone, size = 28 }: { icon: Icon; tone: Tone; size?: number }): ReactNode {
  return (
    <span className={classes.disc} data-tone={tone} style={{ width: size, height: size }}>
      <Mark size={size * 0.56} aria-hidden />
    </span>
  );
}

export function Callout({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  const Mark = tone === 'bad' || tone === 'warn' ? IconAlertTriangle : tone === 'good' ? IconCheck : IconInfoCircle;
  return (
    <div className={classes.callout} data-tone={tone} role="note">
      <Mark size={16} aria-hidden />
      <div>{children}</div>
    </div>
  );
}
