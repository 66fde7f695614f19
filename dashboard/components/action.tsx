import { Button, type ButtonProps, Tooltip } from '@mantine/core';
import type { Icon } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { GRANTS, type KeyRole } from '../../model/api/route.ts';
import { callerQuery } from '../lib/api.ts';

/** Why the signed-in key may not do what needs this role, or undefined if it may. */
export function useRefusal(role: KeyRole): string | undefined {
  const caller = useQuery(callerQuery).data;
  if (!caller || GRANTS[caller.role].includes(role)) return undefined;
  return `This needs a key with the role ${role}. Your key “${caller.name}” has the role ${caller.role}.`;
}

type ActionProps = ButtonProps & { needs: KeyRole; icon?: Icon; onClick: () => void };

/** A button for something that takes a role. Without the role it stays within reach, and says what is missing. */
export function Action({ needs, icon: Mark, onClick, variant = 'default', ...rest }: ActionProps): ReactNode {
  const refusal = useRefusal(needs);
  return (
    <Tooltip label={refusal} disabled={!refusal} events={{ hover: true, focus: true, touch: true }}>
      <Button
        variant={variant}
        leftSection={Mark && <Mark size={14} />}
        {...(refusal ? { 'data-disabled': true, 'aria-disabled': true } : { onClick })}
        {...rest}
      />
    </Tooltip>
  );
}
