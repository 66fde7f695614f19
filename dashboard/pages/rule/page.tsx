import { Group, NativeSelect, NumberInput, TextInput } from '@mantine/core';
import { IconSearchOff } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { Link, useNavigate, useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Rule } from '../../../model/rule.ts';
import { FilterField } from '../../components/filter-bar/filter-field.tsx';
import { Form } from '../../components/form.tsx';
import { MetricPicker } from '../../components/metric-picker.tsx';
import { Columns, Page, Panel } from '../../components/page.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { api } from '../../lib/api.ts';
import { useChange } from '../../lib/changes.ts';
import { type Field, useFields } from '../../lib/fields.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { rulesQuery } from '../rules/rules.tsx';
import { type Draft, draftOf, ruleOf } from './draft.ts';
import { Preview, Trial } from './forecast.tsx';

const BLANK: Rule = {
  name: '',
  metrics: [],
  filter: {},
  scope: 'trace',
  sessionQuietSeconds: 600,
  sample: { rate: 1 },
  budget: {},
};
const SCOPES = [
  { value: 'trace', label: 'Each trace' },
  { value: 'session', label: 'Each session, once it is over' },
  { value: 'step', label: 'One step of each trace' },
];
const AMOUNT = { hideControls: true, allowNegative: false };

/** Creates a rule, or changes the one that the address names. */
export default function RulePage(): ReactNode {
  const { name }: { name?: string } = useParams({ strict: false });
  const [search] = useUrlState();
  const query = useQuery(rulesQuery);
  return (
    <Page
      title={name ?? 'New rule'}
      parent={
        <Link to="/rules" activeOptions={{ exact: true }}>
          Rules
        </Link>
      }
    >
      <Loaded query={query}>
        {({ rules, starter }) => {
          const rule =
            name === undefined ? (search.starter && starter) || BLANK : rules.find((one) => one.name === name);
          if (!rule) return <Empty icon={IconSearchOff} title="There is no rule of this name" />;
          return <RuleForm key={name} start={rule} isNew={name === undefined} />;
        }}
      </Loaded>
    </Page>
  );
}

function RuleForm({ start, isNew }: { start: Rule; isNew: boolean }): ReactNode {
  const navigate = useNavigate();
  const [draft, field] = useFields(draftOf(start));
  const body = ruleOf(draft);
  const save = useChange('rules', () =>
    isNew ? api.createRule({ body }) : api.replaceRule({ params: { name: start.name }, body }),
  );
  const leave = (): void => void navigate({ to: '/rules' });
  // Until it is saved, a new rule must not draw on the budget of another that has its name.
  const candidate = { ...body, name: isNew ? undefined : body.name };
  return (
    <Columns
      side={
        <>
          <Preview rule={candidate} />
          <Trial rule={candidate} />
        </>
      }
    >
      <Panel>
        <Form
          verb={isNew ? 'Create the rule' : 'Save'}
          submit={() => save.mutate(undefined, { onSuccess: leave })}
          cancel={leave}
          state={save}
          disabled={!draft.name.trim() || draft.metrics.length === 0 || draft.percent === ''}
        >
          {isNew && <TextInput label="Name" {...field('name')} />}
          <MetricPicker
            description="The default metrics already score every trace."
            withoutDefaults
            {...field('metrics')}
          />
          <FilterField label="Traces" description="With no filter, all production traffic." {...field('filter')} />
          <Group grow>
            <NativeSelect label="What is scored" data={SCOPES} {...field('scope')} />
            {draft.scope === 'step' && <TextInput label="Name of the step" {...field('step')} />}
            {draft.scope === 'session' && (
              <NumberInput label="Seconds of quiet that end it" {...AMOUNT} {...field('sessionQuietSeconds')} />
            )}
          </Group>
          <Sampling draft={draft} field={field} />
          <Group grow align="end">
            <NumberInput
              label="Budget in calls a day"
              description="To models. 1,000 if neither limit is set."
              allowDecimal={false}
              {...AMOUNT}
              {...field('callsPerDay')}
            />
            <NumberInput
              label="Budget in dollars a day"
              description="It needs the model's price."
              {...AMOUNT}
              {...field('usdPerDay')}
            />
          </Group>
        </Form>
      </Panel>
    </Columns>
  );
}

function Sampling({ draft, field }: { draft: Draft; field: Field<Draft> }): ReactNode {
  const always = draft.always.length > 0 ? draft.always : [{}];
  return (
    <>
      <Group grow align="end">
        <NumberInput
          label="Sample, in percent"
          description="Means are weighted to stand for all."
          max={100}
          {...AMOUNT}
          {...field('percent')}
        />
        <NumberInput
          label="Floor for each flow"
          description="Optional. At least so many a day."
          allowDecimal={false}
          {...AMOUNT}
          {...field('floorPerFlow')}
        />
      </Group>
      {always.map((filter, i) => (
        <FilterField
          key={i}
          label={i === 0 ? 'Always take' : 'And always take'}
          description="Optional. Traces that match are taken whatever the sample."
          value={filter}
          onChange={(changed) => field('always').onChange(always.with(i, changed))}
        />
      ))}
    </>
  );
}
