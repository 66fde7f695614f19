import { UserError } from '../../model/errors.ts';

// Rules and alerts are both named, and come from the config or the API.

type Kind = 'rule' | 'alert';
type Definition = { name: string; source: 'api' | 'config' };

export function named<T extends Definition>(kind: Kind, all: T[], name: string): T {
  const found = all.find((definition) => definition.name === name);
  if (!found) throw new UserError(`there is no ${kind} "${name}"`, 404);
  return found;
}

export function changeable<T extends Definition>(kind: Kind, all: T[], name: string, newName = name): T {
  const found = named(kind, all, name);
  if (found.source === 'config')
    throw new UserError(`the ${kind} "${name}" comes from the config; change it there`, 409);
  if (newName !== name) throw new UserError('name: it cannot be changed');
  return found;
}

export function nameTaken(kind: Kind, name: string): UserError {
  return new UserError(`the name "${name}" is taken by another ${kind}`, 409);
}
