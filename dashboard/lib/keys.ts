import { useWindowEvent } from '@mantine/hooks';

const TAKES_KEYS =
  'input:not([type=checkbox]), textarea, select, [role=menu], [role=dialog], [role=application], [role=tab]';

/** A page's shortcuts, by `KeyboardEvent.key`. They are off inside fields, menus and dialogs. */
export function useKeys(actions: Record<string, (event: KeyboardEvent) => unknown>): void {
  useWindowEvent('keydown', (event) => {
    const action = actions[event.key];
    if (!action || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.target instanceof Element && event.target.closest(TAKES_KEYS)) return;
    event.preventDefault();
    action(event);
  });
}
